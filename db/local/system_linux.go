package local

import (
	"os"
	"strconv"
	"strings"
)

const (
	unicodeLocale  = "C.UTF-8"
	systemCacheDir = "/var/cache"
	downloadNeeds  = "a recent Linux with glibc"
)

// installPatterns match where Debian, Red Hat, Alpine and a source build put the programs.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
}

// childPath is how a spawned program names a path in clusterDir. Through the descriptor, it needs
// no access to the folders above.
func (c *cluster) childPath(name string) string {
	return "/proc/self/fd/3" + strings.TrimPrefix(name, clusterDir)
}

// commandLine has a NUL after each argument. It is empty for a process that has exited.
func commandLine(pid int) string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return string(line)
}

func allProcesses() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
