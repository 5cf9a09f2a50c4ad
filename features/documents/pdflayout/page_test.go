package pdflayout

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoLayoutLosesOrRepeatsAGlyph(t *testing.T) {
	place := rapid.Map(rapid.IntRange(0, 20), func(n int) float64 { return float64(4 * n) })
	rapid.Check(t, func(t *rapid.T) {
		var page Page
		count := rapid.IntRange(0, 30).Draw(t, "glyphs")
		for range count {
			x, size := place.Draw(t, "x"), rapid.SampledFrom([]float64{0, 7, 10}).Draw(t, "size")
			space := rapid.SampledFrom([]string{"", " ", "\n"}).Draw(t, "space")
			page.Glyphs = append(page.Glyphs, Glyph{Text: space}, Glyph{"я", x, x + 4, place.Draw(t, "y"), size})
		}
		for range rapid.IntRange(0, 12).Draw(t, "rules") {
			x, y, length := place.Draw(t, "x"), place.Draw(t, "y"), 4+place.Draw(t, "length")
			page.Rules = append(page.Rules, rapid.SampledFrom([]Box{{x, y, x + length, y}, {x, y, x, y + length}}).Draw(t, "rule"))
		}
		if text := page.Text(); strings.Count(text, "я") != count {
			t.Fatalf("%d glyphs read as\n%s", count, text)
		}
	})
}

func TestACellThatIsDrawnLastStaysInItsRow(t *testing.T) {
	var page Page
	for _, cell := range []Glyph{{"a", 0, 5, 50, 10}, {"b", 0, 5, 36, 10}, {"2", 60, 65, 36, 10}, {"1", 60, 65, 50, 10}} {
		page.Glyphs = append(page.Glyphs, Glyph{Text: "\n"}, cell)
	}
	if got := page.Text(); got != "| a | 1 |\n| b | 2 |" {
		t.Errorf("got\n%s", got)
	}
}
