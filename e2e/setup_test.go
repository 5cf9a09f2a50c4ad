package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/e2e/fake/youtrack"
)

// passesTheTest is obey for a model that is also tested by setup or the doctor.
func passesTheTest(r model.Request) model.Response {
	if slices.Equal(r.Tools, []string{"save_note"}) {
		return model.Response{Calls: []model.Call{{Name: "save_note", Input: `{"text":"hello"}`}}}
	}
	return obey(r)
}

// valueIn finds a variable by the end of its name.
func valueIn(env []string, suffix string) string {
	_, value, _ := strings.Cut(env[slices.IndexFunc(env, func(pair string) bool { return strings.Contains(pair, suffix+"=") })], "=")
	return value
}

// noLocalModels keeps setup's search for a model off this machine's usual ports.
func (b *bridge) noLocalModels() {
	b.set("OLLAMA_HOST="+b.speech.URL, "LM_STUDIO_HOST="+b.speech.URL, "LLAMA_SERVER_HOST="+b.speech.URL)
}

func (b *bridge) emptyCalendar() string {
	b.write("empty.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nEND:VCALENDAR\r\n")
	return b.path("empty.ics")
}

// choose picks an option of the next menu that has it.
func (s *screen) choose(option string) {
	s.t.Helper()
	s.answer(") "+option, "")
	before := s.log.String()[:s.seen-len(") "+option)]
	s.answer("[1]: ", before[strings.LastIndex(before, " ")+1:]+"\r")
}

func wantRows(t *testing.T, report, verdict string, sections ...string) {
	t.Helper()
	for _, section := range sections {
		if !regexp.MustCompile(`(?m)^` + verdict + ` +` + section + ` `).MatchString(report) {
			t.Errorf("%s is not %s in:\n%s", section, verdict, report)
		}
	}
}

func TestSetupAddsEachPartAfterItsTestBesideARunningServer(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, 1)
	b.model.Script(passesTheTest)
	b.noLocalModels()
	dc, tracker, portal := discord.New(t), youtrack.New(t), bitrix24.New(t)
	b.set("BRIDGE_DISCORD_API_URL=" + valueIn(dc.Env(), "API_URL"))
	b.start()
	owner := newUser(t, tg, 1)
	b.run("", "do", "change_setting", `{"key":"discord.allow","value":"77"}`, "--yes")

	b.set("HOME=" + filepath.Dir(b.emptyCalendar()))
	s := b.atTerminal("setup")
	s.choose("YouTrack")
	s.answer("skip: ", valueIn(tracker.Env(), "URL")+"\r")
	s.answer("(hidden): ", "a-wrong-token\r")
	s.answer("The test failed", "")
	want(t, "the secrets", strings.Join(strings.Fields(b.run("", "secret", "list").stdout), " "), "youtrack.token not set")
	s.choose("Try again")
	s.answer("skip: ", valueIn(tracker.Env(), "URL")+"\r")
	s.answer("(hidden): ", valueIn(tracker.Env(), "TOKEN")+"\r")
	s.answer("0 open tasks", "")

	s.choose("Bitrix24")
	s.answer("(hidden): ", valueIn(portal.Env(), "URL")+"\r")
	s.choose("Your calendar")
	s.answer("skip: ", "~/empty.ics\r\r\r")
	s.answer("Saved.", "")

	s.choose("A further model")
	s.answer("skip: ", "Small\r")
	s.choose("A server at an address")
	s.answer("/v1: ", b.model.URL+"\r\r\r")
	s.choose("utility")

	s.choose("Telegram (set up)")
	s.answer("(hidden): ", "123:other\r")
	s.answer("BRIDGE_TELEGRAM_TOKEN, which would hide", "")
	s.answer("(hidden): ", "\r")

	s.choose("Discord")
	s.answer("(hidden): ", valueIn(dc.Env(), "TOKEN")+"\r")
	s.answer("oauth2/authorize", "")
	s.choose("Nothing more")
	s.answer("Restart Bridge if it is running", "")
	s.wantCleanExit()
	dc.WaitConnected(t)
	owner.sync()
	b.ends(0, []string{"do", "read_settings"}, "roles.utility: small", `discord.allow: ["77"]`)

	report := b.run("", "doctor")
	wantRows(t, report.stdout, "ok", "profiles.small", "discord", "modules.calendar", "modules.tasks.youtrack", "modules.tasks.bitrix24")
	wantNot(t, "the database and the screen", b.dump()+b.log.String(), valueIn(tracker.Env(), "TOKEN"), valueIn(dc.Env(), "TOKEN"), "a-wrong-token")
}

