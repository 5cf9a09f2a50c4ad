package text

import (
	"slices"
	"strings"
)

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
