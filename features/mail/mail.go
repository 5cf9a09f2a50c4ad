// Package mail is the owner's own mailbox: searching, reading, triage, filing and sending. The
// mail stays on its server, and only what triage makes of it is stored.
package mail

import (
	"context"
	"sync"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/config"
	"bridge/db/settingstore"
	"bridge/internal/docpart"
	"bridge/internal/mailio"
	"bridge/internal/phrases"
	"bridge/internal/text"
	"bridge/llm"
)

var capability = action.Capability{
	Name: "mail", From: trust.Own, Rank: 5, Summary: "triage, file, attachments",
	Owners: true, Mentions: `\b(e-?)?mail|письм|邮件`,
}

const reachesOthers = "This sends mail in your name."

// Parts are what the mailbox needs of other features.
type Parts struct {
	Files Files
	// Convert returns a part of a document as text, which names the tool if the document goes on.
	Convert func(ctx context.Context, env action.Env, tool, name string, content []byte, part docpart.Range) (string, error)
}

// Files are those that a mail can carry.
type Files interface {
	// Meant returns the exact path of the file that a model means.
	Meant(ctx context.Context, env action.Env, written string) (string, error)
	Read(ctx context.Context, env action.Env, exact string) (channels.File, error)
}

type service struct {
	feature.Services
	Parts
	account *mailio.Account
	// triaging keeps two requests from analysing the same mail.
	triaging sync.Mutex
}

// Mailbox is the feature, and in its methods what cmd/bridge can pass to other features.
type Mailbox struct {
	Feature feature.Feature
	// service is nil while the module is off.
	service *service
}

// New returns the mailbox. It checks the settings, and uses no network. The store keeps a replaced OAuth refresh token.
func New(services feature.Services, settings config.Mail, store *settingstore.Store, parts Parts) (Mailbox, error) {
	if !settings.Enabled {
		why := config.SwitchedOff("modules.mail.enabled")
		if !settings.Email().On() {
			why = text.Errorf("no mailbox is connected; run `bridge setup` on the server, and restart Bridge")
		}
		return Mailbox{Feature: feature.Feature{Off: []feature.Off{{Capability: capability.Name, Command: "mail", Why: why}}}}, nil
	}
	login, saveToken := store.Rotated(settings.Email())
	account, err := mailio.NewAccount("modules.mail", mailio.Settings(login), saveToken)
	if err != nil {
		return Mailbox{}, err
	}
	s := &service{Services: services, Parts: parts, account: account}
	return Mailbox{service: s, Feature: feature.Feature{
		Module: "mail", Today: s.today, Hints: s.hints,
		Actions: s.actions(), Finders: []action.Finder{{Capability: capability, Find: s.find}},
		Commands: []command.Command{{
			Name: "mail", Args: "[words | triage | send ADDRESS SUBJECT]", Summary: "Show your mailbox",
			Answers:  command.Answers{"reply …": phrases.IsAnyText, "move …": phrases.IsName},
			Detached: true, Capability: capability, Run: s.command,
		}},
	}}, nil
}

func (s *service) actions() []*action.Action {
	return append([]*action.Action{
		action.New(action.Spec[query]{
			ID: "mail_search", Title: "Search mail", Description: "Search or list mail, newest first.",
			Everyday: &action.Form{Description: "Check or search email.", Fields: "words? unread?"},
			Small: &action.Form{
				Name: "check_email", Description: "Check or search the email inbox.", Fields: "words?",
				Examples: []llm.Example{
					{Says: "Что мне пишет банк?", Input: `{"words":"банк"}`},
				},
			},
			Capability: capability, Apply: inSession(s, session.searchAction),
		}),
		action.New(action.Spec[idInput]{
			ID: "mail_read", Title: "Read mail", Description: "Read a mail with its thread.",
			Everyday:   &action.Form{Description: "Read an email.", Fields: "id"},
			Capability: capability, Resolve: s.resolveRead, Apply: inSession(s, session.read),
		}),
		action.New(action.Spec[query]{
			ID: "mail_triage", Title: "Triage mail",
			Description: "As mail_search, with summaries and what needs an answer. Only if the user asks for that.",
			Capability:  capability, Apply: inSession(s, session.triageAction),
		}),
		action.New(action.Spec[message]{
			ID: "mail_draft", Title: "Save draft", Description: "Save a mail in Drafts, unsent.",
			Everyday: &action.Form{Description: "Save an email unsent.", Fields: "to? subject? text"},
			Small: &action.Form{
				Name: "save_draft", Description: "Save an email unsent, only if the user asks for a draft.", Fields: "to? subject text",
			},
			Capability: capability, Risk: action.Low, Hazard: action.Harmless, Resolve: s.resolveMessage,
			Preview: inSession(s, session.previewDraft), Apply: inSession(s, session.draft), Restore: undoing[message](s, session.discard),
		}),
		action.New(action.Spec[message]{
			ID: "mail_send", Title: "Send mail", Description: "Send a mail, a reply or a forward.",
			Everyday:   &action.Form{Description: "Send an email.", Fields: "to subject? text attachments? forwards?"},
			Small:      &action.Form{Name: "send_email", Description: "Send a new email.", Fields: "to subject text attachments?"},
			Capability: capability, Risk: action.High, Why: reachesOthers, Hazard: action.CarriesOut,
			Resolve: s.resolveMessage, Preview: inSession(s, session.previewSend), Apply: inSession(s, session.send),
		}),
		action.New(action.Spec[replyInput]{
			ID: "mail_reply", Title: "Send mail", Description: "Reply to someone's email.",
			Everyday: &action.Form{Description: "Reply to an email.", Fields: "sender text"},
			Small: &action.Form{
				Name: "reply_to_email", Fields: "sender text",
				Examples: []llm.Example{
					{Says: "Answer Ben that I accept", Input: `{"sender":"Ben","text":"I accept."}`},
				},
			},
			Capability: capability, Risk: action.High, Why: reachesOthers, Hazard: action.CarriesOut, Resolve: inSession(s, session.resolveReply),
		}),
		action.New(action.Spec[forwardInput]{
			ID: "mail_forward", Title: "Send mail", Description: "Forward an email with its attachments.",
			Small: &action.Form{
				Name: "forward_email", Description: "Forward an email to someone.", Fields: "subject to file?",
				Examples: []llm.Example{{Says: "Перешли билеты Борису", Input: `{"subject":"билеты","to":"Борис"}`}},
			},
			Capability: capability, Risk: action.High, Why: reachesOthers, Hazard: action.CarriesOut, Resolve: s.resolveForward,
		}),
		moving(s, "mail_move", "Move mail", "Move mails of one folder.", func(in move) move { return in }),
		moving(s, "mail_archive", "Archive mail", "Archive mails of one folder.", func(in idsInput) move { return move{in.IDs, "Archive"} }),
		action.New(action.Spec[flagInput]{
			ID: "mail_flag", Title: "Mark mail", Description: "Mark mails of one folder.", Capability: capability, Risk: action.Low,
			Hazard:  action.Harmless,
			Preview: inSession(s, session.previewMark), Apply: inSession(s, session.mark), Restore: undoing[flagInput](s, session.unmark),
		}),
	}, s.attachmentActions()...)
}
