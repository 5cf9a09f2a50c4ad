package assistant

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sys/unix"

	"bridge/internal/text"
	"bridge/internal/workdir"
)

// Load returns an assistant as its files are now, or Main if it has no file. Its error names the file and the line. Callers
// share the result's slices, and must not change them.
func Load(folder workdir.Folder, id string) (Assistant, error) {
	key := cacheKey{folder.Dir, id, folder.MaxFile}
	cacheLock.Lock()
	r := cache[key]
	cacheLock.Unlock()
	if r != nil && !slices.ContainsFunc(r.seen, fileState.changed) {
		return r.assistant, nil
	}
	return workdir.With(folder, func(root workdir.Root) (Assistant, error) {
		r := &loader{root: root}
		err := r.read(id)
		if err == nil && !r.failed && !slices.ContainsFunc(r.seen, fileState.changedRecently) {
			cacheLock.Lock()
			defer cacheLock.Unlock()
			if len(cache) == maxCached {
				clear(cache)
			}
			cache[key] = r
		}
		return r.assistant, err
	})
}

// loader reads one assistant, and records the state of each path that it depends on.
type loader struct {
	root      workdir.Root
	assistant Assistant
	seen      []fileState
	// failed says that something could not be read. That may mend itself with no change to a file, so the result is not cached.
	failed bool
}

func (r *loader) read(id string) error {
	soul, err := r.text(File(id))
	if errors.Is(err, fs.ErrNotExist) && id != Main {
		err := r.read(Main)
		r.assistant.Replaces = id
		return err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.assistant, err = Parse(id, soul); err != nil {
		return err
	}
	agents, err := r.text("AGENTS.md")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.assistant.Agents = strings.TrimSpace(agents)
	// The assistant's own skills come last, and so win.
	for _, top := range slices.Compact([]string{"skills", path.Join(Folder(id), "skills")}) {
		r.readSkills(top)
	}
	return nil
}

func (r *loader) readSkills(top string) {
	r.watch(top)
	entries, err := fs.ReadDir(r.root.FS(), top)
	r.noteFailure(err)
	a := &r.assistant
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			continue
		}
		var skill Skill
		file, err := r.text(path.Join(top, entry.Name(), "SKILL.md"))
		if err == nil {
			skill, err = parseSkill(path.Join(top, entry.Name()), file)
		}
		if err == nil {
			a.Skills = append(slices.DeleteFunc(a.Skills, func(s Skill) bool { return s.Name == skill.Name }), skill)
		} else if !errors.Is(err, fs.ErrNotExist) {
			a.Problems = append(a.Problems, err)
		}
	}
}

func (r *loader) text(name string) (string, error) {
	r.watch(name)
	content, err := r.root.Text(name)
	r.noteFailure(err)
	return content, err
}

func (r *loader) noteFailure(err error) {
	r.failed = r.failed || err != nil && !errors.Is(err, fs.ErrNotExist)
}

// watch records a path's state. It is called before the read, so that a change during the read is noticed the next time.
func (r *loader) watch(name string) {
	r.seen = append(r.seen, stateOf(filepath.Join(r.root.Name(), name)))
}

// fileState differs after any change to a path: no program can set the time of a change back.
type fileState struct {
	path     string
	err      error
	inode    uint64
	size     int64
	changeAt unix.Timespec
}

func stateOf(path string) fileState {
	var s unix.Stat_t
	err := unix.Stat(path, &s)
	return fileState{path, err, s.Ino, s.Size, s.Ctim}
}

func (s fileState) changed() bool { return stateOf(s.path) != s }

// clockTick is the coarsest resolution that a file system has for times. A second change within it could go unnoticed.
var clockTick = 2 * time.Second

func (s fileState) changedRecently() bool {
	return time.Since(time.Unix(s.changeAt.Unix())) < clockTick
}

type cacheKey struct {
	dir, id string
	maxFile int64
}

// cache has the latest load of up to maxCached assistants.
var (
	cache     = map[cacheKey]*loader{}
	cacheLock sync.Mutex
)

const maxCached = 2048

// Skill is a folder in the Agent Skills format.
type Skill struct {
	// Name is the name of its folder.
	Name, Description string
	Folder            string
	Body              string
}

// Skill finds one of the assistant's skills.
func (a Assistant) Skill(name string) (Skill, bool) {
	if i := slices.IndexFunc(a.Skills, func(s Skill) bool { return s.Name == name }); i >= 0 {
		return a.Skills[i], true
	}
	return Skill{}, false
}

// maxDescription is in bytes, and holds the format's 1,024 characters in most scripts.
const maxDescription = 3 * 1024

func parseSkill(folder, file string) (Skill, error) {
	front, body := workdir.SplitFrontMatter(file)
	fields, err := parseFields(front)
	if err != nil {
		return Skill{}, fmt.Errorf("%s/SKILL.md, %w", folder, err)
	}
	for pair := range slices.Chunk(fields.Content, 2) {
		if fields.Kind == yaml.MappingNode && strings.EqualFold(pair[0].Value, "description") && strings.TrimSpace(pair[1].Value) != "" {
			description := text.Line(pair[1].Value, maxDescription)
			return Skill{Name: path.Base(folder), Description: description, Folder: folder, Body: strings.TrimSpace(body)}, nil
		}
	}
	return Skill{}, text.Errorf("%s/SKILL.md, line 1: it needs front matter with a description, between lines of ---", folder)
}
