package notation

import (
	"slices"
	"strings"
)

// symbolFont is a font that draws signs in place of letters. Each of codes is drawn as the sign at the same index.
type symbolFont struct{ codes, signs string }

var symbolFonts = map[string]symbolFont{
	"wingdings":  {"üûþýx¨opqr§lnàèßáâJL", "✓✗☑☒☒☐☐☐☐☐▪●■→→←↑↓☺☹"},
	"wingdings2": {"POQRST£*", "✓✗☒☑☒☒☐☐"},
	"webdings":   {"arc", "✓✗☐"},
	"marlett":    {"abr", "✓✓✗"},
	"symbol": {
		"abcdefghijklmnopqrstuvwxyzCDFGLPQSWXY-£³±´¸¹»¥®¬Öå·¢¶ò",
		"αβχδεφγηιϕκλμνοπθρστυϖωξψζΧΔΦΓΛΠΘΣΩΞΨ−≤≥±×÷≠≈∞→←√∑•′∂∫",
	},
}

func findSymbolFont(name string) (symbolFont, bool) {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	font, found := symbolFonts[strings.TrimSuffix(strings.TrimSuffix(name, "-regular"), "mt")]
	return font, found
}

// IsSymbolFont reports whether [Symbols] knows a font.
func IsSymbolFont(name string) bool {
	_, found := findSymbolFont(name)
	return found
}

// Symbols returns what a text shows in a font: ü is a tick in Wingdings, and m is μ in Symbol.
func Symbols(name, text string) string {
	font, found := findSymbolFont(name)
	if !found {
		return text
	}
	codes, signs := []rune(font.codes), []rune(font.signs)
	return strings.Map(func(r rune) rune {
		if r>>8 == 0xf0 { // Office keeps these fonts' codes in a private range
			r &= 0xff
		}
		if at := slices.Index(codes, r); at >= 0 {
			return signs[at]
		}
		return r
	}, text)
}
