// Package people decides who is let in, and keeps one person across their identities.
package people

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/db"
	"bridge/db/workspacestore"
	"bridge/internal/text"
)

// List is one channel's allow list.
type List struct {
	Channel string
	Senders []string
}

// ApplyLists lets in the listed senders, and revokes those who have been taken off. If nobody
// is the owner yet, the first entry becomes the owner.
func ApplyLists(ctx context.Context, tx *db.Tx, lists []List) error {
	owner, err := tx.LockOwner(ctx)
	if err != nil {
		return err
	}
	for _, list := range lists {
		for _, sender := range list.Senders {
			if err := admitListed(ctx, tx, owner, list.Channel, sender); err != nil {
				return err
			}
		}
	}
	known, err := tx.ListIdentities(ctx)
	if err != nil {
		return err
	}
	for _, row := range known {
		identity := row.Identity
		listed := slices.ContainsFunc(lists, func(l List) bool {
			return l.Channel == identity.Channel && slices.Contains(l.Senders, identity.Sender)
		})
		if identity.Origin == db.IdentityOriginList && identity.State != db.IdentityStateUnlisted && !listed {
			identity.State = db.IdentityStateUnlisted
			if err := save(ctx, tx.Queries, identity); err != nil {
				return err
			}
		}
	}
	return tx.UnlistUnvouchedLinks(ctx)
}

func admitListed(ctx context.Context, tx *db.Tx, owner db.Person, channel, sender string) error {
	identity, err := tx.GetIdentity(ctx, channel, sender)
	if db.Missing(err) {
		identity = db.Identity{Channel: channel, Sender: sender}
		identity.PersonID, err = newcomer(ctx, tx, owner)
	}
	switch {
	case err != nil:
		return err
	case identity.Origin == db.IdentityOriginList && identity.State != db.IdentityStateUnlisted:
		// A member whom the owner removed in chat stays out while the entry stays.
		return nil
	}
	identity.Origin, identity.State = db.IdentityOriginList, db.IdentityStateActive
	return save(ctx, tx.Queries, identity)
}

// newcomer returns the person for a new entry: the owner if still unclaimed, else a new member.
func newcomer(ctx context.Context, tx *db.Tx, owner db.Person) (int64, error) {
	if paired, err := tx.OwnerIsPaired(ctx); err != nil {
		return 0, err
	} else if paired {
		return tx.CreateMember(ctx)
	}
	return owner.ID, tx.VoidCodes(ctx, owner.ID)
}

func save(ctx context.Context, q *db.Queries, identity db.Identity) error {
	return q.SaveIdentity(ctx, db.SaveIdentityParams(identity))
}

// Admit returns a message's sender and chat, or nil for a stranger. A stranger who sends a
// valid code is let in, and their message becomes /start.
func Admit(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (*db.Sender, error) {
	from, err := findSender(ctx, tx, channel, m)
	if from == nil || err != nil {
		return nil, err
	}
	person := from.Person
	described := person
	if m.From.Name != "" && person.Name == "" {
		described.Name = text.Line(db.Clean(m.From.Name), 64)
	}
	if m.From.Language != "" && !person.LanguageChosen {
		described.Language = text.Line(m.From.Language, 35)
	}
	if described == person {
		return from, nil
	}
	from.Person = described
	return from, tx.DescribePerson(ctx, person.ID, described.Name, described.Language)
}

func findSender(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (*db.Sender, error) {
	// Most messages are from a known person in a known chat, which one query finds.
	if !m.From.Local && m.From.Doubt == "" {
		known, err := tx.TouchChatOfSender(ctx, db.TouchChatOfSenderParams{
			Channel: channel, Sender: m.From.ID, Chat: m.Address.Chat, Thread: m.Address.Thread, Anchor: m.Anchor,
		})
		if !db.Missing(err) {
			return &db.Sender{Person: known.Person, Chat: known.Chat}, err
		}
	}
	person, err := identify(ctx, tx, channel, m)
	if db.Missing(err) {
		return nil, tx.NoteStranger(ctx, channel, text.Line(m.From.ID, 254), text.Line(m.From.Doubt, 300))
	} else if err != nil {
		return nil, err
	}
	chat, err := ChatOf(ctx, tx, channel, *m, person)
	return &db.Sender{Person: person, Chat: chat}, err
}

func identify(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (db.Person, error) {
	switch {
	case m.From.Local && m.From.Person != 0:
		return tx.GetPerson(ctx, m.From.Person)
	case m.From.Local:
		return tx.GetOwner(ctx)
	case m.From.Doubt != "":
		return db.Person{}, db.ErrMissing
	}
	person, err := tx.FindPerson(ctx, channel, m.From.ID)
	name, code, _ := channels.ParseCommand(m.Text)
	if !db.Missing(err) || m.Group || code == "" || name != "start" && name != "link" {
		return person, err
	}
	if result, err := Redeem(ctx, tx, channel, m.From.ID, code); err != nil {
		return person, err
	} else if result.Outcome == Joined {
		m.Text = "/start"
	}
	return tx.FindPerson(ctx, channel, m.From.ID)
}

// ChatOf returns the chat that a message is in, which it creates if need be, with a dialog in
// its person's or its group's workspace.
func ChatOf(ctx context.Context, tx *db.Tx, channel string, m channels.Message, sender db.Person) (db.Chat, error) {
	chat, err := tx.TouchChat(ctx, db.TouchChatParams{Channel: channel, Chat: m.Address.Chat, Thread: m.Address.Thread, Anchor: m.Anchor})
	if !db.Missing(err) {
		return chat, err
	}
	fresh := db.CreateChatParams{Channel: channel, Chat: m.Address.Chat, Thread: m.Address.Thread, Anchor: m.Anchor}
	var workspace int64
	if m.Group {
		fresh.GroupID, workspace, err = groupOf(ctx, tx, channel, m.Address.Chat)
	} else {
		fresh.PersonID = &sender.ID
		workspace, err = workspacestore.OfPerson(ctx, tx.Queries, sender)
	}
	if err != nil {
		return chat, err
	}
	fresh.DialogID, err = tx.CreateDialog(ctx, db.CreateDialogParams{WorkspaceID: workspace, PersonID: fresh.PersonID, GroupID: fresh.GroupID})
	if err != nil {
		return chat, err
	}
	return tx.CreateChat(ctx, fresh)
}

// groupOf returns a chat's group, and the workspace that its new topics start in.
func groupOf(ctx context.Context, tx *db.Tx, channel, chat string) (id *int64, workspace int64, err error) {
	group, err := tx.FindGroup(ctx, channel, chat)
	if db.Missing(err) {
		group, err = tx.CreateGroup(ctx)
	}
	switch {
	case err != nil:
		return nil, 0, err
	case group.WorkspaceID != nil:
		return &group.ID, *group.WorkspaceID, nil
	}
	workspace, err = workspacestore.OfGroup(ctx, tx.Queries, group.ID)
	return &group.ID, workspace, err
}

// LocalAddress is a person's one chat on a channel that no platform carries.
func LocalAddress(person db.Person) channels.Address {
	if person.IsOwner {
		return channels.Address{Chat: "main"}
	}
	return channels.Address{Chat: fmt.Sprint("member-", person.ID)}
}

// Label names a person by their number and name.
func Label(person db.Person) string {
	return strings.TrimSpace(fmt.Sprintf("#%d %s", person.ID, person.Name))
}
