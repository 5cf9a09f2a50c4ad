package search

import (
	"bridge/internal/match"
)

// HasTopic reports whether a message has a word that is not a greeting, thanks or the like.
func HasTopic(message string) bool {
	return match.AddsTo(message, smallTalk)
}

const smallTalk = `hi hello hey good morning afternoon evening night bye goodbye see later tomorrow today thanks thank lot much very
	ok okay yes yeah yep sure nope fine great nice cool perfect awesome sounds got right go ahead continue sorry never mind
	lol haha wow well doing going day all just love like
	привет здравствуи здравствуите доброе добрыи утро день вечер спокоинои ночи пока завтра спасибо большое да нет ок хорошо отлично
	ну ладно понятно понял поняла даваи дела супер класс извини
	你好 早上好 晚上好 晚安 再见 明天见 谢谢 好的 嗯 哈哈 对 行 可以 没问题 太好了 明白 知道 怎样 最近`

// IsClear reports whether a passage bears on a query plainly enough to be shown unasked.
func (h Hit) IsClear() bool {
	if !h.ByMeaning {
		return h.Coverage >= 0.4 && HasTopic(h.Text)
	}
	byMeaning, byWords := h.Nearness >= 0.5, h.Words >= 2 && h.Coverage >= 0.6
	byBoth := h.Nearness >= 0.4 && h.Coverage >= 0.4
	return (byMeaning || byWords || byBoth) && HasTopic(h.Text)
}

// IsCertain is a stricter IsClear, for a passage whose showing has a cost.
func (h Hit) IsCertain() bool {
	if !h.ByMeaning {
		return h.Coverage >= 0.9 && h.Words >= 2
	}
	return h.Nearness+h.Coverage/2 >= 0.85
}
