// Package members lets people link their accounts, choose a language, and invite or remove members.
package members

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// New returns the commands and the action with which people are let in, joined and removed.
func New() feature.Feature {
	return feature.Feature{Pages: pages, Actions: []*action.Action{removeMember()}, Commands: []command.Command{
		{
			Name: "language", Args: "[text|voice] CODE|auto", Summary: "Choose my language, and that of your voice notes",
			AtOnce: true, Run: languageCommand,
		},
		{Name: "link", Args: "[CODE]", Summary: "Join your accounts on other channels", AtOnce: true, Private: true, Run: linkCommand},
		{Name: "invite", Summary: "Let someone in as a member", AtOnce: true, Owners: true, Run: inviteCommand},
		{Name: "people", Summary: "List and remove members", AtOnce: true, Owners: true, Run: peopleCommand},
	}}
}

// linkCommand gives a code, or uses the one in its arguments.
func linkCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		code, err := people.LinkCode(ctx, req.Tx.Queries, req.Person.ID)
		if err != nil {
			return command.Response{}, err
		}
		return command.Markdown(req.Say.Sprintf("Within 10 minutes, send me this in private from your other account:\n\n%s\n\n"+
			"It works once. Whoever sends it becomes you, so give it to nobody.", markup.Code("/link "+code)))
	}
	if from := req.Inbound.Message.From; from.Person != 0 {
		return command.Markdown(req.Say.Sprintf("The console is not an account. " +
			"Use /link here without a code, and send the code from the other account."))
	} else if from.Local {
		return command.Markdown(req.Say.Sprintf("The terminal is always the owner. " +
			"Use /link here without a code, and send the code from the other account."))
	}
	result, err := people.Redeem(ctx, req.Tx, req.Chat.Channel, req.Inbound.Message.From.ID, req.Args)
	switch {
	case err != nil:
		return command.Response{}, err
	case result.Outcome == people.Joined:
		return command.Markdown(req.Say.Sprintf("Linked. Your accounts are now one person, with the same dialogs and cards."))
	case result.Outcome == people.Unconfirmed:
		return confirmLink(ctx, req, result)
	case result.Outcome == people.Needless:
		return command.Markdown(req.Say.Sprintf("This account is in already. Send the code from the other one."))
	case result.Outcome == people.TooManyAttempts:
		return command.Markdown(req.Say.Sprintf("That was too many tries. Wait an hour, then ask for a new code."))
	}
	return command.Markdown(req.Say.Sprintf("That code is wrong, used or expired. /link on your other account gives a new one."))
}

func confirmLink(ctx context.Context, req command.Request, r people.Redemption) (command.Response, error) {
	rows, err := req.DB.ListIdentities(ctx)
	if err != nil {
		return command.Response{}, err
	}
	var accounts []string
	for _, row := range rows {
		if row.Person.ID == r.Issuer && row.Identity.State == db.IdentityStateActive {
			accounts = append(accounts, row.Identity.Channel+" "+markup.Code(row.Identity.Sender))
		}
	}
	return command.Markdown(
		req.Say.Sprintf("That code comes from %s. Go on only if that is you: "+
			"it gets all of your dialogs, files and rights, and this cannot be undone.", strings.Join(accounts, ", ")),
		channels.Button{Label: req.Say.Sprintf("That is me"), Command: "/link " + r.Code, Style: channels.Negative, Words: []string{"link"}})
}

func inviteCommand(ctx context.Context, req command.Request) (command.Response, error) {
	code, err := people.InviteCode(ctx, req.Tx.Queries)
	if err != nil {
		return command.Response{}, err
	}
	return command.Markdown(req.Say.Sprintf("Have them send me this in private, on any channel, within a day:\n\n%s\n\n"+
		"It works once. They get their own dialogs and files, and see none of yours.", markup.Code("/start "+code)))
}

