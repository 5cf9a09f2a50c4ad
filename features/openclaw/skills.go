package openclaw

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"bridge/internal/assistant"
	"bridge/internal/lazy"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// skillBytes is the room for the skills' lines in the prompt.
const skillBytes = 3000

var needsOpenClaw = lazy.Regexp("(?m)HEARTBEAT_OK|sessions_(spawn|send)|(^|`)(openclaw|clawdbot|moltbot) [a-z]")

func (p *plan) takeSkills(top string) error {
	entries, err := fs.ReadDir(p.source.FS(), top)
	if err != nil {
		p.leave(workdir.Explain(top, err))
	}
	room := skillBytes
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			continue
		}
		from, folder := path.Join(top, entry.Name()), path.Join("skills", entry.Name())
		files := p.read(from)
		at := slices.IndexFunc(files, func(f file) bool { return strings.EqualFold(f.name, from+"/SKILL.md") })
		if at < 0 {
			p.leave(text.Errorf("%q has no SKILL.md that Bridge can read", from))
			continue
		}
		files[at].name, files[at].content = from+"/SKILL.md", strings.ReplaceAll(files[at].content, "{baseDir}", folder)
		loaded, err := loadSkill(folder, files[at].content, p.target.MaxFile)
		if err != nil {
			return err
		} else if len(loaded.Problems) > 0 {
			p.leave(loaded.Problems[0])
			continue
		}
		skill := loaded.Skills[0]
		lines, line := &p.taken, p.say.Sprintf("The skill %s", skill.Name)
		if size := len(skill.Name) + len(skill.Description); needsOpenClaw().MatchString(skill.Body) {
			lines, line = &p.onlyNotes, p.say.Sprintf("The skill %s, which uses OpenClaw's own tools", skill.Name)
			folder = path.Join(notesFolder, folder)
		} else if size > room {
			lines, line = &p.onlyNotes, p.say.Sprintf("The skill %s, to keep the prompt small", skill.Name)
			folder = path.Join(notesFolder, folder)
		} else {
			room -= size
		}
		for i := range files {
			files[i].name = folder + strings.TrimPrefix(files[i].name, from)
		}
		// Nothing is mixed into a skill that is there. Its SKILL.md is written last, so it is whole by then.
		if main := files[at]; p.isNew(main) {
			others := slices.DeleteFunc(files, func(f file) bool { return f.name == main.name || !p.isNew(f) })
			p.files, *lines = append(append(p.files, others...), main), append(*lines, line)
		}
	}
	return nil
}

// loadSkill loads a workspace that has only this skill, just as a turn would.
func loadSkill(folder, content string, maxFile int64) (assistant.Assistant, error) {
	dir, err := os.MkdirTemp("", "bridge-skill")
	if err != nil {
		return assistant.Assistant{}, err
	}
	defer os.RemoveAll(dir)
	scratch := workdir.Folder{Dir: dir, MaxFile: maxFile}
	return workdir.With(scratch, func(root workdir.Root) (assistant.Assistant, error) {
		if err := root.Write(folder+"/SKILL.md", strings.NewReader(content)); err != nil {
			return assistant.Assistant{}, err
		}
		return assistant.Load(scratch, assistant.Main)
	})
}
