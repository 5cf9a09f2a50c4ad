// Package phrases recognises things by their wording, in English, Russian and Chinese: a question, a claim of a
// change, or a call that a model has written as text.
package phrases

import (
	"strings"

	"bridge/internal/lazy"
)

const (
	stamp = `\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]`
	note  = `\[(?:Result|Update|The user has|Now answer|Attached|Summary of the dialog|From |This corrects)[^\]\n]*\]`
)

// ownMarkup captures code, which stays, or matches what Bridge writes around messages and results.
var ownMarkup = lazy.Regexp("((?s:```.*?(?:```|$))|`[^`\n]*`)|</?outside\\b[^>\n]*>\n?|" +
	`^(?:(?:` + stamp + `|` + note + `)(?:\s+|$))+|(?m:^)` + stamp + `\s*|(?:\s*` + stamp + `|\n` + note + `)+$`)

// WithoutMarkup returns an answer without any of Bridge's own markup that the model has copied.
func WithoutMarkup(answer string) string {
	if !strings.ContainsAny(answer, "<[") {
		return answer
	}
	return strings.TrimSpace(ownMarkup().ReplaceAllString(answer, "$1"))
}

// Draft returns what can be shown of an answer that has not ended. A start that may turn out to be
// a call or markup is held back.
func Draft(answer string) string {
	answer = WithoutMarkup(BeforeCalls(answer))
	if strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(answer, "```json"), "[\n "), "{") {
		return ""
	}
	const longestTag = 48
	if at := strings.LastIndexAny(answer, "<["); at >= 0 && len(answer)-at < longestTag && !strings.ContainsAny(answer[at:], ">]\n") {
		return answer[:at]
	}
	return answer
}

const (
	changed = `added|saved|set|created|scheduled|booked|moved|rescheduled|updated|changed|cancell?ed|deleted|removed|` +
		`marked|sent|emailed|forwarded|recorded|stored|remembered|forgotten|renamed|crossed off|ticked off`
	things = `reminder|task|event|appointment|meeting|e?-?mail|reply|draft|file|note|list|fact`
	// The verbs are in the first person, or the passive of the past.
	changedInRussian = `добав|сохран|постав|установ|созда|запис|перен[её]с|измен|обнов|отмен|удал|убра|отме[тч]|отправ|` +
		`запомн|заплан|вычеркн|вн[её]с`
	changedInChinese = `添加|加入|加到|加上|保存|设置|设好|设定|创建|安排|记住|记下|记录|更新|修改|改|取消|删除|移除|划掉|标记|发送|回复|忘`
)

// ownClaim matches a sentence in which the speaker has made a change.
var ownClaim = lazy.Regexp(`(?i)` +
	`\bI(?:['’]ve| have)?(?: just| now| also| successfully)? (?:` + changed + `)\b|` +
	`^(?:(?:ok|okay|sure|done|got it)\W+)?(?:` + strings.ReplaceAll(changed, "|set|", "|set (?:a|your|the) reminder|") + `) \S|` +
	`\bI(?:['’]ll| will) (?:remind you|remember)\b|` +
	`(?:^|(?:^|\PL)я )(?:` + changedInRussian + `)(?:[аиу]?ла?)? \S|(?:^|\PL)напомню(?: вам| тебе|[.!]|$)|` +
	`(?:^|[，,我])已经?(?:成功|为[您你]|帮[您你]|[将把在从].{0,30})*(?:` + changedInChinese + `)|会.{0,16}提醒[您你]`)

// passiveClaim matches a sentence that does not say who has made it.
var passiveClaim = lazy.Regexp(`(?i)` +
	`\b(?:has|have) been (?:successfully )?(?:` + changed + `)\b|` +
	`\b(?:` + things + `)s?\b.{0,60}\b(?:is|are) (?:now |all )?(?:` + changed + `)\b|` +
	`\b(?:` + things + `) (?:` + changed + `)\b|\b(?:added|saved) to your\b|\bremoved from your\b|` +
	`(?:^|\PL)(?:напоминание|задача|событие|письмо|встреча) .{0,60}(?:` + changedInRussian + `)л?[её]?н[ао](?:\PL|$)|` +
	`(?:добавлен|удал[её]н)[аоы]? (?:в|из) (?:ваш\pL* )?(?:спис|календар)|` +
	`(?:提醒|任务|日程|邮件).{0,20}已经?(?:成功)?(?:` + changedInChinese + `)|已(?:添加|加入|加)到`)

// IsPassive reports whether a claim may only describe how things stand, as "The meeting has been moved" does.
func IsPassive(claim string) bool { return !ownClaim().MatchString(claim) }

