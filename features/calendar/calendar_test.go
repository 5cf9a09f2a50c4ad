package calendar

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2/humatest"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/config"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/e2e/fake/radicale"
	"bridge/internal/secrets"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

var berlin, _ = time.LoadLocation("Europe/Berlin")

// fixture is the module, used by the owner in Berlin.
type fixture struct {
	*Service
	t   testing.TB
	env action.Env
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t testing.TB, settings config.Calendar) *fixture {
	database, err := db.Open(t.Context(), dbtest.Migrated(t))
	must(t, err)
	t.Cleanup(database.Close)
	home := t.TempDir()
	box, err := secrets.Open(home)
	must(t, err)
	return &fixture{NewService(feature.Services{DB: database, Box: box, Workspaces: home, Guest: true}, settings), t, action.Env{
		DB: database.Queries, Person: db.Person{IsOwner: true}, Dialog: db.Dialog{PersonID: new(int64(1))}, Policy: db.GetPolicyRow{LetIn: true},
		Folder: workdir.Folder{Dir: filepath.Join(home, "main")}, Say: text.For(""), Zone: berlin, ZoneKnown: true,
	}}
}

func login(address string) config.Calendar {
	return config.Calendar{URL: address, Username: "ann", Password: radicale.Password}
}

// try previews and applies an action, and returns all that it said and its undoing.
func (f *fixture) try(id, input string) (said string, undo func() error, err error) {
	actions := f.feature().Actions
	a := actions[slices.IndexFunc(actions, func(a *action.Action) bool { return a.ID == "calendar_"+id })]
	f.forget()
	preview, err := a.Preview(f.t.Context(), f.env, input)
	if err != nil {
		return "", nil, err
	}
	apply := preview.Apply
	if a.Apply != nil {
		apply = func() (action.Outcome, error) { return a.Apply(f.t.Context(), f.env, input) }
	}
	outcome, err := apply()
	return preview.Why + preview.Detail + outcome.Receipt + "\n" + outcome.Text, func() error {
		return a.Restore(f.t.Context(), f.env, input, action.Saved{Before: preview.Before, Stamp: outcome.Stamp})
	}, err
}

// forget has the next read wait for its sources, however busy the machine is.
func (f *fixture) forget() {
	for _, src := range f.known {
		src.mu.Lock()
		running := src.checking
		src.mu.Unlock()
		if running != nil {
			<-running
		}
		src.last.checked = time.Time{}
	}
}

func (f *fixture) do(id, input string, texts ...string) (undo func() error) {
	f.t.Helper()
	said, undo, err := f.try(id, input)
	must(f.t, err)
	contains(f.t, said, texts...)
	return undo
}

func (f *fixture) refuses(id, input, reason string) {
	f.t.Helper()
	_, _, err := f.try(id, input)
	contains(f.t, fmt.Sprint(err), reason)
}

func contains(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in:\n%s", text, got)
		}
	}
}

func march(day, hour, minute int) time.Time {
	return time.Date(2027, 3, day, hour, minute, 0, 0, berlin)
}

// wantMarch checks when the events of March 2027 start.
func (f *fixture) wantMarch(want ...string) []Event {
	f.t.Helper()
	f.forget()
	agenda, err := f.Agenda(f.t.Context(), march(1, 0, 0), march(32, 0, 0))
	must(f.t, err)
	var got []string
	for _, e := range agenda.Events {
		got = append(got, e.Start.Format("2 15:04"))
	}
	if !slices.Equal(got, want) || len(agenda.Problems) > 0 {
		f.t.Fatalf("got %q with %v, want %q", got, agenda.Problems, want)
	}
	return agenda.Events
}

// file makes a calendar of events whose lines are parted by spaces.
func file(events ...string) string {
	var data strings.Builder
	for _, e := range events {
		data.WriteString("BEGIN:VEVENT\r\nDTSTAMP:20260101T000000Z\r\n" + strings.ReplaceAll(e, " ", "\r\n") + "\r\nEND:VEVENT\r\n")
	}
	return "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\n" + data.String() + "END:VCALENDAR\r\n"
}

