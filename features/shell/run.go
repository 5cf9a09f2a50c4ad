package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"bridge/internal/child"
	"bridge/internal/text"
)

// keptBytes is how much of the start of the output is kept, and how much of its end.
const keptBytes = 128 << 10

// run returns what a command printed, even with an error.
func (s shell) run(ctx context.Context, workspace string, in input) (string, error) {
	temporary, err := os.MkdirTemp("", "bridge-shell-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temporary)
	limit := time.Duration(s.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, text.Errorf("it was ended after %s (shell.timeout_seconds)", limit))
	defer cancel()

	output := &child.Output{Keep: keptBytes}
	cmd := child.Bridge(ctx, Subcommand, s.home, workspace, temporary, strconv.FormatBool(offline(in)), in.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = workspace, output, output
	cmd.Env = append(cmd.Env, "HOME="+temporary, "TMPDIR="+temporary)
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
