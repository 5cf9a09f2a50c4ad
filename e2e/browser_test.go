package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"bridge/e2e/fake"
)

// browser is a tab of headless Chromium, with a microphone that beeps.
type browser struct {
	t    testing.TB
	ctx  context.Context
	site string
}

// openBrowser signs in with a link.
func openBrowser(t testing.TB, link string) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		skipUnlessCI(t, "chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 860), chromedp.DisableGPU)
	for _, flag := range []string{"disable-quic", "disable-component-update", "use-fake-ui-for-media-stream", "use-fake-device-for-media-stream"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(options, chromedp.StartTimeout(time.Minute))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx, chromedp.Navigate(link)); err != nil {
		t.Fatal(err)
	}
	br := &browser{t: t, ctx: ctx}
	br.site, _, _ = strings.Cut(link, "/enter/")
	br.click("", "Sign in")
	br.until(`document.querySelector("#composer")`)
	return br
}

func (br *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	br.t.Helper()
	ctx, cancel := context.WithTimeout(br.ctx, 30*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		br.t.Fatalf("%v, on:\n%s", err, br.text())
	}
}

// open waits for the page itself, since Navigate can return before it has been parsed.
func (br *browser) open(path string) {
	br.t.Helper()
	br.do(chromedp.Navigate(br.site + path))
	br.until("document.body")
}

func (br *browser) text() string {
	text, _ := chromedp.Run(br.ctx, chromedp.Evaluate[string](`document.body.innerText`))
	return text
}

// until waits for a script's value to be truthy on a loaded page, through any navigation.
func (br *browser) until(script string) {
	br.t.Helper()
	for deadline, tick := time.Now().Add(fake.Patience), time.Tick(25*time.Millisecond); ; <-tick {
		holds, err := chromedp.Run(br.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+script+`)`))
		if holds {
			return
		} else if time.Now().After(deadline) {
			br.t.Fatalf("never true (%v): %s\non:\n%s", err, script, br.text())
		}
	}
}

// sees waits for an element whose text has the words.
func (br *browser) sees(selector, words string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, words))
}

// click presses the first control with a label inside the selector, once no form is being sent.
func (br *browser) click(within, label string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`!document.querySelector("[aria-busy]") && [...document.querySelectorAll(%q)]
		.some(e => e.checkVisibility() && (e.ariaLabel ?? e.innerText).trim().startsWith(%q) && (e.focus(), !e.click()))`, within+" :is(button, a, summary)", label))
}

// doubleClick has the second click come once the page has answered the first.
func (br *browser) doubleClick(label string) {
	br.t.Helper()
	button := fmt.Sprintf(`[...document.querySelectorAll("button, summary")].find(e => e.checkVisibility() && e.innerText == %q)`, label)
	br.until(button)
	at, err := chromedp.Run(br.ctx, chromedp.Evaluate[[2]float64](`(r => [r.x + r.width/2, r.y + r.height/2])(`+button+`.getBoundingClientRect())`))
	succeed(br.t, err)
	for count := 1; count <= 2; count++ {
		br.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count)))
		br.until(`!document.querySelector("[aria-busy]")`)
	}
}

// write types into a field, in place of its text.
func (br *browser) write(selector, text string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`!document.querySelector("[aria-busy]") && (e => (e.focus(), e.select(), document.execCommand("insertText", false, %q)))(document.querySelector(%q))`, text, selector))
}

func (br *browser) say(text string) {
	br.t.Helper()
	br.write("#composer textarea", text)
	br.click("#composer", "Send")
}

// holds waits for a field to have a value.
func (br *browser) holds(selector, value string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`document.querySelector(%q)?.value === %q`, selector, value))
}

// pick sets a field that is not typed into, such as a date.
func (br *browser) pick(selector, value string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`(e => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector(%q))`, value, selector))
}

// lacks waits for no element to have the words.
func (br *browser) lacks(selector, words string) {
	br.t.Helper()
	br.until(fmt.Sprintf(`![...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, words))
}

// choose gives files, as names and contents, to a field.
func (br *browser) choose(selector string, files ...string) {
	br.t.Helper()
	var paths []string
	for pair := range slices.Chunk(files, 2) {
		paths = append(paths, filepath.Join(br.t.TempDir(), pair[0]))
		succeed(br.t, os.WriteFile(paths[len(paths)-1], []byte(pair[1]), 0o600))
	}
	br.until(`!document.querySelector("[aria-busy]")`)
	br.do(chromedp.SetUploadFiles(chromedp.CSS(selector), paths))
}

// fetch returns what the first link that matches leads to.
func (br *browser) fetch(selector string) string {
	br.t.Helper()
	br.until(fmt.Sprintf(`document.querySelector(%q)`, selector))
	script := fmt.Sprintf(`fetch(document.querySelector(%q).href).then(r => r.text())`, selector)
	content, err := chromedp.Run(br.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	succeed(br.t, err)
	return content
}

// record speaks into the microphone for long enough to be kept.
func (br *browser) record() {
	br.t.Helper()
	br.click("", "Record")
	br.until(`document.querySelector("#microphone").ariaPressed == "true" && (window.since = performance.now())`)
	br.until(`performance.now() - window.since > 1200`)
}

// confirm decides the card that a form has led to, and waits for its receipt.
func (br *browser) confirm() {
	br.t.Helper()
	br.click("#over", "Confirm")
	br.until(`!document.querySelector("#over.asks, [aria-busy]")`)
}

// inBrowser starts Bridge, and signs its owner in.
func (b *bridge) inBrowser() *browser {
	b.t.Helper()
	b.start()
	return openBrowser(b.t, b.consoleLink())
}
