package match

import (
	"slices"
	"strings"
	"testing"
)

func TestAWordIsFoundInAnyScript(t *testing.T) {
	for _, c := range []struct {
		query, text string
		found       bool
	}{
		{"strasse", "in der Straße", true}, {"IT", "Dana works in IT", true}, {"An", "ask An about the keys", true},
		{"เชียงใหม่", "พรุ่งนี้ไปเชียงใหม่กับแม่", true}, {"コーヒー", "東京でコーヒーを飲む", true}, {"iphone", "iPhone을 샀다", true},
		{"서울", "서울에서", true}, {"집", "집에 간다", true}, {"مدرسة", "بالمَدْرَسَة", true}, {"בית", "ובבית", true},
		{"it", "Pay it. It is due", false}, {"ข้าว", "ข่าว", false}, {"가", "각자", false}, {"काम", "कम", false},
	} {
		if found := WordsOf(c.query).In(WordsOf(c.text)) != nil; found != c.found {
			t.Errorf("%q in %q: %v", c.query, c.text, found)
		}
	}
}

func TestNamesAreTheCapitalsThatOpenNoSentence(t *testing.T) {
	for query, want := range map[string][]string{
		"Will": {"Will"}, "IT budget": {"IT"}, "Who is Will?": {"Will"}, "The rent I pay": {}, "An": {"An"},
	} {
		if got := Names(query); !slices.Equal(got, want) {
			t.Errorf("%q has the names %q", query, got)
		}
	}
}

func TestAnExcerptShowsTheWord(t *testing.T) {
	for _, filler := range []string{"é", "e\u0301", "\u00a0 ", "ß", "\ufdfa", "\u200b", "水"} {
		around := strings.Repeat(filler, 5000)
		if got := Excerpt(around+" Zürich "+around, "zurich", 120); !strings.Contains(got, "Zürich") {
			t.Errorf("among %+q: %q", filler, got)
		}
	}
}

func FuzzFold(f *testing.F) {
	f.Add("Zoë\u00a0 İß 각\xff", 3)
	f.Fuzz(func(t *testing.T, s string, at int) {
		folded := Fold(s)
		if strings.Contains(folded, "  ") || strings.ContainsAny(folded, "AZ\t\u00a0\u0301") || Offset(s, at) > len(s) {
			t.Errorf("%+q folds to %+q", s, folded)
		}
		Excerpt(s, folded, 16)
	})
}
