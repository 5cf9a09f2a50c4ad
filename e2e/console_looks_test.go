package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"bridge/e2e/fake/model"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each page of the console")

// look is one way in which the console is seen.
type look struct {
	name, scheme  string
	width, height int64
}

var looks = []look{{"desktop", "light", 1280, 800}, {"phone", "dark", 390, 800}}

// inspect fails if a page is wider than the window, or if axe-core finds a serious fault in it.
func (br *browser) inspect(axe, state string, l look, paths ...string) {
	br.t.Helper()
	br.do(chromedp.EmulateViewport(l.width, l.height))
	scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}}
	_, err := chromedp.Call(br.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme})
	succeed(br.t, err)
	for i, path := range paths {
		br.open(path)
		faults, err := chromedp.Run(br.ctx, chromedp.Evaluate[[]string](axe+`;
			axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
				.filter(v => v.impact == "serious" || v.impact == "critical").map(v => v.id + ": " + v.nodes[0].html)
				.concat([...document.querySelectorAll("html, h1:not(.chat *), h2, .scroll")]
					.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => "too wide: " + e.localName + " " + e.innerText.slice(0, 40))))`,
			chromedp.EvalAwaitPromise))
		if err != nil || len(faults) > 0 {
			br.t.Errorf("%s, %s, on a %s: %q, %v", path, state, l.name, faults, err)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(br.ctx, chromedp.CaptureScreenshot())
			succeed(br.t, err, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%02d.png", state, l.name, i)), picture, 0o600))
		}
	}
}

func TestConsolePagesFitAndAreAccessible(t *testing.T) {
	axe, err := os.ReadFile(os.Getenv("BRIDGE_TEST_AXE"))
	if err != nil {
		skipUnlessCI(t, "BRIDGE_TEST_AXE does not name axe-core's axe.min.js")
	}
	b := newBridge(t)
	b.set(withCalendar(t, "Stand-up", time.Now().Add(26*time.Hour))...)
	br := b.inBrowser()
	br.inspect(string(axe), "empty", look{"phone", "light", 390, 800}, append(slices.Clone(consolePages), "/nowhere")...)
	b.furnish(br)
	full := append(slices.Clone(consolePages), "/tasks?task=book-the-ferry", "/files?path=trips/lisbon.md", "/artifacts?id=1", "/dialogs?q=Lisbon")
	br.inspect(string(axe), "full", looks[0], full...)
	// Russian has the longest words.
	b.ends(0, []string{"chat", "/language text ru"})
	br.inspect(string(axe), "full", looks[1], full...)
}

// furnish gives every page something to show, and leaves a card waiting in the chat.
func (b *bridge) furnish(br *browser) {
	b.t.Helper()
	const plan = "# Lisbon\n\n- Thu: arrive 14:20, walk through Alfama\n- Fri: Belém in the morning\n- Sat: free\n- Sun: fly home 18:05\n"
	b.write("trips/lisbon.md", plan)
	b.write("shopping.md", "- oat milk\n- coffee\n")
	day := func(n int) string { return time.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }
	for _, call := range []string{
		`add_task {"title":"Book the ferry","due":"` + day(-2) + `","priority":"high","labels":["trip"],"note":"Ask about bicycles."}`,
		`add_task {"title":"Compare train passes","status":"review"}`, `add_task {"title":"Renew the passport","status":"done"}`,
		`calendar_create {"title":"Dentist","start":"` + day(1) + `T14:30","place":"High Street"}`,
		`calendar_create {"title":"Lisbon","start":"` + day(3) + `"}`, `remember {"text":"I prefer a window seat"}`,
		`create_artifact {"name":"Packing list","content":"- passport\n"}`, `edit_artifact {"id":1,"new":"- passport\n- charger\n"}`,
		`set_hints {"on":true,"quiet":"none"}`,
	} {
		id, input, _ := strings.Cut(call, " ")
		b.ends(0, []string{"do", id, input, "--yes"})
	}
	b.model.Script(func(r model.Request) model.Response {
		if asked("Add it")(r) {
			content := strings.Replace(plan, "free\n", "Sintra by train from Rossio\n  - Pena Palace first\n", 1)
			return model.Response{Calls: []model.Call{{Name: "write_file", Input: fmt.Sprintf(`{"path":"trips/lisbon.md","content":%q}`, content)}}}
		}
		return model.Response{Text: "**Sintra** is about 40 minutes by train from Rossio. See Pena Palace before the queues, then walk down for lunch."}
	})
	br.do(chromedp.EmulateViewport(looks[0].width, looks[0].height))
	br.open("/")
	for _, question := range []string{"A birthday present for a cyclist", "When does the ferry leave?", "What could we do on Saturday in Lisbon?"} {
		br.click("#dialogs", "＋ New")
		br.sees("#start", "What shall we do")
		br.say(question)
		br.sees(".assistant", "Sintra")
	}
	br.say("Good. Add it to the plan.")
	br.sees(".notice", "Confirm")
}
