package phrases

import (
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/match"
)

// EchoBytes is how far into an answer a repeat of its receipts is looked for.
const EchoBytes = 300

// courtesies are the words that a model puts around the news of a change.
const courtesies = `ok okay sure done got noted all set just successfully will keep mind remember remind reminder task event file note
	list fact item new been put written wrote made make as requested complete completed scheduled created added saved moved updated
	changed cancelled canceled deleted removed marked sent recorded stored forgotten renamed booked calendar memory due let going now
	хорошо готово сделано ок понял поняла принято вам вас ваш вашу вашем тебе твой успешно теперь буду напомню напоминание задача
	событие файл заметка список списка списке добавил добавила добавлен добавлена добавлено сохранил сохранила сохранено создал создала
	создано поставил поставила установил установлено записал записала записано запомнил запомнила запомню перенес перенесла перенесено
	удалил удалила удалено отменил отменено отправил отправлено обновил обновлено календарь
	好 已 经 成 功 为 您 将 会 添 加 入 保 存 设 置 创 建 记 住 录 更 新 修 改 取 消 删 除 移 完 发 送 提 醒 任 务 日 程 清 单 列 表 文 件 中`

// qualifies matches a sentence that asks, denies or objects, which no receipt does.
var qualifies = lazy.Regexp(`(?i)[?？]|\b(?:no|not|but|never|cannot)\b|n['’]t\b|(?:^|\PL)(?:не|нет|но)(?:\PL|$)|[没未不但]|无法`)

// Beyond returns the end of an answer, after those first sentences that say nothing that is not told already.
func Beyond(answer string, told ...string) string {
	for rest := answer; ; {
		first := sentence().FindString(rest)
		if first == "" || len(answer)-len(rest)+len(first) > EchoBytes || qualifies().MatchString(first) || !repeats(first, told) {
			return strings.TrimLeft(rest, " \n")
		}
		if rest = rest[len(first):]; strings.HasSuffix(strings.TrimSpace(first), ":") {
			return answer // It leads on to what follows.
		}
	}
}

func repeats(said string, told []string) bool {
	known := []string{courtesies}
	for _, text := range told {
		known = append(known, text[:min(len(text), 4*EchoBytes)])
	}
	return !match.AddsTo(said, known...)
}
