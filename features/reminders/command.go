package reminders

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/civil"
	"bridge/internal/text"
	"bridge/internal/when"
)

// remindCommand takes "WHEN TEXT" in either order, "move [N] WHEN", "cancel [N]" or "new".
func (service) remindCommand(ctx context.Context, req command.Request) (command.Response, error) {
	verb, rest := command.FirstWord(req.Args)
	number, afterNumber := command.FirstWord(rest)
	id, notNumber := strconv.ParseInt(number, 10, 64)
	if notNumber == nil {
		rest = afterNumber
	}
	now := time.Now().In(req.Zone)
	_, notTime := when.Read(rest, now)
	verb = strings.ToLower(verb)
	switch {
	case verb == "":
		return listCommand(ctx, req)
	case verb == "new" && rest == "":
		return command.Await(req.Say.Sprintf("What shall I remind you of, and when?"), "/remind")
	case verb == "cancel" && rest == "":
		return command.Do("cancel_reminder", target{ID: id})
	case verb == "move" && rest == "":
		return command.Await(req.Say.Sprintf("To when?"), fmt.Sprint("/remind move ", id))
	case verb == "move" && notTime == nil:
		return command.Do("move_reminder", moveInput{target{ID: id}, When{Phrase: rest}, ""})
	}
	phrase, left, understood := when.Split(strings.TrimPrefix(req.Args, "new "), now)
	due := When{Phrase: phrase.String()}
	switch {
	case !understood || left == "":
		return command.Response{
			Reply: channels.Reply{
				Markdown: req.Say.Sprintf("I need a time at the start or the end, " +
					"as in `/remind tomorrow at 5pm call Ann` or `/remind stretch every 2 hours`."),
			},
			Ask: &command.Ask{Text: "Remind: " + req.Args, Only: []string{capability.Name, "chat"}},
		}, nil
	case strings.EqualFold(left, "/today"):
		return command.Do("schedule_brief", addInput{When: due})
	case req.Inbound.Edits != "":
		id, err := req.DB.FindReminderOfCommand(ctx, req.Inbound.Channel, req.Inbound.Edits, req.Inbound.ID)
		if !db.Missing(err) {
			// An edited command replaces the old time, and keeps neither its day nor its clock.
			if at, err := phrase.Moment(); err == nil && req.ZoneKnown {
				due = When{At: at.Format(time.RFC3339Nano), Repeat: phrase.Repeat()}
			}
			response, _ := command.Do("move_reminder", moveInput{target{ID: id}, due, left})
			return response, err
		}
	}
	return command.Do("add_reminder", addInput{left, due})
}

// listed is how many reminders a list shows: the soonest.
const listed = 12

func listCommand(ctx context.Context, req command.Request) (command.Response, error) {
	all, err := visible(ctx, req.Env)
	if err != nil {
		return command.Response{}, err
	}
	var lines []string
	buttons := []channels.Button{{
		Label: req.Say.Sprintf("Add"), Command: "/remind new", Asks: req.Say.Sprintf("What, and when?"), Words: []string{"new"},
	}}
	for _, r := range all[:min(len(all), listed)] {
		number := strconv.FormatInt(r.ID, 10)
		line := fmt.Sprintf("**%s** %s · %s", number, markup.Escape(title(req.Env, r)), plainTime(req.Env, nextTime(r)))
		if r.Repeat != "" {
			line += " 🔁"
		}
		more, err := particulars(ctx, req.Env, r)
		if err != nil {
			return command.Response{}, err
		}
		lines = append(lines, line+markup.Escape(more))
		if r.PersonID == req.Person.ID {
			buttons = append(buttons, channels.Button{
				Label: req.Say.Sprintf("Move %s", number), Command: "/remind move " + number,
				Asks: req.Say.Sprintf("To when?"), Words: []string{"move " + number},
			})
		}
		buttons = append(buttons, command.Button(req.Say.Sprintf("Cancel %s", number), "/remind cancel "+number, "cancel "+number))
	}
	if len(all) > listed {
		lines = append(lines, req.Say.Sprintf("`/do list_reminders` shows all %d.", len(all)))
	}
	return command.Markdown(cmp.Or(strings.Join(lines, "\n"), req.Say.Sprintf("You have no reminders.")), buttons...)
}

// remindedCommand is a delivered reminder's button: its id, which delivery, and "done" or a wait.
func (s service) remindedCommand(ctx context.Context, req command.Request) (command.Response, error) {
	var id int64
	var delivery int32
	var answer string
	_, _ = fmt.Sscan(req.Args, &id, &delivery, &answer)
	r, err := req.DB.LockOwnReminder(ctx, req.Person.ID, req.Chat.GroupID, id)
	var received bool
	if err == nil {
		received, err = receives(ctx, req.Env, r)
	}
	if err != nil && !db.Missing(err) {
		return command.Response{}, err
	} else if !received || delivery == 0 || r.Open != delivery {
		return command.Note(req.Say.Sprintf("That reminder is not yours, or has been dealt with."), nil)
	}
	said, err := delivered(ctx, req.Env, r)
	if err != nil {
		return command.Response{}, err
	}
	outcome := "✅ " + said
	if wait, err := time.ParseDuration(answer); err == nil && wait > 0 {
		r.SnoozedUntil = new(time.Now().Add(wait))
		if wait == day {
			r.SnoozedUntil = new(civil.At(civil.Wall(time.Now().In(req.Zone)).Add(day), req.Zone))
		}
		outcome = "💤 " + said + "\n" + req.Say.Sprintf("Snoozed until %s.", plainTime(req.Env, *r.SnoozedUntil))
	}
	err = s.Outbox.Revise(ctx, req.Tx, topic(r), func(int64) channels.Reply { return channels.Reply{Markdown: outcome} })
	if err != nil {
		return command.Response{}, err
	}
	r.Open = 0
	return command.Response{}, s.save(ctx, req.Tx, r)
}

func today(ctx context.Context, env action.Env, start time.Time) (string, error) {
	all, err := visible(ctx, env)
	var lines []string
	for _, r := range all {
		if at := nextTime(r); r.Kind == db.ReminderKindText && at.Before(civil.Midnight(start, 1)) {
			more, err := particulars(ctx, env, r)
			if err != nil {
				return "", err
			}
			lines = append(lines, at.In(env.Zone).Format("- 15:04")+" "+markup.Escape(text.Line(r.Text, 100)+more))
		}
	}
	if len(lines) == 0 || !env.May(capability) {
		return "", err
	}
	return "**" + env.Say.Sprintf("Reminders") + "**\n" + strings.Join(lines, "\n"), err
}

func isTime(answer string) bool {
	_, err := when.Read(answer, time.Now())
	return err == nil
}
