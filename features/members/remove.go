package members

import (
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "people", Summary: "remove a member", Owners: true, Fixed: true, Foreground: true, From: trust.Own}

type removeInput struct {
	Person int64 `json:"person" jsonschema:"the number that /people shows"`
}

// removeMember returns the action that shuts a member out. Their data stays.
func removeMember() *action.Action {
	return action.New(action.Spec[removeInput]{
		ID: "remove_member", Title: "Remove member", Description: "Shut a member out on every channel.",
		Capability: capability, Risk: action.High, OwnRows: true,
		Preview: previewRemoval,
		Apply: func(ctx context.Context, env action.Env, in removeInput) (action.Outcome, error) {
			outcome := action.Outcome{Text: env.Say.Sprintf("They are no longer let in. Their dialogs and files are kept.")}
			return outcome, env.DB.RemoveMember(ctx, in.Person)
		},
		Restore: action.Restoring[removeInput](restoreMember),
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
	return action.Preview{Preview: shown, Stamp: detail, Before: action.Keep(identities)}, nil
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
