package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

func (b *bridge) writeSettings(text string) {
	b.t.Helper()
	if err := os.MkdirAll(b.home, 0o700); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(b.home, "bridge.toml"), []byte(text), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

// hangUp saves a settings file, sends SIGHUP, and returns the log up to the awaited text.
func (b *bridge) hangUp(settings, awaited string) string {
	b.t.Helper()
	b.writeSettings(settings)
	seen := len(b.log.String())
	if err := b.server.Process.Signal(syscall.SIGHUP); err != nil {
		b.t.Fatal(err)
	}
	b.log.wait(b.t, seen, awaited)
	return b.log.String()[seen:]
}

const reloaded = "reloaded the settings"

func TestReloadLetsARunningTurnFinishAndABadOneChangesNothing(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_LLM_MODEL")
	b.writeSettings("llm.model = 'first'")
	b.connect(tg, 1, 2)
	b.start()
	owner, member, release := newUser(t, tg, 1), newUser(t, tg, 2), make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		if strings.HasSuffix(r.Last().Text, "slowly") || asked("slowly\n")(r) {
			<-release
		}
		return model.Echo(r)
	})
	member.say("slowly")
	b.model.Wait(t, asked("slowly"))

	want(t, "the log", b.hangUp("llm.model = 'second'\nmodules.tasks.enabled = false", reloaded), "only with a restart", "modules.tasks.enabled")
	owner.ask("hello", "You said")
	want(t, "the request", string(b.lastRequest().Body), `"model":"second"`)
	member.say("and then")
	tg.WaitConfirmed(t)
	close(release)
	member.sees("You said", "and then")
	if n := len(b.model.Requests()); n != 3 {
		t.Errorf("%d model calls, want one for each message", n)
	}

	want(t, "the log", b.hangUp("llm.modle = 'third'", "old ones stay"), "line 1", "did you mean llm.model")
	b.hangUp("llm.model = 'third'\nemail = {address = 'a@example.com', password = 'p4ssw0rd', preset = 'nowhere'}", "old ones stay")
	owner.ask("again", "You said", "again")
	want(t, "the request", string(b.lastRequest().Body), `"model":"second"`)
}

func TestReloadFreesAReplyThatIsStuckOnAnOldSetting(t *testing.T) {
	b, broken, mended := newBridge(t), telegram.New(t), telegram.New(t)
	b.connect(broken, 1)
	b.unset("BRIDGE_TELEGRAM_API_URL")
	b.writeSettings("telegram.api_url = '" + broken.Config().APIURL + "'")
	b.start()
	broken.FailSends(1000)
	broken.Say(t, 1, "hello")
	broken.WaitCalls(t, "sendMessage", 1)
	b.hangUp("telegram.api_url = '"+mended.Config().APIURL+"'", reloaded)
	newUser(t, mended, 1).sees("You said", "hello")
}

func TestSecretCommandsShowNoValueAndReachARunningServer(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	token, key := tg.Config().Token, strings.Repeat("k3y", 11)
	b.set(tg.Env(1)...)
	b.unset("BRIDGE_TELEGRAM_TOKEN")
	b.set("BRIDGE_SECRET_KEY=" + key)
	b.start()
	want(t, "the answer", b.run("\ufeff"+token+"\r\n", "secret", "set", "telegram.token").stdout, "telegram.token is set")
	newUser(t, tg, 1).ask("hello", "You said")

	s := b.atTerminal("secret", "set", "web.brave_key")
	s.answer("web.brave_key", "typed-key\r")
	s.wantCleanExit()
	list := strings.Join(strings.Fields(b.run("", "secret", "list").stdout), " ")
	want(t, "the list", list, "telegram.token set", "web.brave_key set", "discord.token not set")
	for _, bad := range [][]string{{"set", "llm.api_key", "typed-key"}, {"set", "llm.model"}, {"set", "discord.token"}, {"rm", "telegram"}} {
		if r := b.run("", append([]string{"secret"}, bad...)...); r.code == 0 || strings.Contains(r.stderr, "typed-key") {
			t.Errorf("%v gave %+v", bad, r)
		}
	}
	wantNot(t, "what was shown or stored", list+b.log.String()+b.dump(), token, "typed-key", key)
	b.stop()

	b.set("BRIDGE_SECRET_KEY=another" + key)
	want(t, "the error", b.run("", "secret", "list").stderr, "BRIDGE_SECRET_KEY", "`bridge secret rm telegram.token web.brave_key`")
	b.run("", "secret", "rm", "telegram.token", "web.brave_key")
	want(t, "the list", strings.Join(strings.Fields(b.run("", "secret", "list").stdout), " "), "telegram.token not set")
}

func TestTerminalChatOutlastsAReload(t *testing.T) {
	b := newBridge(t)
	b.unset("BRIDGE_LLM_MODEL")
	b.writeSettings("llm.model = 'first'\nlog.level = 'debug'")
	b.connect(telegram.New(t), 1)
	s := b.atTerminal()
	s.answer("> ", "one\r")
	b.log.wait(t, 0, "You said")
	b.server = s.cmd
	b.hangUp("llm.model = 'second'\nlog.level = 'debug'", reloaded)
	s.answer(reloaded, "two\r")
	s.answer("You said", "\x04")
	s.wantCleanExit()
	want(t, "the request", string(b.lastRequest().Body), `"model":"second"`, "one", "two")
}

func TestEveryMessageIsAnsweredOnceAcrossReloads(t *testing.T) {
	b, guild := newBridge(t), discord.New(t)
	b.connect(guild, 1)
	b.start()
	owner := newUser(t, guild, 1)
	texts := []string{"alpha", "bravo", "charlie", "delta"}
	for _, text := range texts {
		owner.say(text)
		b.hangUp("", reloaded)
	}
	owner.sync()
	for _, text := range texts {
		owner.wantOnce(text)
	}
}
