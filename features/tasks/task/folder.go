package task

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"
	"unicode"

	"bridge/internal/text"
	"bridge/internal/workdir"
)

const (
	// Dir is the folder of a workspace that holds its tasks.
	Dir = "tasks"
	// MaxFile is the size in bytes of the largest task file.
	MaxFile = 1 << 20

	// A file written this recently could change again and keep its size and time.
	settling = 2 * time.Second
)

var errTooLarge = text.Errorf("a task's file can hold 1 MiB at most; move its long text to another file")

// Entry is one Markdown file under [Dir]: a task, or else the reason why it is none.
type Entry struct {
	Path string
	Task Task
	Err  error
	// Target is Path with its links followed.
	Target string

	size     int64
	modified time.Time
	settled  bool
}

// Index reads the tasks of workspaces, and parses only the files that changed. The zero value
// is ready.
type Index struct {
	mu      sync.Mutex
	folders map[string]map[string]*Entry // by the workspace's folder, then by path; never changed once stored
}

// Scan returns every entry of a workspace, which the caller must not change.
func (x *Index) Scan(root workdir.Root) (entries []*Entry) {
	x.mu.Lock()
	known := x.folders[root.Name()]
	x.mu.Unlock()
	found, start := make(map[string]*Entry, len(known)), time.Now()
	for dirs := []string{Dir}; len(dirs) > 0; dirs = dirs[1:] {
		infos, err := readDir(root, dirs[0])
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			entries = append(entries, &Entry{Path: dirs[0], Err: workdir.Explain(dirs[0], err)})
		}
		for _, info := range infos {
			name := dirs[0] + "/" + info.Name()
			switch {
			case strings.HasPrefix(info.Name(), "."):
			case info.IsDir():
				dirs = append(dirs, name)
			case strings.EqualFold(path.Ext(name), ".md"):
				entry := known[name]
				if entry == nil || !entry.settled || entry.size != info.Size() || !entry.modified.Equal(info.ModTime()) {
					file, err := Read(root, name)
					settled := err == nil && info.Mode().IsRegular() && start.Sub(info.ModTime()).Abs() > settling
					target, _ := root.Resolve(name) // Read has reported a failure
					entry = &Entry{name, file.Task, err, target, info.Size(), info.ModTime(), settled}
				}
				found[name] = entry
				entries = append(entries, entry)
			}
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.folders == nil || len(x.folders) > 100 {
		x.folders = map[string]map[string]*Entry{}
	}
	x.folders[root.Name()] = found
	return entries
}

func readDir(root workdir.Root, name string) ([]fs.FileInfo, error) {
	dir, err := root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdir(0)
}

// Path is where a new task with an id is saved.
func Path(id string) string { return Dir + "/" + id + ".md" }

// Read reads the task at a path under [Dir]. The id is set even if it fails.
func Read(root workdir.Root, name string) (File, error) {
	file := File{Task: Task{ID: name[len(Dir)+1 : len(name)-len(".md")]}}
	info, err := root.Stat(name)
	if err != nil {
		return file, workdir.Explain(name, err)
	}
	if info.Size() > MaxFile {
		err = errTooLarge
	} else if file.Content, err = root.Read(name); err != nil {
		return file, err
	} else {
		file, err = Parse(file.ID, file.Content)
	}
	if err != nil {
		return file, fmt.Errorf("%q: %w", name, err)
	}
	return file, nil
}

// Save replaces the task at a path. A link stays a link.
func Save(root workdir.Root, name string, content []byte) error {
	target, err := root.Resolve(name)
	if err != nil {
		return err
	}
	return root.Write(target, bytes.NewReader(content))
}

// Slug is the id that a task with a title gets, unless it is taken.
func Slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	return cmp.Or(strings.TrimSuffix(text.Clip(strings.Join(words, "-"), 48), "-"), "task")
}

// FreeID returns an id made from a title that no file has yet.
func FreeID(root workdir.Root, title string) string {
	slug := Slug(title)
	for id, n := slug, 2; ; id, n = fmt.Sprint(slug, "-", n), n+1 {
		if _, err := root.Lstat(Path(id)); err != nil {
			return id
		}
	}
}
