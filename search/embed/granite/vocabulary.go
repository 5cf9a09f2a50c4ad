package granite

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The tokens that no text spells.
const (
	startToken, endToken, unknownToken = 0, 2, 3
	maskToken                          = tokenCount - 1
)

const (
	// wordStart stands for the space before a word.
	wordStart = "▁"
	// unknownScore is below that of any piece.
	unknownScore = -100
)

// piece is a token of SentencePiece's unigram model. Its score is the logarithm of its probability.
type piece struct {
	Text  string
	ID    int32
	Score float32
}

// UnmarshalJSON reads the pair of a text and a score, as tokenizer.json has it.
func (p *piece) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[2]any{&p.Text, &p.Score})
}

// vocabulary is sorted by text.
type vocabulary []piece

// parseVocabulary reads tokenizer.json.
func parseVocabulary(data []byte) (vocabulary, error) {
	var file struct{ Model struct{ Vocab vocabulary } }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	v := file.Model.Vocab
	if len(v) != tokenCount {
		return nil, fmt.Errorf("%d tokens, not %d", len(v), tokenCount)
	}
	for i := range v {
		v[i].ID = int32(i)
	}
	v = v[unknownToken+1 : maskToken]
	slices.SortFunc(v, func(a, b piece) int { return strings.Compare(a.Text, b.Text) })
	return v, nil
}

// tokens returns the model's input for a text, or for as much of it as fits.
func (v vocabulary) tokens(text string) []int32 {
	tokens := []int32{startToken}
	for word := range strings.FieldsSeq(strings.Map(tidy, norm.NFKC.String(text))) {
		tokens = append(tokens, v.split(wordStart+word)...)
	}
	return append(tokens[:min(len(tokens), maxTokens-1)], endToken)
}

// tidy is what SentencePiece's rule nmt_nfkc adds to NFKC: it drops control characters, and takes invisible ones for spaces.
func tidy(r rune) rune {
	switch {
	case strings.ContainsRune("\t\n\f\r\u200b\u200c\u200d\u200e\u200f\ufeff\ufffd"+wordStart, r):
		return ' '
	case r < ' ', r == 0x7f, r == 0x8f, r == 0x9f:
		return -1
	}
	return r
}

// split returns the likeliest tokens that spell a word.
func (v vocabulary) split(word string) (tokens []int32) {
	// best has, for each offset, the last step of the likeliest spelling that ends there.
	type step struct {
		from  int
		token int32
		score float64
	}
	best := slices.Repeat([]step{{score: math.Inf(-1)}}, len(word)+1)
	best[0].score = 0
	for from, first := range word {
		offer := func(to int, token int32, score float32) {
			if total := best[from].score + float64(score); total > best[to].score {
				best[to] = step{from, token, total}
			}
		}
		offer(from+utf8.RuneLen(first), unknownToken, unknownScore)
		rest := v
		for offset, last := range word[from:] {
			to := from + offset + utf8.RuneLen(last)
			at, found := slices.BinarySearchFunc(rest, word[from:to], func(p piece, text string) int { return strings.Compare(p.Text, text) })
			if rest = rest[at:]; found {
				offer(to, rest[0].ID, rest[0].Score)
			} else if len(rest) == 0 || !strings.HasPrefix(rest[0].Text, word[from:to]) {
				break
			}
		}
	}
	for at := len(word); at > 0; at = best[at].from {
		tokens = append(tokens, best[at].token)
	}
	slices.Reverse(tokens)
	return slices.CompactFunc(tokens, func(a, b int32) bool { return a == unknownToken && b == unknownToken })
}
