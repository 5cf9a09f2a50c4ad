// Package worker parses other people's files in a separate process, with a cap on its time and memory, so that no file can hang
// or crash Bridge.
package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"bridge/internal/child"
	"bridge/internal/text"
)

const (
	// Deadline is how long a worker may take over a file.
	Deadline = time.Minute
	// startDeadline is how long it may take before that. Compiling the PDF reader takes minutes on a busy machine.
	startDeadline = 15 * time.Minute
	// outOfMemory is the exit code of a worker that has passed its cap.
	outOfMemory = 3
)

// slots bounds the memory of all workers together.
var slots = make(chan struct{}, 2)

// Parser is one kind of worker.
type Parser[Request any] struct {
	// Subcommand is the hidden subcommand of Bridge's own binary that calls Serve.
	Subcommand string
	MemoryMiB  uint64
	// Prepare, if set, does work that is not the file's fault, and so does not count against the [Deadline].
	Prepare func(content []byte, req Request)
	Parse   func(content []byte, req Request) (string, error)

	language string
	// deadline stands in for the Deadline in tests.
	deadline time.Duration
}

// In returns a parser whose errors are in the printer's language. They leave the worker as text, so it must translate them.
func (p Parser[Request]) In(say *text.Printer) Parser[Request] {
	p.language = say.Tag
	return p
}

// heading is the first line of a worker's input.
type heading[Request any] struct {
	Language string
	Request  Request
}

type reply struct{ Text, Fault string }

var (
	errSlow      = text.Errorf("reading it took over a minute; try again when the machine is less busy, or try a smaller part")
	errSlowStart = text.Errorf("its parser took too long to start; try again when the machine is less busy")
)

// Ask has a new process parse content. It is given nothing of our environment.
func (p Parser[Request]) Ask(ctx context.Context, content []byte, req Request) (string, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	head, err := json.Marshal(heading[Request]{p.language, req})
	if err != nil {
		return "", err
	}
	cmd := child.Bridge(ctx, p.Subcommand)
	cmd.Env = []string{}
	cmd.Stdin = io.MultiReader(bytes.NewReader(append(head, '\n')), bytes.NewReader(content))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var output []byte
	if err == nil {
		starting := time.AfterFunc(startDeadline, func() { cancel(errSlowStart) })
		_, _ = stdout.Read(make([]byte, 1)) // The worker writes one byte when it starts on the file.
		starting.Stop()
		defer time.AfterFunc(cmp.Or(p.deadline, Deadline), func() { cancel(errSlow) }).Stop()
		output, _ = io.ReadAll(stdout) // Output that is cut short fails to parse below.
		err = cmd.Wait()
	}
	var rep reply
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == outOfMemory:
		return "", text.Errorf("reading it takes more than %d MiB of memory; try a smaller file", p.MemoryMiB)
	case cmd.ProcessState == nil:
		return "", text.Errorf("its parser did not start (%w); restart Bridge", errors.Unwrap(err))
	case err != nil || json.Unmarshal(output, &rep) != nil:
		return "", text.Errorf("its parser crashed (%v); try it in another format", cmd.ProcessState)
	case rep.Fault != "":
		return "", errors.New(rep.Fault)
	}
	return rep.Text, nil
}

// Serve answers one request. It must have the process to itself, and may end it.
func (p Parser[Request]) Serve() error {
	all, err := io.ReadAll(os.Stdin)
	head, content, _ := bytes.Cut(all, []byte("\n"))
	var asked heading[Request]
	if err := errors.Join(err, json.Unmarshal(head, &asked)); err != nil {
		return err
	}
	go watch(p.MemoryMiB << 20)
	// A worker whose parent was killed ends by itself.
	orphaned := time.AfterFunc(2*startDeadline, func() { os.Exit(1) })
	if p.Prepare != nil {
		p.Prepare(content, asked.Request)
	}
	orphaned.Reset(2 * Deadline)
	if _, err := os.Stdout.WriteString("\n"); err != nil {
		return err
	}
	var rep reply
	if rep.Text, err = p.Parse(content, asked.Request); err != nil {
		rep.Fault = text.Explain(text.For(asked.Language), err)
	}
	return json.NewEncoder(os.Stdout).Encode(rep)
}

// watch ends a worker that passes its cap on memory. It asks the Go runtime, which holds all of that memory, since the system's
// own limits count address space on Linux and do nothing on macOS.
func watch(limit uint64) {
	debug.SetMemoryLimit(int64(limit / 4 * 3))
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(used)
		if used[0].Value.Uint64()-used[1].Value.Uint64() > limit {
			os.Exit(outOfMemory)
		}
	}
}
