package voice

import (
	"regexp"
	"strings"
	"unicode"

	"bridge/internal/lazy"
)

// credits matches the lines that Whisper learned from the subtitles of videos, and writes when it hears no speech. It takes a
// whole transcript, in lower case and without punctuation.
var credits = pattern(
	`(subtitles|captions|subs|transcription|transcribed) by( \S+){1,5}`,
	`(\S+ ){1,8}amara org( \S+)?`,
	`.{0,8}amara org.{0,12}字幕`,
	`(thanks|thank you)( so much| very much)? for watching( and)?( please)?( like and)?( subscribe)?`,
	`субтитры (сделал|создавал|делал|подготовил|подогнал|добавил)а?( \S+){1,3}`,
	`редактор субтитров( \S+){1,3} корректор( \S+){1,3}`,
	`продолжение следует`,
	`спасибо за просмотр`,
	`untertitel(ung)? (im auftrag )?des zdf( für funk)?( \d+)?`,
	`sous titrage (st 501|société radio canada)`,
	`sottotitoli (e revisione )?a cura di( \S+){1,3}`,
	`altyazı m k`,
	`ご視聴ありがとうございました`,
	`시청해 ?주셔서 감사합니다`,
	`字幕(by|由|志愿者|製作|制作).{1,16}`,
	`(谢谢|謝謝)(观看|觀看)`,
	`请不吝点赞.{1,30}`,
)

// soundLabel matches a transcript that only names sounds, as in "[BLANK_AUDIO]" or "(music)".
var soundLabel = pattern(`(\s*(\[[^\]]*\]|\([^)]*\)|\*[^*]*\*))+`)

func pattern(alternatives ...string) func() *regexp.Regexp {
	return lazy.Regexp(`^(` + strings.Join(alternatives, "|") + `)$`)
}

// Heard tidies a recogniser's output. It returns [ErrSilence] if that has no word in it, or is
// one of the lines that recognisers invent.
func Heard(transcript string) (string, error) {
	transcript = strings.Join(strings.Fields(strings.ToValidUTF8(transcript, "")), " ")
	words := strings.FieldsFunc(strings.ToLower(transcript), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	if len(words) == 0 || soundLabel().MatchString(transcript) || credits().MatchString(strings.Join(words, " ")) {
		return "", ErrSilence
	}
	return transcript, nil
}
