package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Subcommand is the hidden subcommand of Bridge's own binary that calls [Confine].
const Subcommand = "confine"

// system is what a command may read and run. It has nothing of /proc that describes a process.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store", "/etc", "/etc/resolv.conf",
	"/proc/cpuinfo", "/proc/meminfo", "/proc/loadavg", "/proc/uptime", "/proc/stat", "/sys/devices/system/cpu",
	"/dev/random", "/dev/urandom", "/dev/zero",
}

// confinable asks for Landlock 3: before it, a command could truncate any file.
func confinable() bool {
	version, _ := kernel.LandlockGetABIVersion()
	return version >= 3
}

// Confine restricts this process as far as the kernel can, and replaces it by a shell that runs
// command. It returns only on failure.
func Confine(home, workspace, temporary, command string) error {
	runtime.LockOSThread() // capabilities belong to a thread
	rules := []landlock.Rule{
		landlock.RWDirs(workspace, temporary).WithRefer().WithResolveUnix(),
		landlock.RWFiles(os.DevNull),
	}
	hidden := resolve(slices.Concat([]string{home}, entries(home), entries(filepath.Dir(workspace)), privateIn("/etc")))
	for _, path := range resolve(system) {
		rules = append(rules, readable(path, hidden)...)
	}
	restricted := landlock.Config{HandledAccessFS: landlock.V11.HandledAccessFS, Scoped: landlock.V11.Scoped}
	if err := errors.Join(restricted.BestEffort().Restrict(rules...), dropCapabilities()); err != nil {
		return err
	}
	return syscall.Exec("/bin/sh", []string{"sh", "-c", "--", command}, os.Environ())
}

// readable allows all of path but what is hidden. Landlock can only allow, so a folder with
// something hidden in it is allowed entry by entry. A link needs no rule: its target's counts.
func readable(path string, hidden []string) (rules []landlock.Rule) {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode()&fs.ModeSymlink != 0 || slices.ContainsFunc(hidden, func(h string) bool { return within(path, h) }):
	case !info.IsDir():
		rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
	case !slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }):
		rules = append(rules, landlock.RODirs(path).IgnoreIfMissing())
	default:
		for _, entry := range entries(path) {
			rules = append(rules, readable(entry, hidden)...)
		}
	}
	return rules
}

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// privateIn lists what not everyone may read, such as keys and a service's environment file.
func privateIn(dir string) (private []string) {
	for _, path := range entries(dir) {
		if info, err := os.Lstat(path); err != nil || info.Mode()&0o004 == 0 {
			private = append(private, path)
		} else if info.IsDir() {
			private = append(private, privateIn(path)...)
		}
	}
	return private
}

func entries(dir string) (paths []string) {
	found, _ := os.ReadDir(dir)
	for _, entry := range found {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// resolve follows links, and leaves out what does not exist.
func resolve(paths []string) (targets []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}
