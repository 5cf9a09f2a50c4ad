package dialog

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/llm"
)

// history draws whole turns, and returns where the last one starts.
func history(t *rapid.T) (path Path, turnStart int64) {
	var entries []Entry
	words := func() string { return strings.Repeat("word ", rapid.IntRange(1, 200).Draw(t, "words")) }
	turns := rapid.IntRange(1, 12).Draw(t, "turns")
	for turn := range turns {
		turnStart = Path{Entries: entries}.Tokens()
		entries = append(entries, Entry{Role: db.RoleUser, Text: words()})
		for range rapid.IntRange(0, 3).Draw(t, "steps") {
			entries = append(entries, Entry{Role: db.RoleAssistant, Calls: []llm.Call{{ID: "a"}, {ID: "b"}}},
				Entry{Role: db.RoleResult, CallID: "a", Text: words()}, Entry{Role: db.RoleResult, CallID: "b", Text: words()})
		}
		if turn < turns-1 {
			entries = append(entries, Entry{Role: db.RoleAssistant, Text: words()})
		}
	}
	return Path{}.With(entries, 0), turnStart
}

func TestEveryWindowHasTheWholeTurnAndPairsEachCallWithItsResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path, turnStart := history(t)
		budget := rapid.Int64Range(100, 5000).Draw(t, "budget")
		messages, _ := path.Last(rapid.IntRange(0, 20).Draw(t, "messages"), turnStart).Fit(budget, turnStart, true)

		var inTurn, open int
		for _, e := range path.Entries {
			if e.Position >= turnStart {
				inTurn++
			}
		}
		if len(messages) < inTurn || messages[0].Role != llm.User {
			t.Fatalf("%d messages from a %s on, for a turn of %d", len(messages), messages[0].Role, inTurn)
		}
		var size int64
		for _, m := range messages {
			if m.Role == llm.Result {
				open--
			} else if open != 0 {
				t.Fatalf("%d calls have no result", open)
			}
			open += len(m.Calls)
			size += Entry{Text: m.Text}.Tokens()
		}
		if size > budget && len(messages) > inTurn {
			t.Fatalf("%d tokens in a budget of %d, with older turns still in", size, budget)
		}
		if split := path.Entries[path.Split(budget/3, turnStart)]; split.Role != db.RoleUser || split.Position > turnStart {
			t.Fatalf("a summary would end before %+v", split)
		}
	})
}

func TestRemoteModelGetsNothingThatWasWrittenWithALocalFileInView(t *testing.T) {
	path := Path{Summary: &db.Summary{Text: "heron", LocalOnly: true}, Entries: []Entry{
		{Role: db.RoleUser, Text: "go on"},
		{Role: db.RoleAssistant, Text: "heron", Extra: []byte(`"heron"`), Calls: []llm.Call{{ID: "1", Name: "recall", Input: `{"query":"heron"}`}}, Mark: trust.Private},
	}}
	for local, want := range map[bool]int{true: 4, false: 0} {
		messages, _ := path.Fit(1000, 0, local)
		if sent, _ := json.Marshal(messages); strings.Count(string(sent), "heron") != want || len(messages[2].Calls) != 1 {
			t.Errorf("local %t: %s", local, sent)
		}
	}
}
