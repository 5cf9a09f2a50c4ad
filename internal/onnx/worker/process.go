package worker

import (
	"bridge/internal/child"
	"bridge/internal/text"
	"context"
	"encoding/gob"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

var (
	errDied = text.Errorf("its process ended")
	errLate = text.Errorf("its process took too long")
)

// process is a running worker.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
}

// startProcess starts a worker with a clean environment, and the variables for its libraries and cores.
func startProcess(subcommand string) (*process, error) {
	cmd := child.Bridge(context.Background(), subcommand)
	cmd.Env = child.Env("LD_LIBRARY_PATH", "GOMAXPROCS")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{cmd, gob.NewEncoder(stdin), gob.NewDecoder(stdout)}, cmd.Start()
}

// exchange kills the process if ctx or the deadline ends first, since native code cannot be
// interrupted. After any error or fault the process is gone.
func exchange[Question, Answer any](ctx context.Context, p *process, question Question, deadline time.Duration) (reply[Answer], error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, errLate)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
	var rep reply[Answer]
	err := p.requests.Encode(question)
	if err == nil {
		err = p.replies.Decode(&rep)
	}
	inTime := cancelKill()
	if inTime && err == nil && rep.Fault == "" {
		return rep, nil
	}
	p.stop()
	switch {
	case !inTime:
		return rep, context.Cause(ctx)
	case err != nil:
		return rep, fmt.Errorf("%w: %s", errDied, p.cmd.ProcessState)
	}
	return rep, nil
}

// yield gives all threads of the process the lowest priority. Where that is refused, the work is still done.
func (p *process) yield() { _ = syscall.Setpriority(syscall.PRIO_PGRP, p.cmd.Process.Pid, 19) }

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
