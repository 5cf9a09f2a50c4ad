package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/decode"
	"bridge/internal/lazy"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

type listInput struct {
	Path string `json:"path,omitempty"`
}

func list(_ context.Context, _ action.Env, root workdir.Root, in listInput) (action.Outcome, error) {
	dir, err := root.Resolve(in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	if info, err := root.Stat(dir); err != nil {
		return action.Outcome{}, workdir.Explain(dir, err)
	} else if !info.IsDir() {
		return action.Outcome{}, workdir.Explain(dir, text.Errorf("it is not a folder"))
	}
	entries, err := fs.ReadDir(root.FS(), dir)
	var lines strings.Builder
	outside := root.Marks.NameIsOutside(dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		outside = outside || !workdir.InInbox(name) && root.Marks.NameIsOutside(name)
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			fmt.Fprintf(&lines, "%s (%d bytes)\n", entry.Name(), info.Size())
		} else if err == nil {
			fmt.Fprintf(&lines, "%s/\n", entry.Name())
		}
	}
	return action.Outcome{
		Text: cmp.Or(lines.String(), "The folder is empty."), From: trust.OutsideIf(outside),
	}, workdir.Explain(dir, err)
}

type readInput struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset,omitempty"`
}

// reader shows parts of files.
type reader struct{ redactor *redact.Redactor }

func (r reader) read(_ context.Context, env action.Env, root workdir.Root, in readInput) (action.Outcome, error) {
	meant, err := env.MeantFile(root, in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	name, err := root.Resolve(meant)
	if err != nil {
		return action.Outcome{}, err
	}
	if workdir.InInbox(name) && root.Exists(name) {
		if err := env.Disclose(name); err != nil {
			return action.Outcome{}, err
		}
	}
	content, err := openText(root, name)
	if err != nil {
		return action.Outcome{}, nameMark(root, name).Wrap(err)
	}
	defer content.Close()
	size, from := env.PageBytes-action.PageSlack-len(decode.Note(content.guessed)), int(min(max(in.Offset, 0), redact.Margin))
	_, skipErr := io.CopyN(io.Discard, content, in.Offset-int64(from))
	around, err := io.ReadAll(io.LimitReader(content, int64(from+size+redact.Margin)))
	if skipErr != nil || in.Offset < 0 || len(around) < from {
		return action.Outcome{}, text.Errorf("%q has no byte %d; start again from 0", in.Path, in.Offset)
	}
	length := len(text.Clip(string(around[from:]), size))
	shown := r.redactor.Part(string(around), from, from+length)
	if from+length < len(around) {
		shown += fmt.Sprintf("\n[The file goes on: call read_file with offset %d]", in.Offset+int64(length))
	}
	shown = decode.Note(content.guessed) + shown
	if meant != in.Path {
		shown = fmt.Sprintf("[From %s]\n%s", name, shown)
	}
	return action.Outcome{Text: cmp.Or(shown, "(empty)"), From: trust.OutsideIf(content.outside)}, workdir.Explain(name, err)
}

type textFile struct {
	io.Reader
	io.Closer
	// outside says that someone else wrote it.
	outside bool
	// guessed names its encoding, if that is a guess.
	guessed string
}

// outsideMark is the front matter of a file that quotes someone else, such as a delegated task.
var outsideMark = lazy.Regexp(`(?mi)^outside: *true\b.*\n?`)

// markBytes is how far into a file the mark is looked for.
const markBytes = 16 << 10

// openText refuses a file in a known format that is not text.
func openText(root workdir.Root, name string) (textFile, error) {
	file, info, err := root.OpenRegular(name)
	if err != nil {
		return textFile{}, err
	}
	buffered := bufio.NewReaderSize(file, markBytes)
	head, _ := buffered.Peek(markBytes)
	start := head[:min(len(head), 512)]
	kind := http.DetectContentType(start)
	mayBeText := strings.HasPrefix(kind, "text/") || kind == "application/octet-stream" || textedit.IsText(start)
	if kind == "application/pdf" || !mayBeText {
		file.Close()
		return textFile{}, text.Errorf("%q is not text but %s; try read_document or view_image", name, kind)
	}
	// UTF-8 is read only as far as it is needed, and so is a file that is too large to hold.
	if info.Size() > root.MaxFile || bytes.IndexByte(head, 0) < 0 && isUTF8(io.NewSectionReader(file, 0, info.Size())) {
		return textFile{Reader: workdir.Decode(buffered), Closer: file, outside: isOutside(root, name, head)}, nil
	}
	content, err := io.ReadAll(io.LimitReader(buffered, root.MaxFile))
	var decoded, guessed string
	if err == nil {
		decoded, guessed, err = decode.Text(content)
	}
	if errors.Is(err, decode.ErrBinary) { // A log can have zero bytes after a crash.
		decoded, err = string(content), nil
	}
	if err != nil {
		file.Close()
		return textFile{}, workdir.Explain(name, err)
	}
	outside := isOutside(root, name, []byte(text.Clip(decoded, markBytes)))
	return textFile{strings.NewReader(decoded), file, outside, guessed}, nil
}

func isUTF8(content io.Reader) bool {
	_, err := io.Copy(io.Discard, transform.NewReader(content, encoding.UTF8Validator))
	return err == nil
}

// isOutside reports whether someone else wrote a file, of which content is at least the start.
func isOutside(root workdir.Root, name string, content []byte) bool {
	return root.Marks.IsOutside(name) || outsideMark().Match(frontMatter(content))
}

// frontMatter returns the start of a text, up to the line that closes its front matter. It is empty if there is none.
func frontMatter(content []byte) []byte {
	head := content[:min(len(content), markBytes)]
	opened := bytes.TrimLeft(head, "\ufeff \r\n")
	if !bytes.HasPrefix(opened, []byte("---")) {
		return nil
	} else if end := bytes.Index(opened, []byte("\n---")); end >= 0 {
		return head[:len(head)-len(opened)+end+1]
	}
	return head
}
