package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/language"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/voice"
)

// hear transcribes a recording into the message, or reports why it cannot. Silence is no failure.
func (p *preparation) hear(ctx context.Context, file channels.File, audio *io.SectionReader) (failed bool) {
	var announcing sync.WaitGroup
	defer announcing.Wait()
	announce := sync.OnceFunc(func() { announcing.Go(func() { p.announceFetch(ctx) }) })
	heard, err := p.agent.Transcriber.Transcribe(ctx, voice.Note{
		Audio: audio, Hints: p.hints(ctx), Fetching: func(voice.Progress) { announce() },
		Heard: func(done, total time.Duration) {
			p.show(p.say.Sprintf("🎤 Listening: %d%% of %s", 100*done/max(done, total), p.say.Duration(total)))
		},
	})

	prepared, heard := &p.Inbound.Prepared, p.agent.Redactor.Text(heard)
	switch {
	case ctx.Err() != nil:
		return false
	case errors.Is(err, voice.ErrSilence):
		p.report(p.say.Sprintf("I heard nothing in that recording. Please say it again."))
		return false
	case err != nil:
		slog.Warn("transcription failed", "error", err)
		p.report(p.say.Sprintf("I could not transcribe that recording: %s.", markup.Escape(text.Explain(p.say, err))))
		return true
	case file.Forwarded:
		quote := channels.Quote{Kind: channels.Forwarded, Text: heard, Written: file.Written, Own: file.Own}
		p.Inbound.Message.Quotes = append(p.Inbound.Message.Quotes, quote)
	default:
		prepared.Heard = strings.TrimSpace(prepared.Heard + "\n" + heard)
	}
	prepared.Transcripts = append(prepared.Transcripts, heard)
	return false
}

// giveBack returns a recording to its sender, if no platform has a copy from which it could be sent again.
func (p *preparation) giveBack(file channels.File, audio *io.SectionReader) {
	if p.agent.Chats.Limits(p.Chat.Channel).Stored {
		data, _ := io.ReadAll(io.NewSectionReader(audio, 0, audio.Size())) // It has just been written.
		p.unheard = append(p.unheard, channels.File{Name: file.Name, MIME: file.MIME, Data: data, Unheard: true})
	}
}

func (p *preparation) announceFetch(ctx context.Context) {
	notice := p.say.Sprintf("I am fetching the speech model, which happens only once. Your note will be answered when it is ready.")
	err := p.agent.DB.InTx(ctx, func(tx *db.Tx) error {
		return p.agent.Chats.Post(ctx, tx, p.Chat.ID, channels.Reply{Markdown: notice, Progress: true})
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("a notice was not queued", "error", err)
	}
}

// hints returns what helps to hear the sender. A note is still heard if that cannot be read.
func (p *preparation) hints(ctx context.Context) voice.Hints {
	usual, err := p.agent.usualLanguage(ctx, p.Person)
	var lines []string
	for _, f := range p.agent.features {
		if f.Mentions != nil {
			more, failed := f.Mentions(ctx, p.env)
			lines, err = append(lines, more...), errors.Join(err, failed)
		}
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("hints for the recogniser could not be read", "error", err)
	}
	return voice.Hints{
		Language: p.Person.SpeechLanguage, Usual: usual,
		Names: slices.DeleteFunc(match.LikelyNames(lines), func(name string) bool { return p.agent.Redactor.Text(name) != name }),
	}
}

// usualLanguage is the one that a person has lately written or spoken in. It is empty if nothing tells.
func (a *Agent) usualLanguage(ctx context.Context, person db.Person) (string, error) {
	written, err := a.DB.ListLatelyWritten(ctx, person.ID)
	return language.Of(strings.Join(written, "\n"), cmp.Or(person.SpeechLanguage, person.Language)), err
}
