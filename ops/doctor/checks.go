package doctor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/config"
	"bridge/features/calendar"
	"bridge/features/mcp"
	"bridge/features/shell"
	"bridge/features/tasks/tracker"
	"bridge/features/web"
	"bridge/internal/mailio"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/voice"
	"bridge/voice/local"
	"bridge/voice/piper"
	"bridge/voice/remote"
)

// checker runs the checks on one set of settings.
type checker struct {
	Doctor
	config.Config
}

// checks returns a check for each part that is configured.
func (d Doctor) checks(settings config.Config) []check {
	s, modules := checker{d, settings}, settings.Modules
	all := []check{{"llm", s.LLM.On(), modelLimit, s.profile("default", s.LLM)}}
	for _, name := range slices.Sorted(maps.Keys(s.Profiles)) {
		_, chats := s.ChatProfiles()[name]
		all = append(all, check{"profiles." + name, chats, modelLimit, s.profile(name, s.Profiles[name])})
	}
	all = append(all, check{"search", true, modelLimit, s.meaning})
	all = append(all, check{"voice", true, modelLimit, s.recognition}, check{"speech", true, modelLimit, s.speech})
	for _, channel := range d.Channels(settings) {
		run := func(ctx context.Context) (string, error) { return channel.Check(ctx, d.Say) }
		all = append(all, check{channel.Name, channel.On, serviceLimit, run})
	}
	all = append(all, []check{
		{"modules.mail", modules.Mail.Enabled, serviceLimit, s.mailbox},
		{"modules.calendar", modules.Calendar.Enabled, serviceLimit, s.calendar},
		{"shell", s.Shell.Enabled, serviceLimit, s.shell},
		{"web", s.Web.SearxngURL != "" || s.Web.BraveKey != "", serviceLimit, s.search},
	}...)
	for _, source := range tracker.Configured(modules.Tasks) {
		all = append(all, check{"modules.tasks." + source.Name(), modules.Tasks.Enabled, modelLimit, s.tracker(source)})
	}
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		all = append(all, check{"mcp." + name, true, modelLimit, s.mcp(name)})
	}
	return slices.DeleteFunc(all, func(c check) bool { return !c.on })
}

func (s checker) mailbox(ctx context.Context) (string, error) {
	settings, save := s.Store.Rotated(s.Modules.Mail.Email())
	found, err := mailio.CheckLogin(ctx, s.Say, "modules.mail", mailio.Settings(settings), save)
	if preset, _ := mailio.PresetFor(mailio.Settings(settings), strings.ToLower(settings.Address)); preset.Calendar.URL != "" &&
		s.Modules.Mail.CalendarURL == "" {
		found = s.Say.Sprintf("%s; to add its calendar, run `bridge setup`, choose Your own mailbox, and sign in with OAuth", found)
	}
	return found, err
}

func (s checker) calendar(ctx context.Context) (string, error) {
	now := time.Now().In(s.Location())
	services := feature.Services{DB: s.DB, Box: s.Store.Box(), Workspaces: s.Workspaces()}
	login, err := calendar.SignIn(s.Modules.Mail, s.Store)
	if err != nil {
		return "", err
	}
	calendars := calendar.NewService(services, s.Modules.Calendar, s.Modules.Mail.Address).With(login)
	agenda, err := calendars.Agenda(ctx, now, now.AddDate(0, 0, 7))
	for _, problem := range agenda.Problems {
		err = errors.Join(err, problem.Err())
	}
	return s.Say.Sprintf("%d {event|events} in the next seven days", len(agenda.Events)), err
}

func (s checker) tracker(source tracker.Tracker) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		tasks, err := source.List(ctx)
		return s.Say.Sprintf("%d open {task|tasks}", len(tasks)), err
	}
}

func (s checker) search(ctx context.Context) (string, error) {
	actions := web.New(s.Web, nil).Actions
	search := actions[slices.IndexFunc(actions, func(a *action.Action) bool { return a.ID == "web_search" })]
	_, err := search.Apply(ctx, action.Env{Say: s.Say}, `{"query": "weather"}`)
	return s.Say.Sprintf("the search service answers"), err
}

func (s checker) shell(ctx context.Context) (string, error) {
	folder, err := os.MkdirTemp("", "bridge-doctor")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	const input = `{"command": "true"}`
	run, env := shell.New(s.Shell, s.Home).Actions[0], action.Env{Say: s.Say, Folder: workdir.Folder{Dir: folder}}
	preview, err := run.Preview(ctx, env, input)
	if err == nil {
		_, err = run.Apply(ctx, env, input)
	}
	if err == nil && preview.Target != "" {
		err = warning(text.Errorf("commands run unconfined, with all the access that Bridge has"))
	}
	return s.Say.Sprintf("a confined command runs"), err
}

func (s checker) mcp(name string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		server := mcp.New(map[string]config.MCPServer{name: s.MCP[name]}, mcp.Logins{DB: s.DB, Box: s.Store.Box()})
		defer server.Close()
		tools, err := server.Sources[0].Actions(ctx)
		return s.Say.Sprintf("%d {tool|tools}", len(tools)), err
	}
}

// recognition has the recogniser transcribe a test sound. It downloads nothing.
func (s checker) recognition(ctx context.Context) (string, error) {
	transcriber, release, err := s.NewTranscriber(s.Config)
	if err != nil {
		return "", err
	}
	defer release()
	if engine, isLocal := transcriber.(*local.Engine); isLocal && !engine.Ready() {
		return "", warning(text.Errorf("the first voice note will wait for a download of about 1 GB; `bridge setup` can fetch it now"))
	}
	sound := beep()
	_, err = transcriber.Transcribe(ctx, voice.Note{Audio: io.NewSectionReader(sound, 0, sound.Size()), Hints: voice.Hints{Language: "en"}})
	if errors.Is(err, voice.ErrSilence) {
		err = nil
	}
	return s.Say.Sprintf("the recogniser took a test sound"), err
}

// beep is a WAV file with half a second of silence and as much of a tone. A steady sound would
// not get past the filter before the model.
func beep() *bytes.Reader {
	const header = "RIFF\x24\x7d\x00\x00WAVE" + // 32,036 bytes follow
		"fmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00" + // PCM, mono, 16 kHz, 16 bits
		"data\x00\x7d\x00\x00" // 32,000 bytes
	wave := append(bytes.Repeat([]byte{0, 0x10}, 20), bytes.Repeat([]byte{0, 0xf0}, 20)...)
	return bytes.NewReader(bytes.Join([][]byte{[]byte(header), make([]byte, 16000), bytes.Repeat(wave, 200)}, nil))
}

// speech has a test word spoken. It downloads nothing.
func (s checker) speech(ctx context.Context) (string, error) {
	test := voice.Text{Words: "Test.", Language: "en"}
	if s.Speech.BaseURL != "" {
		_, err := remote.NewSpeaker(s.Speech).Speak(ctx, test)
		return s.Say.Sprintf("the server spoke a test word"), err
	}
	if err := piper.CheckProgram(); err != nil {
		return "", warning(err)
	}
	speaker := piper.New(s.Speech.PiperVoices)
	defer speaker.Close()
	if !speaker.Ready(test.Language) {
		return s.Say.Sprintf("espeak-ng is there; a voice of about 60 MB is fetched for the first spoken reply"), nil
	}
	_, err := speaker.Speak(ctx, test)
	return s.Say.Sprintf("this machine spoke a test word"), err
}
