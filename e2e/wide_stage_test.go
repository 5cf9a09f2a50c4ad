package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"bridge/console/api"
	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// ways are the interfaces. The first three are the stage's platforms, in order.
var ways = []string{"Telegram", "Discord", "Email", "CLI", "API", "Console"}

// probe is one request, in the form that each interface takes it.
type probe struct {
	title, unit string
	size        int
	// proof is in a right answer, and not in the request.
	proof string

	// The CLI and the API take an action directly. In a chat the model calls it, unless there is a command.
	action, input, command string
	// noChats leaves out the platforms, which take seconds, where another probe shows what they add.
	noChats bool
	// card says that the action ends at its preview.
	card bool
	// page is where the console shows it, if not in its chat.
	page string

	// answer is what the model says. Its start has the proof, so a chat is timed to its first part.
	answer string
	// note is sent as a voice note.
	note []byte
	// run is a command that only the CLI has. It is timed once, and returns its output.
	run func() string
	// visit is a request that only the console has. It returns the response.
	visit func() string
}

// serial in an input becomes a new number for each request, so that a change is never a repeat.
const serial = "¤"

var serials atomic.Int64

func (p probe) nextInput() string {
	return strings.ReplaceAll(p.input, serial, fmt.Sprint(serials.Add(1)))
}

// stage is a Bridge with inputs of one scale.
type stage struct {
	*bridge
	*author
	scale   int
	console visitor
	// pace keeps the owner's chats within the platforms' bursts, so that no reply is held back.
	pace *rate.Limiter
}

func newStage(t testing.TB, scale int) *stage {
	s := &stage{bridge: newBridge(t), author: newAuthor(), scale: scale, pace: rate.NewLimiter(1, 4)}
	s.set("BRIDGE_HTTP_TOKEN=" + apiToken)
	return s
}

// open starts Bridge with every interface. User 1 is the owner on each.
func (s *stage) open() {
	for _, p := range []fake.Platform{telegram.New(s.t), discord.New(s.t), mail.New(s.t)} {
		s.connect(p, upTo(rounds)...)
	}
	s.start()
	for _, p := range s.platforms[1:] {
		newUser(s.t, p, 1).ask(codeCommand.FindString(s.fetch(http.StatusOK, "POST", "/api/messages", message("/link"))))
	}
	s.sql("UPDATE dialogs SET workspace_id = 1") // a linked chat stays in the workspace that it had
	s.console = signIn(s.t, s.consoleLink())
}

// measure returns the best time of each interface. They take turns, so that all meet the same load.
func (s *stage) measure(p probe) map[string]time.Duration {
	best := map[string]time.Duration{}
	check := func(way string, began time.Time, answer string) {
		took := time.Since(began)
		if !strings.Contains(answer, p.proof) {
			s.t.Fatalf("%s, %s: no %q in:\n%.3000s", p.title, way, p.proof, answer)
		}
		best[way] = min(cmp.Or(best[way], took), took)
	}
	if p.run != nil {
		began := time.Now()
		check("CLI", began, p.run())
		return best
	}
	s.model.Script(p.script)
	for round := range rounds {
		if p.visit != nil {
			began := time.Now()
			check("Console", began, p.visit())
			continue
		}
		if !p.noChats {
			succeed(s.t, s.pace.Wait(s.t.Context()))
			for i, platform := range s.platforms {
				began, answer := s.inChat(platform, p, round)
				check(ways[i], began, answer)
			}
		}
		if p.note == nil {
			began := time.Now()
			check("CLI", began, s.byCLI(p))
		}
		began := time.Now()
		check("API", began, s.byAPI(p))
		began, page := s.inConsole(p)
		check("Console", began, page)
	}
	return best
}

// goAhead is what a person says to have the model act. It is no plain yes, which would decide a card.
const goAhead = "Take the measurement"

// script is a model that answers, or calls the action and repeats the line of its result that has the proof.
func (p probe) script(r model.Request) model.Response {
	switch last := r.Last(); {
	case last.Role == "tool":
		for line := range strings.Lines(last.Text) {
			if strings.Contains(line, p.proof) {
				return model.Response{Text: "Found " + line}
			}
		}
	case !strings.Contains(last.Text, goAhead):
	case p.action != "":
		return model.Response{Calls: []model.Call{{Name: p.action, Input: p.nextInput()}}}
	default:
		return model.Response{Text: cmp.Or(p.answer, p.proof)}
	}
	return model.Echo(r)
}

// dovecotDelay is how long Dovecot keeps news of a mail from an idling client.
const dovecotDelay = 500 * time.Millisecond

func (s *stage) inChat(platform fake.Platform, p probe, round int) (began time.Time, answer string) {
	user := 1
	if p.answer != "" || p.action == "write_file" {
		user += round // a long text keeps its chat busy, or fills its dialog
	}
	earlier := platform.Messages(user)
	if began = time.Now(); p.note != nil {
		platform.Speak(s.t, user, p.note)
	} else {
		platform.Say(s.t, user, cmp.Or(p.command, goAhead))
	}
	if platform.Channel() == "email" {
		began = time.Now().Add(dovecotDelay)
	}
	return began, platform.Wait(s.t, user, func(m fake.Message) bool {
		return (p.command != "" || says(p.proof)(m) || says("You said")(m)) && !slices.ContainsFunc(earlier, func(old fake.Message) bool { return old.ID == m.ID })
	}).Text
}

// byCLI includes the start of the process. With no terminal, a card is shown and rejected.
func (s *stage) byCLI(p probe) string {
	args := []string{"chat", goAhead}
	if p.action != "" {
		args = []string{"do", p.action, p.nextInput()}
	}
	ended := s.run("", args...)
	return ended.stdout + ended.stderr
}

func (s *stage) byAPI(p probe) string {
	switch {
	case p.card:
		return s.fetch(http.StatusAccepted, "POST", "/api/actions/"+p.action, p.nextInput())
	case p.action != "":
		return s.fetch(http.StatusOK, "POST", "/api/actions/"+p.action, p.nextInput())
	case p.note != nil:
		files, _ := json.Marshal([]api.File{{Name: "note.ogg", MIME: "audio/ogg", Data: p.note}})
		return s.fetch(http.StatusOK, "POST", "/api/messages", `{"files":`+string(files)+`}`)
	}
	return s.fetch(http.StatusOK, "POST", "/api/messages", message(goAhead))
}

// inConsole does as a browser does: it fetches the chat again at each event.
func (s *stage) inConsole(p probe) (began time.Time, page string) {
	if p.page != "" {
		return time.Now(), s.console.get(http.StatusOK, p.page)
	}
	s.console.say("/new")
	patient := *s.console.client
	patient.Timeout = fake.Patience
	response, err := patient.Get(s.console.site + "/events")
	succeed(s.t, err)
	defer response.Body.Close()
	if began = time.Now(); p.note != nil {
		page = s.console.upload(http.StatusOK, "note.ogg", string(p.note))
	} else {
		page = s.console.post(http.StatusOK, "/send", "text", cmp.Or(p.command, goAhead))
	}
	for events := bufio.NewReader(response.Body); strings.Contains(page, `id="working"`) || !strings.Contains(page, p.proof); {
		line, err := events.ReadString('\n')
		if err != nil {
			s.t.Fatalf("%s: %v, with the page:\n%s", p.title, err, page)
		} else if line == "\n" {
			page = s.console.get(http.StatusOK, "/")
		}
	}
	return began, page
}
