package assistants

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/textedit"
)

// fileChange is the input of an action whose work is done by an action on files.
type fileChange interface {
	check(action.Env) error
	onFiles() fileInput
	receipt(*text.Printer) string
}

// fileInput is the input of write_file, move_file or delete_file.
type fileInput struct {
	Path    string `json:"path,omitempty"`
	Content string `json:"content,omitempty"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
}

func changes(core feature.Core) []*action.Action {
	return []*action.Action{
		action.New(through(core, "write_file", action.Spec[createInput]{
			ID: "create_assistant", Title: "Create assistant", Description: "Create an assistant. Change one with edit_file.", Risk: action.Medium,
		})),
		renaming(core),
		deletingFolder[deleteInput](core, "SOUL.md", "delete_assistant", "Delete assistant", "Delete an assistant with its own skills."),
		action.New(through(core, "write_file", action.Spec[createSkillInput]{
			ID: "create_skill", Title: "Create skill", Description: "Create a skill. Change one with edit_file.", Risk: action.Medium,
		})),
		deletingFolder[skillInput](core, "SKILL.md", "delete_skill", "Delete skill", "Delete a skill with its files."),
	}
}

// renaming moves an assistant's folder, and renames the assistant in the rows that refer to it.
func renaming(core feature.Core) *action.Action {
	rename := through(core, "move_file", action.Spec[renameInput]{
		ID: "rename_assistant", Title: "Rename assistant", Description: "Give an assistant another id.", Risk: action.Medium,
	})
	move, moveBack := rename.Apply, rename.Restore
	rename.Apply = func(ctx context.Context, env action.Env, in renameInput) (action.Outcome, error) {
		outcome, err := move(ctx, env, in)
		if err != nil {
			return outcome, err
		}
		outcome.Text = env.Say.Sprintf("Renamed.")
		outcome.Then = func(ctx context.Context, tx *db.Tx) error {
			return tx.RenameAssistant(ctx, in.To, env.Workspace.ID, in.ID)
		}
		return outcome, nil
	}
	rename.Restore = func(ctx context.Context, env action.Env, in renameInput, saved action.Saved) error {
		if err := moveBack(ctx, env, in, saved); err != nil {
			return err
		}
		return env.DB.RenameAssistant(ctx, in.ID, env.Workspace.ID, in.To)
	}
	return action.New(rename)
}

// through completes spec so that the action on files with the given id does the work, with its diff and its Undo.
func through[In fileChange](core feature.Core, id string, spec action.Spec[In]) action.Spec[In] {
	spec.Capability, spec.Why, spec.Hazard = capability, "This changes my instructions.", action.Instructs
	spec.Preview = func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
		onFiles := feature.Installed(core, id)
		if err := env.Permits(onFiles.Capability); err != nil {
			return action.Preview{}, err
		}
		if err := in.check(env); err != nil {
			return action.Preview{}, err
		}
		preview, err := onFiles.Preview(ctx, env, string(action.Keep(in.onFiles())))
		preview.AlwaysAsks, preview.Why = true, spec.Why
		return preview, err
	}
	spec.Apply = func(ctx context.Context, env action.Env, in In) (action.Outcome, error) {
		outcome, err := feature.Installed(core, id).Apply(ctx, env, string(action.Keep(in.onFiles())))
		outcome.Receipt = in.receipt(env.Say)
		return outcome, err
	}
	spec.Restore = func(ctx context.Context, env action.Env, in In, saved action.Saved) error {
		return feature.Installed(core, id).Restore(ctx, env, string(action.Keep(in.onFiles())), saved)
	}
	return spec
}

// deletingFolder returns an action that deletes a folder. Its card also shows the text of the folder's main file.
func deletingFolder[In fileChange](core feature.Core, file, id, title, description string) *action.Action {
	spec := through(core, "delete_file", action.Spec[In]{ID: id, Title: title, Description: description, Risk: action.Destructive})
	listFolder := spec.Preview
	spec.Preview = func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
		preview, err := listFolder(ctx, env, in)
		if err != nil {
			return preview, err
		}
		name := path.Join(in.onFiles().Path, file)
		if content, _ := readText(env, name); content != "" { // A file that cannot be read is still listed.
			preview.Detail += "\n" + textedit.Diff(name, []byte(content), nil)
			preview.Diff = true
		}
		return preview, nil
	}
	return action.New(spec)
}

func mustBeFree(env action.Env, id, except string) error {
	if !assistant.ValidID(id) {
		return text.Errorf("an assistant's id is one word of up to 24 letters, digits, _ and -")
	}
	if slices.ContainsFunc(assistant.ListIn(env.Folder), func(taken string) bool { return taken != except && strings.EqualFold(taken, id) }) {
		return text.Errorf("there is an assistant %q already", id)
	}
	return nil
}

func mustHaveFolder(env action.Env, id string) error {
	if id == assistant.Main {
		return text.Errorf("main always exists, under that id; edit SOUL.md to change its name or instructions")
	}
	return mustExist(env, id)
}

type createInput struct {
	ID           string `json:"id" jsonschema:"one word"`
	Instructions string `json:"instructions" jsonschema:"its SOUL.md"`
}

func (in createInput) check(env action.Env) error {
	if err := mustBeFree(env, in.ID, ""); err != nil {
		return err
	}
	_, err := assistant.Parse(in.ID, in.onFiles().Content)
	return err
}

func (in createInput) receipt(say *text.Printer) string {
	return say.Sprintf("Created the assistant %s.", action.Stress(in.ID))
}

func (in createInput) onFiles() fileInput {
	return fileInput{Path: assistant.File(in.ID), Content: strings.ReplaceAll(strings.TrimSpace(in.Instructions), "\r\n", "\n") + "\n"}
}

type renameInput struct {
	ID string `json:"id"`
	To string `json:"to"`
}

func (in renameInput) check(env action.Env) error {
	if err := mustHaveFolder(env, in.ID); err != nil {
		return err
	}
	return mustBeFree(env, in.To, in.ID)
}

func (in renameInput) receipt(say *text.Printer) string {
	return say.Sprintf("Renamed the assistant %s to %s.", in.ID, action.Stress(in.To))
}

func (in renameInput) onFiles() fileInput {
	return fileInput{From: assistant.Folder(in.ID), To: assistant.Folder(in.To)}
}

// deleteInput leaves the dialogs as they are: main answers in them until it is undone.
type deleteInput idInput

func (in deleteInput) check(env action.Env) error { return mustHaveFolder(env, in.ID) }

func (in deleteInput) receipt(say *text.Printer) string {
	return say.Sprintf("Deleted the assistant %s.", action.Stress(in.ID))
}

func (in deleteInput) onFiles() fileInput {
	return fileInput{Path: assistant.Folder(in.ID)}
}

type skillInput struct {
	Name      string `json:"name"`
	Assistant string `json:"assistant,omitempty" jsonschema:"if it is one assistant's own"`
}

func (in skillInput) check(env action.Env) error {
	if in.Name == "." || in.Name == ".." || path.Base(in.Name) != in.Name || in.Name == "/" {
		return text.Errorf("%.64q is not the name of a skill; /skills lists them", in.Name)
	}
	return mustExist(env, cmp.Or(in.Assistant, assistant.Main))
}

func (in skillInput) receipt(say *text.Printer) string {
	return say.Sprintf("Deleted the skill %s.", action.Stress(in.Name))
}

func (in skillInput) onFiles() fileInput {
	return fileInput{Path: path.Join(assistant.Folder(cmp.Or(in.Assistant, assistant.Main)), "skills", in.Name)}
}

type createSkillInput struct {
	skillInput
	Description  string `json:"description" jsonschema:"what it does, and when to use it"`
	Instructions string `json:"instructions"`
}

var validSkillName = text.Name(`[\p{Ll}\p{Lo}\p{N}][\p{Ll}\p{Lo}\p{N}-]*`, 64)

func (in createSkillInput) check(env action.Env) error {
	taken, err := readText(env, in.onFiles().Path)
	switch {
	case !validSkillName(in.Name):
		return text.Errorf("a skill's name is up to 64 small letters, digits and -")
	case strings.TrimSpace(in.Description) == "":
		return text.Errorf("a skill needs a description, which says when to use it")
	case taken != "":
		return text.Errorf("there is a skill %q already", in.Name)
	}
	if err := in.skillInput.check(env); err != nil {
		return err
	}
	return err
}

func (in createSkillInput) receipt(say *text.Printer) string {
	return say.Sprintf("Created the skill %s.", action.Stress(in.Name))
}

func (in createSkillInput) onFiles() fileInput {
	// Go's quoting is also YAML's.
	description, instructions := strings.TrimSpace(in.Description), strings.TrimSpace(in.Instructions)
	content := fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n\n%s\n", in.Name, description, instructions)
	return fileInput{Path: path.Join(in.skillInput.onFiles().Path, "SKILL.md"), Content: content}
}
