package members

import (
	"context"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
	"bridge/voice"
)

// languageCommand sets the language of Bridge's own text, that of a person's voice notes, or both.
func languageCommand(ctx context.Context, req command.Request) (command.Response, error) {
	only, code := command.FirstWord(strings.ToLower(req.Args))
	if only != "text" && only != "voice" {
		only, code = "", only
	}
	code, _, _ = strings.Cut(strings.ReplaceAll(code, "_", "-"), "-")
	for _, say := range text.Languages() {
		if strings.EqualFold(code, say.Name) {
			code = say.Tag
		}
	}
	person := req.Person
	writes := only != "voice" && (code == "auto" || text.For(code).Tag == code)
	hears := only != "text" && (code == "auto" || voice.KnownLanguage(code))
	if !writes && !hears {
		return languageMenu(req.Say, person)
	}
	if writes && code == "auto" {
		person.Language, person.LanguageChosen = req.Inbound.Message.From.Language, false
	} else if writes {
		person.Language, person.LanguageChosen = code, true
	}
	if hears {
		person.SpeechLanguage = strings.TrimPrefix(code, "auto")
	}
	say := text.For(person.Language)
	var buttons []channels.Button
	if person.SpeechLanguage != "" {
		buttons = append(buttons, detectButton(say))
	}
	response, _ := command.Markdown(languageState(say, person), buttons...)
	if err := req.Tx.SetLanguage(ctx, person.ID, text.Line(person.Language, 35), person.LanguageChosen); err != nil {
		return response, err
	}
	return response, req.Tx.SetSpeechLanguage(ctx, person.ID, person.SpeechLanguage)
}

func languageState(say *text.Printer, person db.Person) string {
	writing := say.Sprintf("I write in the language of your app, if it is English, Russian or Chinese.")
	if person.LanguageChosen {
		writing = say.Sprintf("I write in English.") // each translation names its own language
	}
	if person.SpeechLanguage == "" {
		return writing + "\n" + say.Sprintf("The language of each voice note is now detected.")
	}
	return writing + "\n" + say.Sprintf("Your voice notes are now heard as %q.", person.SpeechLanguage)
}

func languageMenu(say *text.Printer, person db.Person) (command.Response, error) {
	buttons := []channels.Button{command.Button(say.Sprintf("Automatic"), "/language text auto", "auto")}
	for _, other := range text.Languages() {
		buttons = append(buttons, command.Button(other.Name, "/language text "+other.Tag, other.Tag))
	}
	if person.SpeechLanguage != "" {
		buttons = append(buttons, detectButton(say))
	}
	help := say.Sprintf("The buttons choose the language that I write in. " +
		"To pin that of your voice notes, give its two-letter code, as in `/language voice de`.")
	return command.Markdown(languageState(say, person)+"\n\n"+help, buttons...)
}

func detectButton(say *text.Printer) channels.Button {
	return command.Button(say.Sprintf("Detect the spoken language"), "/language voice auto", "detect")
}
