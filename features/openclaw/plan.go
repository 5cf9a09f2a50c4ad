package openclaw

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/internal/assistant"
	"bridge/internal/lazy"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

const (
	// notesFolder has the copies. A main file that has a copy there was taken before.
	notesFolder = "openclaw"
	// secondAssistant gets the persona in a workspace that has a SOUL.md of its own.
	secondAssistant = "openclaw"
	maxMiB          = 64
)

var (
	mainFiles    = []string{"IDENTITY.MD", "SOUL.MD", "AGENTS.MD", "USER.MD", "MEMORY.MD"}
	runtimeFiles = []string{"HEARTBEAT.MD", "TOOLS.MD", "BOOT.MD", "BOOTSTRAP.MD"}
)

type file struct {
	name, content string
	mode          fs.FileMode
	modified      time.Time
}

// plan is what an import would add, and what it tells the owner.
type plan struct {
	say            *text.Printer
	redactor       *redact.Redactor
	source, target workdir.Root
	bytesRead      int

	files []file
	facts []string
	// The lines of the report.
	taken, onlyNotes, leftOut []string
}

func (i importer) plan(ctx context.Context, env action.Env, folder string) (*plan, error) {
	if env.Turn != nil {
		return nil, text.Errorf("only the owner can import, with `bridge import openclaw FOLDER`")
	}
	if !filepath.IsAbs(folder) {
		return nil, text.Errorf("%q is not an absolute path", folder)
	}
	source, err := os.OpenRoot(folder)
	if err != nil {
		return nil, workdir.Explain(folder, err)
	}
	defer source.Close()
	target, err := env.Folder.Open()
	if err != nil {
		return nil, err
	}
	defer target.Close()
	if contains(folder, target.Name()) || contains(target.Name(), folder) {
		return nil, text.Errorf("%q overlaps Bridge's own workspace; give a folder that is apart from it", folder)
	}
	p := &plan{say: env.Say, redactor: i.redactor, source: workdir.Root{Root: source, MaxFile: target.MaxFile}, target: target}
	if env.Policy.Shared {
		p.taken = append(p.taken, p.say.Sprintf("Others share this workspace, and will be able to read the files."))
	}
	return p, p.fill(ctx, env)
}

func contains(outer, inner string) bool {
	outer, _ = filepath.EvalSymlinks(outer) // both are open, so they exist
	inner, _ = filepath.EvalSymlinks(inner)
	relative, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(relative)
}

func (p *plan) fill(ctx context.Context, env action.Env) error {
	entries, err := fs.ReadDir(p.source.FS(), ".")
	if err != nil {
		return workdir.Explain(p.source.Name(), err)
	}
	var mains, notes []file
	var skills []string
	for _, entry := range entries {
		switch name, upper := entry.Name(), strings.ToUpper(entry.Name()); {
		case slices.Contains(mainFiles, upper):
			mains = append(mains, p.readNotes(name)...)
		case upper == "MEMORY":
			notes = append(notes, p.readNotes(name)...)
		case upper == "SKILLS":
			skills = append(skills, name)
		case slices.Contains(runtimeFiles, upper):
			p.leave(text.Errorf("%q is for running OpenClaw", name))
		}
	}
	for _, folder := range skills {
		if err := p.takeSkills(folder); err != nil {
			return err
		}
	}
	switch {
	case p.bytesRead > maxMiB<<20:
		return text.Errorf("the notes and skills have more than %d MiB; import a copy without the largest", maxMiB)
	case p.bytesRead == 0:
		return errors.Join(text.Errorf("%q has no OpenClaw files to import; give the folder with SOUL.md, usually ~/.openclaw/workspace",
			p.source.Name()), p.problems())
	}
	mains, notes = p.newNotes(mains), p.newNotes(notes)
	p.takePersona(mains)
	if all := slices.Concat(mains, notes); len(all) > 0 {
		p.taken = append(p.taken, p.say.Sprintf("Notes for search, in %s/: %d (%s)", notesFolder, len(all), names(all)))
	}
	p.files = slices.Concat(p.files, notes, mains)
	return p.takeFacts(ctx, env, contentOf(mains, "USER.md"))
}

// read returns the files at or below a name, with their secrets redacted. It reports those that it cannot read.
func (p *plan) read(top string) (files []file) {
	_ = fs.WalkDir(p.source.FS(), top, func(name string, entry fs.DirEntry, err error) error { // it returns no error
		switch {
		case p.bytesRead > maxMiB<<20:
			return fs.SkipAll
		case err != nil:
			p.leave(workdir.Explain(name, err))
		case workdir.IsHidden(name) || entry.Name() == "node_modules":
			p.leave(text.Errorf("%q is hidden, or holds installed packages", name))
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			if f, err := p.readFile(name); err != nil {
				p.leave(err)
			} else {
				files = append(files, f)
			}
		}
		return nil
	})
	return files
}

