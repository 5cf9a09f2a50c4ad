// Package worker has other people's files parsed in a process of their own, with a cap on its
// time and memory, so that none can hang or crash Bridge.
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

// In returns the parser with its own errors worded for a person. They leave the worker as text.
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

// replyBuffer collects a worker's output. The first byte says that the worker has started on the file.
type replyBuffer struct {
	output  []byte
	started func()
}

func (b *replyBuffer) Write(p []byte) (int, error) {
	if b.output == nil {
		b.started()
	}
	b.output = append(b.output, p...)
	return len(p), nil
}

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
	timer := time.AfterFunc(startDeadline, func() { cancel(errSlowStart) })
	defer func() { timer.Stop() }()
	answer := replyBuffer{started: func() {
		timer.Stop()
		timer = time.AfterFunc(cmp.Or(p.deadline, Deadline), func() { cancel(errSlow) })
	}}
	head, err := json.Marshal(heading[Request]{p.language, req})
	if err != nil {
		return "", err
	}
	cmd := child.Bridge(ctx, p.Subcommand)
	cmd.Env, cmd.Stdin = []string{}, io.MultiReader(bytes.NewReader(append(head, '\n')), bytes.NewReader(content))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	cmd.Stdout = &answer
	err = cmd.Run()
	var rep reply
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == outOfMemory:
		return "", text.Errorf("reading it takes more than %d MiB of memory; try a smaller file", p.MemoryMiB)
	case cmd.ProcessState == nil:
		return "", text.Errorf("its parser did not start (%w); restart Bridge", errors.Unwrap(err))
	case err != nil || json.Unmarshal(answer.output, &rep) != nil:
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

// watch ends a worker that passes its cap. All of a worker's
// memory is Go's, and the system's own limits count address space or, on macOS, nothing.
func watch(limit uint64) {
	debug.SetMemoryLimit(int64(limit / 4 * 3))
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > limit {
			os.Exit(outOfMemory)
		}
	}
}