// noClaim matches a sentence that asks, denies or supposes, or tells of an earlier time.
var noClaim = lazy.Regexp(`(?i)[?？]|\b(?:not|nothing|never|if|once|already|earlier|yesterday|previously|ago)\b|n['’]t\b|` +
	`^no \w+ (?:has|have|is|are)\b|(?:^|\PL)(?:не|если|уже|ранее|раньше|вчера)(?:\PL|$)|[没未]|无法|如果|之前|昨天`)

var (
	quotation = lazy.Regexp("(?m)(?s:```.*?(?:```|\\z))|^>.*|\"[^\"]*\"|“[^”]*”|«[^»]*»|「[^」]*」|`[^`]*`")
	sentence  = lazy.Regexp(`(?s).+?(?:[.!?]\s|[。！？\n]|$)`)
)

// claimBytes is how far into an answer a claim is looked for. Further on is what was asked for,
// such as a letter.
const claimBytes = 300

// Claims returns the sentences at the start of an answer that tell of a change as just made.
func Claims(answer string) (claims []string) {
	start := strings.ToValidUTF8(answer[:min(len(answer), claimBytes)], "")
	start, _, _ = strings.Cut(quotation().ReplaceAllString(start, "_"), ":\n")
	for _, said := range sentence().FindAllString(start, -1) {
		said = strings.Trim(said, " *\n✅-")
		if (ownClaim().MatchString(said) || passiveClaim().MatchString(said)) && !noClaim().MatchString(said) {
			claims = append(claims, said)
		}
	}
	return claims
}

var done = lazy.Regexp(`(?i)^\PL*(?:(?:ok|okay|sure|got it|хорошо|好的)\PL+)?(?:done|noted|all set|` + changed + `|готово|сделано|(?:` +
	changedInRussian + `)\pL*|已?完成|好了)\PL*$`)

// SaysDone reports whether an answer is no more than a word such as "Done" or "Saved".
func SaysDone(answer string) bool { return done().MatchString(answer) }

const be = `(?:is|are|was|were|am|do|does|did|has|have|will)`

var question = lazy.Regexp(`(?i)^\PL*(?:and |so |а )?(?:` +
	`(?:what|which|who|why)(?:['’]?s| [^a]| are| am)|(?:when|where)(?:['’]s| ` + be + `)|` +
	`how (?:much|many|long|old|far|` + be + `)|` + be + ` (?:i|you|we|there|my|the|it)\b|did |` +
	`(?:что|когда|где|как(?:ой|ая|ое|ие)|кто|почему|сколько|во сколько|ты \pL+л)(?:\PL|$))|` +
	`\PLли\PL|什么|哪[些里儿个天]|几[点号]|多少|了吗|了没|有没有`)

// AsksAbout reports whether a message asks how things stand. "Can you add milk?" does not.
func AsksAbout(message string) bool { return question().MatchString(message) }

var reading = lazy.Regexp(`(?i)^\PL*(?:(?:please|can you|could you) )?(?:any|anything|show|list|read|check|tell|` +
	`summari[sz]e|explain|describe|translate|find|покажи|прочитай|проверь|расскажи|перескажи|объясни|переведи|найди|есть)(?:\PL|$)|` +
	`总结|看[看一]|查[查一看]|解释|翻译`)

// AsksToHear reports whether a message asks a question, or asks to be shown or told something.
func AsksToHear(message string) bool { return AsksAbout(message) || reading().MatchString(message) }

// request matches what asks for a change, though it has the words of a question.
var request = lazy.Regexp(`(?i)^\PL*(?:will you|do (?:the|my|it)\b)|\bremind me (?:to|at|in|about)\b|` +
	`мо[жг]\pL* (?:бы )?ли|напомни(?:ть)?\PL+\pL+[тч]ь|добавь|запиши|запомни|поставь|加到|添加|记一下|^把`)

var furtherClause = lazy.Regexp(`(?i)[,;.!?，；。！？\n]\s*\pL|\S (?:and|also|then|и|а) |并|再|然后|顺便|提醒我`)

// OnlyAsks reports whether a message is one such question, and nothing more.
func OnlyAsks(message string) bool {
	return AsksAbout(message) && !furtherClause().MatchString(message) && !request().MatchString(message)
}

var pronoun = lazy.Regexp(`(?i)\b(?:it|that|then|too|also|same)\b|(?:^|\PL)(?:это\pL*|тогда|тоже|же)(?:\PL|$)|[那这它也]`)

// PointsBack reports whether a message may take something over from the one before.
func PointsBack(message string) bool { return pronoun().MatchString(message) }

var sequel = lazy.Regexp(`(?i)^\PL*(?:and|but|so|what about|а|и|но)\PL|\b(?:this|these|those|them|they|he|she|him|her|one)\b|` +
	`(?:^|\PL)(?:он[аи]?|е(?:го|[её]|му|й)|и[хм])(?:\PL|$)|[他她呢]`)

// GoesOn reports whether a message may make sense only after the exchange before it.
func GoesOn(message string) bool { return PointsBack(message) || sequel().MatchString(message) }
