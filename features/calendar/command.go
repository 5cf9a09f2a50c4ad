package calendar

import (
	"cmp"
	"context"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/civil"
	"bridge/internal/lazy"
)

const usage = `/calendar today, tomorrow, week, or 2027-03-15
/calendar free tomorrow
/calendar add tomorrow 09:30-10:00 Dentist
/calendar move ID 2027-03-16 11:00 (add "series" for all occurrences)
/calendar cancel ID (or ID series)
/calendar accept ID, or decline ID
/calendar sources, connect NAME ADDRESS, or remove NAME`

var clocks = lazy.Regexp(`^(\d\d?:\d\d)(?:[-–](\d\d?:\d\d))?$`)

// days reads a word for one or more days.
func days(word string, now time.Time) span {
	date := func(later int) string { return civil.Midnight(now, later).Format(time.DateOnly) }
	switch strings.ToLower(word) {
	case "", "today", "сегодня", "今天":
		return span{From: date(0)}
	case "tomorrow", "завтра", "明天":
		return span{From: date(1)}
	case "week", "неделя", "一周":
		return span{From: date(0), To: date(6)}
	}
	return span{From: word}
}

// times reads "DAY [HH:MM[-HH:MM]]" from the start of args.
func times(args string, now time.Time) (start, end, rest string) {
	word, rest := command.FirstWord(args)
	day := days(word, now).From
	word, after := command.FirstWord(rest)
	match := clocks().FindStringSubmatch(word)
	if match == nil {
		return day, "", rest
	}
	if match[2] != "" {
		end = day + "T" + match[2]
	}
	return day + "T" + match[1], end, after
}

func (s *Service) command(ctx context.Context, req command.Request) (command.Response, error) {
	verb, args := command.FirstWord(req.Args)
	first, rest := command.FirstWord(args)
	verb = strings.ToLower(verb)
	switch {
	case verb == "sources":
		return command.Do("calendar_sources", struct{}{})
	case verb == "connect" && first != "":
		address, private := strings.CutSuffix(rest, " private")
		return command.Do("calendar_add_source", addSourceInput{sourceName{first}, address, private})
	case verb == "remove" && first != "":
		return command.Do("calendar_remove_source", sourceName{args})
	}
	if err := req.NeedZone(); err != nil {
		return command.Response{}, err
	}
	now := time.Now().In(req.Zone)
	switch {
	case verb == "free":
		in := freeInput{span: days(first, now)}
		if in.From == now.Format(time.DateOnly) {
			in.From = now.Format("2006-01-02T15:04")
		}
		return command.Do("calendar_free", in)
	case verb == "add" && args == "":
		return command.Await(req.Say.Sprintf("When and what? For example: tomorrow 09:30-10:00 Dentist"), "/calendar add")
	case verb == "add":
		start, end, title := times(args, now)
		return command.Do("calendar_create", createInput{Title: title, Start: start, End: end})
	case verb == "cancel" && first != "" && (rest == "" || rest == "series"):
		return command.Do("calendar_cancel", cancelInput{ID: first, Series: rest != ""})
	case (verb == "accept" || verb == "decline") && first != "":
		return command.Do("calendar_answer", answerInput{Name: args, Answer: verb})
	case verb == "move" && rest != "":
		if start, end, scope := times(rest, now); scope == "" || scope == "series" {
			return command.Do("calendar_move", moveInput{cancelInput: cancelInput{ID: first, Series: scope != ""}, Start: start, End: end})
		}
	}
	from, to, err := days(verb, now).parse(req.Zone)
	if understood := err == nil && args == ""; !understood {
		return command.Markdown(markup.Block("", req.Say.Sprintf(usage)))
	}
	return s.show(ctx, req.Env, from, to)
}

func (s *Service) show(ctx context.Context, env action.Env, from, to time.Time) (command.Response, error) {
	agenda, err := s.Agenda(ctx, from, to)
	if err != nil {
		return command.Response{}, err
	}
	var buttons []channels.Button
	for _, label := range []string{"Today", "Tomorrow", "Week", "Free", "Add", "Help"} {
		word := strings.ToLower(label)
		buttons = append(buttons, command.Button(env.Say.Sprintf(label), "/calendar "+word, word))
	}
	return command.Markdown(cmp.Or(agenda.markdown(env, from, "", true), env.Say.Sprintf("No events.")), buttons...)
}

// markdown lists the events under a heading for each day, or under the one that is given.
func (a Agenda) markdown(env action.Env, from time.Time, heading string, withIDs bool) string {
	var lines []string
	shown := ""
	for _, e := range a.Events {
		day := env.Say.Time(later(from, e.Start), dayLayout)
		if day != shown {
			lines = append(lines, "\n**"+cmp.Or(heading, day)+"**")
			shown = day
		}
		line := "- " + markup.Escape(strings.TrimPrefix(describeTimes(env.Say, e.Occurrence), day+" ")+" "+e.label(env.Say))
		if withIDs && e.ID != "" {
			line += " " + markup.Code(e.ID)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 && len(a.Problems) > 0 {
		lines = []string{"**" + cmp.Or(heading, env.Say.Time(from, dayLayout)) + "**"}
	}
	for _, problem := range a.problems(env.Say) {
		lines = append(lines, "\n⚠️ "+markup.Escape(problem))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
