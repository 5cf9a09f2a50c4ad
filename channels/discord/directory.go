package discord

import (
	"maps"
	"sync"

	"bridge/channels"
)

// directory is what a receiver has learnt about Discord's side.
type directory struct {
	mu sync.Mutex
	// directs holds each known person's direct channel.
	directs map[snowflake]snowflake
	// roles holds the role that Discord made for the bot in each server.
	roles map[snowflake]snowflake
	// addresses holds server channels and threads.
	addresses map[snowflake]channels.Address
}

func newDirectory() *directory {
	return &directory{
		directs:   map[snowflake]snowflake{},
		roles:     map[snowflake]snowflake{},
		addresses: map[snowflake]channels.Address{},
	}
}

func (d *directory) addDirect(person, chat snowflake) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.directs[person] = chat
}

func (d *directory) direct(person snowflake) snowflake {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.directs[person]
}

func (d *directory) allDirects() map[snowflake]snowflake {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.directs)
}

func (d *directory) addRoles(server, bot snowflake, roles ...role) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, role := range roles {
		if role.Tags.Bot == bot {
			d.roles[server] = role.ID
		}
	}
}

func (d *directory) role(server snowflake) snowflake {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.roles[server]
}

func (d *directory) addChannels(chats ...channel) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, chat := range chats {
		d.addresses[chat.ID] = chat.address()
	}
}

func (d *directory) address(chat snowflake) (channels.Address, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	address, known := d.addresses[chat]
	return address, known
}
