package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/docpart"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/match"
	"bridge/internal/sendable"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

const openID, toChatID, saveID = "mail_open_attachment", "mail_attachment_to_chat", "mail_save_attachment"

type attachmentInput struct {
	ID   string `json:"id" jsonschema:"the mail's"`
	Name string `json:"name,omitempty" jsonschema:"needed if it has several"`
}

type openInput struct {
	attachmentInput
	docpart.Range
}

func (s *service) attachmentActions() []*action.Action {
	resolve := func(ctx context.Context, env action.Env, in attachmentInput) (_ attachmentInput, err error) {
		in.ID, err = s.idOf(ctx, env, in.ID)
		return in, err
	}
	return []*action.Action{
		action.New(action.Spec[openInput]{
			ID: openID, Title: "Read attachment", Description: "Read a document that is attached to a mail.", Capability: capability,
			Resolve: func(ctx context.Context, env action.Env, in openInput) (_ openInput, err error) {
				in.attachmentInput, err = resolve(ctx, env, in.attachmentInput)
				return in, err
			},
			Apply: s.openAttachment,
		}),
		action.New(action.Spec[attachmentInput]{
			ID: toChatID, Title: "Send file", Description: "Send a mail's attachment to this chat.", Capability: capability,
			Resolve: resolve, Apply: inSession(s, session.toChat),
		}),
		action.New(action.Spec[attachmentInput]{
			ID: saveID, Title: "Save attachment", Description: "Save a mail's attachment in the workspace's inbox/.",
			Capability: capability, Risk: action.Low, Hazard: action.InWorkspace,
			Resolve: resolve, Preview: inSession(s, session.previewSave), Apply: inSession(s, session.save), Restore: unsave,
		}),
	}
}

// nameFiles gives each file a name that is safe, and that no other has.
func nameFiles(files []mailio.File) {
	taken := map[string]bool{}
	for i, file := range files {
		name := strings.Trim(workdir.SafeName(text.Line(file.Name, 200)), ". ")
		if name == "" {
			extensions, _ := mime.ExtensionsByType(file.MIME) // an unknown type has none
			name = "attachment" + cmp.Or(extensions...)
		}
		files[i].Name = name
		for n := 2; taken[files[i].Name]; n++ {
			files[i].Name = fmt.Sprintf("%s (%d)%s", workdir.Stem(name), n, path.Ext(name))
		}
		taken[files[i].Name] = true
	}
}

func nameOfFile(file mailio.File) string { return file.Name }

// documentsIn leaves out pictures, such as logos, and recordings.
func documentsIn(files []mailio.File) []mailio.File {
	return slices.DeleteFunc(slices.Clone(files), func(file mailio.File) bool {
		kind, _, _ := strings.Cut(file.MIME, "/")
		return kind == "image" || kind == "audio" || kind == "video"
	})
}

// attachment returns the file that an input means. Only a model may name it loosely.
func (c session) attachment(ctx context.Context, in attachmentInput) (mailio.File, error) {
	_, parsed, err := c.whole(ctx, in.ID)
	if err != nil {
		return mailio.File{}, err
	}
	files, documents := parsed.Files, documentsIn(parsed.Files)
	switch at := slices.IndexFunc(files, func(file mailio.File) bool { return file.Name == in.Name }); {
	case at >= 0:
		return files[at], nil
	case len(files) == 0:
		return mailio.File{}, refuse("that mail has no attachment")
	case in.Name == "" && len(files) == 1:
		return files[0], nil
	case in.Name == "" && len(documents) == 1:
		return documents[0], nil
	}
	if picked, _ := match.Pick(in.Name, files, nameOfFile, action.FileWords); picked != nil && c.env.Turn != nil && in.Name != "" {
		return *picked, nil
	}
	return mailio.File{}, text.Errorf("name one of the mail's attachments: %s", match.Quoted(files, nameOfFile))
}

// openAttachment has closed its connection by the time that the document is parsed.
func (s *service) openAttachment(ctx context.Context, env action.Env, in openInput) (action.Outcome, error) {
	file, err := inSession(s, session.attachment)(ctx, env, in.attachmentInput)
	if err != nil {
		return action.Outcome{}, err
	} else if strings.HasPrefix(file.MIME, "image/") && !strings.HasPrefix(file.MIME, "image/svg") {
		return action.Outcome{}, refuse("that attachment is an image; save it with mail_save_attachment, and then use view_image")
	}
	if err := env.Disclose(file.Name); err != nil {
		return action.Outcome{}, trust.Outside.Wrap(err)
	}
	shown, err := s.Convert(ctx, env, openID, file.Name, file.Data, in.Range)
	return action.Outcome{Text: "[From " + file.Name + "]\n" + shown, From: trust.Outside}, trust.Outside.Wrap(workdir.Explain(file.Name, err))
}

