package files

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/internal/match"
	"bridge/internal/office"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

// The functions here correct a model's call to what it must have meant. A person's call is left as it is.

type pathInput struct {
	Path string `json:"path"`
}

// resolveRead passes on what is not a text file, so that a model needs one tool for all.
func resolveRead(_ context.Context, env action.Env, root workdir.Root, in readInput) (readInput, error) {
	if env.Turn == nil {
		return in, nil
	}
	if strings.HasPrefix(in.Path, "https://") || strings.HasPrefix(in.Path, "http://") {
		return in, action.Instead("web_fetch", struct {
			URL string `json:"url"`
		}{in.Path})
	}
	meant, err := env.MeantFile(root, in.Path)
	if err != nil {
		return in, err
	}
	switch info, err := root.Stat(path.Clean(meant)); {
	case err == nil && info.IsDir():
		return in, action.Instead("list_files", pathInput{meant})
	case workdir.IsDocument(meant):
		return in, action.Instead("read_document", pathInput{in.Path})
	case strings.HasPrefix(mime.TypeByExtension(path.Ext(meant)), "image/") && path.Ext(meant) != ".svg":
		return in, action.Instead("view_image", pathInput{meant})
	}
	return in, nil
}

// resolveWrite refuses a second list beside the one that exists, and a small model's replacing of
// a file that it has not seen.
func resolveWrite(ctx context.Context, env action.Env, root workdir.Root, in writeInput) (writeInput, error) {
	if env.Turn == nil {
		return in, nil
	}
	if root.Exists(path.Clean(in.Path)) {
		return in, checkSeen(ctx, env, root, in.Path)
	}
	words := match.WordsOf(workdir.Stem(in.Path), action.FileWords)
	for _, f := range notes(root) {
		others := match.WordsOf(workdir.Stem(f.Name), action.FileWords)
		if !isNote(in.Path) || len(others) != len(words) || len(words.In(others)) != len(words) {
			continue
		}
		if typed, err := env.Typed(ctx, in.Path); typed || err != nil {
			return in, err
		}
		err := fmt.Errorf("there is already %q; add to it with add_to_file, or give a name that tells the two apart", f.Name)
		return in, nameMark(root, f.Name).Wrap(err)
	}
	return in, nil
}

func checkSeen(ctx context.Context, env action.Env, root workdir.Root, name string) error {
	switch {
	case env.Small() && office.IsWorkbook(name):
		return checkSheetSeen(ctx, env, name)
	case !env.Small() || workdir.IsBinary(name):
		return nil
	}
	old, _ := root.Read(path.Clean(name)) // the preview reports a failure
	first, _, _ := bytes.Cut(bytes.TrimSpace(old), []byte("\n"))
	if len(first) == 0 || !textedit.IsText(first) {
		return nil
	}
	if seen, err := env.Returned(ctx, "read_file", strings.TrimSpace(string(first))); seen || err != nil {
		return err
	}
	return fmt.Errorf("%q exists; add to it with add_to_file, or read it before you replace it", name)
}

// resolveEdit takes the erasing of a list's item for the removal of its line.
func resolveEdit(_ context.Context, env action.Env, root workdir.Root, in editInput) (_ editInput, err error) {
	if in.Path, err = env.MeantFile(root, in.Path); err != nil || !env.Small() {
		return in, err
	}
	old, _ := root.Read(path.Clean(in.Path)) // the preview reports a failure
	for line := range strings.Lines(string(old)) {
		isItem := strings.EqualFold(withoutBullet(line), withoutBullet(in.Old))
		if isItem && strings.TrimSpace(in.New) == "" && isNote(path.Clean(in.Path)) {
			return in, action.Instead("remove_from_file", removeInput{in.Path, []string{in.Old}})
		}
	}
	return in, nil
}

func resolveMove(_ context.Context, env action.Env, root workdir.Root, in moveInput) (_ moveInput, err error) {
	in.From, err = env.MeantFile(root, in.From)
	return in, err
}

func resolvePath(_ context.Context, env action.Env, root workdir.Root, in pathInput) (_ pathInput, err error) {
	in.Path, err = env.MeantFile(root, in.Path)
	return in, err
}