func saved(t testing.TB, data string) string {
	name := filepath.Join(t.TempDir(), "saved.ics")
	must(t, os.WriteFile(name, []byte(data), 0o600))
	return name
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

const standUp = "UID:s SUMMARY:Stand-up DTSTART;TZID=Europe/Berlin:20270315T090000 DURATION:PT15M RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3 " +
	"X-COLOUR;X-SHADE=dark:teal BEGIN:VALARM ACTION:DISPLAY DESCRIPTION:Soon TRIGGER:-PT5M END:VALARM"

func TestCalDAV(t *testing.T) {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	const path = "/ann/work/stand%20up@x.ics"
	server.Do(t, "PUT", path, file(standUp))
	f := newFixture(t, login(server.URL))
	all := []string{"15 09:00", "22 09:00", "29 09:00"}
	id := f.wantMarch(all...)[1].ID

	t.Run("each change is made and undone", func(t *testing.T) {
		f.t = t
		for _, c := range []struct {
			action, input, says string
			want                []string
		}{
			{"move", `{"id":%q,"start":"2027-03-23T14:00"}`, "Old: Mon 2027-03-22 09:00–09:15\nNew: Tue 2027-03-23 14:00–14:15\nOnly this", []string{"15 09:00", "23 14:00", "29 09:00"}},
			{"move", `{"id":%q,"start":"2027-03-24","series":true}`, "whole series", []string{"17 09:00", "24 09:00", "31 09:00"}},
			{"cancel", `{"id":%q}`, "Only this", []string{"15 09:00", "29 09:00"}},
			{"cancel", `{"id":%q,"series":true}`, "whole series", nil},
			{"create", `{"title":%q,"start":"2027-03-28T10:00"}`, "10:00–11:00", []string{"15 09:00", "22 09:00", "28 10:00", "29 09:00"}},
			{"create", `{"title":%q,"start":"2027-03-27","end":"2027-03-28"}`, "all day (to Sun 2027-03-28)", []string{"15 09:00", "22 09:00", "27 00:00", "29 09:00"}},
			{"create", `{"title":%q,"start":"2027-03-23T10:00","repeat":"FREQ=WEEKLY;UNTIL=20270330"}`, "Then: Tue 2027-03-30 10:00–11:00\nRepeats", []string{"15 09:00", "22 09:00", "23 10:00", "29 09:00", "30 10:00"}},
			{"create", `{"title":%q,"start":"2027-03-25T08:00","repeat":"FREQ=WEEKLY;BYDAY=TU,TH;COUNT=2"}`, "Then: Tue 2027-03-30 08:00", []string{"15 09:00", "22 09:00", "25 08:00", "29 09:00", "30 08:00"}},
			{"create", `{"title":%q,"start":"2027-03-27","repeat":"rrule:freq=daily;until=20270328"}`, "Then: Sun 2027-03-28 all day", []string{"15 09:00", "22 09:00", "27 00:00", "28 00:00", "29 09:00"}},
		} {
			undo := f.do(c.action, fmt.Sprintf(c.input, id), c.says, "Europe/Berlin")
			if f.wantMarch(c.want...); c.want != nil {
				contains(t, server.Do(t, "GET", path, ""), "X-COLOUR;X-SHADE=dark:teal", "TRIGGER:-PT5M")
			}
			must(t, undo())
			f.wantMarch(all...)
		}
	})
	t.Run("bad input is explained", func(t *testing.T) {
		f.t = t
		f.refuses("move", `{"id":"`+id+`","start":"Tuesday"}`, "write it as")
		f.refuses("cancel", `{"id":"`+id[:9]+`20270323T090000"}`, "no such event")
		f.refuses("create", `{"title":"a","start":"2027-03-01T10:00","end":"2027-03-01T09:00"}`, "after the start")
		f.refuses("create", `{"title":"a","start":"2027-03-01","calendar":"home"}`, "main/ann/work")
		f.refuses("create", `{"title":"a","start":"2027-03-01","repeat":"weekly"}`, "not supported")
		f.refuses("create", `{"title":"a","start":"2027-03-01","repeat":"FREQ=DAILY\nATTENDEE:mailto:bob@example.com"}`, "not supported")
		f.refuses("create", `{"title":"a","start":"2027-03-02T10:00","repeat":"FREQ=WEEKLY;BYDAY=MO;COUNT=3"}`, "first occurrence")
		f.refuses("create", `{"title":"a","start":"2027-03-02T10:00","repeat":"FREQ=DAILY;UNTIL=20270301"}`, "first occurrence")
		f.refuses("create", `{"title":"a","start":"2027-03-02","repeat":"FREQ=DAILY;COUNT=3;UNTIL=20270401"}`, "not both")
		f.refuses("agenda", `{"from":"2027-03-01","to":"2030-01-01"}`, "366 days")
	})
	t.Run("an account is found from any of its addresses", func(t *testing.T) {
		target, _ := url.Parse(server.URL)
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/":
				fmt.Fprint(w, "<html>Welcome</html>")
			case "/.well-known/caldav":
				http.Redirect(w, r, "/ann/", http.StatusMovedPermanently)
			default:
				httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			}
		})
		f := &fixture{NewService(f.services, f.settings), t, f.env}
		for _, f.settings.URL = range []string{server.URL + "/ann/", server.URL + "/ann/work", front} {
			if f.wantMarch(all...)[0].ID == "" {
				t.Errorf("%s is read only", f.settings.URL)
			}
		}
		f.settings.Password = "wrong"
		f.settings.URL = server.URL
		f.do("sources", `{}`, "check the user name")
	})
	t.Run("Undo refuses after someone's edit", func(t *testing.T) {
		f.t = t
		undoCreate := f.do("create", `{"title":"Lunch","start":"2027-03-02T12:00"}`)
		f.do("move", `{"id":"`+f.wantMarch(append([]string{"2 12:00"}, all...)...)[0].ID+`","start":"2027-03-03"}`, "does not repeat")
		contains(t, fmt.Sprint(undoCreate()), "edited since")
		undo := f.do("cancel", `{"id":"`+id+`"}`)
		server.Do(t, "PUT", path, file(strings.Replace(standUp, "COUNT=3", "COUNT=1", 1)))
		contains(t, fmt.Sprint(undo()), "edited since")
		f.wantMarch("3 12:00", "15 09:00")
	})
}

