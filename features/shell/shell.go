// Package shell runs commands that the owner has confirmed, confined to the workspace.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/child"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

type input struct {
	Command string `json:"command"`
	Network bool   `json:"network,omitempty" jsonschema:"it needs the network"`
}

type shell struct {
	config.Shell
	home string
}

// New returns run_command if the shell is enabled. No command can read home.
func New(settings config.Shell, home string) feature.Feature {
	if !settings.Enabled {
		return feature.Feature{Off: []feature.Off{{Capability: "shell", Why: config.SwitchedOff("shell.enabled")}}}
	}
	s := shell{settings, home}
	return feature.Feature{Actions: []*action.Action{action.New(action.Spec[input]{
		ID: "run_command", Title: "Run command", Risk: action.High, Why: "This runs code.", Preview: s.preview, Apply: s.apply,
		Description: fmt.Sprintf("Run a sh command in the workspace, with no input, for up to %d s. Only files in the workspace last.",
			s.TimeoutSeconds),
		Capability: action.Capability{Name: "shell", Summary: "run commands", Owners: true, Role: "code"},
	})}}
}

func (s shell) preview(_ context.Context, env action.Env, in input) (action.Preview, error) {
	preview := action.Preview{Preview: db.Preview{Detail: in.Command}, From: trust.Own}
	if strings.TrimSpace(in.Command) == "" || strings.ContainsFunc(in.Command, isInvisible) {
		return preview, text.Errorf("the command is empty, or has control characters that its card cannot show; write those as printf escapes")
	}
	switch {
	case offline(in):
		preview.Target = env.Say.Sprintf("no network")
	case in.Network:
		preview.Target = env.Say.Sprintf("with the network")
	default:
		preview.Target = env.Say.Sprintf("with the network, which this system cannot withhold")
	}
	if !confinable() {
		if !s.Unconfined {
			return preview, text.Errorf("commands cannot be confined here, as that takes Landlock on Linux 6.2 or newer; " +
				"to run them with all the access that Bridge has, set shell.unconfined")
		}
		preview.Target = env.Say.Sprintf("unconfined") + ", " + preview.Target
	}
	return preview, discloseInbox(env)
}

func isInvisible(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
}

func (s shell) apply(ctx context.Context, env action.Env, in input) (action.Outcome, error) {
	if err := discloseInbox(env); err != nil {
		return action.Outcome{}, err
	}
	before := filesOf(env)
	output, err := s.run(ctx, env.Folder.Dir, in)
	if err := markWritten(context.WithoutCancel(ctx), env, before); err != nil {
		return action.Outcome{}, err
	}
	if err != nil && offline(in) {
		output += "\n" + env.Say.Sprintf("(It had no network; set network if it needs that.)")
	}
	if err != nil {
		return action.Outcome{}, fmt.Errorf("%w\n%s", err, output)
	}
	return action.Outcome{Text: cmp.Or(output, env.Say.Sprintf("(no output)"))}, nil
}

// fileState changes whenever a file is written or replaced.
type fileState struct {
	size     int64
	modified time.Time
}

func filesOf(env action.Env) map[string]fileState {
	files := map[string]fileState{}
	_ = fs.WalkDir(os.DirFS(env.Folder.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What cannot be listed cannot be read either.
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			files[name] = fileState{info.Size(), info.ModTime()}
		}
		return nil
	})
	return files
}

// markWritten marks the files that a command has made or changed as outside text, as its output is.
// It may have copied any file, or downloaded one.
func markWritten(ctx context.Context, env action.Env, before map[string]fileState) error {
	for name, now := range filesOf(env) {
		was, existed := before[name]
		if was == now {
			continue
		}
		if err := env.MarkFile(ctx, name, trust.Outside, !existed); err != nil {
			return err
		}
	}
	return nil
}

// discloseInbox assumes that a command prints the received files, since any command might.
func discloseInbox(env action.Env) error {
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	top, err := fs.ReadDir(root.FS(), ".")
	if slices.ContainsFunc(top, func(entry fs.DirEntry) bool {
		return workdir.InInbox(entry.Name()) && len(entries(env.Folder.Dir+"/"+entry.Name())) > 0
	}) {
		return env.Disclose("inbox/")
	}
	return workdir.Explain(".", err)
}

// keptBytes is how much of the start of the output is kept, and how much of its end.
const keptBytes = 128 << 10

// run returns what a command printed, even with an error.
func (s shell) run(ctx context.Context, workspace string, in input) (string, error) {
	temporary, err := os.MkdirTemp("", "bridge-shell-")
	if err != nil {
		return "", err
	}
	defer removeAll(temporary)
	limit := time.Duration(s.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, text.Errorf("it was ended after %s (shell.timeout_seconds)", limit))
	defer cancel()

	output := &child.Output{Keep: keptBytes}
	cmd := child.Bridge(ctx, Subcommand, s.home, workspace, temporary, strconv.FormatBool(offline(in)), in.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = workspace, output, output
	// As root, tar would try to restore owners, which a command may not change.
	cmd.Env = append(cmd.Env, "HOME="+temporary, "TMPDIR="+temporary, "TAR_OPTIONS=--no-same-owner")
	end, err := child.Start(cmd)
	if err != nil {
		return "", text.Errorf("it could not be started: %w", err)
	}
	defer end()
	stopWatching := context.AfterFunc(ctx, end)
	if err = cmd.Wait(); !stopWatching() {
		err = context.Cause(ctx)
	} else if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return strings.TrimRight(output.String(), "\n"), err
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(dir string) {
	_ = os.Chmod(dir, 0o700)
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700)
			}
			return nil
		})
		root.Close()
	}
	_ = os.RemoveAll(dir) // It is in the system's temporary folder.
}
