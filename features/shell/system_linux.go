package shell

import (
	"errors"
	"runtime"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// architectures has the kernel's names for those on which sockets are made by one system call.
var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

func canWithholdNetwork() bool {
	return architectures[runtime.GOARCH] != 0 && unix.Prctl(unix.PR_GET_SECCOMP, 0, 0, 0, 0) == nil
}

// withholdNetwork keeps this thread, and what it runs, from making sockets. Landlock's own rules
// for the network cover neither every protocol nor the older kernels.
func withholdNetwork(allowUnixSockets bool) error {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		// Offsets in struct seccomp_data.
		call, architecture, firstArgument = 0, 4, 16
		x32Calls                          = 0x40000000
		noFamily                          = 0xffffffff
	)
	family := uint32(noFamily)
	if allowUnixSockets {
		family = unix.AF_UNIX
	}
	// A jump skips so many lines: to the allowing, or to the refusal.
	filter := []unix.SockFilter{
		{Code: load, K: architecture},
		{Code: ifEqual, K: architectures[runtime.GOARCH], Jf: 7},
		{Code: load, K: call},
		{Code: ifLeast, K: x32Calls, Jt: 5},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 4}, // a ring can make sockets too
		{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 2},
		{Code: load, K: firstArgument},
		{Code: ifEqual, K: family, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

// restrictThread leaves the other threads alone. The library's Restrict covers them all, which Go refuses in a
// program that can load C libraries, as Bridge does for speech.
func restrictThread(rules []landlock.Rule) error {
	restricted := landlock.Config{HandledAccessFS: landlock.V11.HandledAccessFS, Scoped: landlock.V11.Scoped}
	ruleset, flags, err := restricted.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil || ruleset < 0 {
		return err
	}
	return errors.Join(kernel.LandlockRestrictSelf(ruleset, flags), unix.Close(ruleset))
}

// dropCapabilities takes from root the powers that get round Landlock, such as making a device file.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
}
