package text

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

func TestWording(t *testing.T) {
	en, ru, zh := For("de"), For("ru_RU.UTF-8"), For("ZH-Hans")
	const waiting = "%d {card is|cards are} waiting."
	day := time.Date(2027, time.March, 8, 9, 5, 0, 0, time.UTC)
	for _, c := range [][2]string{
		{en.Sprintf(waiting, 1), "1 card is waiting."},
		{en.Sprintf(waiting, uint8(0)), "0 cards are waiting."},
		{ru.Sprintf(waiting, 21), "Ждёт ответа 21 карточка."},
		{ru.Sprintf(waiting, ru.Number(1012)), "Ждут ответа 1\u00a0012 карточек."},
		{zh.Sprintf(waiting, 2027), "有 2027 张卡片等待处理。"},
		{en.Sprintf("%[2]d {day|days}, %[1]d {hour|hours}: %[3]s", 1, 2, "{a|b}"), "2 days, 1 hour: {a|b}"},
		{ru.Sprintf("{on|off} %s 5%%", "x"), "{on|off} x 5%"},
		{Label(ru, "100% new"), "100% new"},
		{en.Time(day, "Monday 2 January"), "Monday 8 March"},
		{ru.Time(day, "Monday 2 January"), "понедельник, 8 марта"},
		{ru.Time(day, "Mon 2 Jan"), "пн, 8 мар."},
		{zh.Time(day, "Mon 2 Jan"), "3月8日 周一"},
		{zh.Weekday(time.Sunday), "星期日"},
		{en.Duration(0), "0 s"},
		{en.Duration(24*time.Hour + time.Minute), "1 d"},
		{ru.Duration(125*time.Minute + time.Second), "2 ч 5 мин"},
		{Errorf(waiting, 1).Error(), "1 card is waiting."},
		{Explain(ru, fmt.Errorf("a: %w", Errorf("%[2]w, %[1]w", io.EOF, Errorf(waiting, 2)))), "a: Ждут ответа 2 карточки., EOF"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	if !errors.Is(Errorf("a: %w", io.EOF), io.EOF) {
		t.Error("the cause is lost")
	}
}

func TestRussianPluralsFollowUnicodesRules(t *testing.T) {
	forms := []plural.Form{plural.One, plural.Few, plural.Many}
	for n := range 1200 {
		if forms[russianForm(int64(n))] != plural.Cardinal.MatchPlural(language.Russian, n, 0, 0, 0, 0) {
			t.Errorf("wrong form for %d", n)
		}
	}
}

func TestAnswersWorkInAllLanguagesAndStartWithOnesOwn(t *testing.T) {
	for tag, first := range map[string]string{"en": "yes", "ru": "да", "zh": "是"} {
		words := For(tag).Words("yes", "confirm")
		if words[0] != first || !slices.Contains(words, "confirm") || !slices.Contains(words, "да") || !slices.Contains(words, "确认") {
			t.Errorf("%s: %q", tag, words)
		}
	}
}

func TestRussiansOneWordForCallingOffFitsEachButtonThatDoesSo(t *testing.T) {
	for english, want := range map[string]bool{"reject": true, "undo": true, "cancel": true, "confirm": false} {
		if words := For("ru").Words(english); slices.Contains(words, "отменить") != want || words[0] == "отменить" {
			t.Errorf("%s: %q", english, words)
		}
	}
}

func TestTheLocaleChoosesTheLanguage(t *testing.T) {
	t.Setenv("LANG", "ru_RU.UTF-8")
	t.Setenv("LC_MESSAGES", "")
	for all, want := range map[string]string{"": "ru", "C.UTF-8": "en", "zh_CN": "zh"} {
		if t.Setenv("LC_ALL", all); Local().Tag != want {
			t.Errorf("LC_ALL=%s gives %s", all, Local().Tag)
		}
	}
}
