package tasks

import (
	"context"
	"errors"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// jobPrefix starts the Ref of a job, before its task's id.
const jobPrefix = "task:"

// jobInstruction starts what a job is asked.
const jobInstruction = "Do the task that follows, and answer with the result, which is saved in the task for review. " +
	"Do not change the task itself, here or in its tracker."

// Delegation is the input of delegate_task.
type Delegation struct {
	ID   string `json:"id"`
	Note string `json:"note,omitempty" jsonschema:"instructions; sends a result in review back"`
}

func (s *Service) delegateAction() *action.Action {
	return action.New(action.Spec[Delegation]{
		ID: "delegate_task", Title: "Delegate task", Description: "Have a task worked on in the background. The result waits in review.",
		// The file is written while the job's row commits. After a crash between the two, the
		// second run finds the file and starts the job.
		Capability: Capability, Risk: action.Low, OwnRows: true,
		Hazard: action.Instructs,
		Preview: func(ctx context.Context, env action.Env, in Delegation) (action.Preview, error) {
			t, err := s.toDelegate(ctx, env, in.ID)
			return action.Preview{Preview: db.Preview{Target: text.Line(t.Title, 100), Detail: in.Note}, From: trust.OutsideIf(t.Outside)}, err
		},
		Apply: func(ctx context.Context, env action.Env, in Delegation) (outcome action.Outcome, _ error) {
			err := s.locked(ctx, env, func(env action.Env, root workdir.Root) (err error) {
				outcome, err = s.delegate(ctx, env, root, in)
				return err
			})
			return outcome, err
		},
	})
}

// toDelegate returns the local task for an id if there is one, and else the tracker's item.
func (s *Service) toDelegate(ctx context.Context, env action.Env, id string) (task.Task, error) {
	entry, err := s.local(env, id)
	if refusal, ok := errors.AsType[Refusal](err); ok && refusal.Status == missing && s.trackerOf(id) != nil {
		// If the file of an earlier delegation is there but unreadable, a second one must not be made.
		if _, err := s.local(env, task.Slug(id)); errors.As(err, &refusal) && refusal.Status != missing {
			return task.Task{}, err
		}
		t, _, err := s.Get(ctx, env, id)
		return t, err
	} else if err != nil {
		return task.Task{}, err
	}
	return entry.Task, nil
}

func (s *Service) delegate(ctx context.Context, env action.Env, root workdir.Root, in Delegation) (_ action.Outcome, err error) {
	t, err := s.toDelegate(ctx, env, in.ID)
	if err != nil {
		return action.Outcome{}, err
	}
	change := task.Change{Status: new(string(task.InProgress))}
	if in.Note != "" && !strings.HasSuffix(t.Body, in.Note) {
		change.Note = "## Note\n\n" + in.Note
	}
	var e edit
	if t.Source == task.Local {
		e, err = s.planUpdate(env, root, Update{ID: t.ID, Change: change})
	} else {
		change.Title, change.Link, change.Note = &t.Title, t.Link, text.Clip(t.Body, task.MaxFile/4)+"\n\n"+change.Note
		e, err = planNew(env, root, t.ID, change)
	}
	if err != nil {
		return action.Outcome{}, err
	}
	running, err := env.DB.IsTaskRunning(ctx, jobPrefix+e.after.ID, env.Dialog.WorkspaceID)
	outcome := action.Outcome{Stamp: e.stamp(e.after)}
	switch {
	case err != nil:
		return outcome, err
	case env.Job != nil:
		return outcome, text.Errorf("a background job cannot delegate")
	case running && in.Note != "":
		return outcome, text.Errorf("it is still being worked on; send it back with the note once it is in review")
	case running:
		outcome.Text = env.Say.Sprintf("%s is already being worked on.", e.after.ID)
		return outcome, nil
	case t.Source == task.Local && in.Note == "" && (t.Status == task.Review || !t.Status.Open()):
		status := env.Say.Sprintf(string(t.Status))
		outcome.Text = env.Say.Sprintf("%s already has the status %s. To have it worked on again, send it back with a note.", t.ID, status)
		return outcome, nil
	}
	job := feature.Job{Title: text.Line(t.Title, 80), Task: jobInstruction, From: trust.Own, Ref: jobPrefix + e.after.ID}
	if material := e.after.Title + "\n\n" + e.after.Body; e.after.Outside {
		job.Task, job.Material = jobInstruction+"\n\n"+in.Note, material
	} else {
		job.Task += "\n\n" + material
	}
	if _, err := s.services.Core.StartJob(ctx, env.Tx, env, job); err != nil {
		return outcome, err
	}
	outcome.Text = env.Say.Sprintf("%s is being worked on. The result will wait in review.", e.after.ID)
	outcome.Receipt = env.Say.Sprintf("%s is being worked on. The result will wait in review.", action.Stress(t.Title))
	return outcome, task.Save(root, e.path, e.after.Content)
}

// jobEnded puts a result up for review, or a task whose job gave none back on the board. If
// the file cannot take the result, the job's ordinary report carries it.
func (s *Service) jobEnded(ctx context.Context, tx *db.Tx, job db.Job, report *feature.Report) (told bool, _ error) {
	id, ours := strings.CutPrefix(job.Ref, jobPrefix)
	if !ours {
		return false, nil
	}
	env, err := s.services.Core.Env(ctx, tx.Queries, job.DialogID, job.ChatID, job.PersonID)
	if err != nil {
		return false, err
	}
	var e edit
	err = s.locked(ctx, env.In(tx), func(env action.Env, root workdir.Root) error {
		entry, err := s.local(env, id)
		if err != nil {
			return err
		}
		u, next := Update{ID: entry.Task.ID}, task.Todo
		if job.State == db.JobStateDone {
			next, u.Outside = task.Review, report.From.IsOutside()
			if note := strings.TrimSpace("## Result\n\n" + report.Text); !strings.HasSuffix(entry.Task.Body, note) {
				u.Note = note
			}
		}
		if entry.Task.Status == task.InProgress {
			u.Status = new(string(next))
		}
		if e, err = s.planUpdate(env, root, u); err != nil {
			return err
		}
		return task.Save(root, e.path, e.after.Content)
	})
	if err != nil || job.State != db.JobStateDone || e.after.Status != task.Review {
		return false, nil //nolint:nilerr // the ordinary report is sent instead
	}
	return true, s.services.Outbox.Post(ctx, tx, job.ChatID, channels.Reply{
		Markdown: env.Say.Sprintf("**Ready for review:** %s", markup.Escape(e.after.Title)) + "\n\n" + report.Text,
		Buttons:  s.buttons(env, e.after.Task),
	})
}
