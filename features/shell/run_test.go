package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 7 && os.Args[1] == Subcommand {
		// The folder that holds the home is a system folder, as /opt is for /opt/bridge.
		system = append(system, filepath.Dir(os.Args[2]))
		panic(Confine(os.Args[2:]))
	}
	m.Run()
}

type rig struct {
	*testing.T
	shell
	workspace string
	network   bool
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	r.home, r.TimeoutSeconds = filepath.Join(t.TempDir(), "home"), 60
	r.workspace = filepath.Join(r.home, "workspaces", "main")
	r.write("notes.txt", "my notes")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, content string) {
	name = filepath.Join(r.workspace, name)
	r.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)))
}

func (r *rig) want(command, wanted string) string {
	r.Helper()
	output, err := r.run(r.Context(), r.workspace, input{Command: command, Network: r.network})
	if got := fmt.Sprint(output, " / ", err); !strings.Contains(got, wanted) {
		r.Errorf("%s gave %.300q, want %q", command, got, wanted)
	}
	return output
}

func (r *rig) needLandlock(least int) {
	if version, _ := kernel.LandlockGetABIVersion(); version < least {
		r.Skipf("the kernel has Landlock %d, and this takes %d", version, least)
	}
}

func TestCommandWorksInACleanPlace(t *testing.T) {
	t.Setenv("BRIDGE_LLM_API_KEY", "planted")
	r := newRig(t)
	r.want("mkdir d && cp notes.txt ~/n && ln ~/n d/n && cat d/n - 2>/dev/null; ls /usr >/dev/null && id -un >/dev/null", "my notes / <nil>")
	r.want("echo out; echo err >/dev/stderr; exit 3", "out\nerr / exit status 3")
	r.want("env | grep -c planted", "0 / ")
	r.want("-x", "not found")
	r.want("tar cf a.tar --owner=1234 notes.txt && tar xf a.tar -C d", " / <nil>")
	if _, err := os.Stat(r.want("mkdir -p ~/closed/d && chmod 0 ~/closed && echo $TMPDIR", "bridge-shell-")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the temporary folder is left: %v", err)
	}
	if output := r.want("echo first; yes line | head -c 9000000; echo last", "left out]\nline\nline\n"); len(output) > 2*keptBytes+100 ||
		!strings.HasPrefix(output, "first") || !strings.HasSuffix(output, "last") {
		t.Errorf("%d bytes are kept: %.20s", len(output), output)
	}
}

func TestCommandIsConfined(t *testing.T) {
	r := newRig(t)
	r.needLandlock(3)
	r.write("../../bridge.toml", "settings")
	r.write("../other/diary.txt", "diary")
	r.write("../../../public.txt", "public")
	r.write("../../../moved/diary.txt", "diary")
	top := filepath.Dir(r.home)
	r.must(os.Symlink("home", top+"/link"))
	r.must(os.Symlink(top+"/moved", r.workspace+"/../moved"))

	r.want("cat ../../../public.txt", "public / <nil>")
	for _, command := range []string{
		"cat ../../bridge.toml", "ls ../..", "cat ../other/diary.txt", "cat ../moved/diary.txt", "cat ../../../link/bridge.toml",
		"ln -s ../../bridge.toml s && cat s", "echo x >../../../public.txt", "echo x >../new", "rm ../other/diary.txt",
		`perl -e 'truncate "../../bridge.toml", 0 or die $!'`, "ls " + t.TempDir() + "/../..",
		"head -c1 /proc/$PPID/environ", "head -c1 /proc/$PPID/mem", "head -c1 /proc/$PPID/cmdline",
	} {
		r.want(command, "Permission denied")
	}
	r.want("ln ../../bridge.toml h", "cross-device link")
	r.want("mknod null c 1 3", "not permitted")
}

func TestPrivateFilesOfASystemFolderAreFound(t *testing.T) {
	r := newRig(t)
	r.write("open/key", "")
	r.must(errors.Join(os.Chmod(r.workspace+"/open", 0o755), os.Chmod(r.workspace+"/notes.txt", 0o644)))
	if got := privateIn(r.workspace); len(got) != 1 || got[0] != r.workspace+"/open/key" {
		t.Fatal(got)
	}
}

func TestCommandCannotSignalBridge(t *testing.T) {
	r := newRig(t)
	r.needLandlock(6)
	r.want("kill -0 $PPID", "not permitted")
	r.want("sleep 9 & kill $!", "/ <nil>")
}

func TestCommandCannotReachASocketInTheHome(t *testing.T) {
	r := newRig(t)
	r.needLandlock(9)
	t.Chdir(r.workspace)
	for name, wanted := range map[string]string{"../../db": "Permission denied", "own": "/ <nil>"} {
		listener, err := net.Listen("unix", name)
		r.must(err)
		defer listener.Close()
		r.want(`perl -MSocket -e 'socket S, PF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un "`+name+`" or die $!'`, wanted)
	}
}

func TestCommandHasTheNetworkOnlyIfItAsks(t *testing.T) {
	r := newRig(t)
	r.needLandlock(3)
	stream, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	defer stream.Close()
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	r.must(err)
	defer packets.Close()
	for _, address := range []net.Addr{stream.Addr(), packets.LocalAddr()} {
		command := fmt.Sprintf("bash -c 'echo hello >/dev/%s/%s'", address.Network(), strings.Replace(address.String(), ":", "/", 1))
		r.network = false
		r.want(command, "Permission denied")
		r.network = true
		r.want(command, " / <nil>")
	}
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	for how, c := range map[string]struct{ then, want string }{
		"exit":    {"true", "<nil>"},
		"timeout": {"wait", "shell.timeout_seconds"},
		"stop":    {"wait", "canceled"},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if how == "timeout" {
				r.TimeoutSeconds = 2
			}
			r.must(syscall.Mkfifo(r.workspace+"/held", 0o600))
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			ended := make(chan error)
			go func() {
				_, err := r.run(ctx, r.workspace, input{Command: "exec 3>held; (trap '' TERM; sleep 900) & echo >&3; " + c.then})
				ended <- err
			}()
			held, err := os.Open(r.workspace + "/held")
			r.must(err)
			defer held.Close()
			_, err = held.Read(make([]byte, 1))
			r.must(err)
			if how == "stop" {
				stop()
			}
			if err := <-ended; !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("it ended with %v", err)
			}
			_, err = io.ReadAll(held) // ends once no process holds the pipe
			r.must(err)
		})
	}
}
