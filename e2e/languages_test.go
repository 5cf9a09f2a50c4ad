package e2e

import "testing"

func TestAChosenLanguageBeatsTheClientsAndIsOnePersons(t *testing.T) {
	_, tg, owner := onTelegram(t)
	var menus string
	for _, call := range tg.WaitCalls(t, "setMyCommands", 3) {
		menus += "\n" + call.Params.Get("language_code") + call.Params.Get("commands")
	}
	want(t, "the menus", menus, `ru[{"command":"help","description":"Показать`, `zh[{"command":"help","description":"列出`, "\n"+`[{"command":"help","description":"List`)
	owner.press(owner.ask("/language", "the language of your app"), "Русский")
	owner.sees("Я пишу по-русски", "определяется")
	owner.say(writing("a.md", "текст"))
	card := owner.seesButton("Подтвердить", "a.md")
	owner.ask("/timezone москва", "Europe/Moscow")
	owner.ask("/status", "Ждёт ответа 1 карточка")
	newUser(t, tg, 2).ask("/undo", "There is nothing to undo")
	owner.press(card, "Подтвердить")
	owner.seesButton("Откатить", "a.md")

	owner.ask("/language voice de", "Я пишу по-русски", `"de"`)
	owner.ask("/language text de", "Я пишу по-русски", "/language voice de")
	owner.ask("/language zh-CN", "中文", `"zh"`)
	owner.ask("/language auto", "the language of your app", "now detected")
}

func TestTheTerminalAndTheAPIFollowTheirClient(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_HTTP_TOKEN=" + apiToken)
	b.start()
	pending := func(liked string) string {
		return b.fetch(200, "POST", "/api/messages", message("/pending"), "Accept-Language", liked)
	}
	want(t, "the answer", pending("de, en;q=0.5, zh-CN;q=0.8"), "没有等待处理的卡片")
	want(t, "the answer with no preference", pending("*"), "没有等待处理的卡片")
	b.set("LC_ALL=ru_RU.UTF-8")
	want(t, "the terminal", b.run("", "chat", "/pending").stdout, "Нет карточек")
	want(t, "the answer", pending("en-GB"), "No cards")
}
