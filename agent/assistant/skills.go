package assistant

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/agent/workspace"
	"bridge/internal/text"
)

// Skill is a folder in the Agent Skills format.
type Skill struct {
	// Name is its folder's.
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

// loadSkills reads the workspace's skills and then the assistant's own, which win.
func (a *Assistant) loadSkills(root workspace.Root) {
	for _, top := range slices.Compact([]string{"skills", path.Join(Folder(a.ID), "skills")}) {
		entries, _ := fs.ReadDir(root.FS(), top) // most have none
		for _, entry := range entries {
			if entry.Type().IsRegular() {
				continue
			}
			skill, err := readSkill(root, path.Join(top, entry.Name()))
			if err == nil {
				a.Skills = append(slices.DeleteFunc(a.Skills, func(s Skill) bool { return s.Name == skill.Name }), skill)
			} else if !errors.Is(err, fs.ErrNotExist) {
				a.Problems = append(a.Problems, err.Error())
			}
		}
	}
}

// bareColon finds a description that has a colon but no quotes. That is not YAML, but many
// published skills have one.
var bareColon = regexp.MustCompile(`(?mi)^description:[ \t]+([^"'>|\n].*:(?: .*)?)$`)

// maxDescription is the format's limit.
const maxDescription = 1024

func readSkill(root workspace.Root, folder string) (Skill, error) {
	name := path.Join(folder, "SKILL.md")
	file, err := root.Text(name)
	if err != nil {
		return Skill{}, err
	}
	front, body := workspace.SplitFrontMatter(file)
	front = bareColon.ReplaceAllStringFunc(front, func(line string) string {
		return "description: '" + strings.ReplaceAll(bareColon.FindStringSubmatch(line)[1], "'", "''") + "'"
	})
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(front), &fields); err != nil {
		return Skill{}, fmt.Errorf("%s, %w", name, plainly(err))
	}
	for key, value := range fields {
		if strings.EqualFold(key, "description") && strings.TrimSpace(value.Value) != "" {
			return Skill{Name: path.Base(folder), Description: text.Line(value.Value, maxDescription), Folder: folder, Body: strings.TrimSpace(body)}, nil
		}
	}
	return Skill{}, fmt.Errorf("%s, line 1: it needs front matter with a description, between lines of ---", name)
}
