package attachments

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/workspace"
	"bridge/channels"
	"bridge/internal/redact"
	"bridge/internal/text"
)

func inWorkspace(env action.Env, use func(workspace.Root) error) error {
	root, err := env.Folder.Open()
	if err != nil {
		return workspace.Explain("the workspace", err)
	}
	defer root.Close()
	return use(root)
}

// readFile returns the true spelling of a path, and the file's content.
func readFile(env action.Env, written string) (name string, content []byte, err error) {
	err = inWorkspace(env, func(root workspace.Root) (err error) {
		if name, err = root.Resolve(written); err == nil {
			content, err = root.Read(name)
		}
		return err
	})
	return name, content, err
}

type sendInput struct {
	Path string `json:"path"`
}

// sendFile is a Read: the file goes only to those who may read the workspace already.
func (a attachments) sendFile() *action.Action {
	return action.New(action.Spec[sendInput]{
		ID: "send_file", Title: "Send file", Description: "Send a workspace file to this chat.",
		Capability: capability, Apply: a.send,
	})
}

func (a attachments) send(_ context.Context, env action.Env, in sendInput) (action.Outcome, error) {
	name, content, err := readFile(env, in.Path)
	if err != nil {
		return action.Outcome{}, err
	} else if len(content) == 0 {
		return action.Outcome{}, text.Errorf("%q is empty, and chats take no empty file", name)
	}
	extension, sniffed := path.Ext(name), http.DetectContentType(content)
	file := channels.File{Name: path.Base(name), MIME: cmp.Or(mime.TypeByExtension(extension), sniffed), Data: content}
	result := "Sent."
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if strings.Contains(decoded, "\x00") || sniffed == "application/pdf" {
		if raw := string(content); a.Redactor.Known(raw) != raw {
			return action.Outcome{}, text.Errorf("%q holds one of Bridge's secrets, and it is not text that could be redacted", name)
		}
	} else if clean := a.Redactor.Text(decoded); clean != decoded {
		file.Name, file.Data = strings.TrimSuffix(file.Name, extension)+" (redacted)"+extension, []byte(clean)
		result = "Sent a copy with these redacted: " + strings.Join(redact.Kinds(clean), ", ") + ". The file itself is unchanged."
	}
	return action.Outcome{Text: result, Files: []channels.File{file}}, nil
}

func sendCommand(_ context.Context, r command.Request) (command.Response, error) {
	if r.Args == "" {
		return command.Await(r.Say.Sprintf("Which file? Give its path in the workspace."), "/send")
	}
	return command.Do("send_file", sendInput{r.Args})
}
