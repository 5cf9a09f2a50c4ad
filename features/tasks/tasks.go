// Package tasks is the task board: a workspace's task files, and the owner's trackers.
package tasks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/features/tasks/tracker"
	"bridge/internal/phrases"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

var (
	// Capability covers the workspace's own tasks.
	Capability = action.Capability{
		Name: "tasks", From: trust.Own, Rank: 3, Summary: "task board: list, add, update, delegate", Mentions: `\btask|to-?do|задач|任务|待办`,
	}
	trackers = action.Capability{Name: "trackers", Summary: "complete a YouTrack or Bitrix24 task", Owners: true, From: trust.Own}
)

// Service reads the board. It is changed through the actions add_task, update_task,
// delegate_task and complete_tracker_task.
type Service struct {
	services feature.Services
	trackers []tracker.Tracker
	index    task.Index
	fetches  singleflight.Group
	patience time.Duration
}

// New returns the feature.
func New(services feature.Services, settings config.Tasks) feature.Feature {
	if !settings.Enabled {
		why := config.SwitchedOff("modules.tasks.enabled")
		return feature.Feature{
			Off: []feature.Off{{Capability: Capability.Name, Command: "tasks", Why: why}, {Capability: trackers.Name, Why: why}},
		}
	}
	s := newService(services, settings)
	f := s.feature()
	if len(s.trackers) == 0 {
		f.Off = []feature.Off{{Capability: trackers.Name, Why: text.Errorf("no tracker is connected; run `bridge setup` on the server")}}
	}
	return f
}

func newService(services feature.Services, settings config.Tasks) *Service {
	return &Service{services: services, trackers: tracker.Configured(settings), patience: patience}
}

func (s *Service) feature() feature.Feature {
	return feature.Feature{
		Module: "tasks", Routes: s.routes, Pages: s.pages(), Today: s.today, Hints: s.hints,
		Actions: s.actions(), JobEnded: s.jobEnded, Finders: []action.Finder{{Capability: Capability, Find: s.find}},
		Commands: []command.Command{{
			Name: "tasks", Args: "[words | add TITLE]", Summary: "Show the task board", Menu: true,
			Answers:  command.Answers{"back …": phrases.IsAnyText},
			Detached: true, Capability: Capability, Run: s.command,
		}},
		Tidy: func(ctx context.Context) error { return s.services.DB.PruneTaskCaches(ctx, time.Now().Add(-keptFor)) },
	}
}

// Refusal is an error that the asker can put right. Status is its HTTP status.
type Refusal struct {
	Status int
	error
}

func (r Refusal) Unwrap() error { return r.error }

const invalid, missing, stale, expired, unavailable = 422, 404, 409, 410, 503

var errStale = Refusal{stale, text.Errorf("the task has changed since it was read; look at it again")}

func (s *Service) trackersFor(env action.Env) []tracker.Tracker {
	if !env.May(trackers) {
		return nil
	}
	return slices.Clone(s.trackers)
}

// handle names a task's file in few enough bytes for a button, and in one workspace only.
func handle(env action.Env, id string) string {
	return fmt.Sprintf("~%.6x", sha256.Sum256(fmt.Appendf(nil, "%d %s", env.Dialog.WorkspaceID, id)))
}

// local finds a file by its id or handle, or by the id of the tracker's item that it was made from.
func (s *Service) local(env action.Env, id string) (*task.Entry, error) {
	entries, err := s.scan(env)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(entries, func(e *task.Entry) bool {
		return e.Task.ID == id || e.Task.Link != nil && e.Task.Link.ID() == id || strings.HasPrefix(id, "~") && handle(env, e.Task.ID) == id
	})
	if at < 0 {
		return nil, Refusal{missing, text.Errorf("there is no task %.80q in this workspace", id)}
	} else if entries[at].Err != nil {
		return nil, Refusal{invalid, trust.OutsideIf(entries[at].Task.Outside).Wrap(entries[at].Err)}
	}
	return entries[at], nil
}

// trackerOf returns the tracker that an id names, or nil.
func (s *Service) trackerOf(id string) tracker.Tracker {
	for _, from := range s.trackers {
		if strings.HasPrefix(id, from.Name()+":") {
			return from
		}
	}
	return nil
}

// Get returns a task with its text, and the state of its tracker if it is a tracker's.
func (s *Service) Get(ctx context.Context, env action.Env, id string) (task.Task, []Source, error) {
	from := s.trackerOf(id)
	if from == nil {
		env, err := withMarks(ctx, env)
		if err != nil {
			return task.Task{}, nil, err
		}
		entry, err := s.local(env, id)
		if err != nil {
			return task.Task{}, nil, err
		}
		return entry.Task, nil, nil
	} else if err := env.Permits(trackers); err != nil {
		return task.Task{}, nil, Refusal{invalid, err}
	}
	all, sources, err := s.fromTrackers(ctx, env, []tracker.Tracker{from})
	if err != nil {
		return task.Task{}, nil, err
	} else if at := slices.IndexFunc(all, func(t task.Task) bool { return t.ID == id }); at >= 0 {
		return all[at], sources, nil
	} else if sources[0].Error != "" {
		return task.Task{}, nil, trust.Outside.Wrap(Refusal{unavailable, text.Errorf("%s cannot be read: %s", from.Name(), sources[0].Error)})
	}
	return task.Task{}, nil, Refusal{missing, text.Errorf("%.80q is not among the open tasks of %s", id, from.Name())}
}

// locked runs fn as the one writer of the workspace's tasks, on any instance, until the
// transaction ends. fn must query through the env that it is given, since those who wait may hold all other connections.
func (s *Service) locked(ctx context.Context, env action.Env, fn func(action.Env, workdir.Root) error) error {
	if env.Tx == nil {
		return s.services.DB.InTx(ctx, func(tx *db.Tx) error { return s.locked(ctx, env.In(tx), fn) })
	} else if err := env.DB.LockTasks(ctx, env.Dialog.WorkspaceID); err != nil {
		return err
	}
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return err
	}
	root, err := folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	return fn(env, root)
}
