package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/radicale"
	"bridge/e2e/fake/telegram"
	"bridge/e2e/fake/youtrack"
)

// workday is one owner's Bridge, with every channel and module.
type workday struct {
	*bridge
	// The owner is on all three channels.
	phone, desk, post *user

	discord  *discord.Server
	email    *mail.Server
	mailbox  *mail.Server
	calendar *radicale.Server
	youtrack *youtrack.Server
	bitrix   *bitrix24.Server
	// deep is a second model, and small the one for triage and titles.
	deep, small *model.Server
	// The dates are those of the owner's zone, where it is about noon.
	today, tomorrow string
	// thread is the one on Discord.
	thread string

	mu    sync.Mutex
	steps []step
}

func newWorkday(t *testing.T) *workday {
	d := &workday{
		bridge: newBridge(t), discord: discord.New(t), email: mail.New(t), mailbox: mail.New(t),
		calendar: radicale.Start(t), youtrack: youtrack.New(t), bitrix: bitrix24.New(t),
	}
	zone := middayZone()
	now := time.Now().In(zone)
	d.today, d.tomorrow = now.Format(time.DateOnly), now.AddDate(0, 0, 1).Format(time.DateOnly)
	var deep, small []string
	d.deep, deep = profile(t, "deep")
	d.small, small = profile(t, "small")
	d.small.Script(func(model.Request) model.Response { return model.Response{Text: "A day's work"} })
	d.model.Script(d.answer)
	d.deep.Script(d.answer)

	tg, box := telegram.New(t), d.mailbox.Settings()
	d.connect(tg, 1)
	d.connect(d.discord, 1, 2)
	d.connect(d.email, 1)
	d.calendar.Do(t, "MKCALENDAR", "/ann/work/", "")
	d.set(slices.Concat(deep, small, d.youtrack.Env(), d.bitrix.Env())...)
	d.set(zoneSetting(zone), "BRIDGE_ROLES_UTILITY=small", "BRIDGE_LLM_LOCAL=false",
		"BRIDGE_LLM_INPUT_PRICE=3", "BRIDGE_LLM_OUTPUT_PRICE=15", "BRIDGE_PROFILES_DEEP_INPUT_PRICE=15", "BRIDGE_PROFILES_DEEP_OUTPUT_PRICE=75",
		"BRIDGE_MODULES_CALENDAR_URL="+d.calendar.URL, "BRIDGE_MODULES_CALENDAR_USERNAME=ann", "BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password,
		"BRIDGE_MODULES_MAIL_ADDRESS="+box.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+box.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+box.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+box.SMTPURL)
	d.start()

	d.phone, d.desk, d.post = newUser(t, tg, 1), newUser(t, d.discord, 1), newUser(t, d.email, 1)
	for _, other := range []*user{d.desk, d.post} {
		other.ask(codeCommand.FindString(d.phone.ask("/link", "/link ").Text))
	}
	return d
}

// step is one response of the model. It may use only what its request shows.
type step func(model.Request) (model.Response, error)

// thinks sets the model's next responses.
func (d *workday) thinks(steps ...step) {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.steps) > 0 {
		d.t.Fatalf("the model was not asked for its last %d steps", len(d.steps))
	}
	d.steps = steps
}

func (d *workday) answer(r model.Request) model.Response {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.steps) == 0 {
		d.t.Errorf("the model was asked needlessly: %s", r.Last().Text)
		return model.Response{Text: "Needless."}
	}
	response, err := d.steps[0](r)
	if d.steps = d.steps[1:]; err != nil {
		d.t.Errorf("a real model would be stuck: %v; its newest message is:\n%s", err, r.Last().Text)
	}
	return response
}

// loading loads capabilities that the prompt lists.
func loading(names ...string) step {
	return func(r model.Request) (response model.Response, err error) {
		for _, name := range names {
			if !strings.Contains(r.System, "\n- "+name+": ") {
				err = fmt.Errorf("the prompt does not list %s", name)
			}
			response.Calls = append(response.Calls, model.Call{Name: "load", Input: `{"name":"` + name + `"}`})
		}
		return response, err
	}
}

var blank = regexp.MustCompile(`«(.+?)»`)

// calling makes calls, each written "ACTION JSON", of tools that are on offer. A blank, as in
// «id (\w+)», is filled with what its pattern last captures in the dialog.
func calling(calls ...string) step {
	return func(r model.Request) (response model.Response, err error) {
		for _, call := range calls {
			name, input, _ := strings.Cut(call, " ")
			if !slices.Contains(r.Tools, name) {
				err = fmt.Errorf("%s is not among %v", name, r.Tools)
			}
			response.Calls = append(response.Calls, model.Call{Name: name, Input: blank.ReplaceAllStringFunc(input, func(pattern string) string {
				found := regexp.MustCompile(strings.Trim(pattern, "«»")).FindAllStringSubmatch(shown(r), -1)
				if found == nil {
					err = fmt.Errorf("nothing matches %s", pattern)
					return ""
				}
				return found[len(found)-1][1]
			})})
		}
		return response, err
	}
}

// answering gives an answer that rests on facts in the request.
func answering(answer string, facts ...string) step {
	return func(r model.Request) (_ model.Response, err error) {
		if i := slices.IndexFunc(facts, func(fact string) bool { return !strings.Contains(shown(r), fact) }); i >= 0 {
			err = fmt.Errorf("it has not been told %q", facts[i])
		}
		return model.Response{Text: answer}, err
	}
}

// shown is all that a request tells the model.
func shown(r model.Request) string {
	all := []string{r.System}
	for _, m := range r.Messages {
		all = append(all, m.Text)
	}
	return strings.Join(all, "\n")
}

// meeting puts an event in the calendar, at a time as the owner's clocks show it.
func (d *workday) meeting(title, day, clock, length string) {
	uid := strings.ReplaceAll(title, " ", "")
	d.calendar.Do(d.t, "PUT", "/ann/work/"+uid+".ics", fmt.Sprintf("BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:%s\r\n"+
		"DTSTAMP:20260101T000000Z\r\nSUMMARY:%s\r\nDTSTART:%sT%s00\r\nDURATION:PT%s\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n", uid, title, strings.ReplaceAll(day, "-", ""), clock, length))
}