func TestSetupHasOllamaDownloadAModelAndTriesItOnErrands(t *testing.T) {
	b := newBridge(t)
	b.unset("BRIDGE_LLM")
	b.noLocalModels()
	server := model.NewProvider(t, model.Ollama.Empty("mine:30b"))
	server.Script(func(r model.Request) model.Response {
		if asked("capital of Portugal")(r) {
			return model.Response{Text: "Lisbon."}
		}
		return passesTheTest(r)
	})
	b.set("OLLAMA_HOST=" + strings.TrimSuffix(server.URL, "/v1"))

	s := b.atTerminal("setup")
	s.choose("The model")
	for _, try := range [][2]string{{"typo", "file does not exist"}, {"mine:30b", "max retries exceeded"}, {"mine:30b", "It works"}} {
		s.choose("On this machine")
		s.choose("Another, by name")
		s.answer("go back: ", try[0]+"\r")
		s.answer(try[1], "")
	}
	s.answer("the model did 1 of 6 everyday errands", "")
	s.choose("Nothing more")
	s.wantCleanExit()
	b.ends(0, []string{"chat", "What is the capital of Portugal?"}, "Lisbon.")
}

func TestSetupThatIsBrokenOffStillAsksOnceForARestart(t *testing.T) {
	b := newBridge(t)
	s := b.atTerminal("setup")
	s.choose("Your calendar")
	s.answer("skip: ", b.emptyCalendar()+"\r\r\r")
	s.answer("Saved.", "")
	s.answer("Number [1]: ", "\x03")
	s.answer("Restart Bridge if it is running", "")
	asks := regexp.MustCompile(`(?i)\brestart\b`).FindAllString(b.log.String(), -1)
	if err := s.cmd.Wait(); err == nil || len(asks) != 1 {
		t.Errorf("setup asks for a restart %d times, and ends with %v", len(asks), err)
	}
}

func TestSetupAddsTheOwnersMailbox(t *testing.T) {
	b := newBridge(t)
	box := mail.New(t).Settings()
	s := b.atTerminal("setup")
	s.choose("Your own mailbox")
	s.answer("address: ", box.Address+"\r")
	s.nameServers(box)
	s.logIn(box)
	b.ends(0, []string{"do", "mail_search"})
}

func (s *screen) nameServers(box config.Email) {
	s.t.Helper()
	s.choose("Another provider")
	s.answer("IMAP server", box.IMAPURL+"\r")
	s.answer("SMTP server", box.SMTPURL+"\r")
	s.answer("Login name", "\r")
}

// logIn ends a mail interview, and setup.
func (s *screen) logIn(box config.Email) {
	s.t.Helper()
	s.choose("With a password")
	s.answer("(hidden): ", box.Password+"\r")
	s.answer("Saved.", "")
	s.choose("Nothing more")
	s.wantCleanExit()
}

func TestSettingUpEmailKeepsWhoIsAllowed(t *testing.T) {
	b := newBridge(t)
	box := mail.New(t).Settings()
	setUp := func() {
		s := b.atTerminal("setup")
		s.choose("Email")
		s.answer("Bridge's address: ", box.Address+"\r")
		s.answer("own address: ", "Me@example.org\r")
		s.nameServers(box)
		s.answer("if unsure): ", "\r")
		s.logIn(box)
	}
	b.ends(0, []string{"do", "change_setting", `{"key":"email.allow","value":"ann@example.org,bob@example.org"}`, "--yes"})
	setUp()
	// A list from elsewhere that has the address is no obstacle, and is not stored.
	b.set("BRIDGE_EMAIL_ALLOW=eve@example.org,me@example.org")
	setUp()
	b.unset("BRIDGE_EMAIL_ALLOW")
	b.ends(0, []string{"do", "read_settings"}, `email.allow: ["me@example.org","ann@example.org","bob@example.org"]`)
}

func TestAPartThatIsOffSaysHowToSwitchItOn(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_MODULES_REMINDERS_ENABLED=false")
	want(t, "the chat", b.run("/calendar\n/mail\n/remind\n", "chat").stdout,
		"no calendar is connected; run `bridge setup`", "no mailbox is connected", "modules.reminders.enabled")
	wantNot(t, "/help", b.run("", "chat", "/help").stdout, "/calendar", "/mail", "/remind")
	for id, fix := range map[string]string{
		"run_command": "shell.enabled", "web_search": "web.searxng_url", "calendar_agenda": "bridge setup", "nonsense": "/do lists them",
	} {
		b.ends(1, []string{"do", id}, fix)
	}
}

