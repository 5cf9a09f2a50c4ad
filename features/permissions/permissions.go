// Package permissions lets people see and change what may be done where: capabilities, and standing
// grants. The gate reads both afresh for every call.
package permissions

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

var capability = action.Capability{
	Name: "permissions", Summary: "switch capabilities, revoke standing grants", Fixed: true, Foreground: true, From: trust.Own,
}

type service struct{ registry *action.Registry }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	p := service{services.Core.Cards().Registry}
	return feature.Feature{
		Actions: []*action.Action{
			p.switching(true, action.Spec[switchInput]{
				ID: "allow_capability", Title: "Allow", Risk: action.High, Why: "This widens what I may do.", Hazard: action.Instructs,
			}),
			p.switching(false, action.Spec[switchInput]{ID: "deny_capability", Title: "Switch off", Risk: action.Low, Hazard: action.Harmless}),
			action.New(action.Spec[revokeInput]{
				ID: "revoke_grant", Title: "Revoke grant", Description: "Have an action ask again in this workspace.",
				Capability: capability, Risk: action.Low, OwnRows: true, Hazard: action.Harmless, Preview: revoke,
				Restore: func(ctx context.Context, env action.Env, in revokeInput, _ action.Saved) error {
					return env.DB.AddGrant(ctx, env.Person.ID, env.Workspace.ID, in.Action)
				},
			}),
		},
		Pages: []feature.Page{{Path: "#access", Template: settingsTemplate, Show: feature.Showing(p.loadSettings)}},
		Commands: []command.Command{
			{Name: "permissions", Args: "[person N|group]", Summary: "Switch capabilities, and revoke standing grants", Run: p.command},
		},
	}
}

type switchInput struct {
	Capability string `json:"capability"`
	Person     int64  `json:"person,omitempty" jsonschema:"number from /people"`
	Group      bool   `json:"group,omitempty" jsonschema:"this group; with neither, this workspace"`
}

// subject is whose switch an input means.
type subject struct {
	db.GetPermissionParams
	// name, if a person has one, replaces the label in a receipt.
	label, name string
}

func (p service) subjectOf(ctx context.Context, env action.Env, in switchInput) (subject, error) {
	if c, known := p.registry.Capability(in.Capability); !known || c.Fixed {
		return subject{}, text.Errorf("there is no capability %q that can be switched; /permissions lists them", in.Capability)
	}
	return subjectFor(ctx, env, in)
}

// checkNotWithheld fails for a capability that would stay off for env's person, whatever their workspace allows.
func (p service) checkNotWithheld(ctx context.Context, env action.Env, name string) error {
	own, err := subject{GetPermissionParams: db.GetPermissionParams{Capability: name, PersonID: &env.Person.ID}}.setting(ctx, env.DB)
	if err != nil || env.Person.IsOwner {
		return err
	}
	if c, _ := p.registry.Capability(name); own == nil && c.Owners || own != nil && !*own {
		return text.Errorf("only the owner can give you %s", name)
	}
	return nil
}

func subjectFor(ctx context.Context, env action.Env, in switchInput) (s subject, err error) {
	s.Capability = in.Capability
	ownsWorkspace := env.Workspace.PersonID != nil && *env.Workspace.PersonID == env.Person.ID
	switch {
	case !env.Person.IsOwner && (in.Person != 0 || in.Group || !ownsWorkspace):
		return s, text.Errorf("only the owner can change that")
	case in.Person != 0 && !env.Chat.Private():
		return s, text.Errorf("a person's permissions are changed in a private chat")
	case in.Person != 0:
		person, err := env.DB.GetPerson(ctx, in.Person)
		if err != nil {
			return s, text.Errorf("there is no person %d; /people lists them", in.Person)
		}
		s.PersonID, s.label = &person.ID, people.Label(person)
		s.name = person.Name
	case in.Group && env.Dialog.GroupID == nil:
		return s, text.Errorf("this is not a group; do that in the group itself")
	case in.Group:
		s.GroupID, s.label = env.Dialog.GroupID, env.Say.Sprintf("this group")
	default:
		s.WorkspaceID, s.label = &env.Workspace.ID, env.Say.Sprintf("the workspace %s", env.Workspace.Name)
	}
	return s, nil
}

