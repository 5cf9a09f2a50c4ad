package match

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func itself(name string) string { return name }

func TestPickTakesOnlyWhatIsPlainlyMeant(t *testing.T) {
	things := []string{
		"Water the plants", "Call the bank", "Call the dentist", "Pay the dentist's bill", "tea", "green tea",
		"Забрать посылку", "Сдать отчёт", "给花浇水", "取快递", "Meet at the café", "Buy a car", "Room 101",
	}
	for said, want := range map[string]string{
		"plant watering": "Water the plants", "the reminder about the plants": "Water the plants",
		"bank": "Call the bank", "call the bank about my card": "Call the bank", "CAFE": "Meet at the café",
		"tea": "tea", "Green tea": "green tea", "посылка": "Забрать посылку", "отчет сдала": "Сдать отчёт",
		"浇花": "给花浇水", "快递的提醒": "取快递", "room 101": "Room 101",
		"call the plumber": "", "dentist": "", "carpet": "", "room 102": "", "": "", "the reminder": "", "取钱": "",
	} {
		picked, choices := Pick(said, things, itself, "reminder", "提醒")
		if picked == nil && (want != "" || len(choices) == 0) || picked != nil && *picked != want {
			t.Errorf("%q picks %v among %q, want %q", said, picked, choices, want)
		}
	}
	if _, choices := Pick("dentist", things, itself); !strings.Contains(choices[0]+choices[1], "dentistPay") {
		t.Errorf("the nearest choices are not first: %q", choices)
	}
}

func TestANameAlwaysPicksItsOwnThing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-cа-в水花]{1,5}( [a-c]{1,4})?`)
		things := rapid.SliceOfNDistinct(name, 1, 8, Fold).Draw(t, "things")
		said := rapid.SampledFrom(things).Draw(t, "said")
		if picked, _ := Pick(strings.ToUpper(said), things, itself); picked == nil || *picked != said {
			t.Fatalf("picked %v", picked)
		}
	})
}

func FuzzWords(f *testing.F) {
	f.Add("Zoë's 2 cafés 在北京", "cafe\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		words, others := WordsOf(a), WordsOf(b)
		if !slices.Equal(words.In(words), words) || (words.In(others) == nil) != (others.In(words) == nil) {
			t.Errorf("%q and %q", words, others)
		}
	})
}
