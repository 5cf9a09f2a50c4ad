// Package welcome is /start: a greeting, and for the owner one real card to learn on.
package welcome

import (
	"context"
	"errors"
	"io/fs"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/db/settingstore"
	"bridge/features/files"
	"bridge/features/support"
	"bridge/internal/text"
)

const actionID, notePath = "write_welcome", "welcome.md"

// New returns the feature.
func New(hasModel bool) feature.Feature {
	start := func(ctx context.Context, req command.Request) (command.Response, error) {
		greeting := req.Say.Sprintf("Hello, I am Bridge. Write to me, or send a voice note or a file. Before a risky change I show you a card to confirm, and most changes can be undone. /help lists the commands.")
		if !hasModel {
			greeting += "\n\n" + req.Say.Sprintf("No model is set up, so only commands work. To add one, run `bridge setup` on the server.")
		}
		if due, err := cardIsDue(ctx, req.Env); err != nil {
			return command.Response{}, err
		} else if !due {
			return command.Markdown(greeting)
		}
		note := req.Say.Sprintf("# Welcome\n\nThis is your workspace. Ask Bridge to read, write or search the files here.\n")
		response, err := command.Do(actionID, files.WriteInput{Path: notePath, Content: note})
		response.Markdown = greeting + "\n\n" + req.Say.Sprintf("Try it on this card: read the preview, press Confirm, and then Undo.")
		return response, err
	}
	return feature.Feature{
		Actions:  []*action.Action{writeNote()},
		Commands: []command.Command{{Name: "start", Summary: "Say hello", AtOnce: true, Run: start}},
	}
}

// cardIsDue is true once: the first time that the card would work.
func cardIsDue(ctx context.Context, env action.Env) (bool, error) {
	if !env.Person.IsOwner || !env.Chat.Private() || !env.May(support.Capability) || checkNew(env, notePath) != nil {
		return false, nil //nolint:nilerr // The greeting does without the card.
	}
	return settingstore.FirstTime(ctx, env.DB, "welcome")
}

// writeNote is write_file for a new file only. The preview is made again at Confirm, so a file
// that has appeared since the card is safe too.
func writeNote() *action.Action {
	spec := files.Write
	spec.ID, spec.Description, spec.Capability = actionID, "Write the note that /start offers. It replaces no file.", support.Capability
	spec.Preview = func(ctx context.Context, env action.Env, in files.WriteInput) (action.Preview, error) {
		if err := checkNew(env, in.Path); err != nil {
			return action.Preview{}, err
		}
		return files.Write.Preview(ctx, env, in)
	}
	return action.New(spec)
}

func checkNew(env action.Env, path string) error {
	if err := env.Permits(files.Write.Capability); err != nil {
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
