package shell

import (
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
func confinable() bool { return hasLandlock(3) }

func hasLandlock(least int) bool {
	version, _ := kernel.LandlockGetABIVersion()
	return version >= least
}

// offline reports whether a command is kept from the network. One that is not confined could have
// another program reach it.
func offline(in input) bool { return !in.Network && confinable() && canWithholdNetwork() }

// Confine restricts this process as far as the kernel can, and replaces it by a shell that runs a
// command. It takes the arguments that [shell.run] gives, and returns only on failure.
func Confine(args []string) error {
	home, workspace, temporary, isOffline, command := args[0], args[1], args[2], args[3] == "true", args[4]
	runtime.LockOSThread() // The restrictions belong to this thread, and Exec ends the others.
	rules := []landlock.Rule{
		landlock.RWDirs(workspace, temporary).WithRefer().WithResolveUnix(),
		landlock.RWFiles(os.DevNull),
	}
	hidden := resolve(slices.Concat([]string{home}, entries(home), entries(filepath.Dir(workspace)), privateIn("/etc")))
	for _, path := range resolve(system) {
		rules = append(rules, readable(path, hidden)...)
	}
	if err := restrictThread(rules); err != nil {
		return err
	}
	if isOffline {
		// Before Landlock 9, a Unix socket could lead to a resolver, and through it to the network.
		if err := withholdNetwork(hasLandlock(9)); err != nil {
			return err
		}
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
