package main

import (
	"context"
	"time"

	"bridge/agent"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/channels"
	"bridge/channels/discord"
	"bridge/channels/email"
	"bridge/channels/relay"
	"bridge/channels/telegram"
	"bridge/config"
	"bridge/features/documents"
	"bridge/features/files"
	"bridge/internal/redact"
	"bridge/llm"
	"bridge/llm/anthropic"
	"bridge/llm/models"
	"bridge/llm/ollama"
	"bridge/llm/openai"
	"bridge/search"
	"bridge/search/embed"
	"bridge/voice"
	"bridge/voice/audio"
	"bridge/voice/local"
	"bridge/voice/piper"
	"bridge/voice/remote"
	"bridge/work"
)

// describeChannels has one line for each channel. The first run offers the first of them, and
// the first sender in their allow lists becomes the owner.
func (h *home) describeChannels(settings config.Config) []channels.Description {
	return []channels.Description{
		telegram.Describe(settings.Telegram),
		discord.Describe(settings.Discord),
		email.Describe(settings.Email, settings.Limits, h.store.Rotated),
	}
}

// openChannels returns the adapter of every channel that is on.
func (h *home) openChannels() (adapters []channels.Channel, err error) {
	for _, channel := range h.describeChannels(h.Config) {
		if !channel.On {
			continue
		}
		adapter, err := channel.Open()
		if err != nil {
			return nil, badSettings(err)
		}
		adapters = append(adapters, adapter)
	}
	return adapters, nil
}

func (h *home) allowLists() (lists []people.List) {
	for _, channel := range h.describeChannels(h.Config) {
		lists = append(lists, people.List{Channel: channel.Name, Senders: channel.Allow})
	}
	return lists
}

func listModels(ctx context.Context, settings config.LLM) ([]string, error) {
	if settings.Provider == "anthropic" {
		return anthropic.Models(ctx, settings)
	}
	return openai.Models(ctx, settings)
}

func newModel(settings config.LLM) llm.Model {
	if settings.Provider == "anthropic" {
		return anthropic.New(settings)
	}
	return ollama.Or(openai.New(settings), settings)
}

func newTranscriber(settings config.Config) (_ voice.Transcriber, release func(), err error) {
	longest := time.Duration(settings.Limits.AudioMinutes) * time.Minute
	if settings.Voice.BaseURL != "" {
		return audio.Limited{Transcriber: remote.NewTranscriber(settings.Voice), Longest: longest}, func() {}, nil
	}
	if err := local.CheckModel(settings.Voice.Model); err != nil {
		return nil, nil, err
	}
	engine := local.New(local.Options{
		Model: settings.Voice.Model, MaxAudio: longest,
		Worker: workerCommand,
	})
	return engine, engine.Close, nil
}

// instance is the agent and the relay, joined.
type instance struct {
	work  *work.Engine
	relay *relay.Relay
	agent *agent.Agent
}

// newInstance joins the parts. A guest takes nobody else's work.
func (h *home) newInstance(guest bool) (instance, error) {
	if err := h.Check(); err != nil {
		return instance{}, badSettings(err)
	}
	transcriber, release, err := newTranscriber(h.Config)
	if err != nil {
		return instance{}, badSettings(err)
	}
	h.onClose(release)
	in := instance{work: work.New(h.db, h.Work.Only...)}
	if guest {
		in.work = work.New(h.db)
	}
	in.relay = relay.New(h.db, in.work)
	redactor := redact.New(h.Secrets())
	parts := agent.Parts{
		DB: h.db, Work: in.work, Chats: in.relay, Models: models.New(h.Config, newModel, redactor), Transcriber: transcriber,
		Box: h.store.Box(), Redactor: redactor, Workspaces: h.Workspaces(),
		Zone: h.Location(), ZoneSet: h.Timezone != "", Limits: h.Limits, AskEveryChange: h.Cards.EveryChange, Guest: guest,
	}
	if h.Speech.BaseURL != "" {
		parts.Speaker, parts.SpeakerIsLocal = remote.NewSpeaker(h.Speech), h.Speech.Local
	} else {
		speaker := piper.New(h.Speech.PiperVoices)
		h.onClose(speaker.Close)
		parts.Speaker, parts.SpeakerIsLocal = speaker, true
	}
	in.agent = agent.New(parts)
	h.onClose(in.agent.Close)
	services := in.agent.Services()
	services.Search = h.newIndex(services)
	features, err := h.features(services)
	in.agent.Install(features...)
	return in, badSettings(err)
}

// newIndex returns the index. A guest only reads it.
func (h *home) newIndex(s feature.Services) *search.Index {
	embedder := embed.New(h.Config, h.db.Queries)
	if embedder != nil {
		h.onClose(embedder.Close)
	}
	index := search.New(search.Options{
		DB: h.db, Embedder: embedder, Redactor: s.Redactor, Workspaces: s.Workspaces, MaxFile: int64(h.Limits.FileMiB) << 20,
		ReadNote: files.SearchReader(s.Redactor), ReadDocument: documents.SearchReader(s, h.Home),
	})
	if !s.Guest {
		index.Schedule(s.Work)
	}
	return index
}

// stopGrace is how long running work gets to finish. The rest resumes at the next start.
const stopGrace = 2 * time.Second

func (h *home) start(ctx context.Context, in instance) error {
	if err := in.work.Start(ctx); err != nil {
		return err
	}
	h.onClose(func() { in.work.Stop(stopGrace) })
	return nil
}
