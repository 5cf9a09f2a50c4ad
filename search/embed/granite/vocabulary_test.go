package granite_test

import (
	"slices"
	"strings"
	"testing"

	"bridge/internal/fetch"
	"bridge/search/embed/embedtest"
	"bridge/search/embed/granite"
)

// The right values are those of Hugging Face's tokenizers library.
func TestTokensAreThoseOfTheReference(t *testing.T) {
	embedtest.Real(t)
	folder, _ := fetch.InCache("search", granite.Name)
	tokens, err := granite.Tokenizer(folder)
	if err != nil {
		t.Fatal(err)
	}
	const maxTokens, endToken, maskToken = 512, 2, 250001
	for text, want := range map[string][]int32{
		"Where did I park the car?":                 {0, 78662, 6777, 87, 9201, 70, 2258, 32, 2},
		"Ключи от дачи лежат в синей коробке.":      {0, 206050, 89, 183, 69, 1891, 20854, 44012, 49, 801, 10582, 167407, 1269, 5, 2},
		"我对花生过敏，请记住。":                               {0, 13129, 1036, 2603, 2026, 3074, 40524, 4, 9736, 156305, 30, 2},
		"  ＡＢＣ\u00a0e\u0301\tﬁn\x01e\u200b½ 👍🏽 𓀀𓀁x": {0, 47457, 393, 5885, 78660, 6, 118280, 245164, 6, 3, 425, 2},
		"": {0, 2},
	} {
		if got := tokens(text); !slices.Equal(got, want) {
			t.Errorf("%q is %v, want %v", text, got, want)
		}
	}
	if got := tokens(strings.Repeat("car ", 600)); len(got) != maxTokens || got[maxTokens-1] != endToken {
		t.Errorf("a long text is %v", got)
	}
	if got := tokens("a </s> <mask> b"); slices.Index(got, endToken) != len(got)-1 || slices.Contains(got, maskToken) {
		t.Errorf("a text has spelled the model's own marks: %v", got)
	}
}
