package workspaces

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/people"
	"bridge/db"
	"bridge/db/workspacestore"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// access is a change of who can reach a workspace. It is also what Undo needs.
type access struct {
	Workspace int64
	Person    int64   `json:",omitempty"`
	Groups    []int64 `json:",omitempty"`
	// Whole says that the workspace itself is deleted or brought back.
	Whole bool `json:",omitempty"`
}

func (s service) give(ctx context.Context, env action.Env, a access) error {
	w, err := env.DB.LockWorkspace(ctx, a.Workspace)
	switch {
	case db.Missing(err) || err == nil && w.DeletedAt != nil && !a.Whole:
		return text.Errorf("the workspace has been deleted")
	case err != nil:
		return err
	case a.Whole:
		err = env.DB.RestoreWorkspace(ctx, w.ID)
	case a.Person != 0:
		err = env.DB.ShareWorkspace(ctx, w.ID, a.Person)
	}
	if err != nil || a.Person == 0 && len(a.Groups) == 0 {
		return err
	}
	bound, err := env.DB.BindGroups(ctx, w.ID, a.Groups)
	if err != nil {
		return err
	}
	if !a.Whole && int(bound) < len(a.Groups) {
		return text.Errorf("the group is bound to a workspace already; /workspace unbind ends that")
	}
	// The holder's mirrored dialogs must be gone before anyone else can read the folder.
	if err := env.DB.ResetWorkspaceMirrors(ctx, w.ID); err != nil {
		return err
	}
	return workdir.RemoveIn(s.Workspaces, w.Folder, workdir.MirrorDir)
}

func (s service) take(ctx context.Context, env action.Env, a access) error {
	withdrawal := db.WithdrawAccessParams{Workspace: a.Workspace, Person: a.Person, GroupIds: a.Groups, Whole: a.Whole}
	if err := env.DB.WithdrawAccess(ctx, withdrawal); err != nil {
		return err
	}
	return workspacestore.Evict(ctx, env.Tx, s.Core, s.Outbox, env.Chat.ID)
}

// plan is an access change with the words of its card and its receipt.
type plan struct {
	access
	target, detail string
	// changed starts the receipt, and done follows it. The model is told only done.
	changed, done string
}

type accessFunc func(context.Context, action.Env, access) error

// changing completes an action that does one of give and take, and is undone by the other.
func changing[In any](
	spec action.Spec[In], do, undo accessFunc, planFor func(context.Context, action.Env, In) (plan, error),
) *action.Action {
	spec.Capability, spec.OwnRows, spec.Hazard = capability, true, action.Publishes
	spec.Preview = func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
		p, err := planFor(ctx, env, in)
		saved := action.Keep(p.access)
		return action.Preview{
			Preview: db.Preview{Target: p.target, Detail: p.detail, Undoable: true, MayHideDialog: true}, Stamp: string(saved), Before: saved,
			Apply: func() (action.Outcome, error) {
				return action.Outcome{Text: p.done, Receipt: p.changed + " " + p.done}, do(ctx, env, p.access)
			},
		}, err
	}
	spec.Restore = action.Restoring[In](func(ctx context.Context, env action.Env, a access, _ string) error {
		if _, err := env.DB.GetPerson(ctx, a.Person); a.Person != 0 && db.Missing(err) {
			return text.Errorf("that person has since been linked to another, or erased; /workspace settings shows who can reach it")
		}
		return undo(ctx, env, a)
	})
	return action.New(spec)
}

func sharingWarning(env action.Env) string {
	return env.Say.Sprintf("They will see and can change all its files, assistants,\n" +
		"artifacts and workspace memory, and will see its home page\nand variables. Your dialogs and personal memory stay private.")
}

type shareInput struct {
	reference
	Person int64 `json:"person" jsonschema:"number from /people"`
}

// nameFor keeps the names of members from other members.
func nameFor(env action.Env, person db.Person) string {
	if !env.Person.IsOwner && !person.IsOwner {
		person.Name = ""
	}
	return people.Label(person)
}

func planShare(ctx context.Context, env action.Env, in shareInput, wantShared bool) (plan, error) {
	if !env.Chat.Private() {
		return plan{}, text.Errorf("a workspace is shared with a person from a private chat")
	}
	e, err := findOwn(ctx, env, in.Workspace)
	if err != nil {
		return plan{}, err
	}
	person, err := env.DB.GetPerson(ctx, in.Person)
	if db.Missing(err) || person.ID == env.Person.ID {
		return plan{}, text.Errorf("there is no other person %d; the owner's /people lists them", in.Person)
	} else if err != nil {
		return plan{}, err
	}
	shares, err := env.DB.ListWorkspaceShares(ctx, e.ID)
	if err != nil {
		return plan{}, err
	}
	if shared := slices.Contains(shares, person); shared && wantShared {
		return plan{}, text.Errorf("it is shared with them already")
	} else if !shared && !wantShared {
		return plan{}, text.Errorf("it is not shared with them")
	}
	label := nameFor(env, person)
	_, name, _ := strings.Cut(label, " ") // The number is needed only for want of a name.
	name = cmp.Or(name, label)
	changed := env.Say.Sprintf("Stopped sharing %s with %s.", action.Stress(e.label), name)
	if wantShared {
		changed = env.Say.Sprintf("Shared %s with %s.", action.Stress(e.label), name)
	}
	return plan{access: access{Workspace: e.ID, Person: person.ID}, target: e.label + ": " + label, changed: changed}, nil
}

