package worker

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

var hoard [][]byte

var playing = Parser[string]{Subcommand: "play", MemoryMiB: 64, Parse: func(content []byte, role string) (string, error) {
	switch role {
	case "crashing":
		panic("in a parser")
	case "hanging":
		<-time.After(time.Hour)
	case "greedy":
		for range 256 {
			hoard = append(hoard, make([]byte, 1<<20))
		}
		<-time.After(time.Hour)
	}
	return fmt.Sprintf("%s and %d variables", content, len(os.Environ())), nil
}}

// preparing takes longer to get ready than a file may take.
var preparing = Parser[string]{
	Subcommand: "prepare", MemoryMiB: 64, Parse: playing.Parse, deadline: time.Second,
	Prepare: func([]byte, string) { <-time.After(1200 * time.Millisecond) },
}

func TestOnlyTheFileCountsAgainstTheDeadline(t *testing.T) {
	for role, want := range map[string]string{"sound": "a and 0 variables", "hanging": "reading it took over a minute"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			if got, err := preparing.Ask(t.Context(), []byte("a"), role); !strings.Contains(fmt.Sprint(got, err), want) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestMain(m *testing.M) {
	parser, isWorker := map[string]Parser[string]{playing.Subcommand: playing, preparing.Subcommand: preparing}[os.Args[len(os.Args)-1]]
	if !isWorker {
		m.Run()
	} else if parser.Serve() != nil {
		os.Exit(1)
	} else if parser.deadline > 0 {
		syscall.Exit(0) // The race detector pauses a usual exit for a second, which is the whole deadline.
	}
}

func TestAWorkerThatGoesWrongCostsOnlyItsCall(t *testing.T) {
	for role, want := range map[string]string{
		"crashing": "its parser crashed", "hanging": "deadline exceeded", "greedy": "more than 64 MiB", "sound": "a\nb and 0 variables",
	} {
		patience := time.Minute
		if role == "hanging" {
			patience = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if got, err := playing.Ask(ctx, []byte("a\nb"), role); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("a %s worker gave %q, %v", role, got, err)
		}
		cancel()
	}
}
