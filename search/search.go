// Package search ranks the passages of dialogs, facts, artifacts and files, by words and by meaning.
//
// The words of each searched scope are indexed in memory, from the texts themselves, and each search first reads what has
// changed. Only what is slow to make is stored: vectors and the text of documents, which background work adds.
package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/search/embed"
)

// Kind is what a passage is from. Kinds can be joined with |.
type Kind uint8

// The kinds. A note is a text file, and a document is a file that has to be converted.
const (
	Message Kind = 1 << iota
	Fact
	Artifact
	Note
	Document
	Everything = Message | Fact | Artifact | Note | Document
)

// Reader returns a file's text with no secret in it, and whether the file itself shows that someone else wrote it.
// A file that cannot be read has no text.
type Reader func(ctx context.Context, root workdir.Root, name string) (content string, outside bool)

// Options are the parts of an index.
type Options struct {
	DB *db.DB
	// Embedder is nil for a search by words alone. One that is not local is sent nothing private.
	Embedder embed.Embedder
	Redactor *redact.Redactor
	// Workspaces is the folder that holds them, and MaxFile the size of the largest file that is read.
	Workspaces             string
	MaxFile                int64
	ReadNote, ReadDocument Reader
}

// Index searches for all people.
type Index struct {
	Options
	progress progress
	// unrelated has the vectors of unrelatedTexts, once a search has needed them.
	unrelated atomic.Pointer[[]*vector]

	mu      sync.Mutex
	corpora map[scopeKey]*corpus
}

// New returns an index that has loaded nothing.
func New(options Options) *Index { return &Index{Options: options, corpora: map[scopeKey]*corpus{}} }

// Scope is what one dialog may see: its person's or its group's things in its workspace.
type Scope struct {
	Dialog db.Dialog
	// Person is who asks.
	Person int64
	Folder workdir.Folder
}

// Query is one search.
type Query struct {
	Text  string
	Kinds Kind
	// Skip and Most choose the page.
	Skip, Most int
	// Zone is that of any date in the text.
	Zone *time.Location
	// MayReadPrivate lets received files be found, and the messages that may quote them.
	MayReadPrivate bool
	// IsPrivate says that the text itself may quote one.
	IsPrivate bool
	// ShownFrom, unless it is zero, leaves out the messages of the scope's dialog from that id on. ShownFacts are left out too.
	ShownFrom  int64
	ShownFacts []int64
	// Narrow leaves out what has only a small part of the words that the best has, unless its meaning is near.
	Narrow bool
	// ForModel leaves out the turn that is asking, and the titles that have a mark.
	ForModel bool
	// Quick has the search do without what is not ready soon, such as a model that has to be loaded.
	Quick bool
}

// Hit is a passage that has been found.
type Hit struct {
	Kind Kind
	// ID is that of the message, the fact or the artifact.
	ID, Dialog int64
	// Title is a dialog's title, an artifact's name or a file's path.
	Title string
	// Speaker is a message's role, or in a group its writer's name.
	Speaker string
	Text    string
	At      time.Time
	// From is its mark. That of a file lacks what the database says of its path.
	From trust.Mark
	// AboutFact says that it is from a turn which kept or forgot a fact.
	AboutFact bool
	Match
}

// Match says how well a passage fits a query.
type Match struct {
	// Score orders the hits of one search.
	Score float32
	// Words counts the query's words that it has. Coverage is their share of the query, in which rare words count more.
	Words, Coverage float32
	// Nearness is 0 for an unrelated meaning and 1 for the same. ByMeaning says that it has been measured.
	Nearness  float32
	ByMeaning bool
	// Answers says that it follows a question which has the query's words.
	Answers bool
}

// Describe words a hit for a model, on one line.
func (h Hit) Describe(zone *time.Location) string {
	at, passage := h.At.In(zone), strings.Join(strings.Fields(h.Text), " ")
	switch day := at.Format(time.DateOnly); h.Kind {
	case Message:
		place := fmt.Sprint("dialog ", h.Dialog)
		if h.Title != "" {
			place += fmt.Sprintf(" %q", text.Line(h.Title, 60))
		}
		return fmt.Sprintf("%s, %s, %s: %s", place, at.Format("2006-01-02 15:04"), h.Speaker, passage)
	case Fact:
		return fmt.Sprintf("#%d %s (%s)", h.ID, passage, day)
	case Artifact:
		return fmt.Sprintf(`"%s" in artifact %d %q (%s)`, passage, h.ID, h.Title, day)
	default:
		return fmt.Sprintf(`"%s" in %s (%s)`, strings.TrimPrefix(passage, "- "), h.Title, day)
	}
}

