package language_test

import (
	"strings"
	"testing"

	"bridge/internal/language"
)

func TestAShortTextIsInTheUsualLanguageUnlessItsScriptIsAnother(t *testing.T) {
	for _, c := range [][3]string{
		{"Done.", "", "en"}, {"Done.", "ru", "en"}, {"Fertig.", "de-DE", "de"}, {"Готово.", "en", "ru"}, {"Готово.", "uk", "uk"},
		{"Added oat milk to shopping.md", "en", "en"}, {"Lisbon is the capital of Portugal.", "fr", "en"},
		{"已将 oat milk 添加到 shopping.md", "en", "zh"}, {"Добавлено в shopping.md: milk", "en", "ru"},
		{"Ich erinnere dich morgen früh daran, die Katze zu füttern.", "en", "de"},
		{"Je vous rappellerai demain matin de nourrir le chat.", "", "fr"},
		{"明日の朝、猫に餌をやるのを思い出させます。", "zh", "ja"}, {"Thank you in Japanese is ありがとう.", "en", "en"},
		{strings.Repeat("Take bus 18. ", 10), "en", "en"}, {"42", "de", "de"}, {"", "", ""},
	} {
		if got := language.Of(c[0], c[1]); got != c[2] {
			t.Errorf("Of(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
