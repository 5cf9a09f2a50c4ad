package attachments

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/internal/decode"
	"bridge/internal/redact"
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
	name, content := file.Name, file.Data
	if err != nil {
		return action.Outcome{}, err
	} else if len(content) == 0 {
		return action.Outcome{}, text.Errorf("%q is empty, and chats take no empty file", name)
	}
	extension, sniffed := path.Ext(name), http.DetectContentType(content)
	file.Name, file.MIME = path.Base(name), cmp.Or(mime.TypeByExtension(extension), sniffed)
	result := env.Say.Sprintf("Sent.")
	raw := string(content)
	decoded := strings.TrimPrefix(raw, "\ufeff")
	// Only UTF-16 and UTF-32 hide a secret's letters. Other text is redacted as it is, so that no guess can garble it.
	if strings.Contains(sniffed, "utf-16") || strings.Contains(raw, "\x00") {
		if wide, _, err := decode.Text(content); err == nil {
			decoded = wide
		}
	}
	if strings.Contains(decoded, "\x00") || sniffed == "application/pdf" {
		if a.Redactor.Known(raw) != raw {
			return action.Outcome{}, text.Errorf("%q holds one of Bridge's secrets, and it is not text that could be redacted", name)
		}
	} else if clean := a.Redactor.Text(decoded); clean != decoded {
		file.Name, file.Data = strings.TrimSuffix(file.Name, extension)+" (redacted)"+extension, []byte(clean)
		if !workdir.InInbox(name) || env.Turn == nil { // a model has no consent to learn that
			result = env.Say.Sprintf("Sent a copy with these redacted: %s. The file itself is unchanged.", strings.Join(redact.Kinds(clean), ", "))
		}
	}
	return action.Outcome{Text: result, Files: []channels.File{file}}, nil
}

func sendCommand(_ context.Context, r command.Request) (command.Response, error) {
	if r.Args == "" {
		return command.Await(r.Say.Sprintf("Which file? Give its path in the workspace."), "/send")
	}
	return command.Do("send_file", sendInput{r.Args})
}
