package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/internal/workdir"
)

const (
	// listingBytes bounds the names in the prompt, and longestName each of them.
	listingBytes, longestName = 600, 80
	// quickBytes and thoroughBytes are how much of the latest text files a search reads.
	quickBytes, thoroughBytes = 256 << 10, 4 << 20
)

// listing tells the model which files there are. It leaves out names that are outside text.
func listing(ctx context.Context, env action.Env) (string, error) {
	if !env.May(capability) {
		return "", nil
	}
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return "", err
	}
	root, err := folder.Open()
	if err != nil {
		return "", nil // the turn reports a folder that cannot be opened
	}
	defer root.Close()
	var names []string
	var size, unlisted int
	for _, f := range root.Files() {
		plain := workdir.SafeName(f.Name) == strings.ReplaceAll(f.Name, "/", "_") && len(f.Name) <= longestName
		if !plain || root.Marks.NameIsOutside(f.Name) || size+len(f.Name) > listingBytes {
			unlisted++
			continue
		}
		names = append(names, f.Name)
		size += len(f.Name) + 2
	}
	slices.Sort(names)
	if unlisted > 0 {
		names = append(names, fmt.Sprintf("and %d more", unlisted))
	} else if len(names) == 0 {
		return "The user has no files yet.", nil
	}
	return "The user's files: " + strings.Join(names, ", "), nil
}

// find offers each file's name, and each line of the text files.
func (r reader) find(ctx context.Context, env action.Env, search *action.Search) error {
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return err
	}
	root, err := folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	words, left := search.Words.String(), int64(quickBytes)
	if search.Thorough {
		left = thoroughBytes
	}
	for _, f := range root.Files() {
		received := workdir.InInbox(f.Name)
		var content string
		var outside bool
		if f.Size <= left && !workdir.IsDocument(f.Name) && ctx.Err() == nil {
			left -= f.Size
			content, outside = r.wholeText(root, f.Name)
		}
		file := action.Found{Kind: "the file", Text: f.Name, From: nameMark(root, f.Name)}
		if received {
			file.Kind = "a received document"
		} else if heading, _, _ := strings.Cut(content, "\n"); strings.HasPrefix(heading, "#") {
			file.Name = heading
		}
		search.Add(file)
		for line := range strings.Lines(content) {
			found := action.Found{
				Place: "in " + f.Name, Text: match.Excerpt(withoutBullet(line), words, excerptBytes), From: trust.OutsideIf(outside),
			}
			if search.Thorough {
				found.Name = search.Words.NamesIn(found.Text)
			}
			if received {
				found.Place, found.Received = "in a received file", f.Name
			} else if root.Marks.NameIsOutside(f.Name) && !search.Thorough {
				found.Place = "in a file"
			}
			if !strings.HasPrefix(line, "#") {
				search.Add(found)
			}
		}
	}
	return nil
}

// wholeText is empty for a file that is not text. It is redacted first, so that no search finds a secret.
func (r reader) wholeText(root workdir.Root, name string) (content string, outside bool) {
	file, err := openText(root, name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, _ = root.Text(name) // It is empty if the file has zero bytes.
	return r.redactor.Text(content), file.outside
}
