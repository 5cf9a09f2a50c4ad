package workdir

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"path"
	"strings"
	"unicode"

	"bridge/internal/text"
)

// inbox is where received files are saved. What is in it was written by someone else.
const inbox = "inbox"

// InInbox reports whether a resolved path is among the received files.
func InInbox(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return strings.EqualFold(first, inbox)
}

// Receive saves a file to the inbox under a safe form of its name, and returns the path. It
// overwrites nothing, and saves the same file only once.
func (f Folder) Receive(name, mimeType string, content *io.SectionReader) (string, error) {
	root, err := f.Open()
	if err != nil {
		return "", err
	}
	defer root.Close()
	stem, extension := splitName(name, mimeType)
	for n := 1; ; n++ {
		candidate := path.Join(inbox, stem+extension)
		if n > 1 {
			candidate = path.Join(inbox, fmt.Sprintf("%s (%d)%s", stem, n, extension))
		}
		if _, err := root.Lstat(candidate); err == nil {
			if root.holds(candidate, content) {
				return candidate, nil
			}
			continue
		}
		if err := root.Create(candidate, io.NewSectionReader(content, 0, content.Size()), 0o644); !errors.Is(err, fs.ErrExist) {
			return candidate, err
		}
	}
}

func (r Root) holds(name string, content *io.SectionReader) bool {
	file, info, err := r.OpenRegular(name)
	if err != nil {
		return false
	}
	defer file.Close()
	if info.Size() != content.Size() {
		return false
	}
	ours, theirs := sha256.New(), sha256.New()
	_, ourErr := io.Copy(ours, file)
	_, theirErr := io.Copy(theirs, io.NewSectionReader(content, 0, content.Size()))
	return ourErr == nil && theirErr == nil && bytes.Equal(ours.Sum(nil), theirs.Sum(nil))
}

// SafeName has _ for each character that some system refuses in a file's name.
func SafeName(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\<>:"|?*[]`, r) {
			return '_'
		}
		return r
	}, name)
}

func splitName(name, mimeType string) (stem, extension string) {
	name = strings.Trim(SafeName(name[strings.LastIndexAny(name, `/\`)+1:]), ". ")
	extension = text.Clip(path.Ext(name), 16)
	stem = cmp.Or(text.Clip(Stem(name), 180), "file")
	if known, _ := mime.ExtensionsByType(mimeType); name == "" && len(known) > 0 {
		extension = known[len(known)-1]
	}
	return stem, extension
}
