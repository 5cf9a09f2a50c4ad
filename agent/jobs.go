package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// StartJob implements [feature.Core].
func (a *Agent) StartJob(ctx context.Context, tx *db.Tx, env action.Env, task feature.Job) (job db.Job, err error) {
	if running, err := tx.CountRunningJobs(ctx, env.Person.ID); err != nil {
		return job, err
	} else if running >= feature.MaxJobs {
		return job, feature.ErrJobLimit
	}
	chat, err := tx.FindReachableChat(ctx, env.Chat.ID)
	if err != nil {
		return job, err
	}
	dialog, err := tx.CreateDialog(ctx, db.CreateDialogParams{
		WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID, Assistant: env.Dialog.Assistant,
	})
	if err != nil {
		return job, err
	}
	title := text.Line(a.Redactor.Text(task.Title), 80)
	if err := tx.SetDialogVariables(ctx, dialog, env.Dialog.Variables); err != nil {
		return job, err
	}
	if err := tx.SetDialogProfile(ctx, dialog, env.Dialog.Profile); err != nil {
		return job, err
	}
	if err := tx.SuggestTitle(ctx, title, dialog); err != nil {
		return job, err
	}
	first := db.SubmitInboundParams{ChatID: chat.ID, PersonID: env.Person.ID, DialogID: &dialog}
	if first.Message.Text = a.Redactor.Text(task.Approved); task.Approved != "" {
		if err := a.submit(ctx, tx, first); err != nil {
			return job, err
		}
	}
	first.Message.Text = a.Redactor.Text(task.Task)
	first.Prepared = db.Prepared{
		Tainted: task.From.IsOutside() || env.InView().IsOutside(),
		Notes:   []string{"This is a background job. Nobody answers questions: do it, and " + cmp.Or(task.Ending, "end with a report")},
	}
	if env.Turn != nil {
		first.Prepared.Only = env.Turn.Only
	}
	if task.Material != "" {
		first.Message.Quotes = a.redactQuotes([]channels.Quote{{Kind: channels.Quoted, Text: task.Material}})
	}
	job, err = tx.CreateJob(ctx, db.CreateJobParams{
		DialogID: dialog, ParentID: &env.Dialog.ID, ChatID: chat.ID, PersonID: env.Person.ID, Title: title, Ref: task.Ref,
		Outside: first.Prepared.Tainted || task.Material != "",
	})
	if err != nil {
		return job, err
	}
	return job, a.submit(ctx, tx, first)
}

// StopJob implements [feature.Core].
func (a *Agent) StopJob(ctx context.Context, tx *db.Tx, job db.Job) error {
	env, err := a.Env(ctx, tx.Queries, job.DialogID, job.ChatID, job.PersonID)
	if err != nil {
		return err
	}
	env.Job = &job.ID
	cards, err := tx.ListPendingCards(ctx, env.Dialog.PersonID, env.Dialog.GroupID)
	for _, card := range cards {
		if err == nil && card.DialogID == job.DialogID {
			_, err = a.cards.Decide(ctx, tx, action.Ref(card), action.Decider{Person: env.Person}, a.cards.Reject)
		}
	}
	stop := db.SubmitInboundParams{ChatID: job.ChatID, PersonID: job.PersonID, DialogID: &job.DialogID, Lane: db.LaneStop}
	if err != nil {
		return err
	}
	if err := a.submit(ctx, tx, stop); err != nil {
		return err
	}
	return a.endJob(ctx, tx, env, db.JobStateStopped, channels.Reply{}, trust.Own)
}

// reportJob ends the job whose turn has ended, unless a correction of its card is to follow.
func (t *turnStep) reportJob(ctx context.Context, tx *db.Tx, reply channels.Reply) error {
	var state db.JobState
	switch turn := t.turn.State; {
	case turn == db.TurnStateDone && reply.Markdown != "":
		state = db.JobStateDone
	case turn == db.TurnStateFailed:
		state = db.JobStateFailed
	case turn == db.TurnStateStopped:
		state = db.JobStateStopped
	default:
		return nil
	}
	return t.agent.endJob(ctx, tx, t.env, state, reply, trust.OutsideIf(t.turn.SawOutside || t.turn.ReadOutside).With(t.answerMark))
}

// endJob tells the features, the chat, and the dialog that started the job.
func (a *Agent) endJob(ctx context.Context, tx *db.Tx, env action.Env, state db.JobState, reply channels.Reply, mark trust.Mark) error {
	job, err := tx.EndJob(ctx, *env.Job, state)
	if db.Missing(err) {
		return nil
	}
	heading := map[db.JobState]string{
		db.JobStateDone: "Finished: %s", db.JobStateFailed: "Failed: %s", db.JobStateStopped: "Stopped: %s",
	}[state]
	report := feature.Report{Text: reply.Markdown, From: mark.With(trust.OutsideIf(job.Outside))}
	report.Heading = env.Say.Sprintf(heading, "**"+markup.Escape(job.Title)+"**")
	told := false
	for _, f := range a.features {
		if err == nil && !told && f.JobEnded != nil {
			told, err = f.JobEnded(ctx, tx, job, &report)
		}
	}
	said := strings.TrimSpace(report.Heading + "\n\n" + report.Text)
	if err == nil && said != "" && job.ParentID != nil {
		err = tx.AddReport(ctx, db.AddReportParams{
			DialogID: *job.ParentID, JobDialogID: job.DialogID, Outside: report.From.IsOutside(),
			Text: fmt.Sprintf("The background job %q has ended as %s. %s", job.Title, state, report.Text),
		})
	}
	if err != nil || told || said == "" {
		return err
	}
	return a.Chats.Post(ctx, tx, job.ChatID, channels.Reply{Markdown: said, Files: reply.Files})
}
