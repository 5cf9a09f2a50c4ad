package chat

import (
	"context"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/db"
)

func (c chat) voiceCommand(ctx context.Context, req command.Request) (command.Response, error) {
	modes := []struct {
		mode        db.VoiceMode
		label, says string
	}{
		{db.VoiceModeOn, req.Say.Sprintf("On"), req.Say.Sprintf("Every answer is also spoken.")},
		{db.VoiceModeOff, req.Say.Sprintf("Off"), req.Say.Sprintf("Answers are text only.")},
		{db.VoiceModeAuto, req.Say.Sprintf("Auto"), req.Say.Sprintf("Answers to voice notes are also spoken.")},
	}
	var menu command.Response
	for _, m := range modes {
		switch chosen := strings.EqualFold(req.Args, string(m.mode)); {
		case chosen && m.mode != db.VoiceModeOff && !c.Speaks:
			return command.Markdown(command.NoSpeaker(req.Say))
		case chosen:
			return command.Note(m.says, req.Tx.SetVoiceReplies(ctx, req.Person.ID, m.mode))
		case m.mode == req.Person.VoiceReplies:
			menu.Markdown = m.says + " " + req.Say.Sprintf("Choose on, off, or auto to have voice answered with voice.")
		}
		menu.Buttons = append(menu.Buttons, channels.Button{Label: m.label, Command: "/voice " + string(m.mode), Words: []string{string(m.mode)}})
	}
	return menu, nil
}
