package support

import (
	"context"
	"errors"
	"io/fs"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/db/settingstore"
	"bridge/internal/text"
)

const welcomeID, notePath = "write_welcome", "welcome.md"

type welcome struct {
	core     feature.Core
	hasModel bool
}

// noteInput is also the input of write_file.
type noteInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Welcome returns /start, which greets a person, and gives the owner one real card to learn on.
// It is apart from [New] so that it can come early in /help.
func Welcome(services feature.Services, hasModel bool) feature.Feature {
	w := welcome{services.Core, hasModel}
	return feature.Feature{
		Actions:  []*action.Action{w.writeNote()},
		Commands: []command.Command{{Name: "start", Summary: "Say hello", AtOnce: true, Run: w.start}},
	}
}

func (w welcome) start(ctx context.Context, req command.Request) (command.Response, error) {
	greeting := req.Say.Sprintf("Hello, I am Bridge. Write to me, or send a voice note or a file. " +
		"Before a risky change I show you a card to confirm, and most changes can be undone. /help lists the commands.")
	if !w.hasModel {
		greeting += "\n\n" + req.Say.Sprintf("No model is set up, so only commands work. To add one, run `bridge setup` on the server.")
	}
	if due, err := w.cardIsDue(ctx, req.Env); err != nil {
		return command.Response{}, err
	} else if !due {
		return command.Markdown(greeting)
	}
	note := req.Say.Sprintf("# Welcome\n\nThis is your workspace. Ask Bridge to read, write or search the files here.\n")
	response, err := command.Do(welcomeID, noteInput{Path: notePath, Content: note})
	response.Markdown = greeting + "\n\n" + req.Say.Sprintf("Try it on this card: read the preview, press Confirm, and then Undo.")
	return response, err
}

// cardIsDue is true once: the first time that the card would work.
func (w welcome) cardIsDue(ctx context.Context, env action.Env) (bool, error) {
	if !env.Person.IsOwner || !env.Chat.Private() || !env.May(capability) || w.checkNew(env, notePath) != nil {
		return false, nil //nolint:nilerr // The greeting does without the card.
	}
	return settingstore.FirstTime(ctx, env.DB, "welcome")
}

// writeNote is write_file for a new file only. The preview is made again at Confirm, so a file
// that has appeared since the card is safe too.
func (w welcome) writeNote() *action.Action {
	return action.New(action.Spec[noteInput]{
		ID: welcomeID, Title: "Write file", Description: "Write the note that /start offers. It replaces no file.",
		Capability: capability, Risk: action.Medium, Hazard: action.InWorkspace,
		Why: "This card is for practice: a new file usually needs none.",
		Preview: func(ctx context.Context, env action.Env, in noteInput) (action.Preview, error) {
			if err := w.checkNew(env, in.Path); err != nil {
				return action.Preview{}, err
			}
			preview, err := w.writeFile().Preview(ctx, env, string(action.Keep(in)))
			preview.OnlyAdds = false
			return preview, err
		},
		Apply: func(ctx context.Context, env action.Env, in noteInput) (action.Outcome, error) {
			return w.writeFile().Apply(ctx, env, string(action.Keep(in)))
		},
		Restore: func(ctx context.Context, env action.Env, in noteInput, saved action.Saved) error {
			return w.writeFile().Restore(ctx, env, string(action.Keep(in)), saved)
		},
	})
}

func (w welcome) writeFile() *action.Action { return feature.Installed(w.core, "write_file") }

func (w welcome) checkNew(env action.Env, path string) error {
	if err := env.Permits(w.writeFile().Capability); err != nil {
		return err
	}
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	if path, err = root.ResolveEntry(path); err != nil {
		return err
	}
	if _, err := root.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return text.Errorf("%q exists, and is left as it is", path)
	}
	return nil
}
