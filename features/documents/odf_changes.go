package documents

import (
	"slices"

	"bridge/internal/notation"
)

// odfChange is a tracked change. Its words are stored with it, or stand between two marks in the text.
type odfChange struct {
	author, verb string
	words        []byte
}

// trackChanges reads the list of changes, or a mark in the text.
func (o *odfReader) trackChanges(n node) {
	if change := o.changeByID[n.attr("change-id")]; change != nil {
		o.openChanges = slices.DeleteFunc(o.openChanges, func(open *odfChange) bool { return open == change })
		if n.name == "change-start" {
			o.openChanges = append(o.openChanges, change)
		}
	}
	for _, region := range n.children {
		change := &odfChange{author: region.descendant("creator").text}
		if deletion := region.child("deletion"); deletion.exists() {
			// What is deleted takes no number from the lists and the notes that stay.
			apart := *o
			apart.lists, apart.notes, apart.noteCounts = map[odfListName]*odfCounter{}, nil, map[string]int{}
			change.verb, change.words = "deleted", []byte(apart.aside(deletion))
		} else if region.child("insertion").exists() {
			change.verb = "inserted"
		}
		o.changes = append(o.changes, change)
		o.changeByID[region.attr("id")] = change
	}
}

// written adds a text to the changes that it lies in, and returns what is left of it once they are accepted.
func (o *odfReader) written(words string, in odfContext) []notation.Run {
	runs := []notation.Run{{Text: words, Style: in.Style}}
	for _, change := range o.openChanges {
		change.words = append(change.words, in.Mark(words)...)
		if change.verb == "deleted" {
			runs = nil
		}
	}
	return runs
}
