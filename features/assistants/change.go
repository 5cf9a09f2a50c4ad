package assistants

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/db"
	"bridge/features/files"
	"bridge/internal/assistant"
	"bridge/internal/text"
)

// fileChange is the input of an action that is carried out by an action on files, whose input is F.
type fileChange[F any] interface {
	check(action.Env) error
	onFiles() F
}

func changes() []*action.Action {
	rename := through[renameInput](files.Move, "rename_assistant", "Rename assistant", "Give an assistant another id.")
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
	return []*action.Action{
		action.New(through[createInput](files.Write, "create_assistant", "Create assistant", "Create an assistant. Change one with edit_file.")),
		action.New(rename),
		action.New(through[deleteInput](deleting("SOUL.md"), "delete_assistant", "Delete assistant", "Delete an assistant with its own skills.")),
		action.New(through[createSkillInput](files.Write, "create_skill", "Create skill", "Create a skill. Change one with edit_file.")),
		action.New(through[skillInput](deleting("SKILL.md"), "delete_skill", "Delete skill", "Delete a skill with its files.")),
	}
}

// through has an action on files do the work, with that action's risk, diff and Undo.
func through[In fileChange[F], F any](spec action.Spec[F], id, title, description string) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: spec.Risk,
		Preview: func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
			if err := cmp.Or(env.Permits(spec.Capability), in.check(env)); err != nil {
				return action.Preview{}, err
			}
			preview, err := spec.Preview(ctx, env, in.onFiles())
			preview.Guarded = true
			return preview, err
		},
		Apply: func(ctx context.Context, env action.Env, in In) (action.Outcome, error) {
			return spec.Apply(ctx, env, in.onFiles())
		},
		Restore: func(ctx context.Context, env action.Env, in In, saved action.Saved) error {
			return spec.Restore(ctx, env, in.onFiles(), saved)
		},
	}
}

// deleting is the deletion of a folder, whose card also has the diff of its chief file.
func deleting(file string) action.Spec[files.DeleteInput] {
	spec := files.Delete
	spec.Preview = func(ctx context.Context, env action.Env, in files.DeleteInput) (action.Preview, error) {
		preview, err := files.Delete.Preview(ctx, env, in)
		name := path.Join(in.Path, file)
		if content, _ := readText(env, name); content != "" { // one that cannot be read is still listed
			preview.Detail, preview.Diff = preview.Detail+"\n"+files.Diff(name, []byte(content), nil), true
		}
		return preview, err
	}
	return spec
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
	_, err := assistant.Parse(in.ID, in.onFiles().Content)
	return cmp.Or(mustBeFree(env, in.ID, ""), err)
}

func (in createInput) onFiles() files.WriteInput {
	return files.WriteInput{Path: assistant.File(in.ID), Content: strings.ReplaceAll(strings.TrimSpace(in.Instructions), "\r\n", "\n") + "\n"}
}

type renameInput struct {
	ID string `json:"id"`
	To string `json:"to"`
}

func (in renameInput) check(env action.Env) error {
	return cmp.Or(mustHaveFolder(env, in.ID), mustBeFree(env, in.To, in.ID))
}

func (in renameInput) onFiles() files.MoveInput {
	return files.MoveInput{From: assistant.Folder(in.ID), To: assistant.Folder(in.To)}
}

// deleteInput leaves the dialogs as they are: main answers in them until it is undone.
type deleteInput idInput

func (in deleteInput) check(env action.Env) error { return mustHaveFolder(env, in.ID) }
func (in deleteInput) onFiles() files.DeleteInput {
	return files.DeleteInput{Path: assistant.Folder(in.ID)}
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

func (in skillInput) onFiles() files.DeleteInput {
	return files.DeleteInput{Path: path.Join(assistant.Folder(cmp.Or(in.Assistant, assistant.Main)), "skills", in.Name)}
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
	return cmp.Or(in.skillInput.check(env), err)
}

func (in createSkillInput) onFiles() files.WriteInput {
	// Go's quoting is also YAML's.
	content := fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n\n%s\n", in.Name, strings.TrimSpace(in.Description), strings.TrimSpace(in.Instructions))
	return files.WriteInput{Path: path.Join(in.skillInput.onFiles().Path, "SKILL.md"), Content: content}
}
