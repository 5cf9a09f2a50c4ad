package search

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/workdir"
)

// corpus is the index of one scope, in memory. Passages are only ever added; those of a removed source are passed over.
type corpus struct {
	key   scopeKey
	idle  *time.Timer
	inUse chan struct{}
	seed  maphash.Seed
	// rewritten has the dialogs that must be read again. The index's lock guards it.
	rewritten []int64
	// refreshes counts how often it has been brought up to date.
	refreshes int64

	sources  map[sourceKey]*source
	passages []passage
	// removed counts the passages that are passed over, and stretches the numbers that have been given out.
	removed, stretches int32
	// postings has the passages of each term in order, once for each time that it occurs.
	postings map[string]*[]int32
	// known saves stemming a word twice.
	known map[string][]*[]int32
	// speakers starts with the empty name.
	speakers []string

	// items has what may have vectors, by its key in the database. The rows of unread have not been asked for yet.
	items        map[string]*item
	unread       []string
	newestVector int64
}

type sourceKey struct {
	kind Kind
	id   int64
	path string
}

// source is a dialog, a fact, an artifact or a file.
type source struct {
	sourceKey
	version int64
	// seen is the last refresh that found it still to exist.
	seen int64
	// stamp is the version that its vectors must have.
	stamp string
	// A dialog has none of these three here.
	title, text string
	outside     bool

	items []*item
	// last is its latest passage, or none.
	last    int32
	removed bool
}

// item is a message, or the whole of any other source.
type item struct {
	source *source
	id, at int64
	digest uint64
	// Its passages are next to each other.
	first, count int32
	speaker      int32
	private      bool
}

type passage struct {
	item   *item
	vector *vector
	// from and to are its place in the item's text, and length counts its words.
	from, to, length int32
	// stretch is shared by the passages of a file, or of a dialog between two long pauses. Before and after are its neighbours there.
	stretch, before, after int32
	asks                   bool
}

const (
	none = -1
	// longPause is in seconds.
	longPause = 3600
	// longestKnown keeps whole sentences of Chinese out of known.
	longestKnown = 30
)

func newCorpus(key scopeKey) *corpus {
	c := &corpus{key: key, inUse: make(chan struct{}, 1), seed: maphash.MakeSeed()}
	c.empty()
	return c
}

func (c *corpus) empty() {
	c.sources, c.items, c.postings, c.known = map[sourceKey]*source{}, map[string]*item{}, map[string]*[]int32{}, map[string][]*[]int32{}
	c.passages, c.unread, c.speakers, c.removed, c.stretches = nil, nil, []string{""}, 0, 0
}

func (c *corpus) digest(text string) uint64 { return maphash.String(c.seed, text) }

// vectorKey is an item's key in the database.
func vectorKey(kind Kind, id int64, path string) string {
	number := strconv.FormatInt(id, 10)
	switch kind {
	case Message:
		return "m" + number
	case Fact:
		return "f" + number
	case Artifact:
		return "a" + number
	default:
		return number + "/" + path
	}
}

// label is what a passage of a file or an artifact is filed under.
func label(title string, at span) string {
	return strings.TrimSpace(workdir.Stem(title) + " " + at.heading)
}

// open adds a source with no items, in place of any that has its key.
func (c *corpus) open(s source) *source {
	if old := c.sources[s.sourceKey]; old != nil {
		c.remove(old)
	}
	s.last, s.seen = none, c.refreshes
	c.sources[s.sourceKey] = &s
	return &s
}

func (c *corpus) remove(s *source) {
	delete(c.sources, s.sourceKey)
	for _, it := range s.items {
		delete(c.items, vectorKey(s.kind, it.id, s.path))
		c.removed += it.count
		for i := range it.count {
			c.passages[it.first+i].vector = nil
		}
	}
	s.removed, s.text, s.items = true, "", nil
}

// add indexes the next item of its source.
func (c *corpus) add(it *item, text string) {
	s := it.source
	it.first, it.digest = int32(len(c.passages)), c.digest(text)
	for _, place := range split(s.kind, text) {
		at, body := int32(len(c.passages)), text[place.from:place.to]
		p := passage{item: it, from: int32(place.from), to: int32(place.to), before: none, after: none}
		p.asks = strings.Contains(body, "?") || strings.Contains(body, "？") // ContainsAny is many times slower.
		if s.last != none && it.at-c.passages[s.last].item.at < longPause {
			p.before, p.stretch, c.passages[s.last].after = s.last, c.passages[s.last].stretch, at
		} else {
			p.stretch = c.stretches
			c.stretches++
		}
		p.length = c.post(at, body) + c.post(at, label(s.title, place))
		c.passages, s.last = append(c.passages, p), at
		it.count++
	}
	key := vectorKey(s.kind, it.id, s.path)
	s.items, c.items[key], c.unread = append(s.items, it), it, append(c.unread, key)
}

// post adds a passage to the postings of a text's terms, and returns their number.
func (c *corpus) post(at int32, text string) (length int32) {
	for written := range strings.FieldsFuncSeq(text, isSeparator) {
		lists, ok := c.known[written]
		if !ok {
			for _, term := range termsOf(written) {
				if c.postings[term] == nil {
					c.postings[term] = new([]int32)
				}
				lists = append(lists, c.postings[term])
			}
			if len(written) <= longestKnown {
				c.known[strings.Clone(written)] = lists
			}
		}
		for _, list := range lists {
			*list = append(*list, at)
		}
		length += int32(len(lists)+1) / 2
	}
	return length
}

func (c *corpus) speaker(name string) int32 {
	if !slices.Contains(c.speakers, name) {
		c.speakers = append(c.speakers, name)
	}
	return int32(slices.Index(c.speakers, name))
}

// having returns the passages that have a word, as postings.
func (c *corpus) having(w word) (passages []int32) {
	for i, term := range w.terms {
		list := c.postings[term]
		if list == nil {
			return nil
		} else if i == 0 {
			passages = *list
			continue
		}
		passages = slices.DeleteFunc(slices.Clone(passages), func(at int32) bool {
			_, has := slices.BinarySearch(*list, at)
			return !has
		})
	}
	return passages
}
