package setup

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bridge/channels/email"
	"bridge/internal/progress"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/local"
)

// field is one question of a form.
type field struct {
	key, question string
	hidden        bool
}

// form asks for a section's fields. An empty answer to the first skips it. A secret is stored
// with the server that it is tested on, even if no field asks for that.
func (w *Wizard) form(ctx context.Context, section, help string, fields ...field) error {
	fmt.Fprintf(w.out, "\n%s\n", text.Label(say, help))
	fields[0].question = say.Sprintf("%s, or Enter to skip", text.Label(say, fields[0].question))
	return w.configure(ctx, section, func() (answers, error) {
		given := answers{}
		for i, f := range fields {
			answer, err := w.answerTo(ctx, f)
			if err != nil || i == 0 && answer == "" {
				return nil, err
			}
			key := section + "." + f.key
			if key == "modules.calendar.url" && !strings.Contains(answer, "://") && strings.HasSuffix(strings.ToLower(answer), ".ics") {
				if inHome, ok := strings.CutPrefix(answer, "~/"); ok {
					answer = filepath.Join(getenv(w.Environ, "HOME"), inHome)
				}
				answer, _ = filepath.Abs(answer) // The server may start in another folder.
			}
			server := w.Settings.ServerOf(key)
			maps.Copy(server, given)
			given, server[key] = server, answer
		}
		return given, nil
	})
}

func (w *Wizard) answerTo(ctx context.Context, f field) (string, error) {
	if f.hidden {
		return w.AskSecret(ctx, f.question)
	}
	return w.Ask(ctx, f.question, "")
}

func (w *Wizard) telegram(ctx context.Context) error {
	return w.form(ctx, "telegram", "In Telegram, send /newbot to @BotFather, and paste the token that it gives you.",
		field{"token", "Telegram bot token", true})
}

func (w *Wizard) discord(ctx context.Context) error {
	return w.form(ctx, "discord",
		"At https://discord.com/developers/applications, make an application. On its Bot page, turn on Message Content Intent, press Reset Token, and paste the token.",
		field{"token", "Discord bot token", true})
}

func (w *Wizard) calendar(ctx context.Context) error {
	return w.form(ctx, "modules.calendar", "Give a CalDAV server, which Bridge can also change, or an ICS address or file, which it only reads.",
		field{"url", "Calendar address", false},
		field{"username", "Login name, or Enter for none", false},
		field{"password", "Password, or Enter for none", true})
}

func (w *Wizard) youTrack(ctx context.Context) error {
	return w.form(ctx, "modules.tasks.youtrack", "In YouTrack, open your profile, then Account Security, and make a permanent token.",
		field{"url", "YouTrack address, such as https://example.youtrack.cloud", false},
		field{"token", "Permanent token", true})
}

func (w *Wizard) bitrix24(ctx context.Context) error {
	return w.form(ctx, "modules.tasks.bitrix24", "In Bitrix24, open Developer resources, then Other, and make an inbound webhook that may use Tasks.",
		field{"webhook_url", "Webhook address", true})
}

func (w *Wizard) email(ctx context.Context) error { return w.mail(ctx, "email", email.Setup) }

func (w *Wizard) mailbox(ctx context.Context) error {
	return w.mail(ctx, "modules.mail", email.SetupOwn)
}

// mail stores the result of an interview, which has tested the login as the doctor does.
func (w *Wizard) mail(ctx context.Context, section string, interview func(context.Context, email.Prompter) (answers, error)) error {
	given, err := interview(ctx, w.Terminal)
	if err != nil || len(given) == 0 {
		return err
	}
	if err := w.reread(ctx); err != nil {
		return err
	}
	// The interview allows one address. That joins the list, at its head, where the owner's is.
	if own, allowed := given["email.allow"], w.Settings.Email.Allow; slices.Contains(allowed, own) {
		delete(given, "email.allow")
	} else if own != "" {
		given["email.allow"] = own + "," + strings.Join(allowed, ",")
		if len(allowed) > 0 {
			w.Printf("These addresses stay in email.allow too: %s\n", strings.Join(allowed, ", "))
		}
	}
	return w.save(ctx, section, given)
}

// voice fetches the local recogniser's files ahead of the first voice note.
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
	now, err := w.Confirm(ctx, "Voice notes are understood on this machine, which takes a download of about 1 GB. Fetch it now, rather than at the first note?", false)
	if err != nil || !now {
		return err
	}
	end := progress.Start(say.Sprintf("Voice notes"))
	err = engine.Prepare(ctx, func(p voice.Progress) { progress.Report(text.Label(say, p.What), p.Done, p.Total) })
	if end(); err != nil && ctx.Err() == nil {
		w.Printf("That failed, and the first voice note will try again: %s\n", err)
	}
	return ctx.Err()
}
