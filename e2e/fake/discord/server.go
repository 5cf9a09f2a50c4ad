// Package discord is a stand-in for Discord's gateway, REST API and attachment host, written
// from Discord's developer documentation.
//
// The bot is in one server, which starts with the channel [General]. What is said while no
// bot is connected goes to history only. The tests that use it act as people (people.go,
// interactions.go), look at what the bot did (observe.go), and cause trouble (faults.go).
package discord

import (
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"bridge/config"
	"bridge/e2e/fake"
)

// The bot, and its place in the server.
const (
	Token         = "fake-discord-token.for-tests.0123456789abcdef"
	BotName       = "Bridge"
	BotID         = "900000000000000001"
	ApplicationID = "900000000000000002"
	// RoleID is the role that Discord manages for the bot.
	RoleID = "900000000000000003"
	// General is a text channel.
	General = "900000000000000005"

	guildID  = "900000000000000004"
	userBase = 800000000000000000
)

var botUser = user{ID: BotID, Username: BotName, Bot: true}

// Server is Discord.
type Server struct {
	api, cdn *httptest.Server

	// state guards all that follows.
	state  fake.Monitor
	ahead  time.Duration
	lastID uint64

	channels map[string]*channel
	files    map[string][]byte
	// latest is each user's latest message.
	latest       map[int]*message
	interactions []*interaction
	commands     []Command

	sessions []*session
	awaited  int
	logins   int

	buckets map[string]*bucket
	faults  faults
	seen    Seen
}

var _ fake.Platform = (*Server)(nil)

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{
		channels: map[string]*channel{General: {ID: General, Type: textChannel, Guild: guildID}},
		files:    map[string][]byte{},
		latest:   map[int]*message{},
		buckets:  map[string]*bucket{},
		faults: faults{
			perWindow: 50, window: time.Second, loginsLeft: dailyLogins, loginsReset: 24 * time.Hour, heartbeat: 41250 * time.Millisecond,
		},
	}
	s.api, s.cdn = httptest.NewServer(s.routes()), httptest.NewServer(s.attachmentHost())
	t.Cleanup(func() {
		s.Disconnect()
		s.api.Close()
		s.cdn.Close()
	})
	return s
}

// Channel implements [fake.Platform].
func (*Server) Channel() string { return "discord" }

// Config returns the settings that connect a bot and allow the given users.
func (s *Server) Config(allowed ...int) config.Discord {
	settings := config.Discord{Token: Token, APIURL: s.api.URL}
	for _, user := range allowed {
		settings.Allow = append(settings.Allow, s.UserID(user))
	}
	return settings
}

// Env implements [fake.Platform].
func (s *Server) Env(allowed ...int) []string {
	settings := s.Config(allowed...)
	return []string{
		"BRIDGE_DISCORD_TOKEN=" + settings.Token,
		"BRIDGE_DISCORD_API_URL=" + settings.APIURL,
		"BRIDGE_DISCORD_ALLOW=" + strings.Join(settings.Allow, ","),
	}
}

// UserID is a user's id. Their name is "User 1", "User 2" and so on.
func (*Server) UserID(user int) string { return strconv.Itoa(userBase + user) }

// Direct returns the id of a user's direct channel.
func (s *Server) Direct(user int) (id string) {
	s.state.Do(func() { id = s.direct(user).ID })
	return id
}

// The methods below need the lock.

func (s *Server) person(n int) user {
	return user{ID: s.UserID(n), Username: "user" + strconv.Itoa(n), GlobalName: "User " + strconv.Itoa(n)}
}

func (s *Server) direct(user int) *channel {
	for _, c := range s.channels {
		if c.user == user {
			return c
		}
	}
	return s.addChannel(&channel{Type: directChannel, user: user})
}

func (s *Server) addChannel(c *channel) *channel {
	c.ID = s.newID()
	s.channels[c.ID] = c
	return c
}

func (s *Server) now() time.Time { return time.Now().Add(s.ahead) }

// newID makes a snowflake: milliseconds since 2015, then 22 bits that keep it unique.
func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, uint64(s.now().UnixMilli()-1420070400000)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}
