package local

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"bridge/internal/text"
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

// startProcess starts a worker with none of Bridge's environment, except the variables for its libraries and cores.
func startProcess(argv []string) (*process, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{}
	for _, name := range []string{"LD_LIBRARY_PATH", "GOMAXPROCS"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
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

// ask kills the worker if ctx or the deadline ends first, since native code cannot be
// interrupted. After any error the process is gone.
func (p *process) ask(ctx context.Context, req request, deadline time.Duration) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, errLate)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
	var rep reply
	err := p.requests.Encode(req)
	if err == nil {
		err = p.replies.Decode(&rep)
	}
	inTime := cancelKill()
	if inTime && err == nil && rep.Fault == "" {
		return rep.Text, nil
	}
	p.stop()
	switch {
	case !inTime:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("%w: %s", errDied, p.cmd.ProcessState)
	}
	if req.Setup != nil {
		return "", text.Errorf("it could not load its library or the model: %s", rep.Fault)
	}
	return "", text.Errorf("it could not run the model: %s", rep.Fault)
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
