package assistant

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bridge/internal/workdir"
)

// Load returns an assistant as its files stand, or Main if that one is gone. Its error names the
// file and the line. Callers share the result's slices, and must not change them.
func Load(folder workdir.Folder, id string) (Assistant, error) {
	key := place{folder, id}
	keptLock.Lock()
	r := kept[key]
	keptLock.Unlock()
	if r != nil && !slices.ContainsFunc(r.seen, fileState.changed) {
		return r.assistant, nil
	}
	return workdir.With(folder, func(root workdir.Root) (Assistant, error) {
		r := &reading{root: root}
		err := r.read(id)
		if err == nil && !r.failed && !slices.ContainsFunc(r.seen, fileState.fresh) {
			keptLock.Lock()
			defer keptLock.Unlock()
			if len(kept) == maxKept {
				clear(kept)
			}
			kept[key] = r
		}
		return r.assistant, err
	})
}

// reading is one load of an assistant, with the state of each path that it looked at.
type reading struct {
	root      workdir.Root
	assistant Assistant
	seen      []fileState
	// failed says that something could not be read, which may pass with no change to a file.
	failed bool
}

func (r *reading) read(id string) error {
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

func (r *reading) readSkills(top string) {
	r.look(top)
	entries, err := fs.ReadDir(r.root.FS(), top)
	r.note(err)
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

func (r *reading) text(name string) (string, error) {
	r.look(name)
	content, err := r.root.Text(name)
	r.note(err)
	return content, err
}

func (r *reading) note(err error) {
	r.failed = r.failed || err != nil && !errors.Is(err, fs.ErrNotExist)
}

// look comes before a read, so that a change during the read is noticed the next time.
func (r *reading) look(name string) {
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

// clockTick is that of the coarsest file system. A second change within it could go unnoticed.
var clockTick = 2 * time.Second

func (s fileState) fresh() bool { return time.Since(time.Unix(s.changeAt.Unix())) < clockTick }

type place struct {
	folder workdir.Folder
	id     string
}

// kept has the latest reading of up to maxKept places.
var (
	kept     = map[place]*reading{}
	keptLock sync.Mutex
)

const maxKept = 2048
