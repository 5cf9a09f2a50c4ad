// Package assistant reads a workspace's assistants and skills from their files, and writes their
// part of the prompt.
package assistant

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"bridge/internal/text"
	"bridge/internal/workdir"
)

// Main is the assistant whose file is the workspace's own SOUL.md. It exists even without one.
const Main = "main"

// Settings is the front matter of a SOUL.md.
type Settings struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Model is a profile or a role.
	Model   string `yaml:"model"`
	Options `yaml:",inline"`
	// MaxSteps can only lower the setting limits.steps.
	MaxSteps int `yaml:"max_steps"`
	// ContextMessages is how many of the latest messages the model sees; zero for all.
	ContextMessages int       `yaml:"context_messages"`
	PromptRole      string    `yaml:"prompt_role"`
	Stream          *bool     `yaml:"stream"`
	Capabilities    []string  `yaml:"capabilities"`
	Variables       Variables `yaml:"variables"`
	Template        string    `yaml:"template"`
}

// Options tune the requests to a model. It converts to llm.Options.
type Options struct {
	Temperature      *float64 `yaml:"temperature"`
	TopP             *float64 `yaml:"top_p"`
	PresencePenalty  *float64 `yaml:"presence_penalty"`
	FrequencyPenalty *float64 `yaml:"frequency_penalty"`
	MaxTokens        *int     `yaml:"max_tokens"`
	MaxRetries       *int     `yaml:"max_retries"`
}

// Assistant is one assistant as its files define it.
type Assistant struct {
	ID string
	Settings
	// Soul is the body of its SOUL.md, and Agents is the workspace's AGENTS.md.
	Soul, Agents string
	Skills       []Skill
	// Replaces is the assistant that was asked for, if that has no file and this is Main instead.
	Replaces string
	// Problems names the skills that were left out, and why.
	Problems []error
}

// ValidID matches the ids of assistants, which are folder names.
var ValidID = text.Name(`[\p{L}\p{N}][\p{L}\p{N}_-]*`, 24)

// Folder is where an assistant's SOUL.md and its own skills are.
func Folder(id string) string {
	if id == Main {
		return "."
	}
	return path.Join("personalities", id)
}

// File is an assistant's SOUL.md.
func File(id string) string { return path.Join(Folder(id), "SOUL.md") }

// List returns the ids of a workspace's assistants, Main first.
func List(root workdir.Root) []string {
	ids := []string{Main}
	entries, _ := fs.ReadDir(root.FS(), "personalities") // most workspaces have none
	for _, entry := range entries {
		if _, err := root.Stat(File(entry.Name())); err == nil && entry.Name() != Main {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// ListIn is [List] for a folder. If that cannot be opened it returns only Main, and loading Main reports the cause.
func ListIn(folder workdir.Folder) []string {
	root, err := folder.Open()
	if err != nil {
		return []string{Main}
	}
	defer root.Close()
	return List(root)
}

// Instructs reports whether a resolved path is, or may hold, instructions for an assistant: by
// its name, or as the target of a link such as AGENTS.md to CLAUDE.md.
func Instructs(root workdir.Root, name string) bool {
	name = strings.ToLower(name) + "/"
	places := []string{"SOUL.md", "AGENTS.md", "personalities", "skills"}
	for _, pattern := range []string{
		"skills/*", "skills/*/SKILL.md",
		"personalities/*", "personalities/*/*", "personalities/*/skills/*", "personalities/*/skills/*/SKILL.md",
	} {
		found, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
		places = append(places, found...)
	}
	return slices.ContainsFunc(places, func(place string) bool {
		target, _ := root.Resolve(place) // empty for a broken link
		target = strings.ToLower(target) + "/"
		return strings.HasPrefix(name, strings.ToLower(place)+"/") || strings.HasPrefix(name, target) || strings.HasPrefix(target, name)
	})
}

// OptionalText returns a file's text, or "" if the file does not exist.
func OptionalText(root workdir.Root, name string) (string, error) {
	content, err := root.Text(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, err
}

// Parse reads the text of an assistant's SOUL.md.
func Parse(id, soul string) (Assistant, error) {
	front, body := workdir.SplitFrontMatter(soul)
	a := Assistant{ID: id, Soul: strings.TrimSpace(body), Settings: Settings{PromptRole: "system"}}
	err := a.read(front)
	a.Name = cmp.Or(strings.TrimSpace(a.Name), id)
	if first, _, more := strings.Cut(a.Soul, "\n"); body == soul && more && strings.TrimSpace(first) == "---" {
		err = text.Errorf("line 1: the front matter is never closed; end it with a line of ---")
	}
	if err != nil {
		return a, fmt.Errorf("%s, %w", File(id), err)
	}
	return a, nil
}

func (s *Settings) read(front string) error {
	if front == "" {
		return nil
	}
	fields, err := parseFields(front)
	if err != nil {
		return err
	}
	lines, err := decode(fields, s)
	if err != nil {
		return err
	}
	for i, name := range s.Capabilities {
		s.Capabilities[i] = strings.ToLower(name)
	}
	s.PromptRole = cmp.Or(strings.ToLower(s.PromptRole), "system")
	if !slices.Contains([]string{"system", "user", "assistant"}, s.PromptRole) {
		return text.Errorf("line %d: prompt_role must be system, user or assistant", lines["prompt_role"])
	}
	counts := map[string]*int{
		"max_steps": &s.MaxSteps, "context_messages": &s.ContextMessages, "max_tokens": s.MaxTokens, "max_retries": s.MaxRetries,
	}
	for key, count := range counts {
		if count != nil && *count < 0 {
			return text.Errorf("line %d: %s cannot be negative", lines[key], key)
		}
	}
	numbers := map[string]*float64{
		"temperature": s.Temperature, "top_p": s.TopP, "presence_penalty": s.PresencePenalty, "frequency_penalty": s.FrequencyPenalty,
	}
	for key, n := range numbers {
		if n != nil && (math.IsNaN(*n) || math.IsInf(*n, 0)) {
			return text.Errorf("line %d: %s must be a finite number", lines[key], key)
		}
	}
	if _, valid := cutTemplate(s.Template); !valid {
		return text.Errorf("line %d: a template needs {{history}} once, and after it {{input}} once", lines["template"])
	}
	return nil
}

// Streams reports whether answers are shown as they grow.
func (a Assistant) Streams() bool { return a.Stream == nil || *a.Stream }
