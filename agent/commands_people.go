package agent

import (
	"context"
	"fmt"
	"strings"

	"bridge/agent/command"
	"bridge/agent/people"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/voice"
)

func (a *Agent) startCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args != "" && req.Chat.Private() {
		return linkCommand(ctx, req)
	}
	greeting := req.Say.Sprintf("Hello, I am Bridge. Write to me, or send a voice note or a file. Before I change anything I show you a card to confirm, and you can undo it afterwards. /help lists the commands.")
	if a.Model == nil {
		greeting += "\n\n" + noModel(req.Say)
	}
	return command.Markdown(greeting)
}

func linkCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		code, err := people.LinkCode(ctx, req.Tx.Queries, req.Person.ID)
		if err != nil {
			return command.Response{}, err
		}
		return command.Markdown(req.Say.Sprintf("Within 10 minutes, send me this in private from your other account:\n\n%s\n\nIt works once. Whoever sends it becomes you, so give it to nobody.", markup.Code("/link "+code)))
	}
	if req.Inbound.Message.From.Local {
		return command.Markdown(req.Say.Sprintf("The terminal is always the owner. Use /link here without a code, and send the code from the other account."))
	}
	result, err := people.Redeem(ctx, req.Tx, req.Chat.Channel, req.Inbound.Message.From.ID, req.Args)
	switch {
	case err != nil:
		return command.Response{}, err
	case result == people.Joined:
		return command.Markdown(req.Say.Sprintf("Linked. Your accounts are now one person, with the same dialogs and cards."))
	case result == people.Needless:
		return command.Markdown(req.Say.Sprintf("This account is in already. Send the code from the other one."))
	case result == people.TooManyAttempts:
		return command.Markdown(req.Say.Sprintf("That was too many tries. Wait an hour, then ask for a new code."))
	}
	return command.Markdown(req.Say.Sprintf("That code is wrong, used or expired. /link on your other account gives a new one."))
}

func inviteCommand(ctx context.Context, req command.Request) (command.Response, error) {
	code, err := people.InviteCode(ctx, req.Tx.Queries)
	if err != nil {
		return command.Response{}, err
	}
	return command.Markdown(req.Say.Sprintf("Have them send me this in private, on any channel, within a day:\n\n%s\n\nIt works once. They get their own dialogs and files, and see none of yours.", markup.Code("/start "+code)))
}

func peopleCommand(ctx context.Context, req command.Request) (command.Response, error) {
	rows, err := req.Tx.ListIdentities(ctx)
	if err != nil {
		return command.Response{}, err
	}
	var lines []string
	var buttons []channels.Button
	var listed int64
	for _, row := range rows {
		if row.Identity.State != db.IdentityStateActive {
			continue
		}
		if person := row.Person; person.ID != listed {
			role := req.Say.Sprintf("owner")
			if !person.IsOwner {
				role = req.Say.Sprintf("member")
				buttons = append(buttons, channels.Button{
					Label:   req.Say.Sprintf("Remove %s", text.Line(people.Label(person), 24)),
					Command: fmt.Sprintf(`/do remove_member {"person":%d}`, person.ID),
				})
			}
			lines, listed = append(lines, "\n**"+markup.Escape(people.Label(person))+"**, "+role), person.ID
		}
		lines = append(lines, row.Identity.Channel+" "+markup.Code(row.Identity.Sender))
	}
	lines = append(lines, "\n"+req.Say.Sprintf("/invite adds a member."))
	if len(buttons) > maxButtons {
		buttons = nil
		lines = append(lines, req.Say.Sprintf("To remove one, use their number: %s", markup.Code(`/do remove_member {"person": 2}`)))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

// maxButtons is the most that every platform shows under one message.
const maxButtons = 25

func (a *Agent) voiceCommand(ctx context.Context, req command.Request) (command.Response, error) {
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
		case chosen && m.mode != db.VoiceModeOff && a.Speaker == nil:
			return command.Markdown(noSpeaker(req.Say))
		case chosen:
			return command.Note(m.says, req.Tx.SetVoiceReplies(ctx, req.Person.ID, m.mode))
		case m.mode == req.Person.VoiceReplies:
			menu.Markdown = m.says + " " + req.Say.Sprintf("Choose on, off, or auto to have voice answered with voice.")
		}
		menu.Buttons = append(menu.Buttons, channels.Button{Label: m.label, Command: "/voice " + string(m.mode), Words: []string{string(m.mode)}})
	}
	return menu, nil
}

func languageCommand(ctx context.Context, req command.Request) (command.Response, error) {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(req.Args), "_", "-"), "-")
	switch {
	case code == "auto":
		return command.Note(req.Say.Sprintf("The language of each voice note is now detected."), req.Tx.SetSpeechLanguage(ctx, req.Person.ID, ""))
	case voice.KnownLanguage(code):
		return command.Note(req.Say.Sprintf("Your voice notes are now heard as %q.", code), req.Tx.SetSpeechLanguage(ctx, req.Person.ID, code))
	}
	current := req.Say.Sprintf("The language of each voice note is detected.")
	if req.Person.SpeechLanguage != "" {
		current = req.Say.Sprintf("Your voice notes are heard as %q.", req.Person.SpeechLanguage)
	}
	return command.Markdown(current+" "+req.Say.Sprintf("To pin one, give its two-letter code, as in `/language de`."),
		channels.Button{Label: req.Say.Sprintf("Detect"), Command: "/language auto"},
		channels.Button{Label: "English", Command: "/language en"},
		channels.Button{Label: "Русский", Command: "/language ru"},
		channels.Button{Label: "中文", Command: "/language zh"},
	)
}
