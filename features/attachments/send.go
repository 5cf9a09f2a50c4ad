package attachments

import (
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/internal/sendable"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// readFile returns a workspace's file under the true spelling of its path.
func readFile(ctx context.Context, env action.Env, written string) (channels.File, error) {
	return action.InFolder(ctx, env, func(root workdir.Root) (file channels.File, err error) {
		if written, err = env.MeantFile(root, written); err != nil {
			return file, err
		}
		if file.Name, err = root.Resolve(written); err == nil {
			file.Data, err = root.Read(file.Name)
		}
		return file, err
	})
}

type sendInput struct {
	Path string `json:"path"`
}

// send is a Read: the file goes only to those who may read the workspace already.
func (a attachments) send(ctx context.Context, env action.Env, in sendInput) (action.Outcome, error) {
	file, err := readFile(ctx, env, in.Path)
	name := file.Name
	if err != nil {
		return action.Outcome{}, err
	} else if len(file.Data) == 0 {
		return action.Outcome{}, text.Errorf("%q is empty, and chats take no empty file", name)
	}
	file, redacted, err := sendable.File(a.Redactor, name, file.Data)
	if err != nil {
		return action.Outcome{}, err
	}
	result := env.Say.Sprintf("Sent.")
	if redacted != nil && (!workdir.InInbox(name) || env.Turn == nil) { // a model has no consent to learn that
		result = env.Say.Sprintf("Sent a copy with these redacted: %s. The file itself is unchanged.", strings.Join(redacted, ", "))
	}
	return action.Outcome{Text: result, Files: []channels.File{file}}, nil
}

func sendCommand(_ context.Context, r command.Request) (command.Response, error) {
	if r.Args == "" {
		return command.Await(r.Say.Sprintf("Which file? Give its path in the workspace."), "/send")
	}
	return command.Do("send_file", sendInput{r.Args})
}
