package assistant

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/internal/text"
	"bridge/internal/workdir"
)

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
