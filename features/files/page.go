package files

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/internal/paging"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

//go:embed page.html
var pageTemplate string

func (r reader) pages() []feature.Page {
	return []feature.Page{{
		Path: "/files", Title: text.Key("Files"), Icon: "M3 6h6l2 2h10v11H3z", Order: 55, Capability: capability.Name,
		Template: pageTemplate, Show: feature.Showing(r.loadPage),
	}}
}

const (
	entriesShown = 200
	// largestShown is the most text that is shown, and can be edited.
	largestShown = 256 << 10
)

type filesPage struct {
	shownFile
	// Above lists the folders that hold it, from the top.
	Above   []string
	Entries []shownFile
	// Skip is how many entries come before the next page, if there is one.
	Skip int64
	// IsText says that Text is the file's content, and Version names that. Prose is a Markdown file without its front matter.
	IsText               bool
	Text, Version, Prose string
	// Gone says that there is no such file, as after a move. Redacted says that the text holds a secret, so that it cannot be saved.
	Gone, IsImage, Outside, Redacted, Editing bool
}

type shownFile struct {
	Path     string
	IsFolder bool
	Size     int64
	Modified time.Time
}

func shown(name string, info fs.FileInfo) shownFile {
	return shownFile{name, info.IsDir(), info.Size(), info.ModTime()}
}

// Folder is the one that holds the file.
func (f shownFile) Folder() string { return path.Dir(f.Path) }

func (r reader) loadPage(ctx context.Context, env action.Env, query url.Values) (filesPage, error) {
	p, err := action.InFolder(ctx, env, func(root workdir.Root) (p filesPage, err error) {
		if p.Path, err = root.Resolve(query.Get("path")); err != nil {
			return p, err
		}
		for folder := p.Folder(); folder != "."; folder = path.Dir(folder) {
			p.Above = slices.Insert(p.Above, 0, folder)
		}
		info, err := root.Stat(p.Path)
		if p.Gone = errors.Is(err, fs.ErrNotExist); p.Gone {
			return p, nil
		} else if err != nil {
			return p, workdir.Explain(p.Path, err)
		}
		p.shownFile, p.Editing = shown(p.Path, info), query.Has("edit")
		if p.IsFolder {
			return p, p.readFolder(root, max(paging.Number(query, "skip", 0), 0))
		}
		r.readFile(root, &p)
		return p, nil
	})
	if err != nil {
		return p, action.Refusal(text.Explain(env.Say, err))
	}
	return p, nil
}

func (p *filesPage) readFolder(root workdir.Root, skip int64) error {
	entries, err := fs.ReadDir(root.FS(), p.Path)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return workdir.IsHidden(e.Name()) })
	order := func(e fs.DirEntry) string {
		if e.IsDir() {
			return "0" + strings.ToLower(e.Name())
		}
		return "1" + strings.ToLower(e.Name())
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(order(a), order(b)) })
	entries = entries[min(skip, int64(len(entries))):]
	entries, p.Skip = paging.Cut(entries, entriesShown, func(fs.DirEntry) int64 { return skip + entriesShown })
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			p.Entries = append(p.Entries, shown(path.Join(p.Path, entry.Name()), info))
		}
	}
	return workdir.Explain(p.Path, err)
}

// readFile leaves a file that is large, or is not text, to be downloaded.
func (r reader) readFile(root workdir.Root, p *filesPage) {
	kind := strings.ToLower(path.Ext(p.Path))
	p.IsImage = slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime.TypeByExtension(kind))
	p.Outside = root.Marks.IsOutside(p.Path)
	if p.Size > largestShown || workdir.IsBinary(p.Path) {
		return
	}
	content, err := root.Text(p.Path)
	p.IsText, p.Text, p.Version = err == nil, r.redactor.Text(content), versionOf(content)
	p.Redacted = p.Text != content
	if kind == ".md" {
		_, p.Prose = workdir.SplitFrontMatter(p.Text)
	}
}

func download(ctx context.Context, env action.Env, query url.Values) (channels.File, error) {
	if err := env.Permits(capability); err != nil {
		return channels.File{}, err
	}
	return action.InFolder(ctx, env, func(root workdir.Root) (file channels.File, err error) {
		if file.Name, err = root.Resolve(query.Get("path")); err == nil {
			file.Data, err = root.Read(file.Name)
		}
		return file, err
	})
}
