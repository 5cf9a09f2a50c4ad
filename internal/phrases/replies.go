package phrases

import (
	"regexp"
	"strings"
	"unicode"

	"bridge/internal/lazy"
)

// longestReply is the size in bytes beyond which a message is more than a plain reply.
const longestReply = 80

// plain returns a short message in lower case, with a space before each word and without its
// punctuation. A question mark stays, since "ok?" agrees to nothing.
func plain(message string) string {
	if len(message) > longestReply {
		return ""
	}
	between := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(".,!…。，！、~～)-–—\ufe0f", r)
	}
	message = strings.NewReplacer("’", "'", "ё", "е").Replace(strings.ToLower(message))
	return " " + strings.Join(strings.FieldsFunc(message, between), " ")
}

const courtesy = `please|pls|thanks|thank you|пожалуйста|спасибо|请|請|谢谢|謝謝|吧|啊|呀|了`

// only returns a pattern for a plain message that has one of some phrases, and else only those or fillers.
func only(phrases, fillers string) func() *regexp.Regexp {
	return lazy.Regexp(`^(?: ?(?:` + fillers + `))*(?: ?(?:` + phrases + `))(?: ?(?:` + phrases + `|` + fillers + `))*$`)
}

var (
	yes = only(`yes|yeah|yep|yup|\by\b|ok|okay|sure|alright|all right|of course|confirm|confirmed|go ahead|go for it|do it|please do|`+
		`sounds good|looks good|👍|да|ага|угу|ок|окей|хорошо|ладно|конечно|давай|давайте|делай|подтверждаю|подтвердить|`+
		`是|是的|对|對|对的|好|好的|行|可以|嗯|确认|確認|确定|確定|没问题|沒問題|同意`, courtesy)
	no = only(`no|nope|nah|\bn\b|don't|do not|don't do (?:it|that)|reject|cancel|cancel (?:it|that)|never ?mind|forget it|👎|`+
		`нет|неа|не надо|не нужно|не стоит|отмена|отклонить|否|不|不要|不用|不行|不是|算了|取消|拒绝|拒絕`, courtesy)
	undo = only(`undo(?: (?:that|it|this|(?:the |my |that )?(?:last|latest)(?: change| one| action)?))?|revert (?:that|it)|`+
		`(?:отмени|откати)(?:ть|те)?(?: это| последнее(?: действие| изменение)?)?|верни(?:те)? (?:как было|назад|обратно)|`+
		`(?:撤销|撤銷|撤回)(?:一下|这个|那个|上一步|刚才的?(?:操作|修改)?)?`, courtesy+`|no|oops|wait|actually|sorry|нет|ой|стоп|不对`)
)

// IsYes reports whether a whole message is a plain yes.
func IsYes(message string) bool { return yes().MatchString(plain(message)) }

// IsNo reports whether a whole message is a plain no.
func IsNo(message string) bool { return no().MatchString(plain(message)) }

// IsUndo reports whether a whole message asks to take the latest change back.
func IsUndo(message string) bool { return undo().MatchString(plain(message)) }

// MayDecide reports whether a whole message is one that can decide a card.
func MayDecide(message string) bool { return IsYes(message) || IsNo(message) || IsUndo(message) }

// order matches the start of a message that can only be meant for the assistant. "Call mum" may well be a task.
var order = lazy.Regexp(`(?i)^\PL*(?:(?:please|also|and|oh|пожалуйста)\PL+)*(?:` +
	`(?:(?:remind|tell|show|wake) me|(?:can|could|would|will) you|set (?:an? |the )?(?:reminder|timer|alarm)|` +
	`напомни|покажи|расскажи|разбуди|поставь (?:напоминание|таймер|будильник))(?:\PL|$)|请?(?:提醒我|告诉我|帮我))`)

// MayAnswer reports whether a message can be a text that Bridge has asked for, such as a title. A
// question or an order of one line cannot, nor can a request to undo.
func MayAnswer(message string) bool {
	return MayInstruct(message) && (strings.Contains(message, "\n") || !order().MatchString(message))
}

// MayInstruct is MayAnswer for a text that may well be an order, such as an assistant's instructions.
func MayInstruct(message string) bool {
	asks := strings.HasSuffix(message, "?") || strings.HasSuffix(message, "？") || OnlyAsks(message)
	return strings.Contains(message, "\n") || !asks && !IsUndo(message)
}

// IsAnyText is the test for an answer that may well be a question, such as a reply to a mail.
func IsAnyText(message string) bool { return !IsUndo(message) }

// IsOneWord is the test for an answer such as a number, an emoji or a short name.
func IsOneWord(message string) bool { return len(strings.Fields(message)) == 1 && MayAnswer(message) }

// mostNameWords is how many words a name may have before it reads as a sentence.
const mostNameWords = 5

// IsName is the test for an answer such as a path or the name of a folder.
func IsName(message string) bool {
	return (len(strings.Fields(message)) <= mostNameWords || strings.Contains(message, "/")) && MayAnswer(message)
}

var aroundPlace = lazy.Regexp(`(?i)^(?:(?:I['’]?m|I am|I live|we['’]re|we are) in |in |(?:my time ?zone is|it['’]s|it is) |我在|我住在)|` +
	`(?: time(?: ?zone)?|时间|时区)?(?:,? please)?[.!。！]*$`)

// Place returns the place that an answer such as "I'm in Berlin." names.
func Place(answer string) string { return aroundPlace().ReplaceAllString(answer, "") }
