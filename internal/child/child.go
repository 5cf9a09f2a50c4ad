// Package child runs other people's programs so that they inherit none of Bridge's secrets, and end when Bridge does.
package child

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Env returns those of Bridge's variables that a program needs to work, and the further ones named.
func Env(names ...string) []string {
	env := []string{}
	for _, name := range append(names, "PATH", "LANG", "LC_ALL", "TZ") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Bridge prepares a subcommand of Bridge's own binary, with a clean environment.
func Bridge(ctx context.Context, args ...string) *exec.Cmd {
	program := "/proc/self/exe" // still this version after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		program, _ = os.Executable() // starting it reports the failure
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Args[0], cmd.Env = "bridge", Env()
	return cmd
}

// Start starts cmd in a new process group, which end kills. The group's leader is a shell that
// does the same when its input closes, so the group ends even if Bridge is killed.
func Start(cmd *exec.Cmd) (end func(), err error) {
	leader := exec.Command("/bin/sh", "-c", `trap "" HUP INT TERM; read _; kill -KILL 0`)
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	end = sync.OnceFunc(func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		_ = cmd.Process.Kill() // it may have left the group
		_ = leader.Wait()
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.WaitDelay = time.Second // for output that a process left behind still holds open
	if err := cmd.Start(); err != nil {
		_ = leader.Process.Kill()
		_ = leader.Wait()
		return nil, err
	}
	return end, nil
}

// Output keeps the first and the last Keep bytes that are written to it.
type Output struct {
	Keep int

	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(len(p), o.Keep-len(o.head))
	o.head, o.tail = append(o.head, p[:room]...), append(o.tail, p[room:]...)
	excess := max(0, len(o.tail)-o.Keep)
	o.tail, o.dropped = o.tail[excess:], o.dropped+excess
	return len(p), nil
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped == 0 {
		return string(slices.Concat(o.head, o.tail))
	}
	// Whole words only: half of a secret would escape redaction.
	inWord := func(r rune) bool { return r > ' ' && r != '"' && r != ',' }
	head, tail := bytes.TrimRightFunc(o.head, inWord), bytes.TrimLeftFunc(o.tail, inWord)
	return fmt.Sprintf("%s[%d bytes are left out]%s", head, len(o.head)-len(head)+o.dropped+len(o.tail)-len(tail), tail)
}
