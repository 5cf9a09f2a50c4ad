package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/internal/mailio/mailsetup"
	"bridge/internal/progress"
	"bridge/internal/questions"
	"bridge/internal/text"
	"bridge/ops/doctor"
	"bridge/voice"
	"bridge/voice/local"
	"bridge/voice/piper"
)

var calendarForm = questions.Form{
	Help: "Give a CalDAV server, which Bridge can also change, or an ICS address or file, which it only reads. " +
		"For Google or Outlook, skip this and choose Your own mailbox: one sign-in there gives the calendar too.",
	Fields: []questions.Field{
		{Key: "url", Question: "Calendar address"},
		{Key: "username", Question: "Login name, or Enter for none"},
		{Key: "password", Question: "Password, or Enter for none", Hidden: true},
	},
}

var youTrackForm = questions.Form{
	Help: "In YouTrack, open your profile, then Account Security, and make a permanent token.",
	Fields: []questions.Field{
		{Key: "url", Question: "YouTrack address, such as https://example.youtrack.cloud"},
		{Key: "token", Question: "Permanent token", Hidden: true},
	},
}

var bitrix24Form = questions.Form{
	Help:   "In Bitrix24, open Developer resources, then Other, and make an inbound webhook that may use Tasks.",
	Fields: []questions.Field{{Key: "webhook_url", Question: "Webhook address", Hidden: true}},
}

// step sets up one part of Bridge.
type step func(context.Context) error

func (w *Wizard) channel(channel channels.Description) step {
	if channel.Interview != nil {
		return w.interview(channel.Name, channel.Interview)
	}
	return w.form(channel.Name, channel.Form)
}

// form asks for a section's fields. A secret is stored with the settings of the server that it is
// tested on, even if no field asks for those.
func (w *Wizard) form(section string, form questions.Form) step {
	return func(ctx context.Context) error {
		fmt.Fprintf(w.out, "\n%s\n", text.Label(say, form.Help))
		return w.configure(ctx, section, func() (answers, error) { return w.askFields(ctx, section, form.Fields) })
	}
}

func (w *Wizard) askFields(ctx context.Context, section string, fields []questions.Field) (answers, error) {
	given := answers{}
	for i, field := range fields {
		if i == 0 {
			field.Question = say.Sprintf("%s, or Enter to skip", text.Label(say, field.Question))
		}
		answer, err := w.answerTo(ctx, field)
		if err != nil || i == 0 && answer == "" {
			return nil, err
		}
		key := section + "." + field.Key
		if key == "modules.calendar.url" && !strings.Contains(answer, "://") && strings.HasSuffix(strings.ToLower(answer), ".ics") {
			if inHome, ok := strings.CutPrefix(answer, "~/"); ok {
				answer = filepath.Join(getenv(w.Environ, "HOME"), inHome)
			}
			answer, _ = filepath.Abs(answer) // The server may start in another folder.
		}
		for serverKey, value := range w.Settings.ServerOf(key) {
			if _, asked := given[serverKey]; !asked {
				given[serverKey] = value
			}
		}
		given[key] = answer
	}
	return given, nil
}

func (w *Wizard) answerTo(ctx context.Context, field questions.Field) (string, error) {
	if field.Hidden {
		return w.AskSecret(ctx, field.Question)
	}
	return w.Ask(ctx, field.Question, "")
}

// interview stores the result of an interview, which has tested its own answers.
func (w *Wizard) interview(section string, interview questions.Interview) step {
	return func(ctx context.Context) error {
		given, err := interview(ctx, w.Terminal)
		if err != nil || len(given) == 0 {
			return err
		}
		if err := w.reread(ctx); err != nil {
			return err
		}
		// An interview may allow one sender. That one goes first in the list, which is the owner's place.
		key, allowed := section+".allow", w.channelNamed(section).Allow
		if owner := given[key]; slices.Contains(allowed, owner) {
			delete(given, key)
		} else if owner != "" {
			given[key] = owner + "," + strings.Join(allowed, ",")
			if len(allowed) > 0 {
				w.Printf("These addresses stay in %s too: %s\n", key, strings.Join(allowed, ", "))
			}
		}
		return w.save(ctx, section, given)
	}
}

// mailbox sets up the owner's mailbox, and tries the calendar that its sign-in gave.
func (w *Wizard) mailbox(ctx context.Context) error {
	before := w.Settings.Modules.Mail
	if err := w.interview("modules.mail", mailsetup.OwnMailbox("modules.mail"))(ctx); err != nil {
		return err
	}
	now := w.Settings.Modules
	if now.Mail == before || now.Mail.CalendarURL == "" || !now.Calendar.Enabled {
		return nil
	}
	if finding := w.Doctor.Test(ctx, w.Settings, "modules.calendar"); finding.Verdict == doctor.Failed {
		w.Printf("The mailbox is saved, but the calendar does not work yet: %s\n", finding.Text)
	} else {
		w.Printf("The calendar works too: %s\n", finding.Text)
	}
	return ctx.Err()
}

// channelNamed returns an empty description for a section that is not a channel's.
func (w *Wizard) channelNamed(section string) channels.Description {
	for _, channel := range w.Doctor.Channels(w.Settings) {
		if channel.Name == section {
			return channel
		}
	}
	return channels.Description{}
}

// voice fetches the local recogniser's files, and a voice, ahead of the first voice note.
func (w *Wizard) voice(ctx context.Context) error {
	transcriber, release, err := w.Doctor.NewTranscriber(w.Settings)
	if err != nil {
		return err
	}
	defer release()
	engine, isLocal := transcriber.(*local.Engine)
	if !isLocal || engine.Ready() {
		w.Printf("Voice notes need no further set-up.\n")
		return nil
	}
	now, err := w.Confirm(ctx, "Voice notes are understood on this machine, which takes a download of about 1 GB. "+
		"Fetch it now, rather than at the first note?", false)
	if err != nil || !now {
		return err
	}
	end := progress.Start(say.Sprintf("Voice notes"))
	report := func(p voice.Progress) { progress.Report(text.Label(say, p.What), p.Done, p.Total) }
	if err = engine.Prepare(ctx, report); err == nil && w.Settings.Speech.BaseURL == "" && piper.CheckProgram() == nil {
		speaker := piper.New(w.Settings.Speech.PiperVoices)
		defer speaker.Close()
		_, err = speaker.Speak(ctx, voice.Text{Words: "1", Language: say.Tag, Fetching: report})
	}
	end()
	if err != nil && ctx.Err() == nil {
		w.Printf("That failed, and the first voice note will try again: %s\n", err)
	}
	return ctx.Err()
}
