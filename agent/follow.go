package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/language"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
	"bridge/voice"
	"bridge/work"
)

// follow does the slow work after an answer has been sent: it reads it aloud, and names its dialog.
func (a *Agent) follow(ctx context.Context, claim *work.Claim) error {
	row, err := a.DB.GetTurn(ctx, claim.Key)
	if db.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	if row.Turn.ToSpeak != "" {
		if err := a.speak(ctx, claim, row.Turn, row.Person); err != nil {
			return err
		}
	}
	return a.suggestTitle(ctx, row.Turn)
}

// speaks reports whether the turn's answer is also to be read aloud.
func (t *turnStep) speaks() bool {
	mode := t.env.Person.VoiceReplies
	wanted := mode == db.VoiceModeOn || mode == db.VoiceModeAuto && t.turn.ByVoice
	return wanted && t.dialog.JobID == nil && !t.agent.Chats.Limits(t.env.Chat.Channel).Mute
}

func (a *Agent) speak(ctx context.Context, claim *work.Claim, turn db.Turn, person db.Person) error {
	usual, err := a.usualLanguage(ctx, person)
	if err != nil {
		return err
	}
	reply := channels.Reply{Dialog: turn.DialogID}
	audio, err := a.Speaker.Speak(ctx, voice.Text{Words: turn.ToSpeak, Language: language.Of(turn.ToSpeak, cmp.Or(usual, "en"))})
	switch say := text.For(person.Language); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, voice.ErrNoText), errors.Is(err, voice.ErrNoVoice): // The answer stays text, and the empty reply ends the turn.
	case err != nil:
		slog.Warn("speech failed", "error", err)
		reply.Markdown = say.Sprintf("I could not read that aloud: %s.", markup.Escape(text.Explain(say, err)))
	default:
		reply.Files = []channels.File{{Name: "answer.ogg", MIME: "audio/ogg", Speech: true, Data: audio}}
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.MarkSpoken(ctx, turn.ID); err != nil {
			return err
		}
		return a.Chats.Post(ctx, tx, turn.ChatID, reply)
	})
}

// needsTitle spends a call on a title only where a model has been set aside for such things. On
// the dialog's own local server, the call would push the dialog out of the cache.
func (a *Agent) needsTitle(dialog db.GetDialogRow, answers *models.Profile) bool {
	if dialog.Dialog.Titled || !a.Models.Assigned(models.Utility) {
		return false
	}
	utility, err := a.Models.Find(string(models.Utility))
	return err == nil && !utility.SharesCacheWith(answers)
}

// suggestTitle tries once. If it fails, the start of the first message stays the title.
func (a *Agent) suggestTitle(ctx context.Context, turn db.Turn) error {
	dialog, err := a.DB.GetDialog(ctx, turn.DialogID)
	if err != nil || dialog.Dialog.Titled {
		return err
	}
	env, err := a.Env(ctx, a.DB.Queries, turn.DialogID, turn.ChatID, turn.PersonID)
	if err != nil {
		return err
	}
	if who, _ := a.AnswererOf(env); !a.needsTitle(dialog, who.Profile) {
		return nil
	}
	var title string
	if asked, err := a.DB.LastWritten(ctx, *dialog.Dialog.HeadID); err == nil {
		const instruction = "Give a title of at most six words for a conversation that has this message, in its language. Write only the title."
		title, _ = a.Ask(ctx, env, models.Utility, instruction, llm.Message{Text: text.Clip(asked.Text, 2000)})
	}
	return a.DB.SuggestTitle(ctx, text.Line(strings.Trim(title, "\"*# \n"), 60), turn.DialogID)
}
