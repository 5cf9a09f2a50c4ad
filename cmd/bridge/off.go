package main

import (
	"strings"

	"bridge/agent/feature"
	"bridge/docs"
	"bridge/internal/text"
)

// whyOff says how to switch on the optional part that has a capability. It is nil for any other.
func (h *home) whyOff(capability string) error {
	switchedOff := func(key string) error {
		return text.Errorf("it is switched off; set %s to true in bridge.toml, and restart Bridge", key)
	}
	switch capability {
	case "calendar", "calendar_sources":
		if h.Modules.Calendar.URL == "" {
			return text.Errorf("no calendar is connected; run `bridge setup` on the server, and restart Bridge")
		}
		return switchedOff("modules.calendar.enabled")
	case "mail":
		if !h.Modules.Mail.Email().On() {
			return text.Errorf("no mailbox is connected; run `bridge setup` on the server, and restart Bridge")
		}
		return switchedOff("modules.mail.enabled")
	case "trackers":
		if h.Modules.Tasks.Enabled {
			return text.Errorf("no tracker is connected; run `bridge setup` on the server")
		}
		return switchedOff("modules.tasks.enabled")
	case "tasks", "reminders":
		return switchedOff("modules." + capability + ".enabled")
	case "shell":
		return switchedOff("shell.enabled")
	case "web":
		return text.Errorf("no search service is set; set web.searxng_url or web.brave_key")
	}
	return nil
}

// standIns answer the commands of the modules that are off. /help does not list them.
func (h *home) standIns() (f feature.Feature) {
	for _, m := range []struct {
		enabled             bool
		command, capability string
	}{
		{h.Modules.Calendar.Enabled, "calendar", "calendar"},
		{h.Modules.Mail.Enabled, "mail", "mail"},
		{h.Modules.Tasks.Enabled, "tasks", "tasks"},
		{h.Modules.Reminders.Enabled, "remind", "reminders"},
	} {
		if !m.enabled {
			f.Off = append(f.Off, feature.Off{Capability: m.capability, Command: m.command, Why: h.whyOff(m.capability)})
		}
	}
	return f
}

// explainMissing is the error for an action that is not installed since its part is off, or nil.
func (h *home) explainMissing(id string) error {
	for _, a := range documentedActions() {
		if why := h.whyOff(a.capability); a.id == id && why != nil {
			return text.Errorf("there is no action %q: %w", id, why)
		}
	}
	return nil
}

type documentedAction struct{ id, capability, does string }

// documentedActions reads the generated reference, which has the parts that are off too, and
// needs no database.
func documentedActions() (all []documentedAction) {
	page, _ := docs.Pages.ReadFile("actions.md") // it is built in
	capability := ""
	for line := range strings.SplitSeq(string(page), "\n") {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			capability = heading
		} else if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.Trim(line, "| "), " | ")
			all = append(all, documentedAction{strings.Trim(cells[0], "`"), capability, cells[len(cells)-1]})
		}
	}
	return all
}
