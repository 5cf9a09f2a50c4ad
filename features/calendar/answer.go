package calendar

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/calendar/ics"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/llm"
)

const invitationWords = "invitation invite приглашение 邀请"

type answerInput struct {
	// Name is replaced by ID or Mail before anything is done.
	Name   string `json:"event,omitempty" jsonschema:"its words or sender, or the id of the event or mail"`
	Answer string `json:"answer" jsonschema:"accept|decline|maybe"`
	Once   bool   `json:"once,omitempty" jsonschema:"only this occurrence"`
	ID     string `json:"id,omitempty"`
	Mail   string `json:"mail,omitempty"`
}

var answers = map[string]ics.Answer{
	"accept": ics.Accepted, "accepted": ics.Accepted, "yes": ics.Accepted,
	"decline": ics.Declined, "declined": ics.Declined, "no": ics.Declined,
	"maybe": ics.Tentative, "tentative": ics.Tentative,
}

func wordAnswer(say *text.Printer, answer ics.Answer) string {
	switch answer {
	case ics.Accepted:
		return say.Sprintf("Accepted")
	case ics.Declined:
		return say.Sprintf("Declined")
	default:
		return say.Sprintf("Tentatively accepted")
	}
}

func (s *Service) answerAction() *action.Action {
	spec := action.Spec[answerInput]{
		ID: "calendar_answer", Title: "Answer invitation",
		Description: "Accept or decline an invitation that is in a mail or on the calendar.",
		Risk:        action.High, Why: "This answers the organiser in your name.", Resolve: s.resolveAnswer,
		Small: &action.Form{
			Name: "answer_invitation", Description: "Accept or decline an invitation.", Fields: "event answer",
			Examples: []llm.Example{{Says: "Отклони приглашение на планёрку", Input: `{"event":"планёрка","answer":"decline"}`}},
		},
	}
	return changing(s, spec, func(ctx context.Context, env action.Env, in answerInput) (c change, err error) {
		answer, known := answers[strings.ToLower(strings.TrimSpace(in.Answer))]
		if !known {
			return c, text.Errorf("the answer is accept, decline or maybe")
		}
		var edit *ics.Edit
		if in.Mail != "" {
			c, edit, err = s.openMailed(ctx, env, in.Mail)
		} else {
			c, edit, err = s.open(ctx, env, in.ID)
		}
		if err != nil {
			return c, err
		}
		id, err := s.identityIn(ctx, env, c.namedCalendar)
		if err != nil {
			return c, err
		}
		return s.planAnswer(env, c, edit, id, answer, !in.Once && !c.once)
	})
}

func (s *Service) planAnswer(env action.Env, c change, edit *ics.Edit, id identity, answer ics.Answer, series bool) (change, error) {
	guest, invited := guestIn(edit.Series(), id.own)
	if !invited {
		return c, text.Errorf("this is no invitation to you, so there is nothing to answer")
	}
	if c.old.body == "" && id.automatic {
		// Some servers take every new event for the user's own, and would invite its guests.
		edit.KeepOnly(guest.Address)
	}
	var reply ics.Notice
	if c.data, reply = edit.Answer(guest.Address, answer, series); len(reply.To) == 0 {
		return c, text.Errorf("you have given that answer already, so nothing was sent again")
	}
	c.answer = answer
	c.delivery.add(reply, guest, id)
	word := wordAnswer(env.Say, answer)
	c.lines = append(c.lines, describeTimes(env.Say, c.event), scope(env, c.event, series), env.Say.Sprintf("Your answer: %s", word))
	c.receipt = word + ": " + action.Stress(c.label(env.Say)) + ", " + wordTimes(env.Say, c.event) + "."
	if c.event.Slot != "" {
		c.receipt += " " + scope(env, c.event, series)
	}
	if answer != ics.Declined {
		s.findClashes(&c, c.event.Start, series)
	}
	return c, nil
}