func TestAQuestionFailsIfItsTurnDoes(t *testing.T) {
	b := newBridge(t)
	b.model.Script(func(model.Request) model.Response { return model.Response{Status: http.StatusUnauthorized} })
	b.ends(1, []string{"chat", "hello"}, "refused the API key")
	if piped := b.run("hello\n/status\n", "chat"); piped.code != 1 {
		t.Errorf("piped: %+v", piped)
	}
	b.ends(0, []string{"chat", "/status"})
	b.model.Script(obey)
	b.ends(0, []string{"chat", "/retry"}, "You said")
}

func TestDoctorChecksEveryPathAndDisturbsNoReceiver(t *testing.T) {
	b, tg, dc, box := newBridge(t), telegram.New(t), discord.New(t), mail.New(t)
	world, tracker := newOutsideWorld(t), youtrack.New(t)
	b.model.Script(passesTheTest)
	b.connect(tg, 1)
	b.connect(dc)
	b.connect(box)
	b.set(slices.Concat(tracker.Env(), bitrix24.New(t).Env())...)
	for _, pair := range box.Env() {
		if !strings.Contains(pair, "ALLOW") && !strings.Contains(pair, "AUTHSERV") {
			b.set(strings.Replace(pair, "_EMAIL_", "_MODULES_MAIL_", 1))
		}
	}
	b.set("BRIDGE_MODULES_CALENDAR_URL="+b.emptyCalendar(), "BRIDGE_SPEECH_BASE_URL="+b.speech.URL,
		"BRIDGE_WEB_SEARXNG_URL="+world.url, "BRIDGE_MCP_NOTES_URL="+world.url+"/mcp", "BRIDGE_SHELL_ENABLED=true", "BRIDGE_SHELL_UNCONFINED=true")
	far := []string{
		"llm", "voice", "speech", "telegram", "discord", "email", "modules.mail", "modules.calendar", "web",
		"modules.tasks.youtrack", "modules.tasks.bitrix24", "mcp.notes",
	}

	// A message that waits at the platform is left for the server.
	owner := newUser(t, tg, 1)
	owner.say("before the start")
	report := b.run("", "doctor")
	wantRows(t, report.stdout, "ok", append(far, "database")...)
	wantRows(t, report.stdout, "warn", "server")
	want(t, "the report", report.stdout, "roles: assistant, code, vision, utility", "context of", "  shell  ", "confined")
	wantNot(t, "the report", report.stdout, "FAIL")
	if calls := tg.Calls("getUpdates"); report.code != 0 || len(calls) > 0 {
		t.Fatalf("%d polls: %+v", len(calls), report)
	}
	b.start()
	owner.sees("before the start")
	wantRows(t, b.run("", "doctor").stdout, "ok", "server")
	owner.sync()

	const wrong = "a-wrong-secret"
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Status: http.StatusUnauthorized, ErrorBody: `{"error":"no key ` + model.Key + `"}`}
	})
	b.speech.Fail(http.StatusUnauthorized)
	b.unset("BRIDGE_TIMEZONE")
	b.set("BRIDGE_TELEGRAM_TOKEN=1:"+wrong, "BRIDGE_DISCORD_TOKEN="+wrong, "BRIDGE_EMAIL_PASSWORD="+wrong, "BRIDGE_MODULES_MAIL_PASSWORD="+wrong,
		"BRIDGE_MODULES_TASKS_YOUTRACK_TOKEN="+wrong, "BRIDGE_MODULES_TASKS_BITRIX24_WEBHOOK_URL="+b.model.URL+"/rest/1/"+wrong,
		"BRIDGE_MODULES_CALENDAR_URL="+b.path("none.ics"), "BRIDGE_WEB_SEARXNG_URL="+b.model.URL, "BRIDGE_MCP_NOTES_URL="+b.model.URL)
	report = b.run("", "doctor")
	wantRows(t, report.stdout, "FAIL", far...)
	want(t, "the report", report.stdout, "check api_key", "BRIDGE_TIMEZONE")
	wantNot(t, "the report", report.stdout+report.stderr, wrong, model.Key, "  main: ")
	if report.code != 1 || strings.Count(report.stdout, "Fix: ") != len(far) {
		t.Fatalf("%+v", report)
	}
}

func TestDoctorShowsAFaultThatOnlyTheReceiverSees(t *testing.T) {
	b, dc := newBridge(t), discord.New(t)
	b.connect(dc, 1)
	b.start()
	const shardingRequired = 4011
	dc.CloseWith(shardingRequired)
	b.log.wait(t, 0, "state=stopped")
	report := b.run("", "doctor").stdout
	wantRows(t, report, "ok", "discord")
	wantRows(t, report, "FAIL", "server")
}

