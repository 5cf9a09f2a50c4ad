// Bridge is a self-hosted assistant that people reach by chat, by mail and in the terminal.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bridge/internal/text"
)

// say translates what the command line prints into the language of LANG.
var say = text.Local()

// The exit codes, which exitCodes explains.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitSettings    = 3
	exitUnconfirmed = 4
	exitInterrupted = 130
)

func exitCodes() string {
	return say.Sprintf("Exit codes:\n  0    done\n  1    failed\n  2    wrong usage\n" +
		"  3    a setting is wrong\n  4    the action was not confirmed\n  130  interrupted")
}

// exit is a failure with its exit code. One without a cause has already been printed.
type exit struct {
	code  int
	cause error
}

func (e exit) Error() string { return fmt.Sprint(e.cause) }
func (e exit) Unwrap() error { return e.cause }

// badSettings gives an error the exit code for a wrong setting. It returns nil for nil.
func badSettings(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitSettings, err}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	root := rootCommand()
	// Cobra runs this hook only once it has understood the command line.
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	cmd, err := root.ExecuteContextC(ctx)
	failure, coded := errors.AsType[exit](err)
	switch {
	case err == nil:
		return
	case errors.Is(err, context.Canceled):
		os.Exit(exitInterrupted)
	case !understood:
		failure.code = exitUsage
		err = text.Errorf("%w\nFor example:\n%s\n`%s --help` tells more.", err, cmd.Example, cmd.CommandPath())
	}
	if !coded || failure.cause != nil {
		fmt.Fprintln(os.Stderr, "bridge:", text.Explain(say, err))
	}
	os.Exit(cmp.Or(failure.code, exitFailed))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// attended reports whether a person is at this terminal.
func attended() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }
