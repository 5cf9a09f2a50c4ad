package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/internal/redact"
	"bridge/internal/workdir"
	"bridge/search"
)

const (
	// listingBytes bounds the names in the prompt, and longestName each of them.
	listingBytes, longestName = 600, 80
	// quickBytes is how much of the latest text files a search reads.
	quickBytes = 256 << 10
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

// find offers each file's name, and each line of the text files. A thorough search has those from the index.
func (r reader) find(ctx context.Context, env action.Env, sought *action.Search) error {
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return err
	}
	root, err := folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	words, left := sought.Words.String(), int64(quickBytes)
	for _, f := range root.Files() {
		received := workdir.InInbox(f.Name)
		var content string
		var outside bool
		if !sought.Thorough && f.Size <= left && !workdir.IsDocument(f.Name) && ctx.Err() == nil {
			left -= f.Size
			content, outside = r.wholeText(root, f.Name)
		}
		file := action.Found{Kind: "the file", Text: f.Name, From: nameMark(root, f.Name)}
		if received {
			file.Kind = "a received document"
		} else if heading, _, _ := strings.Cut(content, "\n"); strings.HasPrefix(heading, "#") {
			file.Name = heading
		}
		sought.Add(file)
		for line := range strings.Lines(content) {
			found := action.Found{
				Place: "in " + f.Name, Text: match.Excerpt(withoutBullet(line), words, excerptBytes), From: trust.OutsideIf(outside),
			}
			if received {
				found.Place, found.Received = "in a received file", f.Name
			} else if root.Marks.NameIsOutside(f.Name) {
				found.Place = "in a file"
			}
			if !strings.HasPrefix(line, "#") {
				sought.Add(found)
			}
		}
	}
	return nil
}

// SearchReader reads text files for the index.
func SearchReader(redactor *redact.Redactor) search.Reader {
	return func(_ context.Context, root workdir.Root, name string) (string, bool) {
		root.Marks = workdir.Marks{} // They differ by reader, so they are added to each hit.
		return reader{redactor}.wholeText(root, name)
	}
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
