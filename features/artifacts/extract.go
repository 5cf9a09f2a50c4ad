package artifacts

import (
	"cmp"
	"context"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
)

// longBytes is the size from which a part of an answer becomes an artifact.
const longBytes = 2000

// part is a document or a code block, which takes up the bytes from start to end of an answer.
type part struct {
	start, end int
	name, body string
}

// extract leaves a reference in place of each long part of an answer, and attaches the part.
func extract(ctx context.Context, env action.Env, reply *channels.Reply) error {
	// A job's answer is read by whatever started it.
	if len(reply.Markdown) < longBytes || env.Job != nil || !env.May(capability) {
		return nil
	}
	var rest strings.Builder
	var at int
	for _, p := range longParts(reply.Markdown) {
		a := db.CreateArtifactParams{
			WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID, Name: tidyName(p.name),
		}
		added, err := add(ctx, env, a, p.body)
		if err != nil {
			return err
		}
		note := env.Say.Sprintf("%s is attached, and kept as artifact #%d.", markup.Code(a.Name), stampedID(added.Stamp))
		rest.WriteString(reply.Markdown[at:p.start] + "\n📄 " + note + "\n\n")
		reply.Files = append(reply.Files, asFile(a.Name, p.body))
		at = p.end
	}
	if at > 0 {
		reply.Markdown = strings.TrimSpace(rest.String() + reply.Markdown[at:])
	}
	return nil
}

func extensionOf(language string) string {
	return cmp.Or(map[string]string{
		"": "txt", "text": "txt", "python": "py", "javascript": "js", "typescript": "ts", "bash": "sh", "shell": "sh",
		"rust": "rs", "ruby": "rb", "kotlin": "kt", "csharp": "cs", "c#": "cs", "c++": "cpp", "markdown": "md",
	}[language], language)
}

// longParts finds the fenced code blocks, and the document that runs from a title to the end.
func longParts(answer string) (parts []part) {
	source := []byte(answer)
	lineStart := func(at int) int { return strings.LastIndexByte(answer[:at], '\n') + 1 }
	fits := func(body string) bool { return len(body) >= longBytes && len(body) <= maxBodyBytes }
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		lines := node.Lines()
		if lines.Len() == 0 {
			continue
		}
		start := lineStart(lines.At(0).Start)
		switch node := node.(type) {
		case *ast.Heading:
			if node.Level == 1 && fits(answer[start:]) {
				return append(parts, part{start, len(answer), string(lines.Value(source)), answer[start:]})
			}
		case *ast.FencedCodeBlock:
			if body := string(lines.Value(source)); fits(body) {
				_, after, _ := strings.Cut(answer[lines.At(lines.Len()-1).Stop:], "\n") // the closing fence
				language := strings.ToLower(string(node.Language(source)))
				parts = append(parts, part{lineStart(start - 1), len(answer) - len(after), "code." + extensionOf(language), body})
			}
		}
	}
	return parts
}
