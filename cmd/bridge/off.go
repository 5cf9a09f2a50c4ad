package main

import (
	"slices"
	"strings"

	"bridge/agent/feature"
	"bridge/docs"
	"bridge/internal/text"
)

// explainMissing returns the error for an action that is missing because the settings leave it out, or else nil.
func explainMissing(features []feature.Feature, id string) error {
	documented := documentedActions()
	at := slices.IndexFunc(documented, func(a documentedAction) bool { return a.id == id })
	for _, f := range features {
		for _, off := range f.Off {
			if at >= 0 && off.Capability == documented[at].capability {
				return text.Errorf("there is no action %q: %w", id, off.Why)
			}
		}
	}
	return nil
}

type documentedAction struct{ id, capability, does string }

// documentedActions reads the generated reference, which has the parts that are off too, and
// needs no database.
func documentedActions() (all []documentedAction) {
	page, _ := docs.Pages.ReadFile("actions.md") // it is built in
	capability := ""
	for line := range strings.SplitSeq(string(page), "\n") {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			capability = heading
		} else if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.Trim(line, "| "), " | ")
			all = append(all, documentedAction{strings.Trim(cells[0], "`"), capability, cells[len(cells)-1]})
		}
	}
	return all
}
