package reminders

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/text"
)

// Every run of a scheduled prompt can stay silent, and leave a note for the next. Both are words of its
// answer, and not tools, since a small model makes few calls and ends with text.

const (
	// runPrefix starts the Ref of a run's job, before its schedule's id.
	runPrefix = "schedule:"
	runEnding = "answer with your message to the user. It runs on a schedule. If they want to hear only in some case, and you have " +
		"checked that it is not the case, answer just NOTHING_TO_REPORT. If you could not check, say so. " +
		"Then add a last line: FOR_NEXT_RUN: and what you saw, such as the price, and what you have told them"
	noteBytes = 1000
	// asideBytes is the most that a model says beside its word for silence, to explain it. More is a report.
	asideBytes = 300
)

const (
	silenceWord = `nothing\\?_to\\?_report`
	// silencePhrase is that word as a model spells it out, or translates it.
	silencePhrase = `(?:nothing (?:new )?to report|нечего сообщ[аи]ть|сообщ[аи]ть нечего|无需报告|没有(?:什么)?(?:需要|可)报告的(?:内容)?)`
	decoration    = "[\\s*_`\"'\\[\\]()<>]*"
)

var (
	noteLabel = lazy.Regexp("[*_`]*" + `(?:(?i:for\\?_next\\?_run)|FOR NEXT RUN|(?im:^[*_]*for next run))[*_` + "`" + `]*[:：][*_` + "`" + `]*`)
	wordAlone = lazy.Regexp("(?i)[*`]*" + silenceWord + "[*`.]*")
	// silence matches the word at either end of an answer, and the phrase as its first or last sentence.
	silence = lazy.Regexp(`(?i)^` + decoration + `(?:` + silenceWord + `|` + silencePhrase + decoration + `(?:[.!。\n]|$))|` +
		`(?:` + silenceWord + `|[.!。]` + decoration + silencePhrase + `)` + decoration + `[.!。]?` + decoration + `$`)
	address   = lazy.Regexp(`(?:https?://)?[\pL\d-]+(?:\.[\pL\d-]+)+(?::\d+)?(?:[/?][^\s<>"，。]*)?`)
	condition = lazy.Regexp(`(?i)(?:^|\PL)(?:if|only when|unless|если|только когда)\PL|如果|只有|才`)
)

// runJob is the job for one run. The person has confirmed the prompt on a card, and with it each address in it.
func runJob(r db.Reminder) feature.Job {
	job := feature.Job{Title: r.Text, Task: r.Text, From: markOf(r), Ending: runEnding, Ref: fmt.Sprint(runPrefix, r.ID)}
	if addresses := address().FindAllString(r.Text, -1); r.Tainted && len(addresses) > 0 {
		job.Approved = "For the task that follows, you may open " + strings.Join(addresses, " ")
	}
	return job
}

// readAnswer splits a run's answer into the message, which is empty for silence, and the note. If the
// model has left no note, what it has said serves as one.
func readAnswer(answer string) (message, note string) {
	message = answer
	if at := noteLabel().FindStringIndex(answer); at != nil {
		// The note is one paragraph, and may have been put first.
		var after string
		note, after, _ = strings.Cut(strings.TrimSpace(answer[at[1]:]), "\n\n")
		if message = strings.TrimSpace(answer[:at[0]] + after); message == "" {
			note, message, _ = strings.Cut(note, "\n")
		}
	}
	silent := silence().MatchString(message) && len(message) <= asideBytes
	message = strings.TrimSpace(wordAlone().ReplaceAllString(message, ""))
	note = strings.TrimSpace(wordAlone().ReplaceAllString(note, ""))
	if !silent {
		return message, cmp.Or(note, message)
	} else if strings.ContainsAny(message, "0123456789") {
		return "", cmp.Or(note, message)
	}
	return "", note
}

// runEnded keeps a run's note, and leaves of its report only what the person should hear.
func (s service) runEnded(ctx context.Context, tx *db.Tx, job db.Job, report *feature.Report) (bool, error) {
	number, ours := strings.CutPrefix(job.Ref, runPrefix)
	if !ours {
		return false, nil
	}
	id, _ := strconv.ParseInt(number, 10, 64)
	r, err := tx.LockReminder(ctx, id)
	if err != nil && !db.Missing(err) {
		return false, err
	}
	person, err := tx.GetPerson(ctx, job.PersonID)
	if err != nil {
		return false, err
	}
	last, err := tx.LastCallOfRun(ctx, job.DialogID)
	if err != nil && !db.Missing(err) {
		return false, err
	}
	say := text.For(person.Language)
	if job.State != db.JobStateDone {
		// Told to say nothing unless something holds, some models check, and then do just that.
		if report.Text == say.Sprintf("The model gave no answer.") && last.State == db.CallStateDone && condition().MatchString(r.Text) {
			*report = feature.Report{}
		}
		return false, nil
	}
	message, note := readAnswer(report.Text)
	if why := unchecked(say, r, last); why != "" && message == "" {
		report.Heading, report.Text = say.Sprintf("Failed: %s", "**"+markup.Escape(job.Title)+"**"), why
		report.From = report.From.With(action.MarkOf(last))
		return false, nil
	}
	report.Heading, report.Text = "", message
	// A run that has failed to look keeps what the last one saw.
	if note == "" || last.State == db.CallStateFailed {
		return false, nil
	}
	return false, tx.KeepRunNote(ctx, db.KeepRunNoteParams{
		ID: id, Note: text.Clip(note, noteBytes), NoteOutside: report.From.IsOutside(), NoteLocalOnly: report.From.IsPrivate(),
	})
}

// unchecked says why a run's silence cannot be trusted, or nothing if it can.
func unchecked(say *text.Printer, r db.Reminder, last db.Call) string {
	switch {
	case last.State == db.CallStateFailed:
		return say.Sprintf("I could not check: %s.", markup.Escape(strings.TrimRight(text.Line(last.Result, 300), ".")))
	case last.ID == 0 && address().MatchString(r.Text):
		return say.Sprintf("The model answered without checking.")
	}
	return ""
}
