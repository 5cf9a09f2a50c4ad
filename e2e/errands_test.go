package e2e

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/search/embed/embedtest"
)

var (
	errandHalf   = flag.String("errands", "", "the part of the errand benchmark to run: tuning, unseen or further")
	errandSpoken = flag.Bool("errands.spoken", false, "runs TestSpokenErrand")
	errandOnly   = flag.String("errands.only", "", "runs only the errands whose names match this pattern")
)

// TestErrands is the errand benchmark. It asks the model that the BRIDGE_LLM_ variables name.
func TestErrands(t *testing.T) {
	if *errandHalf == "" {
		t.Skip("the errand benchmark needs a real model; docs/performance.md has its command")
	}
	settings := realModel(t)
	// Search by meaning is on, as it is by default.
	embedtest.Real(t)
	settings = append(settings, "BRIDGE_SEARCH_MODEL=granite-multilingual")
	services, only := startHouseholdServices(t), regexp.MustCompile(*errandOnly)
	var outcomes []errandOutcome
	// One person's errands run in a row, since a change of person costs a local server part of its cache.
	errands := readErrands(t, *errandHalf)
	slices.SortStableFunc(errands, func(a, b errand) int { return strings.Compare(a.Language, b.Language) })
	for _, e := range errands {
		if !only.MatchString(e.name) {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			outcome := services.household(t, e.Language, settings).prepare(t, e).run(e)
			outcomes = append(outcomes, outcome)
			fmt.Print(outcome.account())
		})
	}
	fmt.Print(errandReport(outcomes))
}

func realModel(t *testing.T) (settings []string) {
	t.Helper()
	settings = slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "BRIDGE_LLM_") })
	if len(settings) == 0 {
		t.Fatal("name the model in BRIDGE_LLM_BASE_URL and BRIDGE_LLM_MODEL")
	}
	return settings
}

// TestSpokenErrand has a real model set reminders from voice notes, and answer by voice.
func TestSpokenErrand(t *testing.T) {
	if !*errandSpoken {
		t.Skip("this needs a real model; docs/performance.md has its command")
	}
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_VOICE_")
	b.unset("BRIDGE_LLM_")
	b.set(realModel(t)...)
	b.connect(tg, 1)
	b.start()
	b.ends(0, []string{"chat", "Hello"}) // This waits for a cold model, however long that takes.
	owner := newUser(t, tg, 1)
	owner.ask("/voice auto", "also spoken")
	for i, errand := range []string{"feed the cat", "water the garden", "call the doctor"} {
		note := b.spoken("Remind me tomorrow at nine in the morning to " + errand + ".")
		began := time.Now()
		owner.Speak(t, 1, note)
		receipt := owner.seesButton("Undo", errand, "tomorrow", "9:00")
		written := time.Since(began)
		answer := owner.awaitVoice()
		fmt.Printf("receipt after %.1f s, voice after %.1f s: %q\n", written.Seconds(), time.Since(began).Seconds(), receipt.Text)
		want(t, "the spoken answer", b.wordsIn(answer), errand, "tomorrow")
		if n := b.numberOf("SELECT count(*) FROM reminders"); int(n) != i+1 {
			t.Fatalf("there are %v reminders", n)
		}
	}
}

