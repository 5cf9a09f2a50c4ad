package main

import (
	"os"
	"slices"
	"strings"

	"bridge/agent/feature"
	"bridge/docs"
	"bridge/features/artifacts"
	"bridge/features/assistants"
	"bridge/features/attachments"
	"bridge/features/brief"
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
	"bridge/features/openclaw"
	"bridge/features/permissions"
	"bridge/features/privacy"
	"bridge/features/reminders"
	"bridge/features/shell"
	"bridge/features/support"
	"bridge/features/tasks"
	"bridge/features/web"
	"bridge/features/workspaces"
	"bridge/internal/text"
)

// features lists all that plugs into the agent, in the order of /help and of the prompt.
func (h *home) features(s feature.Services) ([]feature.Feature, error) {
	convert := documents.NewConverter(s, h.Home).Convert
	mailbox, err := mail.New(s, h.Modules.Mail, h.store, mail.Parts{Files: attachments.Source{}, Convert: convert})
	if err != nil {
		return nil, err
	}
	signIn, err := calendar.SignIn(h.Modules.Mail, h.store)
	if err != nil {
		return nil, err
	}
	return []feature.Feature{
		chat.New(s),
		files.New(s.Redactor, s.Limits.UnpackedMiB),
		support.Welcome(s, h.HasModel()),
		history.New(s),
		changes.New(),
		workspaces.New(s),
		privacy.New(s, h.Privacy),
		assistants.New(s),
		memory.New(s),
		artifacts.New(s, h.Artifacts),
		documents.New(s, h.Home),
		attachments.New(s, h.Privacy.Attachments),
		web.New(h.Web, convert),
		shell.New(h.Shell, h.Home),
		mcp.New(h.MCP, h.logins()),
		jobs.New(s),
		permissions.New(s),
		members.New(),
		support.New(s, support.Settings{Running: h.Config, Environ: os.Environ(), Store: h.store, Vet: h.vet}),
		calendar.New(s, h.Modules.Calendar, h.Modules.Mail.Address, mailbox, signIn),
		tasks.New(s, h.Modules.Tasks),
		reminders.New(s, h.Modules.Reminders),
		mailbox.Feature,
		brief.New(s),
		openclaw.New(s.Redactor),
	}, nil
}

// explainMissing returns the error for an action that is missing because the settings leave it out, or else nil.
func explainMissing(features []feature.Feature, id string) error {
	documented := documentedActions()
	at := slices.IndexFunc(documented, func(a documentedAction) bool { return a.id == id })
	for _, f := range features {
		for _, off := range f.Off {
			if at >= 0 && off.Capability == documented[at].capability {
				return text.Errorf("there is no action %q: %w", id, off.Why)
			}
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