func TestASourceThatIsDownIsNamedAndHidesNoOther(t *testing.T) {
	var down atomic.Bool
	feed := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(file("SUMMARY:Match DTSTART:20270315T180000Z")))
	})
	f := newFixture(t, config.Calendar{URL: saved(t, file(standUp))})
	t.Setenv("CALENDAR_URL", feed+"/private-8f3a/basic.ics")
	f.do("add_source", `{"name":"club"}`)
	f.wantMarch("15 09:00", "15 19:00", "22 09:00", "29 09:00")
	f.wantMarch("15 09:00", "15 19:00", "22 09:00", "29 09:00")
	down.Store(true)
	f.forget()
	brief, err := f.today(t.Context(), f.env, march(15, 0, 0))
	must(t, err)
	if contains(t, brief, "**Calendar**", "Stand", "Match", "Events of club may be missing"); strings.Contains(brief, "8f3a") {
		t.Errorf("the secret address is shown: %s", brief)
	}
	if hints, err := f.hints(t.Context(), f.env, march(15, 8, 50)); len(hints) != 1 || err == nil || strings.Contains(err.Error(), "8f3a") {
		t.Errorf("hints: %v, %v", hints, err)
	}
	undo := f.do("remove_source", `{"name":"club"}`)
	f.wantMarch("15 09:00", "22 09:00", "29 09:00")
	must(t, undo())
	f.do("sources", `{}`, "club", "main (read only)")
}

func TestASlowSourceAnswersFromItsRecentCopy(t *testing.T) {
	gate := make(chan struct{}, 1)
	gate <- struct{}{}
	f := newFixture(t, config.Calendar{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		<-gate
		fmt.Fprint(w, file(standUp))
	}) + "/?export"})
	defer close(gate)
	for range 2 {
		if agenda, err := f.Agenda(t.Context(), march(15, 0, 0), march(16, 0, 0)); err != nil || len(agenda.Events) != 1 {
			t.Fatal(agenda, err)
		}
	}
}

