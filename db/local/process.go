package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	pidFileName    = "postmaster.pid"
	statusReady    = "ready"
	statusStopping = "stopping"
)

// pidFile is what the server last said of itself. It outlives a crash.
type pidFile struct {
	pid          int
	port, status string
}

// readPIDFile leaves empty whatever is not written yet.
func (c *cluster) readPIDFile() pidFile {
	text, _ := os.ReadFile(filepath.Join(c.path(dataDir), pidFileName))
	var lines [8]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid: pid, port: lines[3], status: strings.TrimSpace(lines[7])}
}

func (c *cluster) nameSetting() string { return "cluster_name=" + c.name }

// isPostmaster is false for a zombie, and for another process that was given the same pid.
func (c *cluster) isPostmaster(pid int) bool {
	return pid > 0 && strings.Contains(commandLine(pid), "\x00"+c.nameSetting()+"\x00")
}

// killOrphans ends the children of a dead postmaster. One that is busy with a query does not
// notice the death, and no new server may start beside it.
func (c *cluster) killOrphans() {
	pids := allProcesses()
	if slices.ContainsFunc(pids, c.isPostmaster) {
		return
	}
	for _, pid := range pids {
		if strings.Contains(commandLine(pid), "postgres: "+c.name+": ") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// isolate keeps a PostgreSQL program from Bridge's environment and its terminal's signals.
func isolate(cmd *exec.Cmd, account *syscall.Credential) {
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account}
}

// spawn starts a program with a new log, the cluster's folder as descriptor 3, and the lock.
func (c *cluster) spawn(program string, lock *os.File, args ...string) (*exec.Cmd, error) {
	folder, err := os.Open(c.path(clusterDir))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	_ = os.Rename(c.path(logFile), c.path(logFile+".old"))
	log, err := os.OpenFile(c.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(program, args...)
	isolate(cmd, c.account)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{folder, lock}
	return cmd, cmd.Start()
}

// failure adds the end of the log, where PostgreSQL gives the cause.
func (c *cluster) failure(what string) error {
	log, _ := os.ReadFile(c.path(logFile))
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s; %s ends:\n%s", what, c.path(logFile), strings.Join(lines[max(0, len(lines)-6):], "\n"))
}
