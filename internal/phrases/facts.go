package phrases

import (
	"regexp"
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/match"
)

var (
	// change matches the words by which a fact says that things are different now.
	change = lazy.Regexp(`(?i)\b(?:now|new|changed(?: to)?|from now on|these days|any ?more|again)\b|` +
		`(?:^|\PL)(?:теперь|сейчас|нов(?:ый|ая|ое)|снова|больше|(?:из|по|с)мен[иея]\pL*)(?:\PL|$)|现在|新的?|改[成为]?了?|换[成为]?了?|再`)
	negation = lazy.Regexp(`(?i)\b(?:no longer|not|never|stopped|quit)\b|\b(?:do|does|is|are|ca)n['’]t\b|(?:^|\PL)(?:не|нет)(?:\PL|$)|[不没]`)
	// value matches a number, with any letters in it, or a day of the week.
	value = lazy.Regexp(`(?i)[\p{Latin}-]*\d[\p{Latin}\d.:/-]*|\b(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b|` +
		`(?:понедельник|вторник|сред[ауые]|четверг|пятниц|суббот|воскресень)\pL*|(?:周|星期)[一二三四五六日天]`)
	// single matches the things of which something has one.
	single = lazy.Regexp(`(?i)\b(?:code|pin|password|number|address|size|name|birthday|e-?mail|favou?rite|plate|rent|salary|weight)\b|` +
		`(?:^|\PL)(?:код|пин|пароль|номер|адрес|размер|имя|день рождения|любим\pL+|вес)(?:\PL|$)|密码|号码|地址|尺码|鞋码|名字|生日|最喜欢`)
	copula = lazy.Regexp(`(?i) (?:is|are|—|–|-|это) |: |：|是`)
	// places match how a fact says where someone lives, and where they work.
	places = []func() *regexp.Regexp{
		lazy.Regexp(`(?i)\b(?:lives? (?:in|at|on)|(?:ha(?:ve|s) )?moved to)\b|(?:жив[уё]\pL*|живе\pL+|переехал\pL*) (?:в|на) |住在|搬到`),
		lazy.Regexp(`(?i)\bworks? (?:at|for)\b|работа(?:ю|ет) в `),
	}
)

// Contradicts reports whether two facts cannot both hold, as far as their wording shows. In doubt they can.
func Contradicts(old, fresh string) bool {
	changes := change().MatchString(fresh)
	old, fresh = change().ReplaceAllString(old, " "), change().ReplaceAllString(fresh, " ")
	if negation().MatchString(old) != negation().MatchString(fresh) {
		return sameWords(negation().ReplaceAllString(old, " "), negation().ReplaceAllString(fresh, " "))
	} else if negation().MatchString(old) || sameWords(old, fresh) {
		return false
	}
	for _, place := range places {
		if a, b := place().Split(old, 2), place().Split(fresh, 2); len(a) == 2 && len(b) == 2 {
			// A place that has the other's words is the same one, told more or less exactly.
			return sameWords(a[0], b[0]) && match.AddsTo(a[1], b[1]) && match.AddsTo(b[1], a[1])
		}
	}
	// Something that says that it has changed may be named more briefly than before.
	sameThing := func(a, b string) bool {
		return match.AddsTo(b) && !match.AddsTo(b, a) && (changes || !match.AddsTo(a, b))
	}
	was, is := value().FindAllString(old, -1), value().FindAllString(fresh, -1)
	if len(was) > 0 || len(is) > 0 {
		return len(was) == 1 && len(is) == 1 && !slices.EqualFunc(was, is, strings.EqualFold) && (changes || single().MatchString(fresh)) &&
			!value().MatchString(subject(fresh)) && sameThing(value().ReplaceAllString(old, " "), value().ReplaceAllString(fresh, " "))
	}
	return single().MatchString(subject(fresh)) && sameThing(subject(old), subject(fresh))
}

// subject is what a sentence with "is" speaks of, or else empty.
func subject(fact string) string {
	if parts := copula().Split(fact, 2); len(parts) == 2 {
		return parts[0]
	}
	return ""
}

func sameWords(a, b string) bool { return !match.AddsTo(a, b) && !match.AddsTo(b, a) }
