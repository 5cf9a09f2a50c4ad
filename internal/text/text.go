// Package text writes what Bridge says to people, in English, Russian or Chinese. A message's key
// is its English wording, a format of package fmt; the files in catalogue/ hold the other two.
// The package's tests follow each key back to its constant, and fail if it has no entry.
package text

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Printer writes messages in one language.
type Printer struct {
	// Tag is the language's BCP 47 tag, and Name what its speakers call it.
	Tag, Name string
	// column is its place in an entry of the catalogue. English has none.
	column int
	// form chooses among the plural forms of a word.
	form             func(n int64) int
	thousands        string
	weekdays, months []names
}

var (
	english = &Printer{Tag: "en", Name: "English", form: englishForm, thousands: ","}
	russian = &Printer{
		Tag: "ru", Name: "Русский", column: 0, form: russianForm, thousands: "\u00a0", weekdays: russianWeekdays, months: russianMonths,
	}
	chinese = &Printer{Tag: "zh", Name: "中文", column: 1, form: englishForm, thousands: ",", weekdays: chineseWeekdays}
)

// Languages lists the languages that Bridge speaks.
func Languages() []*Printer { return []*Printer{english, russian, chinese} }

// For returns the printer for a BCP 47 tag or a locale's name, and English for any that it lacks.
func For(tag string) *Printer {
	if end := strings.IndexAny(tag, "-_."); end >= 0 {
		tag = tag[:end]
	}
	for _, p := range Languages() {
		if strings.EqualFold(p.Tag, tag) {
			return p
		}
	}
	return english
}

// Local returns the printer for the locale that the program runs in.
func Local() *Printer {
	return For(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
}

// Sprintf translates and formats a message. In any language, {card|cards} is the plural form for the argument of
// the nearest %d before it, or of the first if there is none before it.
func (p *Printer) Sprintf(key string, args ...any) string {
	return fmt.Sprintf(p.plurals(Label(p, key), args), args...)
}

// Fprintf writes what Sprintf returns.
func (p *Printer) Fprintf(w io.Writer, key string, args ...any) (int, error) {
	return io.WriteString(w, p.Sprintf(key, args...))
}

// Label translates a name that has no arguments. One that is not in the catalogue stays as it is.
func Label(say *Printer, name string) string {
	if say == english {
		return name
	}
	for _, area := range catalogue() {
		if entry, ok := area.entries()[name]; ok {
			return entry[say.column]
		}
	}
	return name
}

// Key marks a key that reaches a printer by a way that the tests cannot follow, such as a database.
func Key(key string) string { return key }

//go:embed catalogue/*.toml
var files embed.FS

// area is one file of the catalogue, which is parsed when a search first reaches it. The first
// has the commands' summaries, so that filling a platform's menu parses no other.
type area struct {
	name string
	// entries has the Russian and the Chinese of each key.
	entries func() map[string][2]string
}

var catalogue = sync.OnceValue(func() (areas []area) {
	all, _ := files.ReadDir("catalogue")
	for _, file := range all {
		areas = append(areas, area{file.Name(), sync.OnceValue(func() (entries map[string][2]string) {
			source, _ := files.ReadFile("catalogue/" + file.Name())
			if err := toml.Unmarshal(source, &entries); err != nil {
				panic(fmt.Errorf("catalogue/%s: %w", file.Name(), err))
			}
			return entries
		})})
	}
	return areas
})

// answers are what people type to answer a card, in English, Russian and Chinese. They stand
// outside the catalogue since everyone may use all of them. "Отменить" means to reject, to undo
// and to cancel, so that in a mail with a receipt and then a card it answers the card.
var answers = [][3]string{
	{"yes", "да", "是 是的"},
	{"confirm", "подтвердить подтверждаю", "确认 確認"},
	{"no", "нет", "否 不 不要"},
	{"reject", "отклонить отменить", "拒绝 拒絕"},
	{"skip", "пропустить", "跳过 跳過"},
	{"edit", "изменить", "修改"},
	{"always", "всегда", "始终 始終"},
	{"undo", "откатить отменить", "撤销 撤銷"},
	{"cancel", "отмена отменить", "取消"},
	{"done", "готово", "完成"},
	{"mistaken", "ошибка", "误会"},
}

// Words returns English answers such as "yes" in all languages, the printer's own first.
func (p *Printer) Words(english ...string) []string {
	var words [3][]string
	words[0] = english
	for _, word := range english {
		for _, answer := range answers {
			if answer[0] == word {
				words[1] = append(words[1], strings.Fields(answer[1])...)
				words[2] = append(words[2], strings.Fields(answer[2])...)
			}
		}
	}
	own := slices.Index(Languages(), p)
	words[0], words[own] = words[own], words[0]
	return slices.Concat(words[:]...)
}
