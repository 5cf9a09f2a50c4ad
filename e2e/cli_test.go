package e2e

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/internal/text"
)

// screen is a command running at a terminal.
type screen struct {
	*bridge
	cmd  *exec.Cmd
	keys *os.File
	seen int
}

func (b *bridge) atTerminal(args ...string) *screen {
	b.t.Helper()
	s := &screen{bridge: b, cmd: b.command(args...), seen: len(b.log.String())}
	var err error
	if s.keys, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 50, Cols: 200}); err != nil {
		b.t.Fatal(err)
	}
	go func() { _, _ = io.Copy(&b.log, s.keys) }()
	b.t.Cleanup(func() {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait()
		s.keys.Close()
	})
	return s
}

// answer types keys once the prompt has appeared.
func (s *screen) answer(prompt, keys string) {
	s.t.Helper()
	s.seen = s.log.wait(s.t, s.seen, prompt)
	if _, err := s.keys.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

func (s *screen) wantCleanExit() {
	s.t.Helper()
	if err := s.cmd.Wait(); err != nil {
		s.t.Fatal(err)
	}
}

func TestFirstRunFindsAModelPairsTheOwnerAndKeepsSecretsEncrypted(t *testing.T) {
	b := newBridge(t)
	tg := telegram.New(t)
	token := tg.Config().Token
	b.unset("BRIDGE_LLM_")
	b.noLocalModels()
	b.set("BRIDGE_TELEGRAM_API_URL="+tg.URL, "LLAMA_SERVER_HOST="+strings.TrimSuffix(b.model.URL, "/v1"))
	b.model.Script(passesTheTest)

	s := b.atTerminal()
	s.answer("Skip for now", "")
	s.answer(": ", "\r")
	s.answer("bot token", token+"\r")
	s.answer("oice notes", "")
	s.answer("█", "")
	s.answer("?start=", "")
	s.answer("> ", "from the terminal\r")
	s.answer("You said", "")
	code := regexp.MustCompile(`t\.me/` + telegram.Username + `\?start=(\w+)`).FindStringSubmatch(b.log.String())[1]
	owner := newUser(t, tg, 1)
	owner.confirm("/start "+code, "welcome.md")
	owner.ask("from the phone", "You said")
	tg.Say(t, 2, "/start "+code)
	wantNot(t, "/people", owner.ask("/people", "owner", tg.UserID(1)).Text, tg.UserID(2))
	s.answer("", "\x04")
	s.wantCleanExit()

	wantNot(t, "the database and the screen", b.dump()+b.log.String(), token, inHex(token))
	keys, _ := filepath.Glob(filepath.Join(b.home, "*key*"))
	if info, err := os.Stat(keys[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	b.start()
	owner.sync()
}

func TestDoShowsTheCardAndAsks(t *testing.T) {
	b := newBridge(t)
	b.write("a.txt", "old\n")
	input := `{"path":"a.txt","content":"x\n"}`
	if got := b.run("", "do", "write_file", input); got.code != 4 || !strings.Contains(got.stderr, "After: x") || !strings.Contains(got.stderr, "--yes") {
		t.Fatalf("with no terminal: %+v", got)
	}
	want(t, "/pending", b.run("", "chat", "/pending").stdout, "No cards")
	b.wantFile("a.txt", "old\n")

	s := b.atTerminal("do", "write_file", input)
	s.answer("Confirm?", "n\r")
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != 4 {
		t.Fatalf("declined: %v", s.cmd.ProcessState)
	}
	s = b.atTerminal("do", "write_file", input)
	s.answer("Confirm?", "y\r")
	s.wantCleanExit()
	b.wantFile("a.txt", "x\n")

	if got := b.run(`{"path":"a.txt"}`, "do", "read_file", "-"); got != (result{stdout: "x\n"}) {
		t.Fatalf("read: %+v", got)
	}
	want(t, "--json", b.run("", "do", "delete_file", `{"path":"a.txt"}`, "--yes", "--json").stdout, `"status":"done"`, `"undoable":true`)
	if got := b.run("", "do", "read_file", `{"path":"a.txt"}`); got.code != 1 || !strings.Contains(got.stderr, "does not exist") {
		t.Fatalf("a failure: %+v", got)
	}
	want(t, "/undo", b.run("", "chat", "/undo").stdout, "Undone:")
	b.wantFile("a.txt", "x\n")
}

func TestTerminalChatHasTheSameCardsBesideARunningServer(t *testing.T) {
	b, tg, owner := onTelegram(t)
	s := b.atTerminal("chat")
	s.answer("> ", b.overwriting("a.txt")+"\r")
	s.answer("Reject", "y\r")
	s.answer("Results:", "\x04")
	s.wantCleanExit()
	b.wantFile("a.txt", "new")

	// The terminal is the owner, so it can decide the owner's other cards.
	owner.propose(b.overwriting("b.txt"))
	// The turn that follows is the server's, which has the model.
	b.unset("BRIDGE_LLM_")
	want(t, "the terminal", b.run("/pending\nyes\n", "chat").stdout, "b.txt", "✅")
	owner.sees("✅", "b.txt")
	owner.sees("Results:")
	wantNot(t, "Telegram", owner.transcript(), "a.txt")
	if n := len(tg.Calls("setMyCommands")); n != len(text.Languages()) {
		t.Fatalf("the terminals started receivers: %d menus", n)
	}
}

func TestBadSettingStopsTheStartWithTheKeyAndTheFix(t *testing.T) {
	b := newHome(t)
	env := b.env
	for setting, advice := range map[string]string{
		"BRIDGE_LLM_MODELL=x":         "BRIDGE_LLM_MODEL",
		"BRIDGE_TELEGRAM_ALLOW=@ann":  "telegram.allow",
		"BRIDGE_LLM_PROVIDER=skynet":  "anthropic",
		"BRIDGE_DATABASE_URL=mysql:x": "database.url",
	} {
		b.env = append(env, setting)
		if got := b.run("", "serve"); got.code != 3 || !strings.Contains(got.stderr, advice) {
			t.Errorf("%s: %+v", setting, got)
		}
	}
}

func TestOwnPostgreSQLSurvivesKillsAndStopsWithBridge(t *testing.T) {
	b := newHome(t)
	b.model = model.New(t)
	b.model.Script(obey)
	b.set(b.model.Env()...)
	tg := telegram.New(t)
	b.connect(tg, 1)
	b.start()
	owner := newUser(t, tg, 1)
	card := owner.propose(b.overwriting("a.txt"))

	postgres := func() int {
		files, _ := filepath.Glob(filepath.Join(b.home, "postgres", "cluster", "*", "postmaster.pid"))
		if len(files) == 0 {
			return 0
		}
		content, _ := os.ReadFile(files[0])
		pid, _ := strconv.Atoi(strings.Fields(string(content))[0])
		return pid
	}
	if pid := postgres(); pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill PostgreSQL, process %d", pid)
	}
	b.kill()
	b.start()
	owner.press(card, "Confirm")
	owner.sees("Results:")
	b.wantFile("a.txt", "new")

	b.stop()
	if postgres() != 0 {
		t.Fatal("PostgreSQL is still running")
	}
}

func TestRunsAsAnOrdinaryUser(t *testing.T) {
	b := newHome(t)
	cmd := b.command("do", "list_files")
	if os.Geteuid() == 0 {
		const nobody = 65534
		home := filepath.Join(filepath.Dir(binary), "nobody")
		if err := errors.Join(os.Mkdir(home, 0o700), os.Chown(home, nobody, nobody)); err != nil {
			t.Fatal(err)
		}
		cmd.Env, cmd.Dir = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, home
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "empty") {
		t.Fatalf("%v: %s", err, out)
	}
}
