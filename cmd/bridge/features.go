package main

import (
	"os"
	"path/filepath"

	"bridge/agent/artifacts"
	"bridge/agent/attachments"
	"bridge/agent/changes"
	"bridge/agent/feature"
	"bridge/agent/history"
	"bridge/agent/jobs"
	"bridge/agent/memory"
	"bridge/agent/people"
	"bridge/agent/policy"
	"bridge/agent/privacy"
	"bridge/agent/spaces"
	"bridge/agent/tools/assistants"
	"bridge/agent/tools/documents"
	"bridge/agent/tools/files"
	"bridge/agent/tools/mcp"
	"bridge/agent/tools/shell"
	"bridge/agent/tools/support"
	"bridge/agent/tools/web"
	"bridge/agent/welcome"
	"bridge/modules"
	"bridge/modules/calendar"
	"bridge/modules/mail"
	"bridge/modules/reminders"
	"bridge/modules/tasks"
)

// features lists all that plugs into the agent, but the modules, in the order of /help and of
// the prompt.
func (h *home) features(s feature.Services) []feature.Feature {
	return []feature.Feature{
		files.New(s.Redactor),

		welcome.New(h.HasModel()),
		history.New(s),
		changes.New(),
		spaces.New(s),
		privacy.New(s, h.Privacy),

		assistants.New(s),
		memory.New(s),
		artifacts.New(s, h.Artifacts),

		documents.Reader{Redactor: s.Redactor, CacheDir: filepath.Join(h.Home, "cache"), UnpackedMiB: s.Limits.UnpackedMiB}.Feature(),
		attachments.New(s, h.Privacy.Attachments),

		web.New(h.Web),
		shell.New(h.Shell, h.Home),
		mcp.New(h.MCP),

		jobs.New(s),
		policy.New(s),
		people.Feature(),

		support.New(s, support.Settings{Running: h.Config, Environ: os.Environ(), Store: h.store, Vet: h.vet}),
		h.standIns(),
	}
}

// modules makes those that are switched on.
func (h *home) modules(s feature.Services) (on []modules.Module, err error) {
	for _, m := range []struct {
		enabled bool
		make    func() (modules.Module, error)
	}{
		{h.Modules.Calendar.Enabled, func() (modules.Module, error) {
			return calendar.New(s, h.Modules.Calendar, h.Modules.Mail.Address).Module(), nil
		}},

		{h.Modules.Tasks.Enabled, func() (modules.Module, error) { return tasks.New(s, h.Modules.Tasks).Module(), nil }},

		{h.Modules.Reminders.Enabled, func() (modules.Module, error) { return reminders.New(s), nil }},

		{h.Modules.Mail.Enabled, func() (modules.Module, error) {
			settings, save := h.store.Rotated(h.Modules.Mail.Email())
			return mail.New(s, settings, save)
		}},
	} {
		if !m.enabled {
			continue
		}
		module, err := m.make()
		if err != nil {
			return nil, err
		}
		on = append(on, module)
	}
	return on, nil
}
