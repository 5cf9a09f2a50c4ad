package decode

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		saved   encoding.Encoding
		text    string
		isGuess bool
	}{
		{unicode.UTF8, "", false},
		{unicode.UTF8, "é ~{ \x1b$B", false},
		{unicode.UTF8BOM, "Привет", false},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "你好, Köln", false},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "你好, Köln", false},
		{utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "你好, Köln", false},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "The ferry leaves at nine in the morning.", true},
		{charmap.Windows1252, "Grüße aus Köln", true},
		{charmap.Windows1252, "Item;Price\nKäse;4,20 €\n", true},
		{charmap.Windows1252, strings.Repeat("plain line\n", 500) + "It’s £4 at the café", true},
		{charmap.Windows1251, "Товар;Цена\nСыр;420\n", true},
		{charmap.Windows1251, "BEGIN:VEVENT\nSUMMARY:Вывоз мусора\nEND:VEVENT\n", true},
		{charmap.Windows1251, "молоко\nхлеб\nяйца\n", true},
		{charmap.KOI8R, "Позвонить Ане завтра вечером", true},
		{charmap.CodePage866, "Позвонить Ане завтра вечером", true},
		{simplifiedchinese.GBK, "商品,价格\n奶酪,42\n", true},
		{traditionalchinese.Big5, "明天晚上八點給安娜打電話", true},
	} {
		data, err := c.saved.NewEncoder().Bytes([]byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		if got, guessed, err := Text(data); got != c.text || (guessed != "") != c.isGuess || err != nil {
			t.Errorf("%.40q in %v: got %.40q, guessed %q, %v", c.text, c.saved, got, guessed, err)
		}
	}
}

func TestADamagedByteSpoilsOnlyItself(t *testing.T) {
	for _, lines := range []int{1, 200, 10000} {
		half := strings.Repeat("Grüße aus Köln, Привет\n", lines)
		if got, guessed, err := Text([]byte(half + "\xff" + half)); got != half+"\ufffd"+half || guessed == "" || err != nil {
			t.Errorf("%d lines: got %.40q, guessed %q, %v", lines, got, guessed, err)
		}
	}
}

func TestBinaryIsRefused(t *testing.T) {
	for _, data := range []string{"a\x00b", "\x7fELF\x02\x01\x01\x00\x00\x00\xff\xfe\x80"} {
		if _, _, err := Text([]byte(data)); !errors.Is(err, ErrBinary) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestAnEditKeepsTheEncoding(t *testing.T) {
	for original, want := range map[string]string{"caf\xe9": "\xe0", "\xff\xfea\x00": "\xff\xfe\xe0\x00", "\ufeffa": "\ufeffà"} {
		if got, err := Like([]byte(original), "à"); string(got) != want || err != nil {
			t.Errorf("%q became %q, %v", original, got, err)
		}
	}
	if _, err := Like([]byte("caf\xe9"), "чай"); err == nil || !strings.Contains(err.Error(), "Windows-1252") {
		t.Errorf("letters that the encoding lacks gave %v", err)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("K\xe4se"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _, _ := Text(data); !utf8.ValidString(got) {
			t.Errorf("%q is not UTF-8", got)
		}
	})
}
