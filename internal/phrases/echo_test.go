package phrases

import "testing"

func TestAnAnswerLosesOnlyWhatItsReceiptSays(t *testing.T) {
	told := []string{"Added oat milk to shopping.md.", "I am allergic to nuts", "Добавлено молоко в покупки.md.", "已将 牛奶 添加到 购物.md。"}
	for answer, want := range map[string]string{
		"Done.": "",
		"OK! I've added **oat milk** to your shopping list.":   "",
		"Got it, I'll remember that you are allergic to nuts.": "",
		"Готово! Добавил молоко в покупки.":                    "",
		"好的，已为您将牛奶添加到购物清单。":                                    "",
		"Added oat milk. The shop closes at 6.":                "The shop closes at 6.",
		"Added oat milk and 3 eggs.":                           "Added oat milk and 3 eggs.",
		"I did not add oat milk.":                              "I did not add oat milk.",
		"Added oat milk. Is that all?":                         "Is that all?",
		"Added:\n- oat milk\n- tea":                            "Added:\n- oat milk\n- tea",
	} {
		if got := Beyond(answer, told...); got != want {
			t.Errorf("%q became %q, want %q", answer, got, want)
		}
	}
}
