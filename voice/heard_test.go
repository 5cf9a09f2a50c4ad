package voice_test

import (
	"errors"
	"testing"

	"bridge/voice"
)

func TestInventedLinesAreSilence(t *testing.T) {
	for _, line := range []string{
		"", " \n", "...", "♪♪", "[BLANK_AUDIO]", " (wind blowing) [Music]", " Thanks for watching!",
		"Subtitles by the Amara.org community", "Untertitel der Amara.org-Community",
		"Субтитры сделал DimaTorzok", "Продолжение следует...", "Редактор субтитров А.Б Корректор В.Г",
		"字幕由Amara.org社区提供", "ご視聴ありがとうございました",
	} {
		if text, err := voice.Heard(line); !errors.Is(err, voice.ErrSilence) {
			t.Errorf("Heard(%q) = %q, %v", line, text, err)
		}
	}
}

func TestSpeechThatResemblesAnInventedLineIsKept(t *testing.T) {
	for _, line := range []string{
		"Thank you.", "5", "Thanks for watching the kids", "Send me the subtitles by Friday",
		"(laughs) Yes", "Продолжение следует отправить завтра", "字幕在哪里",
	} {
		if text, err := voice.Heard(" " + line + "\n"); text != line || err != nil {
			t.Errorf("Heard(%q) = %q, %v", line, text, err)
		}
	}
}
