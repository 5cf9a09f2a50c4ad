package match_test

import (
	"slices"
	"testing"

	"bridge/internal/match"
)

func TestLikelyNamesPutThoseInsideALineFirst(t *testing.T) {
	got := match.LikelyNames([]string{"Milk", "My sister Anya lives in Kraków", "Anya has the key A7", "Сестру зовут Оля"})
	if want := []string{"Anya", "Kraków", "Оля", "Milk", "Сестру"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
