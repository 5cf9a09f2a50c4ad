package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

const (
	maxMatches = 200
	// excerptBytes is how much of a matching line is shown.
	excerptBytes = 240
)

type searchInput struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty"`
}

type searcher struct {
	reader
	root workdir.Root
	// folder is that of the latest file. It is kept open, since a root walks a path step by step.
	folder     workdir.Root
	folderName string

	query, buffer, folded []byte
	matches               []string
	// received lists the files of the inbox that are quoted.
	received []string
	outside  bool
}

func (r reader) search(ctx context.Context, env action.Env, root workdir.Root, in searchInput) (action.Outcome, error) {
	top, err := root.Resolve(in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	query := match.Fold(in.Query)
	if strings.TrimSpace(query) == "" {
		return action.Outcome{}, text.Errorf("the query is empty; give the text to look for")
	}
	if workdir.InInbox(top) {
		if err := env.Disclose("inbox/"); err != nil {
			return action.Outcome{}, err
		}
	}
	var skipped string
	s := searcher{reader: r, root: root, query: []byte(query), buffer: make([]byte, 64<<10)}
	defer s.leaveFolder()
	err = fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && name == top:
			return err
		case len(s.matches) >= maxMatches:
			return fs.SkipAll
		case entry.IsDir() && entry.Name() == ".git" && name != top:
			return fs.SkipDir
		case workdir.InInbox(name) && entry.IsDir() && !env.MayReadReceived():
			skipped = "\n[Received files were not searched: call search_files with the path " + name + "]"
			return fs.SkipDir
		case entry.Type().IsRegular():
			s.file(name)
		}
		return nil
	})
	if len(s.matches) >= maxMatches {
		s.matches = append(s.matches, "[There may be more: narrow the query or the path]")
	}
	outcome := action.Outcome{
		Text: cmp.Or(strings.Join(s.matches, "\n"), "Nothing matches.") + skipped,
		From: trust.OutsideIf(s.outside || len(s.received) > 0 || workdir.InInbox(top)),
	}
	if err != nil {
		return outcome, workdir.Explain(top, err)
	}
	return outcome, env.Disclose(s.received...)
}

// index finds the query in any spelling. Its offset is into the folded text.
func (s *searcher) index(content []byte) int {
	s.folded = match.AppendFold(s.folded[:0], content)
	return bytes.Index(s.folded, s.query)
}

func (s *searcher) leaveFolder() {
	if s.folder.Root != nil {
		s.folder.Close()
	}
}

// lacksQuery rules out most files at little cost: those that are short, in UTF-8, and without a match.
func (s *searcher) lacksQuery(name string) bool {
	if dir := path.Dir(name); dir != s.folderName {
		s.leaveFolder()
		s.folder.Root, _ = s.root.OpenRoot(dir)
		s.folderName = dir
	}
	if s.folder.Root == nil {
		return false
	}
	file, info, err := s.folder.OpenRegular(path.Base(name))
	if err != nil {
		return false
	}
	defer file.Close()
	if info.Size() > int64(len(s.buffer)) {
		return false
	}
	content := s.buffer[:info.Size()]
	_, err = io.ReadFull(file, content)
	return err == nil && utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 && s.index(content) < 0
}

func (s *searcher) file(name string) {
	found := func(place string) {
		s.matches = append(s.matches, place)
		if workdir.InInbox(name) && !slices.Contains(s.received, name) {
			s.received = append(s.received, name)
		}
	}
	if s.index([]byte(name)) >= 0 {
		s.outside = s.outside || s.root.Marks.NameIsOutside(name)
		found(name)
	}
	if s.lacksQuery(name) {
		return
	}
	content, err := openText(s.root, name)
	if err != nil {
		return
	}
	defer content.Close()
	lines := bufio.NewScanner(content)
	lines.Buffer(s.buffer, int(s.root.MaxFile))
	var read []byte // the line, after a margin of those before it
	for number := 1; len(s.matches) < maxMatches && lines.Scan(); number++ {
		read = append(append(read[max(len(read)-redact.Margin, 0):], '\n'), lines.Bytes()...)
		at := s.index(lines.Bytes())
		if at < 0 {
			continue
		}
		line := lines.Text()
		start := len(read) - len(line)
		from := start + len(text.Clip(line, max(match.Offset(line, at)-excerptBytes/2, 0)))
		to := min(start+match.Offset(line, at+len(s.query))+excerptBytes, len(read))
		// A match inside a secret is dropped, or guesses could spell the secret out.
		if excerpt := s.redactor.Part(string(read), from, to); s.index([]byte(excerpt)) >= 0 {
			s.outside = s.outside || content.outside
			found(fmt.Sprintf("%s:%d: %s", name, number, text.Line(strings.ToValidUTF8(excerpt, ""), excerptBytes)))
		}
	}
}
