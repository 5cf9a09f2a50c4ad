package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/prompt"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/llm"
)

// beginRequest returns the part of a request that comes before the history.
func (t *turnStep) beginRequest(ctx context.Context) (req llm.Request, err error) {
	var loadable []action.Capability
	req.Tools, loadable = t.agent.cards.Offer(ctx, t.env, slices.Concat(t.dialog.Dialog.Loaded, t.turn.OnlyThese))
	t.wording = t.Assistant.Word(t.env.Variables(), catalogue(loadable, t.Assistant.Skills))

	snapshot, err := t.snapshot(ctx)
	if err != nil {
		return req, err
	}
	warning := t.warning()
	if warning != t.dialog.Dialog.Warning && warning != "" {
		t.notices = append(t.notices, warning)
	}
	if warning != t.dialog.Dialog.Warning {
		t.atCommit(func(ctx context.Context, tx *db.Tx) error {
			return tx.SetWarning(ctx, t.dialog.Dialog.ID, warning)
		})
	}

	req.Options, req.System = llm.Options(t.Assistant.Options), prompt.System(t.wording.System, snapshot)
	if role := llm.Role(t.Assistant.PromptRole); role != "system" {
		req.System, req.Messages = "", []llm.Message{{Role: role, Text: t.agent.Redactor.Text(req.System)}}
	}
	return req, nil
}

// snapshot returns what features add to the prompt. It is stored under a line that names the
// capabilities that were not permitted, and is taken again when those change.
func (t *turnStep) snapshot(ctx context.Context) (snapshot string, err error) {
	var denied []string
	for _, c := range t.agent.cards.Capabilities() {
		if !t.env.May(c) {
			denied = append(denied, c.Name)
		}
	}
	heading, id := strings.Join(denied, " ")+"\n", t.dialog.Dialog.ID
	if kept := t.dialog.Dialog.Snapshot; kept != nil && strings.HasPrefix(*kept, heading) {
		return (*kept)[len(heading):], nil
	}
	// It is stored at once, with the dialog locked, so that nothing forgotten meanwhile is put back.
	err = t.agent.DB.InTx(ctx, func(tx *db.Tx) error {
		if err := tx.RenewSnapshot(ctx, id); err != nil {
			return err
		}
		parts := []string{introduction(t.env)}
		for _, f := range t.agent.features {
			if f.Snapshot != nil {
				part, err := f.Snapshot(ctx, t.env.In(tx))
				if err != nil {
					return err
				}
				parts = append(parts, strings.TrimSpace(part))
			}
		}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		snapshot = strings.Join(parts, "\n\n")
		return tx.SetSnapshot(ctx, id, new(heading+snapshot))
	})
	return snapshot, err
}

// introduction names the person of a private dialog. In a group, each message names its speaker.
func introduction(env action.Env) string {
	if env.Dialog.PersonID == nil || env.Person.Name == "" {
		return ""
	}
	return fmt.Sprintf("The user's name is %q.", text.Line(env.Person.Name, 80))
}

// warning says what is wrong with the assistant's files, short of keeping it from answering.
func (t *turnStep) warning() string {
	say := t.env.Say
	var lines []string
	warn := func(sentence string) { lines = append(lines, "⚠️ "+sentence) }
	if gone := t.Assistant.Replaces; gone != "" {
		warn(say.Sprintf("There is no assistant %s any more, so the main one answers; /assistant chooses another.", markup.Code(gone)))
	}
	for _, problem := range t.Assistant.Problems {
		warn(say.Sprintf("A skill is left out: %s.", markup.Escape(text.Explain(say, problem))))
	}
	for _, name := range t.wording.Unknown {
		warn(say.Sprintf("My instructions use %s, which has no value; /var sets one.", markup.Code("{{"+name+"}}")))
	}
	for _, name := range t.Assistant.Capabilities {
		if _, known := t.agent.cards.Capability(name); !known {
			warn(say.Sprintf("My instructions name the capability %s, which there is not; /permissions lists them.", markup.Code(name)))
		}
	}
	if kinds := redact.Kinds(t.agent.Redactor.Text(t.wording.System)); len(kinds) > 0 {
		lines = append(lines, say.Sprintf("Hidden from the model, in my instructions: %s.", strings.Join(kinds, ", ")))
	}
	return strings.Join(lines, "\n")
}

// catalogue lists what the model may load, in a line each.
func catalogue(capabilities []action.Capability, skills []assistant.Skill) string {
	var b strings.Builder
	for i, c := range capabilities {
		if i == 0 {
			b.WriteString("More tools; call " + action.LoadTool + " with the name first:\n")
		}
		fmt.Fprintf(&b, "- %s: %s\n", c.Name, c.Summary)
	}
	for i, skill := range skills {
		if i == 0 {
			b.WriteString("Skills; when one fits, call " + action.LoadTool + " with its name and follow it:\n")
		}
		fmt.Fprintf(&b, "- %s: %s\n", skill.Name, skill.Description)
	}
	return b.String()
}

type loadInput struct {
	Name string `json:"name"`
}

// load gives the model a capability's tools, or a skill's body, or both if they share the name.
func (a *Agent) load(ctx context.Context, env action.Env, in loadInput) (outcome action.Outcome, err error) {
	who, _ := a.AnswererOf(env) // one that cannot be read has no skills
	if skill, found := who.Assistant.Skill(in.Name); found {
		outcome.Text = fmt.Sprintf("[The skill's other files are under %s/]\n%s\n", skill.Folder, skill.Body)
	}
	c, known := a.cards.Capability(in.Name)
	switch refusal := env.Permits(c); {
	case known && refusal == nil:
	case outcome.Text != "":
		return outcome, nil
	case !known && a.cards.Knows(in.Name):
		outcome.Text, err = a.cards.Describe(ctx, env, in.Name)
		return outcome, err
	case refusal != nil:
		return outcome, refusal
	default:
		return outcome, text.Errorf("there is no capability or skill %q", in.Name)
	}
	actions, err := a.cards.Of(ctx, c)
	outcome.Text += "You can now call:"
	for _, loaded := range actions {
		outcome.Text += " " + loaded.ToolName
	}
	outcome.Then = func(ctx context.Context, tx *db.Tx) error { return tx.LoadCapability(ctx, c.Name, env.Dialog.ID) }
	return outcome, err
}
