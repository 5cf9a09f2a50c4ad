package search

import "math"

// The signs that a passage answers a query. Each is about 0 to 1.
const (
	ownWords = iota
	ownMeaning
	// A question's answer is often the next passage, and has none of its words.
	askedWords
	askedMeaning
	meaningBefore
	wordsAfter
	meaningAfter
	wordsTwoBefore
	// These are of it together with its neighbours, and of its whole stretch.
	nearbyCoverage
	stretchCoverage
	stretchWords
	stretchMeaning
	namedSpeaker
	namedTime
	// A message tells more if it is long or opens a stretch, and less if it asks.
	ownLength
	opens
	asks
	signCount
)

type signs [signCount]float32

// The weights of the signs were fitted on half of LoCoMo; see docs/performance.md.
var (
	withMeaning = signs{
		ownWords: 1.7, ownMeaning: 3.7, askedWords: 0.9, askedMeaning: 2.3, meaningBefore: 0.9, meaningAfter: 1.3, wordsTwoBefore: 0.8,
		nearbyCoverage: 2.3, stretchCoverage: 2.2, stretchWords: 1.4, stretchMeaning: 5.2,
		namedSpeaker: 2.8, namedTime: 4.8, ownLength: 0.9, opens: 1, asks: -0.5,
	}
	wordsAlone = signs{
		ownWords: 2.5, askedWords: 2.2, wordsAfter: 0.4, wordsTwoBefore: 0.6, nearbyCoverage: 2.2, stretchCoverage: 2.6, stretchWords: 2.4,
		namedSpeaker: 2.8, namedTime: 4.8, ownLength: 0.3, opens: 0.7, asks: -0.5,
	}
)

// stretch sums up the passages of one stretch.
type stretch struct {
	has            uint64
	words, meaning float32
}

// score leaves out the passages that have no word of the query, are not near it, and answer no question that has its words.
func (r *ranking) score(listed []int32) (candidates []candidate) {
	stretches := make([]stretch, r.stretches)
	var nearest float32 = leastNearness
	for _, at := range listed {
		s := &stretches[r.passages[at].stretch]
		near, _ := r.near(at)
		s.has, s.words, s.meaning, nearest = s.has|r.has[at], max(s.words, r.byWords[at]), max(s.meaning, near), max(nearest, near)
	}
	weights := wordsAlone
	if r.meaning.vector != nil {
		weights = withMeaning
	}
	for _, at := range listed {
		c, p := candidate{at: at}, r.passages[at]
		c.Coverage, c.Words = r.coverage(r.has[at])
		c.Nearness, c.ByMeaning = r.near(at)
		s := r.signsOf(at, stretches[p.stretch], nearest)
		if c.Answers = s[askedWords] >= 0.5; c.Words == 0 && !c.IsNear() && !c.Answers {
			continue
		}
		for i, sign := range s {
			c.Score += weights[i] * sign
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func (r *ranking) signsOf(at int32, whole stretch, nearest float32) (s signs) {
	p := r.passages[at]
	// What has not been embedded yet is taken to be as near as its words suggest.
	of := func(at int32) (words, meaning float32, has uint64) {
		if at == none {
			return 0, 0, 0
		}
		near, ok := r.near(at)
		if !ok {
			share, _ := r.coverage(r.has[at])
			near = share * nearest
		}
		return r.byWords[at], near, r.has[at]
	}
	var has, hasBefore, hasAfter uint64
	var wordsBefore float32
	s[ownWords], s[ownMeaning], has = of(at)
	before, after := p.before, p.after
	if p.item.source.kind == Fact {
		before, after = at, at // It has no neighbours, and is no worse for that.
	}
	wordsBefore, s[meaningBefore], hasBefore = of(before)
	s[wordsAfter], s[meaningAfter], hasAfter = of(after)
	if p.before != none {
		if r.passages[p.before].asks {
			s[askedWords], s[askedMeaning] = wordsBefore, s[meaningBefore]
		}
		s[wordsTwoBefore], _, _ = of(r.passages[p.before].before)
	}
	s[nearbyCoverage], _ = r.coverage(has | hasBefore | hasAfter)
	s[stretchCoverage], _ = r.coverage(whole.has)
	s[stretchWords], s[stretchMeaning] = whole.words, max(whole.meaning, s[ownMeaning])
	s[namedSpeaker], s[namedTime] = oneIf(r.named[p.item.speaker]), r.period.fit(p.item.at)
	s[ownLength], s[opens] = 1, oneIf(p.item.source.kind == Fact)
	if p.item.source.kind == Message {
		const longBytes = 250
		s[ownLength] = float32(math.Sqrt(min(float64(p.to-p.from)/longBytes, 1)))
		s[opens], s[asks] = oneIf(p.before == none), oneIf(p.asks)
	}
	return s
}

func oneIf(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}
