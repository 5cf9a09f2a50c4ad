package assistants

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/assistant"
	"bridge/internal/text"
)

// ref stands for a folder's name in a command, as one word that fits a button.
func ref(name string) string {
	if len(name) > 40 || strings.ContainsFunc(name, unicode.IsSpace) {
		return fmt.Sprintf("#%x", crc32.ChecksumIEEE([]byte(name)))
	}
	return name
}

// resolve returns the name that a word means, or else the word.
func resolve(names []string, word string) string {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) || ref(name) == word })
	if i < 0 || slices.Contains(names, word) {
		return word
	}
	return names[i]
}

// choices has a button for each name, and leaves room for four more.
func choices(prefix string, names []string) (buttons []channels.Button) {
	for _, name := range names[:min(len(names), command.MaxButtons-4)] {
		buttons = append(buttons, command.Button(text.Line(name, 40), prefix+" "+ref(name), strings.ToLower(name)))
	}
	return buttons
}

func verbButton(label, name, verb string) channels.Button {
	return command.Button(label, name+" "+verb, verb)
}

func assistantCommand(_ context.Context, req command.Request) (command.Response, error) {
	say, all := req.Say, assistant.ListIn(req.Folder)
	verb, args := command.FirstWord(req.Args)
	word, rest := command.FirstWord(args)
	id := resolve(all, word)
	verb = strings.ToLower(verb)
	switch {
	case verb == "":
		return listAssistants(req, all)
	case verb == "new" && word == "":
		return command.Await(say.Sprintf("What shall it be called, in one word?"), "/assistant new")
	case verb == "new" && rest == "" && mustBeFree(req.Env, word, "") == nil:
		return command.Await(say.Sprintf("What are its instructions?"), "/assistant new "+word)
	case verb == "new":
		return command.Do("create_assistant", createInput{word, rest})
	case (verb == "rename" || verb == "delete") && word == "" && len(all) == 1:
		return command.Note(say.Sprintf("There is only main, which always exists."), nil)
	case (verb == "rename" || verb == "delete") && word == "":
		return command.Markdown(say.Sprintf("Which one?"), choices("/assistant "+verb, all[1:])...)
	case verb == "rename" && rest == "":
		return command.Await(say.Sprintf("What shall it be called, in one word?"), "/assistant rename "+word)
	case verb == "rename":
		return command.Do("rename_assistant", renameInput{id, rest})
	case verb == "delete":
		return command.Do("delete_assistant", deleteInput{resolve(all, args)})
	case verb == "show":
		return command.Do("show_instructions", showInput{Assistant: resolve(all, args)})
	case verb == "use":
		return command.Do("switch_assistant", idInput{resolve(all, args)})
	}
	return command.Do("switch_assistant", idInput{resolve(all, req.Args)})
}

func listAssistants(req command.Request, all []string) (command.Response, error) {
	say, current := req.Say, active(req.Env)
	lines := []string{say.Sprintf("Which assistant shall answer in this dialog?") + "\n"}
	for _, id := range all {
		line := "**" + markup.Escape(id) + "** "
		if id == current {
			line += say.Sprintf("(this one)") + " "
		}
		lines = append(lines, strings.TrimSpace(line+markup.Escape(describe(req.Env, id))))
	}
	buttons := append(choices("/assistant use", all),
		verbButton(say.Sprintf("New"), "/assistant", "new"), verbButton(say.Sprintf("Show"), "/assistant", "show"))
	if len(all) > 1 {
		buttons = append(buttons,
			verbButton(say.Sprintf("Rename"), "/assistant", "rename"), verbButton(say.Sprintf("Delete"), "/assistant", "delete"))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

func skillsCommand(_ context.Context, req command.Request) (command.Response, error) {
	say := req.Say
	a, err := assistant.Load(req.Folder, req.Dialog.Assistant)
	if err != nil {
		return req.Refuse(err)
	}
	var names []string
	for _, skill := range a.Skills {
		names = append(names, skill.Name)
	}
	switch verb, args := command.FirstWord(req.Args); strings.ToLower(verb) {
	case "":
		return listSkills(say, a, names)
	case "new":
		return newSkill(say, args)
	case "delete":
		if args == "" {
			return command.Markdown(say.Sprintf("Which one?"), choices("/skills delete", names)...)
		}
		in := skillInput{Name: resolve(names, args)}
		if skill, _ := a.Skill(in.Name); strings.HasPrefix(skill.Folder, assistant.Folder(a.ID)) {
			in.Assistant = a.ID
		}
		return command.Do("delete_skill", in)
	case "show":
		return command.Do("show_instructions", showInput{Skill: resolve(names, args)})
	}
	return command.Do("show_instructions", showInput{Skill: resolve(names, req.Args)})
}

// newSkill takes a name, a line of description, and the instructions below.
func newSkill(say *text.Printer, args string) (command.Response, error) {
	name, rest := command.FirstWord(args)
	description, instructions, _ := strings.Cut(rest, "\n")
	name = strings.ToLower(name)
	switch {
	case name == "":
		return command.Await(say.Sprintf("What shall it be called, in one word?"), "/skills new")
	case rest == "":
		return command.Await(say.Sprintf("Say on the first line when to use it, and below that what to do."), "/skills new "+name)
	}
	return command.Do("create_skill", createSkillInput{skillInput{Name: name}, description, instructions})
}

func listSkills(say *text.Printer, a assistant.Assistant, names []string) (command.Response, error) {
	var lines []string
	buttons := append(choices("/skills show", names), verbButton(say.Sprintf("New"), "/skills", "new"))
	if len(names) == 0 {
		lines = append(lines, say.Sprintf("There are no skills. A skill is a file `skills/NAME/SKILL.md` in the workspace."))
	} else {
		buttons = append(buttons, verbButton(say.Sprintf("Delete"), "/skills", "delete"))
	}
	for _, skill := range a.Skills {
		lines = append(lines, "**"+markup.Escape(skill.Name)+"** "+markup.Escape(text.Line(skill.Description, 160)))
	}
	for _, problem := range a.Problems {
		lines = append(lines, "⚠️ "+say.Sprintf("A skill is left out: %s.", markup.Escape(text.Explain(say, problem))))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}
