package documents

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	deadline  = time.Minute
	memoryCap = 1 << 30
	// outOfMemory is the exit code of a worker that has passed its cap.
	outOfMemory = 3
)

// workers bounds the memory of all workers together.
var workers = make(chan struct{}, 2)

// request is the first line of a worker's input. The file's content follows.
type request struct {
	input
	Extension, CacheDir    string
	PageBytes, UnpackedMiB int
	MemoryBytes            uint64
}

type reply struct{ Text, Fault string }

var errSlow = errors.New("reading it took over a minute; ask for a smaller range, or split the file")

// askWorker has a new process read one file. It is given nothing of our environment.
func askWorker(ctx context.Context, argv []string, req request, content io.Reader) (string, error) {
	select {
	case workers <- struct{}{}:
		defer func() { <-workers }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, errSlow)
	defer cancel()
	head, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin = []string{}, io.MultiReader(bytes.NewReader(append(head, '\n')), content)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	output, err := cmd.Output()
	var rep reply
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == outOfMemory:
		return "", fmt.Errorf("reading it takes more than %d MiB of memory; split the file", req.MemoryBytes>>20)
	case cmd.ProcessState == nil:
		return "", fmt.Errorf("its parser did not start (%w); restart Bridge", errors.Unwrap(err))
	case err != nil || json.Unmarshal(output, &rep) != nil:
		return "", fmt.Errorf("its parser crashed (%v); save the file again, or in another format", cmd.ProcessState)
	case rep.Fault != "":
		return "", errors.New(rep.Fault)
	}
	return rep.Text, nil
}

// ServeWorker answers one request. It must have the process to itself, and may end it.
func ServeWorker(in io.Reader, out io.Writer) error {
	all, err := io.ReadAll(in)
	head, content, _ := bytes.Cut(all, []byte("\n"))
	var req request
	if err := errors.Join(err, json.Unmarshal(head, &req)); err != nil {
		return err
	}
	go watch(req.MemoryBytes)
	var rep reply
	if rep.Text, err = extract(content, req); err != nil {
		rep.Fault = err.Error()
	}
	return json.NewEncoder(out).Encode(rep)
}

func extract(content []byte, req request) (string, error) {
	doc, err := parse(content, req)
	if err != nil {
		return "", err
	}
	return doc.excerpt(req.input, req.PageBytes)
}

// watch ends a worker that passes its cap, or outlives a parent that was killed. All of a worker's
// memory is Go's, and the system's own limits count address space or, on macOS, nothing.
func watch(limit uint64) {
	debug.SetMemoryLimit(int64(limit / 4 * 3))
	time.AfterFunc(2*deadline, func() { os.Exit(1) })
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > limit {
			os.Exit(outOfMemory)
		}
	}
}