func TestAnAddressFromAChatReachesOnlyWhatItsCardSays(t *testing.T) {
	var requests atomic.Int32
	feed := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("a password was sent")
		}
		fmt.Fprint(w, file(standUp))
	})
	t.Setenv("CALENDAR_URL", feed)
	t.Setenv("CALENDAR_PASSWORD", "hidden")
	f := newFixture(t, config.Calendar{})
	f.env.Turn = &action.Turn{}
	outside := saved(t, file(standUp))
	f.refuses("add_source", `{"name":"a","address":"`+feed+`"}`, "private network")
	f.refuses("add_source", `{"name":"a"}`, "bridge do")
	f.refuses("add_source", `{"name":"a","address":"`+strings.Replace(feed, "//", "//ann:pw@", 1)+`"}`, "bridge do")
	f.refuses("add_source", `{"name":"a","address":"`+outside+`"}`, "outside the workspace")
	if requests.Load() > 0 {
		t.Error("the private address was contacted")
	}
	f.do("add_source", `{"name":"a","private":true,"address":"`+feed+`"}`, "private network")
	must(t, os.Rename(outside, filepath.Join(f.env.Folder.Dir, "b.ics")))
	f.refuses("add_source", `{"name":"a","address":"b.ics"}`, "exists")
	f.do("add_source", `{"name":"b","address":"b.ics"}`)
	f.do("agenda", `{"from":"2027-03-15","to":"2027-03-15"}`, "Stand-up [a, repeats]", "Stand-up [b, repeats]")
}

func TestTheLoginStaysWithItsSite(t *testing.T) {
	address, _ := url.Parse("https://caldav.example.com/")
	for to, want := range map[string]bool{
		"https://p7-caldav.example.com:443/": true, "http://caldav.example.com/": false, "https://badexample.com/": false,
	} {
		if parsed, _ := url.Parse(to); newRemote(address, false).trusts(parsed) != want {
			t.Errorf("%s: want %t", to, want)
		}
	}
}

var busyDay = file(
	"SUMMARY:Workshop DTSTART:20270315T090000 DURATION:PT3H", "SUMMARY:Call DTSTART:20270315T100000 DURATION:PT30M",
	"SUMMARY:Lunch DTSTART:20270315T120000 DURATION:PT45M", "SUMMARY:Review DTSTART:20270315T130000 DURATION:PT1H",
	"SUMMARY:Optional DTSTART:20270315T133000 DURATION:PT2H TRANSP:TRANSPARENT", "SUMMARY:Birthday DTSTART:20270315",
	"SUMMARY:Away DTSTART:20270316 TRANSP:OPAQUE",
)

func TestFreeTime(t *testing.T) {
	f := newFixture(t, config.Calendar{URL: saved(t, busyDay)})
	for input, want := range map[string]string{
		`{"from":"2027-03-15","to":"2027-03-17"}`:                  "Free: Mon 2027-03-15 14:00–18:00\nFree: Wed 2027-03-17 09:00–18:00",
		`{"from":"2027-03-15","minutes":15,"hours":"08:30-13:30"}`: "Free: Mon 2027-03-15 08:30–09:00\nFree: Mon 2027-03-15 12:45–13:00",
		`{"from":"2027-03-15T19:00","to":"2027-03-15T21:00"}`:      "Free: Mon 2027-03-15 19:00–21:00",
		`{"from":"2027-03-16"}`:                                    "No free time.",
	} {
		if got, _, err := f.try("free", input); err != nil || got != "\nTimes are in Europe/Berlin.\n"+want {
			t.Errorf("%s: %s, %v", input, got, err)
		}
	}
}

