package openclaw

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bridge/internal/text"
)

func (p *plan) leave(why error) { p.leftOut = append(p.leftOut, text.Explain(p.say, why)) }

// problems is what was left out, or nil.
func (p *plan) problems() error {
	if len(p.leftOut) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.leftOut, "\n"))
}

func (p *plan) report() string {
	var b strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "%s\n- %s\n", title, strings.Join(lines, "\n- "))
		}
	}
	section(p.say.Sprintf("Into the workspace:"), p.taken)
	section(p.say.Sprintf("Only as notes, outside the prompt:"), p.onlyNotes)
	section(p.say.Sprintf("Left out:"), p.leftOut)
	section(p.say.Sprintf("Facts about you:"), p.facts)
	return b.String()
}

// list names the first few of many things.
func list(all []string) string {
	const most = 12
	var shown []string
	for _, one := range all {
		if one = text.Line(one, 40); !slices.Contains(shown, one) {
			shown = append(shown, one)
		}
		if len(shown) > most {
			shown[most] = "…"
			break
		}
	}
	return strings.Join(shown, "; ")
}

func names(files []file) string {
	var all []string
	for _, f := range files {
		all = append(all, path.Base(f.name))
	}
	return list(all)
}
