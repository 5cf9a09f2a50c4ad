package tasks

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/features/tasks/task"
)

// TaskUpdate is the body of a PATCH.
type TaskUpdate struct {
	Version string `json:"version,omitempty" doc:"The version that was read. The update is refused if the file has changed since."`
	task.Change
}

func (s *Service) routes(api feature.API) {
	type named struct {
		ID string `path:"id"`
	}
	type posted struct{ Body task.Change }
	type patched struct {
		ID   string `path:"id"`
		Body TaskUpdate
	}
	type noted struct {
		ID   string `path:"id"`
		Body *struct {
			Note string `json:"note,omitempty" doc:"Instructions. With a note, a task in review is sent back."`
		}
	}
	route(api, http.MethodGet, "", "list-tasks", func(ctx context.Context, env action.Env, q *Query) (TaskPage, error) {
		return s.List(ctx, env, *q)
	})
	route(api, http.MethodGet, "/{id}", "get-task", func(ctx context.Context, env action.Env, in *named) (task.Task, error) {
		t, _, err := s.Get(ctx, env, in.ID)
		return t, err
	})
	route(api, http.MethodPost, "", "add-task", func(ctx context.Context, env action.Env, in *posted) (task.Task, error) {
		return change(ctx, s, api, env, "add_task", in.Body)
	})
	route(api, http.MethodPatch, "/{id}", "update-task", func(ctx context.Context, env action.Env, in *patched) (task.Task, error) {
		if t, _, err := s.Get(ctx, env, in.ID); err != nil {
			return t, err
		} else if in.Body.Version != "" && in.Body.Version != t.Version {
			return t, errStale
		}
		return change(ctx, s, api, env, "update_task", Update{ID: in.ID, Version: in.Body.Version, Change: in.Body.Change})
	})
	route(api, http.MethodPost, "/{id}/delegate", "delegate-task", func(ctx context.Context, env action.Env, in *noted) (task.Task, error) {
		delegation := Delegation{ID: in.ID}
		if t, err := s.toDelegate(ctx, env, in.ID); err != nil {
			return t, err
		} else if in.Body != nil {
			delegation.Note = in.Body.Note
		}
		return change(ctx, s, api, env, "delegate_task", delegation)
	})
	route(api, http.MethodPost, "/{id}/complete", "complete-tracker-task",
		func(ctx context.Context, env action.Env, in *named) (task.Task, error) {
			return change(ctx, s, api, env, "complete_tracker_task", Ref{in.ID}) // always answered with a card
		})
}

type answer[Body any] struct{ Body Body }

func route[In, Out any](api feature.API, method, path, id string, handle func(context.Context, action.Env, *In) (Out, error)) {
	operation := huma.Operation{OperationID: id, Method: method, Path: "/api/tasks" + path, Tags: []string{"tasks"}}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*answer[Out], error) {
		env, err := api.Permitted(ctx, Capability)
		if err != nil {
			return nil, err
		}
		out, err := handle(ctx, env, in)
		if refusal, ok := errors.AsType[Refusal](err); ok {
			return nil, huma.NewError(refusal.Status, err.Error())
		}
		return &answer[Out]{out}, err
	})
}

// change takes an action through the gate, and returns the task as that has left it.
func change[In any](ctx context.Context, s *Service, api feature.API, env action.Env, id string, input In) (task.Task, error) {
	call, err := api.Do(ctx, id, string(action.Keep(input)))
	if err != nil {
		return task.Task{}, err
	}
	t, _, err := s.Get(ctx, env, idOf(call))
	return t, err
}