func peopleCommand(ctx context.Context, req command.Request) (command.Response, error) {
	rows, err := req.Tx.ListIdentities(ctx)
	if err != nil {
		return command.Response{}, err
	}
	var lines []string
	var buttons []channels.Button
	var listed int64
	for _, row := range rows {
		if row.Identity.State != db.IdentityStateActive {
			continue
		}
		if person := row.Person; person.ID != listed {
			role := req.Say.Sprintf("owner")
			if !person.IsOwner {
				role = req.Say.Sprintf("member")
				label := req.Say.Sprintf("Remove %s", text.Line(people.Label(person), 24))
				buttons = append(buttons, command.Button(label, fmt.Sprintf(`/do remove_member {"person":%d}`, person.ID)))
			}
			lines, listed = append(lines, "\n**"+markup.Escape(people.Label(person))+"**, "+role), person.ID
		}
		lines = append(lines, row.Identity.Channel+" "+markup.Code(row.Identity.Sender))
	}
	if buttons == nil {
		lines = append(lines, "\n"+req.Say.Sprintf("There are no members."))
	}
	lines = append(lines, "\n"+req.Say.Sprintf("/invite adds a member."))
	if len(buttons) > command.MaxButtons {
		buttons = nil
		lines = append(lines, req.Say.Sprintf("To remove one, use their number: %s", markup.Code(`/do remove_member {"person": 2}`)))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

var capability = action.Capability{Name: "people", Summary: "remove a member", Owners: true, Fixed: true, Foreground: true, From: trust.Own}

type removeInput struct {
	Person int64 `json:"person" jsonschema:"the number that /people shows"`
}

// removeMember returns the action that shuts a member out. Their data stays.
func removeMember() *action.Action {
	return action.New(action.Spec[removeInput]{
		ID: "remove_member", Title: "Remove member", Description: "Shut a member out on every channel.",
		Capability: capability, Risk: action.High, OwnRows: true, Why: "This shuts a person out.", Hazard: action.Publishes,
		Preview: previewRemoval, Restore: action.Restoring[removeInput](restoreMember),
	})
}

func previewRemoval(ctx context.Context, env action.Env, in removeInput) (action.Preview, error) {
	rows, err := env.DB.ListIdentities(ctx)
	if err != nil {
		return action.Preview{}, err
	}
	var identities []db.Identity
	var lines []string
	var member db.Person
	for _, row := range rows {
		if row.Person.ID == in.Person && !row.Person.IsOwner && row.Identity.State == db.IdentityStateActive {
			member, identities = row.Person, append(identities, row.Identity)
			lines = append(lines, row.Identity.Channel+" "+row.Identity.Sender)
		}
	}
	if len(identities) == 0 {
		return action.Preview{}, text.Errorf("there is no member %d; /people lists them", in.Person)
	}
	detail := strings.Join(lines, "\n")
	shown := db.Preview{Target: people.Label(member), Detail: detail, Undoable: true}
	return action.Preview{Preview: shown, Stamp: detail, Before: action.Keep(identities), Apply: func() (action.Outcome, error) {
		said := env.Say.Sprintf("They are no longer let in. Their dialogs and files are kept.")
		receipt := env.Say.Sprintf("Removed the member %s.", action.Stress(cmp.Or(member.Name, shown.Target))) + " " + said
		return action.Outcome{Text: said, Receipt: receipt}, env.DB.RemoveMember(ctx, in.Person)
	}}, nil
}

func restoreMember(ctx context.Context, env action.Env, identities []db.Identity, _ string) error {
	for _, was := range identities {
		now, err := env.DB.GetIdentity(ctx, was.Channel, was.Sender)
		if err != nil {
			return err
		}
		if now.State != db.IdentityStateRemoved || now.PersonID != was.PersonID {
			return text.Errorf("they have since been let in again, or taken off an allow list")
		}
		if err := env.DB.SaveIdentity(ctx, db.SaveIdentityParams(was)); err != nil {
			return err
		}
	}
	return nil
}
