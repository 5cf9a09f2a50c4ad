package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"bridge/internal/match"
)

const (
	// saturation and lengthShare are k1 and b of BM25.
	saturation, lengthShare = 0.9, 0.4
	// shortlist is how many passages are scored in full for their words, and how many for their meaning.
	shortlist = 1000
	// leastNearness is where a meaning is related enough to be found with none of the words.
	leastNearness = 0.25
	// speakerWeight is that of a word which names a speaker. It says who spoke more than what was said.
	speakerWeight = 0.1
)

// ranking is one query's work on a corpus. Its slices have a place for each passage.
type ranking struct {
	*corpus
	period period
	// allowed says what the query may find. Nothing else has any effect on a score.
	allowed         []bool
	count, embedded int
	meanLength      float32
	// named says which speakers the query names.
	named []bool

	// byWords is BM25, as a share of the best. Has has a bit for each of the query's words, and rarity their weights.
	byWords []float32
	has     []uint64
	words   []word
	rarity  []float32

	meaning meaning
	// nearness is filled in as it is needed.
	nearness []float32
}

// candidate is a passage that is scored in full.
type candidate struct {
	at int32
	Match
}

func newRanking(c *corpus, dialog int64, query Query) *ranking {
	r := &ranking{corpus: c, allowed: make([]bool, len(c.passages)), named: make([]bool, len(c.speakers))}
	var length int
	for at := range c.passages {
		p := &c.passages[at]
		it, s := p.item, p.item.source
		shown := s.kind == Message && s.id == dialog && query.ShownFrom != 0 && it.id >= query.ShownFrom ||
			s.kind == Fact && slices.Contains(query.ShownFacts, it.id)
		if shown || s.removed || query.Kinds&s.kind == 0 || it.private && !query.MayReadPrivate {
			continue
		}
		r.allowed[at] = true
		r.count++
		length += int(p.length)
		if p.vector != nil {
			r.embedded++
		}
	}
	if r.count == 0 {
		return r
	}
	r.meanLength = float32(length) / float32(r.count)
	r.period = periodOf(query.Text, time.Now().In(cmp.Or(query.Zone, time.UTC)))
	for written := range strings.FieldsFuncSeq(query.Text, isSeparator) {
		if i := r.speakerCalled(written); i > 0 {
			r.named[i] = true
		}
	}
	return r
}

// speakerCalled returns the speaker whose first name a word is, or -1.
func (r *ranking) speakerCalled(written string) int {
	if len(r.speakers) == 1 {
		return none
	}
	term, common := stem(match.Fold(written))
	if common && len(match.Names(written)) == 0 {
		return none
	}
	return slices.IndexFunc(r.speakers, func(name string) bool {
		first, _, _ := strings.Cut(match.Fold(name), " ")
		own, _ := stem(first)
		return first != "" && own == term
	})
}

// withoutSpeakers takes their names out of a query, since a model would match them with greetings.
func (r *ranking) withoutSpeakers(query string) string {
	rest := slices.DeleteFunc(strings.Fields(query), func(field string) bool {
		words := strings.FieldsFunc(field, isSeparator)
		return len(words) > 0 && r.speakerCalled(words[0]) > 0
	})
	return cmp.Or(strings.Join(rest, " "), query)
}

// rank returns the passages that fit, best first. Of equals the newer comes first.
func (r *ranking) rank(words []word, asked meaning) []candidate {
	r.scoreWords(words)
	listed := best(r.byWords, shortlist)
	if r.meaning = asked; asked.vector != nil {
		listed = append(listed, r.nearest()...)
	}
	for _, at := range listed {
		if p := r.passages[at]; p.after != none && r.allowed[p.after] {
			listed = append(listed, p.after)
		}
	}
	slices.Sort(listed)
	candidates := r.score(slices.Compact(listed))
	slices.SortFunc(candidates, func(a, b candidate) int {
		x, y := r.passages[a.at].item, r.passages[b.at].item
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(y.at, x.at), cmp.Compare(y.id, x.id), cmp.Compare(a.at, b.at))
	})
	return candidates
}

func (r *ranking) scoreWords(words []word) {
	r.words, r.byWords, r.has = words, make([]float32, len(r.passages)), make([]uint64, len(r.passages))
	var top float32
	for i, w := range words {
		postings := r.having(w)
		var count float64
		for j, at := range postings {
			if r.allowed[at] && (j == 0 || postings[j-1] != at) {
				count++
			}
		}
		rarity := w.weight * float32(math.Log(1+(float64(r.count)-count+0.5)/(count+0.5)))
		if r.speakerCalled(w.terms[0]) > 0 {
			rarity *= speakerWeight
		}
		r.rarity = append(r.rarity, rarity)
		var times float32
		for j, at := range postings {
			if times++; j+1 < len(postings) && postings[j+1] == at {
				continue
			}
			if r.allowed[at] {
				length := 1 - lengthShare + lengthShare*float32(r.passages[at].length)/r.meanLength
				r.byWords[at] += rarity * times / (times + saturation*length)
				r.has[at] |= 1 << i
				top = max(top, r.byWords[at])
			}
			times = 0
		}
	}
	for at, score := range r.byWords {
		if score > 0 {
			r.byWords[at] = score / top
		}
	}
}

// best returns the places of the highest scores above zero, which are at most 1. Of near equals it takes the later.
func best(scores []float32, most int) (places []int32) {
	const steps = 1023
	var counts [steps + 1]int
	for _, score := range scores {
		counts[int(score*steps)]++
	}
	least := steps
	for ; least > 0 && counts[least] < most; least-- {
		most -= counts[least]
	}
	for at, score := range slices.Backward(scores) {
		step := int(score * steps)
		if score == 0 || step < least || step == least && most == 0 {
			continue
		}
		if places = append(places, int32(at)); step == least {
			most--
		}
	}
	return places
}

// nearest returns the passages whose vectors are roughly the nearest.
func (r *ranking) nearest() []int32 {
	rough := make([]float32, len(r.passages))
	for at := range r.passages {
		if v := r.passages[at].vector; r.allowed[at] && r.meaning.fits(v) {
			rough[at] = 1 - float32(r.meaning.roughDistance(v))/float32(len(v.values)+1)
		}
	}
	r.nearness = make([]float32, len(r.passages))
	return best(rough, shortlist)
}

// near returns a passage's nearness, and whether it has one.
func (r *ranking) near(at int32) (float32, bool) {
	if at == none || r.meaning.vector == nil || !r.allowed[at] || !r.meaning.fits(r.passages[at].vector) {
		return 0, false
	}
	if r.nearness[at] == 0 {
		r.nearness[at] = (r.meaning.cosine(r.passages[at].vector) - r.meaning.usual) / (1 - r.meaning.usual)
	}
	return r.nearness[at], true
}

// coverage returns the share of the query that some of its words make up, and how many words they count as.
func (r *ranking) coverage(has uint64) (share, words float32) {
	var whole float32
	for i, rarity := range r.rarity {
		if whole += rarity; has&(1<<i) != 0 {
			share += rarity
			if !r.words[i].minor {
				words += r.words[i].weight
			}
		}
	}
	return share / whole, words
}
