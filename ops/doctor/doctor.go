// Package doctor tries each configured part of Bridge against the service that it uses, for `bridge doctor` and
// for setup. No check takes or sends a message, so all are safe beside a running server.
package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"bridge/agent"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/db/settingstore"
	"bridge/internal/progress"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/voice"
)

// Doctor holds what the checks need besides the settings.
type Doctor struct {
	Say            *text.Printer
	DB             *db.DB
	Store          *settingstore.Store
	Channels       func(config.Config) []channels.Description
	NewModel       func(config.LLM) llm.Model
	NewTranscriber func(config.Config) (_ voice.Transcriber, release func(), err error)
	// NewAgent returns a core that has the stored settings and every feature, and does no work.
	NewAgent func(context.Context) (*agent.Agent, error)
	// Health returns what the channels' receivers have last reported.
	Health func(context.Context, *db.Queries) ([]db.ListHealthRow, error)
}

// Verdict is how a check came out.
type Verdict int

// The verdicts.
const (
	Works Verdict = iota
	Warning
	Failed
)

// Finding is a check's verdict and its reason, which holds no secret.
type Finding struct {
	Verdict Verdict
	Text    string
}

// warning marks a fault with which Bridge still works.
func warning(err error) error { return &channels.Warning{Err: err} }

func isWarning(err error) bool { return errors.As(err, new(*channels.Warning)) }

// check tries what one section of the settings describes, and says what it found.
type check struct {
	section string
	on      bool
	limit   time.Duration
	run     func(context.Context) (string, error)
}

// A model's check gets more time, since the model may have to be loaded first.
const serviceLimit, modelLimit = 30 * time.Second, 3 * time.Minute

// Test runs the check of one section, such as "voice" or "profiles.small".
func (d Doctor) Test(ctx context.Context, settings config.Config, section string) Finding {
	all := d.checks(settings)
	at := slices.IndexFunc(all, func(c check) bool { return c.section == section })
	if at < 0 {
		return Finding{Failed, d.Say.Sprintf("%s is switched off in the settings", section)}
	}
	return d.run(ctx, settings, all[at])
}

func (d Doctor) run(ctx context.Context, settings config.Config, c check) Finding {
	defer progress.Start(d.Say.Sprintf("Testing %s", c.section))()
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	found, err := c.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = text.Errorf("no answer came in time; check the address, the network, and that the server runs")
	}
	return d.finding(settings, found, err)
}

func (d Doctor) finding(settings config.Config, found string, err error) Finding {
	verdict := Works
	if isWarning(err) {
		verdict, found = Warning, text.Explain(d.Say, err)
	} else if err != nil {
		verdict, found = Failed, text.Explain(d.Say, err)
	}
	// A server's answer may repeat a secret, or hold control characters that the terminal would obey.
	return Finding{verdict, strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, redact.Strict(settings.Secrets()).Known(found))}
}
