package agent

import (
	"context"
	"log/slog"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/work"
	"bridge/internal/text"
)

// speaks reports whether the turn's answer is also to be read aloud.
func (d *draft) speaks() bool {
	wanted := d.Person.VoiceReplies == db.VoiceModeOn || d.Person.VoiceReplies == db.VoiceModeAuto && d.current.ByVoice
	return wanted && d.Speaker != nil && !d.Chats.Limits(d.Chat.Channel).Mute
}

// speak sends a turn's answer as a voice note. The text has not waited for it.
func (a *Agent) speak(ctx context.Context, claim *work.Claim) error {
	row, err := a.DB.GetTurn(ctx, claim.Key)
	if err != nil || row.Turn.ToSpeak == "" {
		return err
	}
	say := text.For(row.Language)
	reply := channels.Reply{Markdown: noSpeaker(say)}
	if a.Speaker != nil {
		audio, err := a.Speaker.Speak(ctx, row.Turn.ToSpeak)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			slog.Warn("speech failed", "error", err)
			reply.Markdown = say.Sprintf("I could not read that aloud: %s.", markup.Escape(err.Error()))
		default:
			reply = channels.Reply{Files: []channels.File{{Name: "answer.ogg", MIME: "audio/ogg", Speech: true, Data: audio}}}
		}
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.MarkSpoken(ctx, row.Turn.ID); err != nil {
			return err
		}
		return a.Chats.Post(ctx, tx, row.Turn.ChatID, reply)
	})
}
