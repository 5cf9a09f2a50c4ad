package phrases

import (
	"strings"
	"testing"
)

func TestPlainReplies(t *testing.T) {
	for want, messages := range map[string]string{
		"yes":  "Yes.|ok|OK!|yes please|Yeah, go ahead|sure, thanks|y|👍|да, давай|Да.|Ок|好的|好的，谢谢。|是的|可以啊|好吧",
		"no":   "No.|no thanks|Don’t|never mind|n|Нет, не надо|нет, спасибо|不用了|不要。|算了吧",
		"undo": "undo|Undo that.|oops, undo that please|undo the last change|Отмени это|верни как было|撤销|请撤销刚才的操作。",
		"": "|.|thanks|please|ok?|yes, but tomorrow|yes no|no, at five|not ok|no problem|yesterday|nn|да нет|давай завтра|不好|好不好|是不是|" +
			`可以吗|"yes"|> yes|/yes|undo the reminder|don't undo|how do I undo?|отмени встречу|不要撤销`,
	} {
		for message := range strings.SplitSeq(messages, "|") {
			got := ""
			for name, is := range map[string]func(string) bool{"yes": IsYes, "no": IsNo, "undo": IsUndo} {
				if is(message) {
					got += name
				}
			}
			if got != want {
				t.Errorf("%q is %q, want %q", message, got, want)
			}
		}
	}
}

func TestAQuestionOrAnOrderIsNoAnswer(t *testing.T) {
	for message, want := range map[string]bool{
		"Buy stamps": true, "do the dishes": true, "Why?\nBecause.": true, "купить марки": true,
		"What is 15% of 80?": false, "what time is it": false, "Сколько будет 2+2": false, "几点了？": false, "undo": false,
		"Remind me at 6 to call mum": false, "Please tell me a joke": false, "Напомни в 6 позвонить": false, "提醒我六点打电话": false,
		"Remind Ann of the rent": true, "Show meters to the plumber": true, "напомнить Ане": true,
	} {
		if MayAnswer(message) != want {
			t.Errorf("MayAnswer(%q) is not %v", message, want)
		}
	}
}