func TestDoctorDemandsToolCallsOnlyOfRolesThatMakeThem(t *testing.T) {
	b := newBridge(t)
	b.model.Script(model.Echo)
	b.set("BRIDGE_PROFILES_SMALL_BASE_URL="+b.model.URL, "BRIDGE_PROFILES_SMALL_MODEL="+model.Name, "BRIDGE_ROLES_UTILITY=small")
	report := b.run("", "doctor").stdout
	wantRows(t, report, "FAIL", "llm")
	wantRows(t, report, "ok", "profiles.small")
	b.model.Script(passesTheTest)
	b.set("BRIDGE_LLM_CONTEXT_TOKENS=4096")
	b.ends(0, []string{"doctor"}, "only 4096 tokens", "roles: utility")
}

func TestDoctorShowsAnImageToTheModelThatIsAssignedToSee(t *testing.T) {
	b := newBridge(t)
	seer, env := profile(t, "seer")
	b.model.Script(passesTheTest)
	b.set(append(env, "BRIDGE_ROLES_VISION=seer")...)
	seer.Script(func(r model.Request) model.Response {
		if len(r.Tools) > 0 {
			return model.Response{Status: http.StatusBadRequest, ErrorBody: `{"error":"no tools"}`}
		}
		return withEyes(r)
	})
	wantRows(t, b.run("", "doctor").stdout, "ok", "llm", "profiles.seer")

	refuseImages := func(status int, why string) {
		seer.Script(func(r model.Request) model.Response {
			if len(r.Last().Images) > 0 {
				return model.Response{Status: status, ErrorBody: `{"error":"` + why + `"}`}
			}
			return passesTheTest(r)
		})
	}
	refuseImages(http.StatusPaymentRequired, "pay first")
	b.ends(1, []string{"doctor"}, "FAIL  profiles.seer", "no credit")
	refuseImages(http.StatusNotFound, "text only")
	b.ends(1, []string{"doctor"}, "FAIL  profiles.seer", "did not take an image", "text only")
	// A warning about the context hides no failure.
	b.set("BRIDGE_ROLES_CODE=seer", "BRIDGE_PROFILES_SEER_CONTEXT_TOKENS=4096")
	b.ends(1, []string{"doctor"}, "FAIL  profiles.seer", "did not take an image")
}

func TestTheCommandLineSpeaksTheLocalesLanguage(t *testing.T) {
	b := newBridge(t)
	b.set("LC_ALL=ru_RU.UTF-8")
	b.ends(0, []string{"--help"}, "Коды выхода")
	b.ends(1, []string{"doctor"}, "FAIL  llm", "Что делать", "1 проверка не пройдена")
}

func TestDoctorNamesWhatStopsEveryOtherCheck(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_DATABASE_URL=" + strings.Replace(b.database, "?", "_none?", 1))
	b.ends(1, []string{"doctor"}, "FAIL  database", "Fix: ")
	b.set("BRIDGE_LIMITS_STEPS=many")
	b.ends(3, []string{"doctor"}, "FAIL  settings", "BRIDGE_LIMITS_STEPS")
}

func TestHelpUsageAndCompletionTouchNoHome(t *testing.T) {
	b := newHome(t)
	b.ends(0, []string{"secret", "set", "--help"}, "Example:", "bridge secret set llm.api_key", "Exit codes:")
	b.ends(0, []string{"--version"}, "bridge ", " go1")
	b.ends(0, []string{"completion", "zsh"}, "#compdef bridge")
	b.ends(0, []string{"__complete", "do", ""}, "write_file\tCreate or", "calendar_agenda")
	b.ends(0, []string{"__complete", "secret", "set", ""}, "telegram.token")
	b.ends(2, []string{"docter"}, "doctor")
	b.ends(2, []string{"help", "docter"}, "doctor")
	b.ends(2, []string{"backup"}, "bridge backup /mnt")
	b.ends(2, []string{"do", "--force"}, "--force")
	b.ends(2, []string{"completion", "csh"}, "csh")
	b.ends(2, []string{"setup"}, "needs a terminal")
	if _, err := os.Stat(b.home); err == nil {
		t.Fatal("the home was made")
	}
}

func TestTranscribeUsesStoredSettings(t *testing.T) {
	b := newBridge(t)
	b.unset("BRIDGE_VOICE_")
	b.ends(0, []string{"do", "change_setting", `{"key":"voice.base_url","value":"` + b.speech.URL + `"}`, "--yes"})
	b.run("a-stored-key", "secret", "set", "voice.api_key")
	b.write("note.oga", string(note))
	b.speech.Hear("from the server")
	b.ends(0, []string{"transcribe", b.path("note.oga")}, "from the server")
	want(t, "the upload", b.speech.Uploads()[0].Authorization, "a-stored-key")
}
