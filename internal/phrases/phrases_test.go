package phrases

import (
	"fmt"
	"strings"
	"testing"
)

func known(name string) bool { return name == "list_files" || name == "remember" }

func TestCallsWrittenAsTextAreRead(t *testing.T) {
	const list, remember = "{list_files {}}", `{remember {"text":"a"}}`
	for answer, want := range map[string]string{
		`<tool_call>{"name": "list_files", "arguments": {}}</tool_call>`:                                   list,
		"Let me look.\n<tool_call>\n{\"name\": \"list_files\"}":                                            "Let me look." + list,
		`<|tool_call|>[{"name":"list_files","arguments":{}},{"name":"remember","arguments":{"text":"a"}}]`: list + remember,
		`<function=list_files></function>`:                                                                 list,
		`<function=remember>{"text":"a"}</function>`:                                                       remember,
		"<tool_call><function=remember>\n<parameter=text>\na\n</parameter>\n</function></tool_call>":       remember,
		`<function_calls><invoke name="remember"><parameter name="text">a</parameter></invoke>`:            remember,
		`[TOOL_CALLS]list_files[ARGS]{}`:                                                                   list,
		`[TOOL_CALLS][{"name":"remember","arguments":{"text":"a"}}]`:                                       remember,
		`{"type":"function","function":{"name":"remember","parameters":{"text":"a"}}}`:                     remember,
		"```json\n{\"name\":\"list_files\",\"arguments\":{}}\n```":                                         list,
		`remember({"text":"a"})`:                                                                           remember,
		`<tool_call>{"name": "remember", "arguments": {"text": `:                                           "",
		`{"name":"remember","arguments":{"te`:                                                              "",
	} {
		text, calls, attempted := WrittenCalls(answer, known)
		for _, call := range calls {
			text += fmt.Sprint(call)
		}
		if text != want || !attempted {
			t.Errorf("%s gives %s, want %s", answer, text, want)
		}
	}
	for _, answer := range []string{
		"A call looks like `<tool_call>`.", "Like this:\n```\n<tool_call>{\"name\":\"list_files\"}</tool_call>\n```",
		`{"name": "Ann", "arguments": 3}`, `{"name": "remember", "age": 3}`, "[1, 2]", "remember {this}", `{"name": "Ann", "ar`,
	} {
		if text, _, attempted := WrittenCalls(answer, known); attempted || text != answer {
			t.Errorf("%s is taken for a call", answer)
		}
	}
}

func TestOurMarkupIsTakenOutOfAnAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		"[Sat 2027-01-02 09:20 UTC]\nHello":                  "Hello",
		"[Sat 2027-01-02 09:20 +03, by voice] Hello":         "Hello",
		"<outside source=\"web_fetch\">\nA page\n</outside>": "A page",
		"[Update on write_file \"a\"] Saved.":                "Saved.",
		"See [Result](https://example.com), and [1].":        "See [Result](https://example.com), and [1].",
		"`<outside>` is a tag":                               "`<outside>` is a tag",
	} {
		if got := WithoutMarkup(answer); got != want {
			t.Errorf("%q gives %q, want %q", answer, got, want)
		}
	}
}

func TestADraftShowsNoPartOfACall(t *testing.T) {
	for _, answer := range []string{`One moment. <tool_call>{"name": "remember"}`, `[{"name": "remember"}]`, `[TOOL_CALLS]remember{}`} {
		for end := range answer {
			if draft := Draft(answer[:end]); !strings.HasPrefix("One moment. ", draft) {
				t.Errorf("%q is shown as %q", answer[:end], draft)
			}
		}
	}
}

func TestClaimsOfAChange(t *testing.T) {
	for _, answer := range []string{
		"I've added milk to your shopping list.", "Done! I have set a reminder for 9:00.", "Your reminder is set for tomorrow.",
		"Reminder set for 5 pm.", "The task has been marked as done.", "Added milk.", "Sure, I'll remind you at six.",
		"Milk was added to your list.", "OK, saved it.", "Got it. I'll remember that.", `Reminder "Call Ann" has been cancelled.`,
		"Я добавил молоко в список.", "Готово! Напоминание установлено на завтра.", "Хорошо, напомню вам в семь.", "Записала в календарь.",
		"Молоко добавлено в список покупок.", "好的，我已经为您设置了提醒。", "已将鸡蛋添加到购物清单。", "任务已创建。", "我会在九点提醒你。",
	} {
		if Claims(answer) == nil {
			t.Errorf("%q is no claim", answer)
		}
	}
	for _, answer := range []string{
		"I have not added it.", "Shall I set a reminder?", "I couldn't save the file.", "I added it earlier.", "Set the oven to 200.",
		"Rome was founded in 753 BC, and the calendar was changed by Caesar.", `In English: "I added the milk."`,
		"Here is a draft:\n\nI have sent the report.", "You have two reminders.", "Nothing has been changed.",
		"Я не смог добавить молоко.", "Добавить молоко?", "Отправление поезда в 7:00.", "我没有找到这个提醒。", "水的沸点是100度。",
	} {
		if claims := Claims(answer); claims != nil {
			t.Errorf("%q claims %q", answer, claims)
		}
	}
}

func TestOnlyAsks(t *testing.T) {
	for message, want := range map[string]bool{
		"What's my locker code?": true, "did Tom write": true, "when is yoga": true, "какой код от домофона": true,
		"明天有什么安排": true, "Can you add milk?": false, "what about 5pm": false, "how about Friday": false,
		"When I get home remind me to eat": false, "what is on tomorrow, and add milk": false, "提醒我买几个苹果": false,
		"Have a meeting with Bo at 3": false, "明天提醒我问他要什么": false,
		"Will you remind me to call mum at 5?": false, "Do the taxes by Friday": false, "Можешь ли ты добавить молоко": false,
		"когда приду домой напомни купить хлеб": false, "把问医生吃什么药加到待办": false,
	} {
		if OnlyAsks(message) != want {
			t.Errorf("%q: want %t", message, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add("a <tool_call>{\"name\":\"remember\"}`b` [TOOL_CALLS]x{ <function=y>")
	f.Fuzz(func(t *testing.T, answer string) {
		text, calls, attempted := WrittenCalls(answer, known)
		if !strings.Contains(answer, text) || len(calls) > 0 && !attempted || len(Draft(answer)) > len(answer) {
			t.Errorf("%q, %v", text, calls)
		}
		Claims(answer)
	})
}
