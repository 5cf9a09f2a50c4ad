package brief

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// priorities is in the order of [feature.Priority].
var priorities = []string{"minor", "normal", "urgent"}

type hintsInput struct {
	On       *bool  `json:"on,omitempty"`
	Priority string `json:"priority,omitempty" jsonschema:"the least shown: minor, normal or urgent"`
	Cooldown string `json:"cooldown,omitempty" jsonschema:"between hints, as 30m"`
	Quiet    string `json:"quiet,omitempty" jsonschema:"hours, as 22-8, or none"`
	Pause    string `json:"pause,omitempty" jsonschema:"as 3h; 0 ends it"`
}

func settingsOf(ctx context.Context, env action.Env) (db.HintSetting, error) {
	settings, err := env.DB.GetHintSettings(ctx, env.Person.ID)
	if db.Missing(err) {
		return db.HintSetting{PersonID: env.Person.ID, Threshold: int32(feature.Normal), CooldownMinutes: 30, QuietFrom: 22, QuietTo: 8}, nil
	}
	return settings, err
}

// changed returns the person's settings as an input leaves them.
func (in hintsInput) changed(ctx context.Context, env action.Env) (db.HintSetting, error) {
	s, err := settingsOf(ctx, env)
	if err != nil {
		return s, err
	} else if !env.Chat.Private() {
		return s, text.Errorf("hints are set in a private chat")
	}
	s.Enabled = *cmp.Or(in.On, &s.Enabled)
	if in.Priority != "" {
		s.Threshold = int32(slices.Index(priorities, in.Priority) + 1)
		if s.Threshold == 0 {
			return s, text.Errorf("the priority is minor, normal or urgent")
		}
	}
	cooldown, cooldownErr := time.ParseDuration(cmp.Or(in.Cooldown, fmt.Sprint(s.CooldownMinutes, "m")))
	pause, pauseErr := time.ParseDuration(cmp.Or(in.Pause, "0"))
	if cooldownErr != nil || pauseErr != nil || cooldown < 0 {
		return s, text.Errorf("write a length of time as 30m or 3h")
	}
	s.CooldownMinutes = int32(cooldown.Minutes())
	if in.Pause != "" {
		s.PausedUntil = time.Now().Add(pause)
	}
	if hours := strings.ReplaceAll(strings.ReplaceAll(in.Quiet, "none", "0-0"), ":00", ""); hours != "" {
		_, err := fmt.Sscanf(hours+"\n", "%d-%d\n", &s.QuietFrom, &s.QuietTo)
		if err != nil || min(s.QuietFrom, s.QuietTo) < 0 || max(s.QuietFrom, s.QuietTo) > 24 {
			return s, text.Errorf("write the quiet hours as 22-8, or none")
		}
	}
	if s.Enabled {
		return s, env.NeedZone()
	}
	return s, nil
}

func describe(env action.Env, s db.HintSetting) string {
	if !s.Enabled {
		return env.Say.Sprintf("Hints are off.")
	}
	priority := priorities[s.Threshold-1]
	said := env.Say.Sprintf("Hints are on, from priority %s up, at least %d {minute|minutes} apart.", priority, s.CooldownMinutes)
	if s.QuietFrom != s.QuietTo {
		said += " " + env.Say.Sprintf("Quiet from %d:00 to %d:00.", s.QuietFrom, s.QuietTo)
	}
	if s.PausedUntil.After(time.Now()) {
		said += " " + env.Say.Sprintf("Paused until %s.", env.Say.Time(s.PausedUntil.In(env.Zone), "Mon 15:04"))
	}
	return said
}

func (s service) setHints() *action.Action {
	return action.New(action.Spec[hintsInput]{
		ID: "set_hints", Title: "Set hints", Description: "Change when unasked hints are given.",
		Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true,
		Preview: func(ctx context.Context, env action.Env, in hintsInput) (p action.Preview, _ error) {
			settings, err := in.changed(ctx, env)
			if err != nil {
				return p, err
			}
			chat, err := env.DB.FindReachableChat(ctx, env.Chat.ID)
			settings.ChatID = chat.ID
			p.Detail = describe(env, settings)
			p.Apply = func() (action.Outcome, error) {
				if err := env.DB.SaveHintSettings(ctx, db.SaveHintSettingsParams(settings)); err != nil {
					return action.Outcome{}, err
				}
				return action.Outcome{Text: p.Detail}, s.reconsiderHints(ctx, env.Tx)
			}
			return p, err
		},
	})
}

// hintsCommand takes on or off, and pairs such as "quiet 22-8".
func (service) hintsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	var in hintsInput
	fields := map[string]*string{"priority": &in.Priority, "cooldown": &in.Cooldown, "quiet": &in.Quiet, "pause": &in.Pause}
	words := strings.Fields(strings.ToLower(req.Args))
	if len(words) > 0 && (words[0] == "on" || words[0] == "off") {
		in.On, words = new(words[0] == "on"), words[1:]
	}
	for ; len(words) > 1 && fields[words[0]] != nil; words = words[2:] {
		*fields[words[0]] = words[1]
	}
	if len(words) == 0 && req.Args != "" {
		return command.Do("set_hints", in)
	}
	settings, err := settingsOf(ctx, req.Env)
	if err != nil {
		return command.Response{}, err
	}
	buttons := []channels.Button{command.Button(req.Say.Sprintf("Switch on"), "/hints on", "on")}
	if settings.Enabled {
		buttons = []channels.Button{
			command.Button(req.Say.Sprintf("Switch off"), "/hints off", "off"),
			command.Button(req.Say.Sprintf("Pause for a day"), "/hints pause 24h", "pause"),
		}
	}
	return command.Markdown(describe(req.Env, settings)+"\n"+
		req.Say.Sprintf("A hint points out an event that is about to start, a clash, an overdue task or an unanswered mail. "+
			"To tune them: `/hints priority urgent cooldown 1h quiet 22-8 pause 3h`."), buttons...)
}
