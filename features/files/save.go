package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// saveInput is what an editor saves. Unlike write_file, it keeps the file's encoding, line ends and mark.
type saveInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Version string `json:"version" jsonschema:"as the console read it; refuses if stale"`
}

func (in saveInput) target() string { return in.Path }

const byteOrderMark = "\ufeff"

// versionOf is the same for a text in any encoding, and with any line ends.
func versionOf(content string) string {
	sum := sha256.Sum256([]byte(workdir.PlainLines(strings.TrimPrefix(content, byteOrderMark))))
	return hex.EncodeToString(sum[:8])
}

func (in saveInput) content(old []byte, _ int64) ([]byte, string, error) {
	if versionOf(string(old)) != in.Version {
		return nil, "", text.Errorf("the file has changed since you opened it; save again to see what your text would replace")
	}
	content := in.Content
	if bytes.Contains(old, []byte("\r\n")) {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", "\r\n")
	}
	if bytes.HasPrefix(old, []byte(byteOrderMark)) {
		content = byteOrderMark + strings.TrimPrefix(content, byteOrderMark)
	}
	return []byte(content), replacesAll, nil
}

func saveAction(w writer) *action.Action {
	return action.New(rewriting[saveInput](w, "save_file", "Save file", "Save a text file that was edited in the console."))
}

type uploadInput struct {
	Folder string         `json:"folder"`
	Upload feature.Upload `json:"upload"`
}

func (in uploadInput) target() string { return path.Join(in.Folder, workdir.SafeName(in.Upload.Name)) }

func uploadAction() *action.Action {
	return action.New(action.Spec[uploadInput]{
		ID: "upload_file", Title: "Upload file", Description: "Keep a file that was uploaded in the console.",
		Capability: capability, Risk: action.Medium, Why: "This replaces a file of yours.", Hazard: action.InWorkspace,
		Preview: withRoot(previewUpload), Apply: withRoot(applyUpload), Restore: restoring(restoreRewrite[uploadInput]),
	})
}

func planUpload(ctx context.Context, env action.Env, root workdir.Root, in uploadInput) (change, error) {
	c, err := begin(root, in)
	if err == nil {
		err = root.CheckSize(c.name, max(in.Upload.Size, 0))
	}
	if err != nil {
		return c, err
	}
	content := bytes.NewBuffer([]byte{})
	err = env.DB.CopyFile(ctx, content, channels.File{Blob: in.Upload.Blob, Size: in.Upload.Size})
	c.new = content.Bytes()
	c.oldText, c.newText = c.old, c.new
	return c, action.IfMissing(err, text.Errorf("an upload is kept for an hour, so upload the file again"))
}

func previewUpload(ctx context.Context, env action.Env, root workdir.Root, in uploadInput) (action.Preview, error) {
	c, err := planUpload(ctx, env, root, in)
	if err != nil {
		return action.Preview{}, err
	}
	if err := checkAssistant(c); err != nil {
		return action.Preview{}, trust.Outside.Wrap(err)
	}
	preview := c.preview(root)
	preview.OnlyAdds, preview.Detail = c.old == nil, env.Say.Sprintf("%d {byte|bytes}", len(c.new))
	return preview, nil
}

func applyUpload(ctx context.Context, env action.Env, root workdir.Root, in uploadInput) (action.Outcome, error) {
	c, err := planUpload(ctx, env, root, in)
	if err == nil {
		err = env.Unchanged(stamp(c.name, c.old))
	}
	if err == nil {
		// As with a file that is sent in a chat, someone else may have written it.
		err = env.MarkWrite(ctx, root, c.name, trust.Outside)
	}
	if err != nil {
		return action.Outcome{}, err
	}
	outcome := action.Outcome{
		Text:    env.Say.Sprintf("Saved, %d {byte|bytes}.", len(c.new)),
		Receipt: env.Say.Sprintf("Uploaded %s.", action.Stress(c.name)), Stamp: stamp(c.name, c.new),
	}
	return outcome, root.Write(c.name, bytes.NewReader(c.new))
}
