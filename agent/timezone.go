package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/internal/civil"
)

// cities are offered as buttons, and may also be typed in the person's language.
var cities = []struct{ name, zone string }{
	{"London", "Europe/London"}, {"Berlin", "Europe/Berlin"}, {"Moscow", "Europe/Moscow"},
	{"Shanghai", "Asia/Shanghai"}, {"New York", "America/New_York"}, {"Los Angeles", "America/Los_Angeles"},
}

func askZone(env action.Env) command.Response {
	response := command.Response{Await: "/timezone"}
	response.Markdown = env.Say.Sprintf("Which time zone are you in? Name it, or its main city, as in Europe/Berlin or New York.")
	for _, city := range cities {
		response.Buttons = append(response.Buttons, command.Button(env.Say.Sprintf(city.name), "/timezone "+city.zone))
	}
	return response
}

func needsZone(p action.Proposal) bool { return errors.Is(p.Err, action.ErrNoZone) }

// askZoneFirst drops the calls at the dialog's head, to have them made again once the zone is known.
// A small model would not find its own way back to them.
func (d *draft) askZoneFirst(ctx context.Context) error {
	calls, err := d.DB.GetMessage(ctx, *d.dialog.Dialog.HeadID)
	if err != nil {
		return err
	}
	d.dialog.Dialog.HeadID = calls.ParentID
	return d.stopToAsk(ctx, askZone(d.env))
}

func (a *Agent) timezoneCommand(ctx context.Context, req command.Request) (command.Response, error) {
	for _, city := range cities {
		if strings.EqualFold(req.Args, req.Say.Sprintf(city.name)) {
			req.Args = city.zone
		}
	}
	zone, err := civil.FindZone(req.Args)
	if err == nil {
		outcome, err := a.setZone(ctx, req.Env, zoneInput{zone.String()})
		return command.Note(outcome.Text, err)
	}
	response := askZone(req.Env)
	if req.Args != "" {
		response.Markdown = req.Say.Sprintf("I do not know that time zone.") + " " + response.Markdown
		// One wrong answer may be a change of subject, which must not be taken for another.
		if req.Chat.Awaited == response.Await {
			response.Markdown, response.Await, response.Drop = req.Say.Sprintf("I do not know that time zone. Use /timezone with one such as Europe/Berlin, and ask me again."), "", true
		}
	} else if req.ZoneKnown {
		response.Markdown, response.Await = req.Say.Sprintf("Your time zone is %s. To change it, use /timezone with another, or its main city.", req.Zone), ""
	}
	return response, nil
}

type zoneInput struct {
	Zone string `json:"zone" jsonschema:"IANA name"`
}

func (a *Agent) setZone(ctx context.Context, env action.Env, in zoneInput) (action.Outcome, error) {
	zone, err := civil.FindZone(in.Zone)
	if err != nil {
		return action.Outcome{}, err
	}
	for _, f := range a.features {
		if f.ZoneChanged != nil {
			if err := f.ZoneChanged(ctx, env, zone); err != nil {
				return action.Outcome{}, err
			}
		}
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Your time zone is now %s, where it is %s.", zone, env.Say.Time(time.Now().In(zone), "Mon 2 Jan 15:04"))}
	return outcome, env.DB.SetTimezone(ctx, env.Person.ID, zone.String())
}
