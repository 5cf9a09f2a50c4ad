package local

import "golang.org/x/sys/unix"

const (
	unicodeLocale  = "en_US.UTF-8"
	systemCacheDir = "/Library/Caches"
	downloadNeeds  = "macOS 15 or newer"
)

// installPatterns match where Homebrew and Postgres.app put the programs.
var installPatterns = []string{
	"/opt/homebrew/opt/postgresql@*/bin", "/usr/local/opt/postgresql@*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// childPath is how a spawned program names a path in clusterDir.
func (c *cluster) childPath(name string) string { return c.path(name) }

// commandLine has a NUL after each argument. It is empty for a process that has exited.
func commandLine(pid int) string {
	line, _ := unix.SysctlRaw("kern.procargs2", pid)
	return string(line)
}

func allProcesses() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(processes))
	for i, process := range processes {
		pids[i] = int(process.Proc.P_pid)
	}
	return pids
}
