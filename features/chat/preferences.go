package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/db"
	"bridge/db/questionstore"
	"bridge/internal/civil"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

// findZone also takes the offered cities in any language, and a sentence such as "I'm in Berlin".
func findZone(answer string) (*time.Location, error) {
	place := phrases.Place(answer)
	for _, city := range command.Cities {
		if slices.ContainsFunc(text.Languages(), func(say *text.Printer) bool { return strings.EqualFold(place, say.Sprintf(city.Name)) }) {
			place = city.Zone
		}
	}
	return civil.FindZone(place)
}

func isZone(answer string) bool {
	_, err := findZone(answer)
	return err == nil
}

func (c chat) timezoneCommand(ctx context.Context, req command.Request) (command.Response, error) {
	zone, err := findZone(req.Args)
	if err == nil {
		outcome, err := c.setZone(ctx, req.Env, zoneInput{zone.String()})
		return command.Response{Note: outcome.Text, Answers: true}, err
	}
	response := command.AskZone(req.Env)
	if req.ZoneKnown {
		response.Markdown = req.Say.Sprintf("Your time zone is %s. To change it, use /timezone with another, or its main city.", req.Zone)
	}
	if req.Args != "" {
		response.Markdown = req.Say.Sprintf("I do not know that time zone.") + " " + response.Markdown
	}
	if req.ZoneKnown {
		response.Await = ""
	}
	return response, nil
}

// setZoneAndResume also runs what was put off for the zone.
func (c chat) setZoneAndResume(ctx context.Context, env action.Env, in zoneInput) (action.Outcome, error) {
	outcome, err := c.setZone(ctx, env, in)
	if err == nil {
		_, err = questionstore.Resume(ctx, env.Tx, env.Chat, env.Person.ID, c.Core.Submit)
	}
	return outcome, err
}

type zoneInput struct {
	Zone string `json:"zone" jsonschema:"IANA name"`
}

func (c chat) setZone(ctx context.Context, env action.Env, in zoneInput) (action.Outcome, error) {
	zone, err := civil.FindZone(in.Zone)
	if err != nil {
		return action.Outcome{}, err
	}
	for _, f := range c.Core.Features() {
		if f.ZoneChanged != nil {
			if err := f.ZoneChanged(ctx, env, zone); err != nil {
				return action.Outcome{}, err
			}
		}
	}
	now := env.Say.Time(time.Now().In(zone), "Mon 2 Jan 15:04")
	outcome := action.Outcome{Text: env.Say.Sprintf("Your time zone is now %s, where it is %s.", zone, now)}
	return outcome, env.DB.SetTimezone(ctx, env.Person.ID, zone.String())
}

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
		case chosen:
			return command.Note(m.says, req.Tx.SetVoiceReplies(ctx, req.Person.ID, m.mode))
		case m.mode == req.Person.VoiceReplies:
			menu.Markdown = m.says + " " + req.Say.Sprintf("Choose on, off, or auto to have voice answered with voice.")
		}
		menu.Buttons = append(menu.Buttons, command.Button(m.label, "/voice "+string(m.mode), string(m.mode)))
	}
	return menu, nil
}
