package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
)

// scales are the sizes of each input, as multiples of its smallest.
var scales = [...]int{1, 10, 100}

// rounds is how often each request is made. The best time counts.
const rounds = 3

// BenchmarkWide times every feature through each interface that offers it, at three sizes, and
// then the turns of 1,000 chats. It prints Markdown tables.
//
//	go test ./e2e -run '^$' -bench Wide -benchtime 1x -timeout 20m
//
// A name picks a part, as in -bench Wide/documents/100x, and -seed gives other inputs.
func BenchmarkWide(t *testing.B) {
	var results table
	for _, scene := range scenes {
		for step, scale := range scales {
			t.Run(fmt.Sprintf("%s/%dx", scene.name, scale), func(t *testing.B) {
				s := newStage(t, scale)
				for _, p := range scene.prepare(s) {
					results.add(p, step, s.measure(p))
				}
			})
		}
	}
	turns := sustainTurns(t)
	fmt.Printf("\n%s\n%s\n", results, turns)
}

// row holds one probe's times, by interface and scale.
type row struct {
	title, unit string
	largest     int
	times       map[string][len(scales)]time.Duration
}

type table []*row

func (t *table) add(p probe, step int, times map[string]time.Duration) {
	at := slices.IndexFunc(*t, func(r *row) bool { return r.title == p.title })
	if at < 0 {
		at, *t = len(*t), append(*t, &row{title: p.title, unit: p.unit, times: map[string][len(scales)]time.Duration{}})
	}
	r := (*t)[at]
	r.largest = max(r.largest, p.size)
	for way, took := range times {
		all := r.times[way]
		all[step] = took
		r.times[way] = all
	}
}

// String gives milliseconds at each scale. Growth is the worst ratio of 100× to 10×, so more than 10 is a fault.
func (t table) String() string {
	if len(t) == 0 {
		return ""
	}
	lines := []string{"| ms at 1× / 10× / 100× | Largest | " + strings.Join(ways, " | ") + " | Growth |", strings.Repeat("|---", len(ways)+3) + "|"}
	for _, r := range t {
		cells, growth := []string{r.title, humanize.Comma(int64(r.largest)) + " " + r.unit}, 0.0
		for _, way := range ways {
			var shown []string
			for _, took := range r.times[way] {
				if took > 0 {
					shown = append(shown, fmt.Sprint(math.Ceil(took.Seconds()*1000)))
				}
			}
			if cells = append(cells, strings.Join(shown, " / ")); r.times[way][1] > 0 {
				growth = max(growth, float64(r.times[way][2])/float64(r.times[way][1]))
			}
		}
		if cells = append(cells, ""); growth > 0 {
			cells[len(cells)-1] = fmt.Sprintf("%.1f×", growth)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}