// IsNear reports whether its meaning alone would have found it.
func (m Match) IsNear() bool { return m.Nearness >= leastNearness }

const (
	// MaxQuery is how many bytes of a query count.
	MaxQuery = 1000
	// PageSize is how many hits a page has.
	PageSize = 10
)

// quickLoading is how long a quick search waits for another, and how long it reads texts. The next one goes on from there.
const quickLoading = time.Second

// errStale says that a message has been changed or erased since it was indexed.
var errStale = errors.New("the history changed during the search")

// Find returns a page of the best passages, and whether there are more.
func (x *Index) Find(ctx context.Context, q *db.Queries, scope Scope, query Query) (hits []Hit, more bool, err error) {
	query.Text = text.Clip(db.Clean(query.Text), MaxQuery)
	if query.ForModel && query.ShownFrom == 0 {
		if query.ShownFrom, err = q.FirstMessageOfOpenTurn(ctx, scope.Dialog.ID); err != nil {
			return nil, false, err
		}
	}
	for range 3 {
		c := x.corpusOf(scope)
		if hits, err = x.findIn(ctx, q, c, scope, query); !errors.Is(err, errStale) {
			break
		}
		x.drop(c.key)
	}
	hits, more = hits[:min(len(hits), query.Most)], len(hits) > query.Most
	if err == nil && query.ForModel {
		err = hideMarkedTitles(ctx, q, scope.Person, hits, query.Quick)
	}
	return hits, more, err
}

// hideMarkedTitles hides them all if there is no time to look.
func hideMarkedTitles(ctx context.Context, q *db.Queries, person int64, hits []Hit, all bool) error {
	hidden := map[int64]bool{}
	for i, hit := range hits {
		if hit.Kind != Message {
			continue
		}
		if _, known := hidden[hit.Dialog]; !known && !all {
			marks, err := q.GetTitleMarks(ctx, []int64{hit.Dialog}, person)
			if err != nil {
				return err
			}
			hidden[hit.Dialog] = marks.Outside || marks.LocalOnly
		}
		if all || hidden[hit.Dialog] {
			hits[i].Title = ""
		}
	}
	return nil
}

// findIn lets go of the corpus before it reads the hits, so that one person's searches wait less for each other.
func (x *Index) findIn(ctx context.Context, q *db.Queries, c *corpus, scope Scope, query Query) ([]Hit, error) {
	best, err := x.rankIn(ctx, q, c, scope, query)
	if err != nil {
		return nil, err
	}
	return x.read(ctx, q, c, scope, best)
}

func (x *Index) rankIn(ctx context.Context, q *db.Queries, c *corpus, scope Scope, query Query) ([]ranked, error) {
	words := wordsOf(query.Text)
	if len(words) == 0 || query.Kinds == 0 {
		return nil, nil
	}
	var tooLate <-chan time.Time
	if query.Quick {
		tooLate = time.After(quickLoading)
	}
	select {
	case c.inUse <- struct{}{}:
		defer func() { <-c.inUse }()
	case <-tooLate:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := x.refresh(ctx, q, c, scope, query); err != nil {
		return nil, err
	}
	r := newRanking(c, scope.Dialog.ID, query)
	if r.count == 0 {
		return nil, nil
	}
	var asked meaning
	if r.embedded > 0 && (x.Embedder.Local() || !query.IsPrivate) {
		asked = x.meaningOf(ctx, r.withoutSpeakers(query.Text), query.Quick)
	}
	best := r.rank(words, asked)
	if query.Narrow && len(best) > 0 {
		least := best[0].Coverage / 2
		best = slices.DeleteFunc(best, func(c candidate) bool { return c.Coverage < least && !c.IsNear() && !c.Answers })
	}
	var page []ranked
	for _, b := range best[min(query.Skip, len(best)):min(query.Skip+query.Most+1, len(best))] {
		page = append(page, c.copyOut(b))
	}
	return page, nil
}
