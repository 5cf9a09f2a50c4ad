// Package worker has other people's files parsed in a process of their own, with a cap on its
// time and memory, so that none can hang or crash Bridge.
package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"bridge/agent/tools/shell/child"
	"bridge/internal/text"
)

const (
	// Deadline is how long one worker may take.
	Deadline = time.Minute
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
	Parse      func(content []byte, req Request) (string, error)

	language string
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

var errSlow = text.Errorf("reading it took over a minute; try a smaller part")

// Ask has a new process parse content. It is given nothing of our environment.
func (p Parser[Request]) Ask(ctx context.Context, content []byte, req Request) (string, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, Deadline, errSlow)
	defer cancel()
	head, err := json.Marshal(heading[Request]{p.language, req})
	if err != nil {
		return "", err
	}
	cmd := child.Bridge(ctx, p.Subcommand)
	cmd.Env, cmd.Stdin = []string{}, io.MultiReader(bytes.NewReader(append(head, '\n')), bytes.NewReader(content))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	output, err := cmd.Output()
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
	var rep reply
	if rep.Text, err = p.Parse(content, asked.Request); err != nil {
		rep.Fault = text.Explain(text.For(asked.Language), err)
	}
	return json.NewEncoder(os.Stdout).Encode(rep)
}

// watch ends a worker that passes its cap, or outlives a parent that was killed. All of a worker's
// memory is Go's, and the system's own limits count address space or, on macOS, nothing.
func watch(limit uint64) {
	debug.SetMemoryLimit(int64(limit / 4 * 3))
	time.AfterFunc(2*Deadline, func() { os.Exit(1) })
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > limit {
			os.Exit(outOfMemory)
		}
	}
}