// offer is an invitation that has not ended, on the calendar or in a mail.
type offer struct {
	ics.Occurrence
	series *ics.Series
	// One of id and mail is set.
	id, mail string
}

func (o offer) words() string {
	organiser := o.series.Organiser()
	return o.Title + " " + organiser.Name + " " + organiser.Address
}

// offersIn returns the invitations on the calendars, declined ones too.
func (s *Service) offersIn(calendars []namedCalendar, now time.Time) (all []offer) {
	for _, cal := range calendars {
		own := s.ownIn(cal)
		for _, o := range cal.objects {
			if !cal.writable || len(o.Series) != 1 {
				continue
			}
			if _, invited := guestIn(o.Series[0], own); !invited {
				continue
			}
			if next, ok := o.Series[0].Next(now); ok {
				all = append(all, offer{Occurrence: next, series: o.Series[0], id: strings.TrimSuffix(cal.id(o)+"-"+next.Slot, "-")})
			}
		}
	}
	slices.SortFunc(all, func(a, b offer) int { return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.id, b.id)) })
	return all
}

// mailedOffers returns the newest mail of each event that words name, unless that cancels it.
func (s *Service) mailedOffers(ctx context.Context, env action.Env, said string, now time.Time) (all []offer, _ error) {
	if s.mailbox == nil {
		return nil, nil
	}
	mails, err := s.mailbox.Invitations(ctx, env, said)
	seen := map[string]bool{}
	for _, m := range mails {
		sent, unreadable := ics.Parse(m.Calendar)
		if unreadable != nil || len(sent.Series) != 1 || seen[sent.Series[0].UID] {
			continue
		}
		seen[sent.Series[0].UID] = true
		if next, ok := sent.Series[0].Next(now); ok && sent.Method() == "REQUEST" {
			all = append(all, offer{Occurrence: next, series: sent.Series[0], mail: m.ID})
		}
	}
	return all, err
}

func (s *Service) resolveAnswer(ctx context.Context, env action.Env, in answerInput) (answerInput, error) {
	name := strings.TrimSpace(in.Name)
	in.Name = ""
	if first, _, _ := strings.Cut(cmp.Or(in.ID, in.Mail, name), " "); isID(first) {
		in.ID, in.Mail = first, ""
		return in, nil
	} else if isMailID(first) {
		in.ID, in.Mail = "", first
		return in, nil
	}
	if len(match.WordsOf(name, kindWords+" "+invitationWords)) == 0 {
		name = ""
	}
	calendars, problems, err := s.read(ctx)
	if err != nil {
		return in, err
	}
	now := time.Now().In(env.Zone)
	stored := s.offersIn(calendars, now)
	fitting := slices.DeleteFunc(slices.Clone(stored), func(o offer) bool {
		if name == "" {
			return !awaitsAnswer(o.Occurrence, s.ownAmong(calendars))
		}
		words := match.WordsOf(name, kindWords+" "+invitationWords)
		return len(words.In(match.WordsOf(o.words()))) < len(words)
	})
	mailed, err := s.mailedOffers(ctx, env, name, now)
	if err != nil && len(fitting) == 0 {
		return in, err
	}
	// A mail may be newer than the calendar's copy. One that only has some of the words does not stand beside an event that has all.
	exact := len(fitting) > 0 && name != ""
	for _, m := range mailed {
		same := func(o offer) bool { return o.series.UID == m.series.UID }
		if at := slices.IndexFunc(fitting, same); at >= 0 && !in.Once {
			fitting[at] = m
		} else if at < 0 && !exact && (name != "" || !slices.ContainsFunc(stored, same)) {
			fitting = append(fitting, m)
		}
	}
	if len(fitting) == 1 {
		in.ID, in.Mail = fitting[0].id, fitting[0].mail
		return in, nil
	}
	if len(fitting) == 0 {
		return in, withProblems(env, problems, text.Errorf("no open invitation fits %.80q, on the calendar or in recent mail", name))
	}
	choices := match.Quoted(fitting[:min(len(fitting), 5)], func(o offer) string {
		return o.id + o.mail + " " + text.Line(o.Title, 80) + ", " + describeTimes(env.Say, o.Occurrence)
	})
	return in, withProblems(env, problems, text.Errorf("no one event fits %.80q; the nearest are %s", name, choices))
}