func (s service) sharing() *action.Action {
	return changing(action.Spec[shareInput]{
		ID: "share_workspace", Title: "Share workspace", Description: "Let a person work in a workspace.", Risk: action.High,
		Why: "This lets other people into your workspace.",
	}, s.give, s.take, func(ctx context.Context, env action.Env, in shareInput) (plan, error) {
		p, err := planShare(ctx, env, in, true)
		p.detail, p.done = sharingWarning(env), env.Say.Sprintf("They find it under /workspace.")
		return p, err
	})
}

func (s service) unsharing() *action.Action {
	return changing(action.Spec[shareInput]{
		ID: "unshare_workspace", Title: "Stop sharing", Description: "End a person's access to a workspace.", Risk: action.Low,
	}, s.take, s.give, func(ctx context.Context, env action.Env, in shareInput) (plan, error) {
		p, err := planShare(ctx, env, in, false)
		p.done = env.Say.Sprintf("They can no longer reach it.")
		return p, err
	})
}

type bindInput struct {
	Name string `json:"name" jsonschema:"of one of the user's own workspaces"`
}

func (s service) binding() *action.Action {
	give := func(ctx context.Context, env action.Env, a access) error {
		if err := s.give(ctx, env, a); err != nil {
			return err
		}
		return s.enter(ctx, env, a.Workspace)
	}
	return changing(action.Spec[bindInput]{
		ID: "bind_group", Title: "Open workspace to this group", Description: "Bind this group to a workspace.", Risk: action.High,
		Why: "This lets other people into your workspace.",
	}, give, s.take, func(ctx context.Context, env action.Env, in bindInput) (plan, error) {
		if env.Chat.Private() {
			return plan{}, text.Errorf("do that in the group itself")
		}
		// Only a name is taken. With a number, the card would reveal to the group a name that nobody had said there.
		asker := env
		asker.Dialog.PersonID, asker.Dialog.GroupID = &env.Person.ID, nil
		e, err := findOwn(ctx, asker, in.Name)
		if err != nil || checkName(in.Name) != nil {
			return plan{}, text.Errorf("give the name of a workspace of your own, as /workspace shows it in private")
		}
		return plan{
			access{Workspace: e.ID, Groups: []int64{*env.Chat.GroupID}}, e.label,
			env.Say.Sprintf("Everyone in this group, now or later, will read my answers from it.") + "\n" + sharingWarning(env),
			env.Say.Sprintf("Opened %s to this group.", action.Stress(e.label)), env.Say.Sprintf("This group now works in it."),
		}, nil
	})
}

func (s service) unbinding() *action.Action {
	return changing(action.Spec[reference]{
		ID: "unbind_group", Title: "Close workspace to groups",
		Description: "Unbind this group, or in private all of a workspace's groups.", Risk: action.High,
		Why: "This shuts a whole group out of the workspace.",
	}, s.take, s.give, func(ctx context.Context, env action.Env, in reference) (p plan, err error) {
		var e entry
		if env.Chat.Private() {
			if e, err = findOwn(ctx, env, in.Workspace); err == nil {
				p.Groups, err = env.DB.ListBoundGroups(ctx, e.ID)
			}
		} else {
			var all []entry
			all, err = reachable(ctx, env)
			if i := slices.IndexFunc(all, func(e entry) bool { return !e.own }); i >= 0 {
				e, p.Groups = all[i], []int64{*env.Chat.GroupID}
			}
		}
		switch {
		case err != nil:
			return p, err
		case len(p.Groups) == 0:
			return p, text.Errorf("no group is bound here")
		case !env.Person.IsOwner && !same(e.PersonID, &env.Person.ID):
			return p, text.Errorf("only the person whose workspace it is, or the owner, can unbind it")
		}
		p.Workspace, p.target, p.done = e.ID, e.label, env.Say.Sprintf("The group is back in its own workspace.")
		p.changed = env.Say.Sprintf("Closed %s to groups.", action.Stress(e.label))
		p.detail = env.Say.Sprintf("The group will no longer see its files, or its own dialogs there.")
		return p, nil
	})
}

func (s service) deleting() *action.Action {
	return changing(action.Spec[reference]{
		ID: "delete_workspace", Title: "Delete workspace", Description: "Delete a workspace.", Risk: action.Destructive,
		Why: "This deletes a workspace.",
	}, s.take, s.give, func(ctx context.Context, env action.Env, in reference) (plan, error) {
		e, err := findOwn(ctx, env, in.Workspace)
		if err != nil {
			return plan{}, err
		} else if isFirst(env, e.Workspace) {
			return plan{}, text.Errorf("a first workspace cannot be deleted")
		}
		detail := env.Say.Sprintf("After 30 days its files, dialogs, artifacts and memory are erased.")
		if strings.HasPrefix(e.Folder, "/") {
			detail = env.Say.Sprintf("After 30 days its dialogs, artifacts and memory are erased.\nThe adopted folder and its files stay.")
		}
		groups, err := env.DB.ListBoundGroups(ctx, e.ID)
		change := access{Workspace: e.ID, Groups: groups, Whole: true}
		changed := env.Say.Sprintf("Deleted the workspace %s.", action.Stress(e.label))
		return plan{change, e.label, detail, changed, env.Say.Sprintf("Undo brings it back for 30 days.")}, err
	})
}