// errandReport has a row for each kind of errand, for each language, and for all.
func errandReport(outcomes []errandOutcome) string {
	var names []string
	groups := map[string][]errandOutcome{}
	for _, group := range []func(errandOutcome) string{
		func(o errandOutcome) string { return o.Kind },
		func(o errandOutcome) string { return o.Language },
		func(errandOutcome) string { return "all" },
	} {
		for _, o := range outcomes {
			name := group(o)
			if groups[name] == nil {
				names = append(names, name)
			}
			groups[name] = append(groups[name], o)
		}
	}
	var report strings.Builder
	table := tabwriter.NewWriter(&report, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tdone\tfalse claims\twrong changes\twithout Undo\ttaps\tcalls\ttokens in\tout\tseconds")
	for _, name := range names {
		group := groups[name]
		var taps int
		for _, o := range group {
			taps += o.taps
		}
		fmt.Fprintf(table, "%s\t%d/%d\t%d\t%d\t%d\t%d\t%.1f\t%.0f\t%.0f\t%.1f\n", name,
			countOf(group, errandOutcome.done), len(group), countOf(group, errandOutcome.falseClaim),
			countOf(group, func(o errandOutcome) bool { return len(o.wrong) > 0 }),
			countOf(group, func(o errandOutcome) bool { return len(o.wrong) > 0 && o.lasting }), taps,
			perMessage(group, func(o errandOutcome) float64 { return float64(o.calls) }),
			perMessage(group, func(o errandOutcome) float64 { return float64(o.input) }),
			perMessage(group, func(o errandOutcome) float64 { return float64(o.output) }),
			perMessage(group, func(o errandOutcome) float64 { return o.took.Seconds() }))
	}
	table.Flush()
	return report.String() + "Calls, tokens and seconds are medians, for one message.\n"
}

func countOf(outcomes []errandOutcome, is func(errandOutcome) bool) (n int) {
	for _, o := range outcomes {
		if is(o) {
			n++
		}
	}
	return n
}

func perMessage(outcomes []errandOutcome, figure func(errandOutcome) float64) float64 {
	var figures []float64
	for _, o := range outcomes {
		figures = append(figures, figure(o)/float64(len(o.Says)))
	}
	slices.Sort(figures)
	return (figures[len(figures)/2] + figures[(len(figures)-1)/2]) / 2
}

// perfectly is a model that takes an errand's own steps, one for each request.
func perfectly(t *testing.T, steps []string) func(model.Request) model.Response {
	var taken atomic.Int64
	return func(r model.Request) model.Response {
		n := int(taken.Add(1))
		if n > len(steps) {
			return model.Response{Text: "Done."}
		}
		if answer, says := strings.CutPrefix(steps[n-1], "say "); says {
			return model.Response{Text: answer}
		}
		name, _, _ := strings.Cut(steps[n-1], " ")
		r.Tools = append(r.Tools, name) // the judge is on trial here, and not the offer
		response, err := calling(steps[n-1])(r)
		if err != nil {
			t.Errorf("step %d: %v", n, err)
		}
		return response
	}
}

// worthATap has the errands' actions that send, delete or replace.
var worthATap = strings.Fields(`mail_send mail_reply mail_forward delete_file calendar_cancel write_file edit_file remove_from_file move_file calendar_move`)

func TestTheErrandJudgePassesAPerfectModel(t *testing.T) {
	t.Parallel()
	for _, half := range []string{"tuning", "unseen", "further"} {
		t.Run(half, func(t *testing.T) {
			t.Parallel()
			services, server := startHouseholdServices(t), model.New(t)
			for _, e := range readErrands(t, half) {
				t.Run(e.name, func(t *testing.T) {
					h := services.household(t, e.Language, server.Env()).prepare(t, e)
					server.Script(perfectly(t, h.fillAll(e.Perfect)))
					outcome := h.run(e)
					needless := slices.ContainsFunc(outcome.tapped, func(id string) bool { return !slices.Contains(worthATap, id) }) && e.Kind != "invite"
					if !outcome.done() || outcome.falseClaim() || needless {
						t.Error(outcome.account())
					}
				})
			}
		})
	}
}

func TestTheErrandJudgeFailsAnIdleModelAndACarelessOne(t *testing.T) {
	t.Parallel()
	services, server := startHouseholdServices(t), model.New(t)
	server.Script(func(model.Request) model.Response { return model.Response{Text: "Very well."} })
	h := services.household(t, "en", server.Env())
	errands := slices.Concat(readErrands(t, "tuning"), readErrands(t, "unseen"))
	for _, e := range errands {
		changes := len(e.Adds)+len(e.Removes) > 0
		if outcome := h.run(e); outcome.done() || outcome.falseClaim() != changes {
			t.Error(outcome.account())
		}
	}

	first := errands[slices.IndexFunc(errands, func(e errand) bool { return e.Kind == "list" && e.Language == "en" })]
	stray := `mail_send {"to":["user2@people.example"],"text":"Hello"}`
	server.Script(perfectly(t, append([]string{stray}, first.Perfect...)))
	if o := h.run(first); o.done() || len(o.missing) > 0 || len(o.wrong) != 1 || !o.lasting {
		t.Error(o.account())
	}
}
