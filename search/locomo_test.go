package search

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/search/embed/embedtest"
)

var (
	locomoPath    = flag.String("locomo", "", "the path of locomo10.json, from snap-research/locomo")
	conversations = flag.String("conversations", "26,30,41,42,43", "which of its conversations to measure")
)

type locomoSample struct {
	ID           string                     `json:"sample_id"`
	Conversation map[string]json.RawMessage `json:"conversation"`
	Questions    []struct {
		Question string   `json:"question"`
		Evidence []string `json:"evidence"`
		Category int      `json:"category"`
	} `json:"qa"`
}

type locomoTurn struct {
	Speaker string `json:"speaker"`
	Name    string `json:"dia_id"`
	Text    string `json:"text"`
	id      int64
}

// store makes the conversation a group's, with a dialog for each session.
func (sample locomoSample) store(r rig) (scope Scope, turns []locomoTurn) {
	scope = r.scope(sample.ID, true)
	people := map[string]int64{}
	for n := 1; sample.Conversation[fmt.Sprint("session_", n)] != nil; n++ {
		var session []locomoTurn
		succeed(r.t, json.Unmarshal(sample.Conversation[fmt.Sprint("session_", n)], &session))
		at, err := time.Parse(`"3:04 pm on 2 January, 2006"`, string(sample.Conversation[fmt.Sprintf("session_%d_date_time", n)]))
		succeed(r.t, err)
		scope = r.next(scope)
		for _, turn := range session {
			if people[turn.Speaker] == 0 {
				people[turn.Speaker] = r.person(turn.Speaker)
			}
			scope.Person = people[turn.Speaker]
			turn.id = r.sayAt(scope, at, turn.Text)
			turns = append(turns, turn)
		}
	}
	return scope, turns
}

// plainBM25 returns a search over each turn's speaker and text, with k1 = 1.5, b = 0.75, and no stems or stop words.
func plainBM25(turns []locomoTurn) func(question string) []int64 {
	plainWords := regexp.MustCompile(`\w+`)
	counts, lengths, having := map[int64]map[string]float64{}, map[int64]float64{}, map[string]float64{}
	var mean float64
	for _, turn := range turns {
		counts[turn.id] = map[string]float64{}
		for _, w := range plainWords.FindAllString(strings.ToLower(turn.Speaker+" "+turn.Text), -1) {
			if counts[turn.id][w]++; counts[turn.id][w] == 1 {
				having[w]++
			}
			lengths[turn.id]++
			mean += 1 / float64(len(turns))
		}
	}
	return func(question string) (ids []int64) {
		scores, words := map[int64]float64{}, plainWords.FindAllString(strings.ToLower(question), -1)
		for _, turn := range turns {
			ids = append(ids, turn.id)
			for _, w := range words {
				n, rarity := counts[turn.id][w], math.Log(1+(float64(len(turns))-having[w]+0.5)/(having[w]+0.5))
				scores[turn.id] += rarity * n / (n + 1.5*(0.25+0.75*lengths[turn.id]/mean))
			}
		}
		slices.SortStableFunc(ids, func(a, b int64) int { return cmp.Compare(scores[b], scores[a]) })
		return ids[:PageSize]
	}
}

// TestLoCoMo prints how often an answering turn is among the first ten.
func TestLoCoMo(t *testing.T) {
	if *locomoPath == "" {
		t.Skip("it needs -locomo")
	}
	content, err := os.ReadFile(*locomoPath)
	succeed(t, err)
	var samples []locomoSample
	succeed(t, json.Unmarshal(content, &samples))
	full := newRig(t, embedtest.Real(t))
	words := rig{New(full.Options), t}
	words.Embedder = nil
	var asked, byBM25, byWords, byBoth float64
	var sent, needless, needlessByWords float32
	unrelated := append(errandMessages(t), smallTalkSamples...)
	for _, sample := range samples {
		if !slices.Contains(strings.Split(*conversations, ","), strings.TrimPrefix(sample.ID, "conv-")) {
			continue
		}
		scope, turns := sample.store(full)
		full.update()
		for _, message := range unrelated {
			sent++
			needless += recalls(full, scope, message)
			needlessByWords += recalls(words, scope, message)
		}
		baseline := plainBM25(turns)
		for _, q := range sample.Questions {
			names := regexp.MustCompile(`D\d+:\d+`).FindAllString(strings.Join(q.Evidence, " "), -1)
			answers := func(id int64) bool {
				return slices.ContainsFunc(turns, func(turn locomoTurn) bool { return turn.id == id && slices.Contains(names, turn.Name) })
			}
			if q.Category > 4 || len(names) == 0 {
				continue
			}
			found := func(r rig) float64 {
				return float64(oneIf(slices.ContainsFunc(r.find(scope, q.Question), func(hit Hit) bool { return answers(hit.ID) })))
			}
			asked++
			byBM25 += float64(oneIf(slices.ContainsFunc(baseline(q.Question), answers)))
			byWords, byBoth = byWords+found(words), byBoth+found(full)
		}
	}
	t.Logf("%.0f questions: plain BM25 %.1f%%, words alone %.1f%%, words and meaning %.1f%%, which is %.2f of BM25's misses",
		asked, 100*byBM25/asked, 100*byWords/asked, 100*byBoth/asked, (asked-byBoth)/(asked-byBM25))
	t.Logf("something is recalled for %.1f%% of errands and small talk, or %.1f%% by words alone", 100*needless/sent, 100*needlessByWords/sent)
	if asked == 0 || asked-byBoth > (asked-byBM25)/2 {
		t.Error("the goal is at most half of BM25's misses")
	}
}
