// Package jobs lets people start, list and stop background jobs. The agent runs them.
package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "jobs", Summary: "run long work in the background", Foreground: true, From: trust.Own}

type jobs struct{ core feature.Core }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	j := jobs{services.Core}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(action.Spec[startInput]{
				ID: "start_job", Title: "Start job", Description: "Have a task done in the background. It reports to the chat by itself.",
				Capability: capability, Risk: action.Low, Hazard: action.Instructs, OwnRows: true, Apply: j.start,
				Preview: func(_ context.Context, _ action.Env, in startInput) (action.Preview, error) {
					if strings.TrimSpace(in.Task) == "" {
						return action.Preview{}, text.Errorf("the task is empty")
					}
					return action.Preview{Preview: db.Preview{Target: in.Title, Detail: in.Task}}, nil
				},
			}),
			action.New(action.Spec[struct{}]{
				ID: "list_jobs", Title: "List jobs", Description: "List the jobs.", Capability: capability, Apply: list,
			}),
			action.New(action.Spec[stopInput]{
				ID: "stop_job", Title: "Stop job", Description: "Stop a job.", Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true,
				// It states no Hazard, so outside text cannot end a job, which nothing undoes, without a card.
				Preview: j.planStop,
			}),
		},
		Commands: []command.Command{
			{
				Name: "jobs", Args: "[start TASK|stop N]", Summary: "List, start and stop background jobs", Capability: capability, Run: jobsCommand,
				Answers: command.Answers{"start": phrases.IsAnyText},
			},
		},
	}
}

type startInput struct {
	Title string `json:"title,omitempty"`
	Task  string `json:"task" jsonschema:"all that it needs to know; it does not see this dialog"`
}

func (j jobs) start(ctx context.Context, env action.Env, in startInput) (action.Outcome, error) {
	job, err := j.core.StartJob(ctx, env.Tx, env, feature.Job{Title: cmp.Or(in.Title, in.Task), Task: in.Task, From: trust.Own})
	return action.Outcome{
		Text:    env.Say.Sprintf("Job %d is running, and will report here.", job.ID),
		Receipt: env.Say.Sprintf("%s is running in the background, and will report here.", action.Stress(job.Title)),
	}, err
}

func visible(ctx context.Context, env action.Env) ([]db.Job, error) {
	return env.DB.ListJobs(ctx, env.Workspace.ID, env.Dialog.PersonID, env.Dialog.GroupID)
}

func list(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
	all, err := visible(ctx, env)
	if err != nil {
		return action.Outcome{}, err
	}
	var lines []string
	for _, job := range all {
		lines = append(lines, fmt.Sprintf("%d %s: %q", job.ID, job.State, job.Title))
	}
	outside := slices.ContainsFunc(all, func(job db.Job) bool { return job.Outside })
	return action.Outcome{Text: cmp.Or(strings.Join(lines, "\n"), "There are none."), From: trust.OutsideIf(outside)}, nil
}

type stopInput struct {
	Job int64 `json:"job"`
}

func (j jobs) planStop(ctx context.Context, env action.Env, in stopInput) (p action.Preview, _ error) {
	all, err := visible(ctx, env)
	i := slices.IndexFunc(all, func(job db.Job) bool { return job.ID == in.Job && job.State == db.JobStateRunning })
	switch {
	case err != nil:
		return p, err
	case i < 0:
		return p, text.Errorf("no job %d is running here; /jobs lists them", in.Job)
	case all[i].PersonID != env.Person.ID && !env.Person.IsOwner:
		return p, text.Errorf("only the person who started it, or the owner, can stop it")
	}
	p.Target, p.From = all[i].Title, trust.OutsideIf(all[i].Outside)
	p.Apply = func() (action.Outcome, error) {
		return action.Outcome{Text: env.Say.Sprintf("It takes no further step.")}, j.core.StopJob(ctx, env.Tx, all[i])
	}
	return p, nil
}

func jobsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	switch verb, rest := command.FirstWord(req.Args); {
	case strings.EqualFold(verb, "stop"):
		return command.Do("stop_job", stopInput{command.Number(rest)})
	case strings.EqualFold(verb, "start") && rest == "":
		return command.Await(req.Say.Sprintf("What shall I work on in the background?"), "/jobs start")
	case strings.EqualFold(verb, "start"):
		return command.Do("start_job", startInput{Task: rest})
	}
	all, err := visible(ctx, req.Env)
	if err != nil {
		return command.Response{}, err
	}
	var lines []string
	var buttons []channels.Button
	for _, job := range all {
		number := strconv.FormatInt(job.ID, 10)
		lines = append(lines, fmt.Sprintf("**%s** %s · %s", number, markup.Escape(job.Title), req.Say.Sprintf(string(job.State))))
		if job.State == db.JobStateRunning {
			buttons = append(buttons, command.Button(req.Say.Sprintf("Stop %s", number), "/jobs stop "+number, "stop "+number))
		}
	}
	buttons = append(buttons, channels.Button{
		Label: req.Say.Sprintf("Start one"), Command: "/jobs start", Asks: req.Say.Sprintf("What shall I work on?"),
	})
	return command.Markdown(cmp.Or(strings.Join(lines, "\n"), req.Say.Sprintf("There are no jobs in this workspace.")), buttons...)
}
