package mail

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"bridge/e2e/fake"
	"bridge/internal/backoff"
)

// dovecotConfig is for Dovecot 2.3, run by one ordinary user. How IDLE reports new mail is
// left as it comes: by inotify, half a second after the delivery.
const dovecotConfig = `
base_dir = {dir}/run
state_dir = {dir}/state
log_path = {dir}/log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_mechanisms = plain login xoauth2
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 0
mail_location = mdbox:~/mail
mail_fsync = never
namespace inbox {
  inbox = yes
  mailbox ` + MarkedSent + ` {
    special_use = \Sent
  }
}
passdb {
  driver = static
  mechanisms = plain login
  username_filter = ` + Bot + `
  args = password=` + Password + ` nodelay=y
}
passdb {
  driver = static
  mechanisms = xoauth2
  username_filter = ` + Bot + `
  args = password=` + AccessToken + ` nodelay=y
}
userdb {
  driver = static
  args = uid={user} gid={group} home={dir}/home allow_all_users=yes
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  unix_listener imap-clients {
  }
  inet_listener imap {
    port = 0
  }
}
`

// startDovecot returns the path of its IMAP socket.
func startDovecot(t testing.TB) string {
	t.Helper()
	program := findDovecot(t)
	// Not t.TempDir: a socket's path must be short, and another user must be able to reach it.
	dir, err := os.MkdirTemp("/tmp", "dovecot") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })

	// The shell ends its own process group, with Dovecot in it, when its input closes. That
	// also happens if the test is killed.
	settings := filepath.Join(dir, "dovecot.conf")
	command := exec.Command("sh", "-c", `"$0" -F -c "$1" >>"$2" 2>&1 & read -r _; kill -KILL 0`,
		program, settings, filepath.Join(dir, "log"))
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	owner, err := user.Current()
	must(t, err)
	if owner.Uid == "0" {
		owner, err = user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		must(t, os.Chown(dir, uid, gid))
		command.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	group, err := user.LookupGroupId(owner.Gid)
	must(t, err)
	filled := strings.NewReplacer("{dir}", dir, "{user}", owner.Username, "{group}", group.Name).Replace(dovecotConfig)
	must(t, os.WriteFile(settings, []byte(filled), 0o644))
	command.Dir = dir
	input, err := command.StdinPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		input.Close()
		_ = command.Wait() // it ends by a signal
		if log, err := os.ReadFile(filepath.Join(dir, "log")); err == nil && t.Failed() {
			t.Logf("Dovecot's log:\n%s", log)
		}
	})
	return filepath.Join(dir, "run", "imap-clients")
}

func findDovecot(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"dovecot", "/usr/sbin/dovecot"} {
		if version, err := exec.Command(name, "--version").Output(); err == nil && strings.HasPrefix(string(version), "2.3.") {
			return name
		}
	}
	const reason = "this test needs Dovecot 2.3: apt-get install dovecot-imapd"
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
	return ""
}

func (s *Server) connectPostman(t testing.TB) {
	t.Helper()
	deadline := time.Now().Add(fake.Patience)
	conn, err := net.Dial("unix", s.socket)
	for err != nil && time.Now().Before(deadline) {
		must(t, backoff.Sleep(t.Context(), 5*time.Millisecond))
		conn, err = net.Dial("unix", s.socket)
	}
	must(t, err)
	s.postman = imapclient.New(conn, nil)
	t.Cleanup(func() { s.postman.Close() })
	must(t, s.postman.Login(Bot, Password).Wait())
}

// Deliver puts a mail in the inbox as it is, with no header added.
func (s *Server) Deliver(t testing.TB, raw []byte) {
	t.Helper()
	s.postmanMu.Lock()
	defer s.postmanMu.Unlock()
	s.put(t, "INBOX", raw, time.Now())
}

func (s *Server) put(t testing.TB, folder string, raw []byte, arrived time.Time, flags ...imap.Flag) imap.UID {
	t.Helper()
	command := s.postman.Append(folder, int64(len(raw)), &imap.AppendOptions{Time: arrived, Flags: flags})
	_, err := command.Write(raw)
	must(t, err)
	must(t, command.Close())
	stored, err := command.Wait()
	must(t, err)
	return stored.UID
}

// Fill adds n authentic mails that user 1 sent a year ago. A running Bridge takes them for new.
func (s *Server) Fill(t testing.TB, n int) {
	t.Helper()
	// A few are delivered, and the rest are copies. Dovecot allows 32,768 copies of one mail.
	then, have := time.Now().AddDate(-1, 0, 0), min(n, 16)
	var uids imap.UIDSet
	for i := range have {
		raw := s.Compose(t, 1, Letter{Subject: fmt.Sprint("Old mail ", i), Text: "This is old.", Date: then})
		s.withInbox(t, func() { uids.AddNum(s.put(t, "INBOX", raw, then)) })
	}
	s.withInbox(t, func() {
		for have < n {
			all, _ := uids.Nums()
			copied, err := s.postman.Copy(imap.UIDSetNum(all[:min(have, n-have)]...), "INBOX").Wait()
			must(t, err)
			uids.AddSet(copied.DestUIDs)
			have += min(have, n-have)
		}
	})
}

func (s *Server) withInbox(t testing.TB, work func()) {
	t.Helper()
	s.postmanMu.Lock()
	defer s.postmanMu.Unlock()
	_, err := s.postman.Select("INBOX", nil).Wait()
	must(t, err)
	work()
	must(t, s.postman.UnselectAndExpunge().Wait())
}

// Flagged returns how many mails in the inbox have a flag, such as \Seen.
func (s *Server) Flagged(t testing.TB, flag imap.Flag) (n int) {
	t.Helper()
	s.withInbox(t, func() {
		found, err := s.postman.UIDSearch(&imap.SearchCriteria{Flag: []imap.Flag{flag}}, nil).Wait()
		must(t, err)
		n = len(found.AllUIDs())
	})
	return n
}

// Remove deletes the mail with a UID. The first mail has 1.
func (s *Server) Remove(t testing.TB, uid imap.UID) {
	t.Helper()
	s.withInbox(t, func() {
		deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
		must(t, s.postman.Store(imap.UIDSetNum(uid), deleted, nil).Close())
	})
}

// Renumber gives the inbox a new UIDVALIDITY, as a move to another server does.
func (s *Server) Renumber(t testing.TB) {
	t.Helper()
	var validity uint32
	s.withInbox(t, func() {
		status, err := s.postman.Status("INBOX", &imap.StatusOptions{UIDValidity: true}).Wait()
		must(t, err)
		validity = status.UIDValidity
	})
	settings := filepath.Join(filepath.Dir(filepath.Dir(s.socket)), "dovecot.conf")
	update := exec.Command("doveadm", "-c", settings, "mailbox", "update", "-u", Bot, "--uid-validity", fmt.Sprint(validity+1), "INBOX")
	out, err := update.CombinedOutput()
	if err != nil {
		t.Fatalf("doveadm: %v: %s", err, out)
	}
}