func (s *Service) ownAmong(calendars []namedCalendar) (own []string) {
	for _, cal := range calendars {
		own = append(own, s.ownIn(cal)...)
	}
	return own
}

func awaitsAnswer(o ics.Occurrence, own []string) bool {
	return slices.ContainsFunc(o.Invited(), func(p ics.Person) bool { return p.Answer == ics.Unanswered && p.Among(own...) })
}

func isMailID(word string) bool {
	place, number, _ := strings.Cut(word, "-")
	return len(place) == 12 && strings.Trim(place, "0123456789abcdef") == "" && number != ""
}

// openMailed returns a mail's invitation as it will be stored: in the calendar that has it already, or else in the first.
func (s *Service) openMailed(ctx context.Context, env action.Env, mail string) (c change, _ *ics.Edit, err error) {
	if s.mailbox == nil || s.mailbox.Sender(env) == "" {
		return c, nil, text.Errorf("there is no mailbox that you may use")
	}
	mails, err := s.mailbox.Invitations(ctx, env, mail)
	if err != nil {
		return c, nil, err
	} else if len(mails) != 1 {
		return c, nil, errNoInvitation
	}
	sent, err := ics.Parse(mails[0].Calendar)
	if err != nil || len(sent.Faults) > 0 || len(sent.Series) != 1 || sent.Method() != "REQUEST" {
		return c, nil, errNoInvitation
	}
	organiser := sent.Series[0].Organiser()
	if organiser.Address == "" || sent.Series[0].UID == "" {
		return c, nil, errNoInvitation
	}
	if c, err = s.placeFor(ctx, env, sent.Series[0].UID); err != nil {
		return c, nil, err
	}
	if c.mailed = true; !organiser.Among(mails[0].From) {
		c.lines = []string{env.Say.Sprintf("The mail came from %s, who is not the organiser.", text.Line(mails[0].From, 254))}
	}
	data, err := sent.Receive(c.old.body, append([]string{s.mailbox.Sender(env)}, s.ownIn(c.namedCalendar)...), env.Zone)
	if err != nil {
		return c, nil, err
	}
	if c.source.remote.ownsInvitations() { // Only its own copy can be answered.
		if data = c.old.body; data == "" {
			return c, nil, text.Errorf("Google or Outlook has not put this invitation on the calendar, so answer it in their app")
		}
	}
	from := time.Now().In(env.Zone)
	if next, ok := sent.Series[0].Next(from); ok && !sent.Series[0].Whole() {
		from, c.once = next.Start, true
	}
	edit, err := ics.OpenNext(data, from)
	if err != nil {
		return c, nil, trust.Outside.Wrap(err)
	}
	c.event = edit.Occurrence
	return c, edit, nil
}

var errNoInvitation = text.Errorf("that mail holds no invitation that can be answered")

// placeFor returns the object that has a UID, or a new one in the first calendar.
func (s *Service) placeFor(ctx context.Context, env action.Env, uid string) (c change, err error) {
	calendars, problems, err := s.read(ctx)
	if err != nil {
		return c, err
	}
	c.calendars = calendars
	for _, cal := range calendars {
		for _, o := range cal.objects {
			if cal.writable && len(o.Series) > 0 && o.Series[0].UID == uid {
				c.namedCalendar, c.address = cal, o.address
				c.old, err = cal.source.remote.get(ctx, o.address)
				return c, err
			}
		}
	}
	if c.namedCalendar, err = choose(env, calendars, problems, ""); err == nil {
		c.address = c.namedCalendar.address.JoinPath(rand.Text() + ".ics")
	}
	return c, err
}