func TestHintsBriefAndRouteAreTheOwnersUntilGranted(t *testing.T) {
	f := newFixture(t, config.Calendar{URL: saved(t, busyDay)})
	_, api := humatest.New(t)
	f.routes(feature.API{API: api, Env: func(context.Context) (action.Env, error) { return f.env, nil }})
	look := func() (texts []string, brief string, agenda Agenda) {
		hints, err := f.hints(t.Context(), f.env, march(15, 8, 50))
		must(t, err)
		for _, hint := range hints {
			texts = append(texts, hint.Text)
		}
		brief, err = f.today(t.Context(), f.env, march(15, 0, 0))
		must(t, err)
		must(t, json.Unmarshal(api.Get("/api/calendar/agenda?from=2027-03-15").Body.Bytes(), &agenda))
		return texts, brief, agenda
	}
	f.env.Person.IsOwner = false
	if hints, brief, agenda := look(); len(hints)+len(brief)+len(agenda.Events) > 0 {
		t.Errorf("a member sees %v, %q, %v", hints, brief, agenda)
	}
	f.env.Policy.Given = []string{"calendar"}
	hints, brief, agenda := look()
	if want := []string{"Workshop starts at 09:00.", "Call clashes with Workshop on Mon 2027-03-15 10:00–10:30."}; !slices.Equal(hints, want) || len(agenda.Events) != 6 {
		t.Errorf("got %q and %v", hints, agenda)
	}
	contains(t, brief, "**Calendar**\n- all day Birthday\n- 09", "Workshop")
}

// BenchmarkWeek takes a week's agenda of 10,000 events over ten years, of which 500 repeat for ever.
func BenchmarkWeek(b *testing.B) {
	events := make([]string, 10_000)
	for i := range events {
		at := march(-3400, 9*i, 0).Format("20060102T150405")
		start := "DTSTART:" + at + "Z"
		if i%20 == 0 {
			start = "DTSTART;TZID=Europe/Berlin:" + at + " RRULE:FREQ=" + []string{"DAILY", "WEEKLY", "MONTHLY", "YEARLY"}[i/20%4]
		}
		events[i] = fmt.Sprintf("UID:%d SUMMARY:Event-%[1]d DESCRIPTION:%s DURATION:PT1H %s", i, strings.Repeat("x", 200), start)
	}
	whole := file(events...)
	for name, settings := range map[string]func(*testing.B) config.Calendar{
		"file": func(b *testing.B) config.Calendar { return config.Calendar{URL: saved(b, whole)} },
		"address": func(b *testing.B) config.Calendar {
			return config.Calendar{URL: serve(b, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, whole) })}
		},
		"caldav": func(b *testing.B) config.Calendar {
			server := radicale.Start(b)
			server.Do(b, "MKCALENDAR", "/ann/big/", "")
			for i, e := range events {
				server.Seed(b, fmt.Sprintf("/ann/big/%d.ics", i), file(e))
			}
			server.Do(b, "PROPFIND", "/ann/big/", "") // Radicale indexes them
			return login(server.URL)
		},
	} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, settings(b))
			agenda := f.agendaAction()
			week := func() {
				outcome, err := agenda.Apply(b.Context(), f.env, `{"from":"2027-03-15","to":"2027-03-21"}`)
				if lines := strings.Count(outcome.Text, "\n"); err != nil || lines < 900 || strings.Contains(outcome.Text, "missing") {
					b.Fatalf("%.300s, %v", outcome.Text, err)
				}
			}
			timed := func() float64 {
				f.forget()
				start := time.Now()
				week()
				return float64(time.Since(start).Milliseconds())
			}
			cold, idle := timed(), timed()
			for b.Loop() {
				week()
			}
			b.ReportMetric(cold, "cold-ms")
			b.ReportMetric(idle, "after-idle-ms")
		})
	}
}

func TestReceiptsNameTheEventAndGuestsAreAReasonToAsk(t *testing.T) {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	server.Do(t, "PUT", "/ann/work/g.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:g\r\n"+
		"DTSTAMP:20270101T000000Z\r\nDTSTART:20270310T120000Z\r\nDURATION:PT1H\r\nSUMMARY:Lunch\r\n"+
		"ATTENDEE:mailto:bob@people.example\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	f := newFixture(t, login(server.URL))
	f.do("create", `{"title":"Swim","start":"2099-03-02T09:00","repeat":"FREQ=WEEKLY;COUNT=2"}`,
		"Added "+action.Stress("Swim")+" to the calendar: 2 March 2099 09:00–10:00. It repeats, next on 9 March 2099.")
	agenda, err := f.Agenda(t.Context(), march(10, 0, 0), march(11, 0, 0))
	must(t, err)
	f.do("move", `{"id":"`+agenda.Events[0].ID+`","start":"2027-03-11"}`, "This event has guests.", "Moved "+action.Stress("Lunch"))
}
