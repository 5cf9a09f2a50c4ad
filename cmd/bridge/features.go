package main

import (
	"os"
	"path/filepath"

	"bridge/agent/feature"
	"bridge/features/artifacts"
	"bridge/features/assistants"
	"bridge/features/attachments"
	"bridge/features/calendar"
	"bridge/features/changes"
	"bridge/features/chat"
	"bridge/features/documents"
	"bridge/features/files"
	"bridge/features/history"
	"bridge/features/jobs"
	"bridge/features/mail"
	"bridge/features/mcp"
	"bridge/features/members"
	"bridge/features/memory"
	"bridge/features/permissions"
	"bridge/features/privacy"
	"bridge/features/reminders"
	"bridge/features/shell"
	"bridge/features/support"
	"bridge/features/tasks"
	"bridge/features/web"
	"bridge/features/workspaces"
)

// features lists all that plugs into the agent, but the modules, in the order of /help and of
// the prompt.
func (h *home) features(s feature.Services) []feature.Feature {
	return []feature.Feature{
		chat.New(s),
		files.New(s.Redactor),

		support.Welcome(s, h.HasModel()),
		history.New(s),
		changes.New(),
		workspaces.New(s),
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
		permissions.New(s),
		members.New(),

		support.New(s, support.Settings{Running: h.Config, Environ: os.Environ(), Store: h.store, Vet: h.vet}),
		h.standIns(),
	}
}

// modules makes those that are switched on.
func (h *home) modules(s feature.Services) (on []feature.Feature, err error) {
	for _, m := range []struct {
		enabled bool
		make    func() (feature.Feature, error)
	}{
		{h.Modules.Calendar.Enabled, func() (feature.Feature, error) {
			return calendar.New(s, h.Modules.Calendar, h.Modules.Mail.Address).Feature(), nil
		}},

		{h.Modules.Tasks.Enabled, func() (feature.Feature, error) { return tasks.New(s, h.Modules.Tasks).Feature(), nil }},

		{h.Modules.Reminders.Enabled, func() (feature.Feature, error) { return reminders.New(s), nil }},

		{h.Modules.Mail.Enabled, func() (feature.Feature, error) {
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
