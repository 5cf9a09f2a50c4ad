package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/internal/workdir"
)

// FileWords are what people add to the name of any file.
const FileWords = "list file note document inbox список списке списка файл заметка 清单 文件 列表 笔记"

// MeantFile returns the path of the existing file that a model means, or an error with the nearest
// choices. A person's path stays as it is, so that a script never acts on another file.
func (env Env) MeantFile(root workdir.Root, written string) (string, error) {
	if env.Turn == nil {
		return written, nil
	}
	// A model that writes /notes.md means the top of the workspace.
	for _, name := range []string{written, strings.TrimLeft(written, "~/")} {
		if _, err := root.Lstat(path.Clean(name)); err == nil {
			return name, nil
		}
	}
	if _, err := root.Resolve(strings.TrimLeft(written, "~/")); err != nil || path.IsAbs(path.Dir(written)) && path.Dir(written) != "/" {
		_, err = root.Resolve(written)
		return written, trust.Own.Wrap(err)
	}
	words := match.WordsOf(workdir.Stem(path.Base(written)), FileWords)
	stem := func(f workdir.File) string { return workdir.Stem(f.Name) }
	shared := func(f workdir.File) match.Words { return words.In(match.WordsOf(stem(f))) }
	// A name that is outside text is not brought up without cause.
	files := slices.DeleteFunc(root.Files(), func(f workdir.File) bool {
		return root.Marks.NameIsOutside(f.Name) && shared(f) == nil
	})
	picked, choices := match.Pick(words.String(), files, stem, FileWords)
	if picked != nil && len(shared(*picked)) == len(words) && !inOtherFolder(written, picked.Name) {
		return picked.Name, nil
	} else if picked != nil {
		choices = []workdir.File{*picked}
	}
	err := workdir.Explain(written, fs.ErrNotExist)
	if len(choices) > 0 {
		err = fmt.Errorf("%w; there are %s", err, match.Quoted(choices, func(f workdir.File) string { return f.Name }))
	}
	namesOutside := slices.ContainsFunc(choices, func(f workdir.File) bool { return root.Marks.NameIsOutside(f.Name) })
	return written, trust.OutsideIf(namesOutside).Wrap(err)
}

// inOtherFolder tells 2025/bill.pdf from 2024/bill.pdf. A model may well guess at a file's folder,
// if that is the top or the inbox.
func inOtherFolder(written, found string) bool {
	meant, has := path.Dir(strings.TrimLeft(written, "~/")), path.Dir(found)
	if meant == "." || has == "." || workdir.InInbox(found) {
		return false
	}
	return !strings.EqualFold(path.Base(meant), path.Base(has))
}

// InFolder calls fn with the workspace's folder open, and its marks read.
func InFolder[T any](ctx context.Context, env Env, fn func(workdir.Root) (T, error)) (result T, err error) {
	folder, err := env.MarkedFolder(ctx)
	if err != nil {
		return result, err
	}
	return workdir.With(folder, fn)
}

// NoSuchFile reports whether an error from MeantFile says that the file is not there.
func NoSuchFile(err error) bool { return errors.Is(err, fs.ErrNotExist) }