func (p *plan) readFile(name string) (file, error) {
	raw, err := p.source.Read(name)
	if err != nil {
		return file{}, err
	}
	info, err := p.source.Stat(name)
	if err != nil {
		return file{}, workdir.Explain(name, err)
	}
	p.bytesRead += len(raw)
	f := file{name, string(raw), info.Mode().Perm() | 0o600, info.ModTime()}
	if workdir.IsBinary(name) {
		return f, nil
	}
	content, err := p.source.Text(name)
	f.content = p.redactor.Text(content)
	return f, err
}

// labelledSecret finds a secret that has no shape of its own, by the words before it.
var labelledSecret = lazy.Regexp(`(?im)((?:\b(?:password|passphrase|passcode|(?-i:PIN))\b|пароль|пин-код|密码)` +
	`[^\n:：=.]{0,30}?(?:[:：=—是]| is\b)|(?:\b|_)(?:token|secret|api[ _-]?key)[*_]*[:=])[*_]*[ \t]*[^\s*_].*?(\. |$)`)

func (p *plan) readNotes(top string) (notes []file) {
	for _, f := range p.read(top) {
		if extension := strings.ToLower(path.Ext(f.name)); extension != ".md" && extension != ".txt" {
			p.leave(text.Errorf("%q is not a note", f.name))
			continue
		}
		f.content = labelledSecret().ReplaceAllString(f.content, "$1 [redacted: secret]$2")
		notes = append(notes, f)
	}
	return notes
}

// newNotes moves files to the folder of notes, and drops those that are there.
func (p *plan) newNotes(files []file) (fresh []file) {
	for _, f := range files {
		if f.name = path.Join(notesFolder, f.name); p.isNew(f) {
			fresh = append(fresh, f)
		}
	}
	return fresh
}

// isNew reports whether a file's place is free, and tells the owner if something else is there.
func (p *plan) isNew(f file) bool {
	_, err := p.target.Lstat(f.name)
	if errors.Is(err, fs.ErrNotExist) {
		if redact.Marked(f.content) {
			p.leave(text.Errorf("the secrets in %q", f.name))
		}
		return true
	} else if err != nil {
		p.leave(workdir.Explain(f.name, err))
	} else if content, _ := p.target.Read(f.name); string(content) != f.content { // what cannot be read differs
		p.leave(text.Errorf("Bridge has a different %q, and keeps it", f.name))
	}
	return false
}

func (p *plan) has(name string) bool {
	_, err := p.target.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func contentOf(notes []file, name string) string {
	if i := slices.IndexFunc(notes, func(f file) bool { return strings.EqualFold(path.Base(f.name), name) }); i >= 0 {
		return notes[i].content
	}
	return ""
}

func (p *plan) takePersona(mains []file) {
	var parts []string
	for _, part := range []struct {
		name, title string
		room        int
	}{{"IDENTITY.md", "Who you are", 500}, {"SOUL.md", "Your character", 3000}, {"AGENTS.md", "Your rules", 1500}} {
		kept, foreign, excess := instructions(contentOf(mains, part.name), part.room)
		if kept != "" {
			parts = append(parts, "# "+part.title+"\n"+kept)
		}
		if len(foreign) > 0 {
			p.onlyNotes = append(p.onlyNotes, p.say.Sprintf("%s, about OpenClaw's own workings: %s", part.name, list(foreign)))
		}
		if len(excess) > 0 {
			p.onlyNotes = append(p.onlyNotes, p.say.Sprintf("%s, to keep the prompt small: %s", part.name, list(excess)))
		}
	}
	if len(parts) == 0 {
		return
	}
	persona := file{name: assistant.File(assistant.Main), content: strings.Join(parts, "\n"), mode: 0o644}
	line := p.say.Sprintf("The persona, as SOUL.md (bytes: %d)", len(persona.content))
	if there, _ := p.target.Text(persona.name); there != persona.content && p.has(persona.name) {
		persona.name = assistant.File(secondAssistant)
		line = p.say.Sprintf("The persona, as %s, since you have a SOUL.md; /assistant %s switches to it", persona.name, secondAssistant)
	}
	if p.isNew(persona) {
		p.files, p.taken = append(p.files, persona), append(p.taken, line)
	}
}

const maxFacts = 40

func (p *plan) takeFacts(ctx context.Context, env action.Env, user string) error {
	facts, excess := factsOf(user)
	if len(facts) > maxFacts {
		facts, excess = facts[:maxFacts], append(excess, facts[maxFacts:]...)
	}
	if len(excess) > 0 {
		p.onlyNotes = append(p.onlyNotes, p.say.Sprintf("%s, to keep the prompt small: %s", "USER.md", list(excess)))
	}
	for _, fact := range facts {
		id, err := findFact(ctx, env, fact)
		if err != nil {
			return err
		}
		if id == 0 && !slices.Contains(p.facts, fact) {
			p.facts = append(p.facts, fact)
		}
	}
	return nil
}