const (
	// A model is shown this much of so many of a mail's documents without asking for them.
	glanceBytes, glancedFiles = 2500, 2
	glancedFileBytes          = 5 << 20
)

// wantsFile matches a request for a file itself, rather than for what it says.
var wantsFile = lazy.Regexp(`(?i)\b(send|save|give|keep|download|get me)|пришл|присла|отправ|сохран|скин|скача|发|存|下载`)

// glance saves a model a step. It returns the start of a mail's documents, unless that needs consent, and how to go on.
func (c session) glance(ctx context.Context, id string, files []mailio.File) string {
	if c.env.Turn == nil || len(files) == 0 {
		return ""
	}
	var out strings.Builder
	var ways []string
	env, unread := c.env, false
	env.PageBytes = min(env.PageBytes, glanceBytes)
	for i, file := range documentsIn(files) {
		if i >= glancedFiles || len(file.Data) > glancedFileBytes || !env.MayReadReceived() {
			unread = true
			continue
		}
		shown, err := c.Convert(ctx, env, openID, file.Name, file.Data, docpart.Range{})
		if err != nil || env.Disclose(file.Name) != nil {
			unread = true // opening it says why
			continue
		}
		unread = unread || strings.Contains(shown, openID)
		out.WriteString("\n[From " + file.Name + "]\n" + shown)
	}
	input := string(action.Keep(attachmentInput{ID: id}))
	if unread {
		ways = append(ways, "To read an attachment: call "+openID+" "+input)
	}
	// A small model would take any tool that it is told of, in place of answering.
	if asked, _ := env.Asked(ctx); !env.Small() || wantsFile().MatchString(asked.Text) {
		ways = append(ways, "To give it to the user: call "+toChatID+", or to keep it "+saveID+", with "+input)
	}
	if ways != nil {
		out.WriteString("\n[" + strings.Join(ways, ". ") + "]")
	}
	return out.String()
}

// toChat is a Read: the file goes only to those who may read the mailbox already, and to no model.
func (c session) toChat(ctx context.Context, in attachmentInput) (action.Outcome, error) {
	file, err := c.attachment(ctx, in)
	if err != nil {
		return action.Outcome{}, err
	}
	clean, _, err := sendable.File(c.Redactor, file.Name, file.Data)
	return action.Outcome{Text: c.env.Say.Sprintf("Sent."), Files: []channels.File{clean}}, err
}

func (c session) previewSave(ctx context.Context, in attachmentInput) (action.Preview, error) {
	file, err := c.attachment(ctx, in)
	shown := db.Preview{Target: file.Name, Detail: describeFile(c.env.Say, file), Undoable: true}
	return action.Preview{Preview: shown, From: trust.Outside}, err
}

// savedFile is what Undo removes. It has no path if the inbox had the file already.
type savedFile struct{ Path, Hash string }

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// save needs to mark nothing, since all that lies in the inbox is outside text.
func (c session) save(ctx context.Context, in attachmentInput) (action.Outcome, error) {
	file, err := c.attachment(ctx, in)
	if err != nil {
		return action.Outcome{}, err
	}
	before, err := workdir.With(c.env.Folder, func(root workdir.Root) ([]fs.DirEntry, error) { return fs.ReadDir(root.FS(), "inbox") })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return action.Outcome{}, workdir.Explain("inbox", err)
	}
	name, err := c.env.Folder.Receive(file.Name, file.MIME, io.NewSectionReader(bytes.NewReader(file.Data), 0, int64(len(file.Data))))
	if err != nil {
		return action.Outcome{}, workdir.Explain(file.Name, err)
	}
	saved := savedFile{Path: name, Hash: hashOf(file.Data)}
	if slices.ContainsFunc(before, func(entry fs.DirEntry) bool { return entry.Name() == path.Base(name) }) {
		saved.Path = ""
	}
	return action.Outcome{
		Text: c.env.Say.Sprintf("Saved the attachment as %s.", name), From: trust.Outside, Stamp: string(action.Keep(saved)),
		Receipt: c.env.Say.Sprintf("Saved the attachment as %s.", action.Stress(name)),
	}, nil
}

func unsave(_ context.Context, env action.Env, _ attachmentInput, kept action.Saved) error {
	var saved savedFile
	if err := json.Unmarshal([]byte(kept.Stamp), &saved); err != nil || saved.Path == "" {
		return err
	}
	_, err := workdir.With(env.Folder, func(root workdir.Root) (none struct{}, _ error) {
		content, err := root.Read(saved.Path)
		if errors.Is(err, fs.ErrNotExist) && env.Resumed {
			return none, nil
		} else if err != nil || hashOf(content) != saved.Hash {
			return none, text.Errorf("it has changed since, and undoing would lose that change")
		}
		return none, workdir.Explain(saved.Path, root.Remove(saved.Path))
	})
	return err
}