// setting returns how the subject's switch stands; nil if it has never been touched.
func (s subject) setting(ctx context.Context, q *db.Queries) (*bool, error) {
	allowed, err := q.GetPermission(ctx, s.GetPermissionParams)
	if db.Missing(err) {
		return nil, nil
	}
	return &allowed, err
}

func (s subject) set(ctx context.Context, q *db.Queries, allowed *bool) error {
	if allowed == nil {
		return q.ClearPermission(ctx, db.ClearPermissionParams(s.GetPermissionParams))
	}
	return q.SetPermission(ctx, db.SetPermissionParams{
		Capability: s.Capability, PersonID: s.PersonID, GroupID: s.GroupID, WorkspaceID: s.WorkspaceID, Allowed: *allowed,
	})
}

func (p service) switching(allowed bool, spec action.Spec[switchInput]) *action.Action {
	return action.New(action.Spec[switchInput]{
		ID: spec.ID, Title: spec.Title, Description: spec.Title + " a capability.", Capability: capability,
		Risk: spec.Risk, Why: spec.Why, Hazard: spec.Hazard, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in switchInput) (action.Preview, error) {
			s, err := p.subjectOf(ctx, env, in)
			if err != nil {
				return action.Preview{}, err
			}
			if allowed && s.WorkspaceID != nil {
				if err := p.checkNotWithheld(ctx, env, in.Capability); err != nil {
					return action.Preview{}, err
				}
			}
			was, err := s.setting(ctx, env.DB)
			return action.Preview{
				Preview: db.Preview{Target: in.Capability + ": " + s.label, Undoable: true}, Before: action.Keep(was),
				Apply: func() (action.Outcome, error) {
					receipt := env.Say.Sprintf("Switched off %s for %s.", action.Stress(in.Capability), cmp.Or(s.name, s.label))
					if allowed {
						receipt = env.Say.Sprintf("Allowed %s for %s.", action.Stress(in.Capability), cmp.Or(s.name, s.label))
					}
					return action.Outcome{Text: env.Say.Sprintf("This holds from the next call on."), Receipt: receipt}, s.set(ctx, env.DB, &allowed)
				},
			}, err
		},
		Restore: func(ctx context.Context, env action.Env, in switchInput, saved action.Saved) error {
			s, err := p.subjectOf(ctx, env, in)
			if err != nil {
				return err
			}
			var was *bool
			if now, err := s.setting(ctx, env.DB); err != nil || now == nil || *now != allowed || json.Unmarshal(saved.Before, &was) != nil {
				return text.Errorf("it has been switched again since")
			}
			return s.set(ctx, env.DB, was)
		},
	})
}

type revokeInput struct {
	Action string `json:"action" jsonschema:"its id, or consent"`
}

func revoke(ctx context.Context, env action.Env, in revokeInput) (action.Preview, error) {
	if !slices.Contains(env.Policy.Grants, in.Action) {
		return action.Preview{}, text.Errorf("there is no such grant here; the grants are %q", env.Policy.Grants)
	}
	return action.Preview{Preview: db.Preview{Target: in.Action, Undoable: true}, Apply: func() (action.Outcome, error) {
		outcome := action.Outcome{Text: env.Say.Sprintf("I will ask again each time.")}
		outcome.Receipt = env.Say.Sprintf("Revoked the grant for %s.", action.Stress(in.Action)) + " " + outcome.Text
		return outcome, env.DB.RevokeGrant(ctx, env.Person.ID, env.Workspace.ID, in.Action)
	}}, nil
}
