package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestAChosenLanguageBeatsTheClientsAndIsOnePersons(t *testing.T) {
	b, tg, owner := onTelegram(t)
	var menus string
	for _, call := range tg.WaitCalls(t, "setMyCommands", 3) {
		menus += "\n" + call.Params.Get("language_code") + call.Params.Get("commands")
	}
	want(t, "the menus", menus, `ru[{"command":"help","description":"Показать`, `zh[{"command":"help","description":"列出`, "\n"+`[{"command":"help","description":"List`)
	owner.press(owner.ask("/language", "the language of your app"), "Русский")
	owner.sees("Я пишу по-русски", "определяется")
	owner.say(b.overwriting("a.md"))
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

var (
	// unread matches what a page does not show as its own words: tags, code and commands.
	unread      = regexp.MustCompile(`(?s)<(code|pre|textarea)\b.*?</(code|pre|textarea)>|<[^>]*>|&#?\w+;|/\w+|“.*?”`)
	shownInTags = regexp.MustCompile(`(?:aria-label|placeholder|title)="([^"]*)"`)
	twoWords    = regexp.MustCompile(`[A-Za-z]{2,} [a-z]{2,}`)
)

func TestEveryConsolePageIsInTheBrowsersLanguage(t *testing.T) {
	b := newBridge(t)
	b.withAgenda("Планёрка")
	b.start()
	v := signIn(t, b.consoleLink())
	v.post(http.StatusOK, "/do/switch_workspace", "workspace", "main")
	get := func(v visitor, status int, path, liked string) string {
		page, _ := v.fetch(status, http.MethodGet, path, "", "Accept-Language", liked)
		return page
	}
	for tag, signedOut := range map[string]string{"ru": "Вы не вошли", "zh": "你尚未登录"} {
		want(t, "the door", get(newVisitor(t, v.site), http.StatusUnauthorized, "/", tag), signedOut)
		v.fetch(http.StatusOK, http.MethodPost, "/send", "", "Accept-Language", tag)
		// A receipt stays in the language in which it was written.
		v.fetch(http.StatusOK, http.MethodPost, "/do/add_task?to=/memory", "title=Задача", "Accept-Language", tag)
		for _, path := range consolePages {
			page := get(v, http.StatusOK, path, tag)
			want(t, path, page, `<html lang="`+tag+`">`)
			shown := unread.ReplaceAllString(page, "\n") + strings.Join(shownInTags.FindAllString(page, -1), "\n")
			if english := twoWords.FindAllString(shown, -1); english != nil || strings.Contains(page, "%!") {
				t.Errorf("%s in %s has %q", path, tag, english)
			}
		}
	}
	want(t, "a page in another browser", get(v, http.StatusOK, "/settings", "en"), "Sign out")
	wantNot(t, "a page after that one only read", v.get(http.StatusOK, "/settings"), "Sign out")
	v.say("/language text zh")
	want(t, "a page after a choice", get(v, http.StatusOK, "/settings", "ru"), "退出登录")
}
