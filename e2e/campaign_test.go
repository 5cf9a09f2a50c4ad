package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bridge/db/local"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/speech"
	"bridge/e2e/fake/telegram"
)

const instances = 3

// campaign is three instances, their users, and the trouble that they get. The seed decides what
// each user sends and the order of the faults; how those interleave is up to the machine.
type campaign struct {
	*bridge
	ctx      context.Context
	telegram *telegram.Server
	discord  *discord.Server
	mail     *mail.Server
	// disk holds the database and the home.
	disk      string
	smallDisk bool

	messages, faults int
	// glance is how often a user looks at their chat, and rest the pause after a fault.
	glance, rest time.Duration

	processes                [instances]atomic.Pointer[os.Process]
	receiver                 atomic.Int32
	flaw                     atomic.Pointer[model.Response]
	injected, total, stalled atomic.Int32
	doubts                   []doubt
	background               sync.WaitGroup
	journal                  output
}

func testSetting(t *testing.T, name string, otherwise int) int {
	n, err := strconv.Atoi(os.Getenv(name))
	if os.Getenv(name) == "" {
		return otherwise
	} else if err != nil || n < 1 {
		t.Fatalf("%s must be a whole number, at least 1", name)
	}
	return n
}

func TestCampaignOfFaultsLosesNothingAndRunsNothingTwice(t *testing.T) {
	seed := uint64(testSetting(t, "BRIDGE_TEST_SEED", 1))
	messages, faults := testSetting(t, "BRIDGE_TEST_MESSAGES", 150), testSetting(t, "BRIDGE_TEST_FAULTS", 12)
	c := newCampaign(t, messages, faults)
	players := c.cast(seed, messages)
	all := func(part func(*player)) *sync.WaitGroup {
		var playing sync.WaitGroup
		for _, p := range players {
			playing.Go(func() { part(p) })
		}
		return &playing
	}
	c.startInstances()
	if all((*player).settleIn).Wait(); t.Failed() {
		return
	}
	began, playing := time.Now(), all((*player).play)
	t.Cleanup(playing.Wait)
	c.injectFaults(rand.New(rand.NewPCG(seed, 0)))
	playing.Wait()
	// Whatever is still to come might be a repeat. A killed terminal's reply waits for the next one.
	if c.stalled.Load() == 0 {
		eventually(t, "the queues to empty", func() bool {
			return c.try(`DO $$BEGIN ASSERT NOT EXISTS (SELECT FROM claims WHERE key <> 0 AND kind NOT LIKE 'send_terminal%'); END$$`) == nil
		})
	}

	var sent, cards, unknown, reminders, refused, repeats int
	for _, p := range players {
		p.review()
		for _, card := range p.cards {
			if card.outcome == "Outcome unknown" {
				unknown++
			}
		}
		broken, allowed := p.broken(c.doubts)
		sent, cards, reminders, refused, repeats = sent+p.sent, cards+len(p.cards), reminders+len(p.reminders), refused+len(p.refused), repeats+allowed
		if len(broken) > 0 {
			t.Errorf("user %d on %s: %q", p.id, p.channel, broken)
			for _, m := range p.chat {
				c.note(fmt.Sprintf("user %d saw at %s: %q %v", p.id, m.until.Format(time.TimeOnly), m.Text, labels(m.Message)))
			}
		}
	}
	if sent < messages || c.stalled.Load() > 0 {
		t.Errorf("%d of %d messages were sent, and %d waits came to nothing", sent, messages, c.stalled.Load())
	}
	t.Logf("seed %d: %d messages from %d users and %d faults in %s; %d cards, %d of them with an unknown outcome; %d reminders; %d voice notes refused; %d allowed repeats",
		seed, sent, len(players), c.injected.Load(), time.Since(began).Round(time.Second), cards, unknown, reminders, refused, repeats)
}

func newCampaign(t *testing.T, messages, faults int) *campaign {
	c := &campaign{
		bridge: newHome(t), ctx: t.Context(), disk: t.TempDir(), messages: messages, faults: faults,
		telegram: telegram.New(t), discord: discord.New(t), mail: mail.New(t),
		glance: min(time.Duration(messages)*time.Millisecond/2, 500*time.Millisecond), rest: min(time.Duration(messages)*time.Millisecond, time.Second),
	}
	t.Cleanup(c.keepJournal)
	c.mountDisk()
	server, err := local.Attach(t.Context(), c.disk)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	c.home, c.database, c.model, c.speech = filepath.Join(c.disk, "home"), server.URL(), model.New(t), speech.New(t)
	c.set(c.model.Env()...)
	// With few slots, turns spread over the instances.
	c.set("BRIDGE_HOME="+c.home, "TMPDIR="+c.disk, "BRIDGE_DATABASE_URL="+c.database, "BRIDGE_VOICE_BASE_URL="+c.speech.URL,
		fmt.Sprint("BRIDGE_LIMITS_TURNS=", 2+messages/1000))
	c.telegram.EnforceRates()

	var serial atomic.Int64
	c.flaw.Store(&model.Response{})
	c.model.Script(func(r model.Request) model.Response {
		response, whole := *c.flaw.Load(), answer(r, serial.Add(1))
		response.Text, response.Calls = whole.Text, whole.Calls
		return response
	})
	return c
}

func (c *campaign) mountDisk() {
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("size=", c.diskSize()), "tmpfs", c.disk).CombinedOutput(); err != nil {
		c.t.Logf("the full disk is left out, because it needs root to mount a small tmpfs: %v: %s", err, out)
		return
	}
	c.smallDisk = true
	c.t.Cleanup(func() {
		if out, err := exec.Command("umount", "--lazy", c.disk).CombinedOutput(); err != nil {
			c.t.Errorf("%v: %s", err, out)
		}
	})
}

func (c *campaign) diskSize() uint64 { return uint64(128+c.messages/25) << 20 }

// cast makes enough users for the platforms' rates to let the messages through.
func (c *campaign) cast(seed uint64, messages int) (players []*player) {
	each := max(4, messages/170)
	c.connect(c.telegram, upTo(each)...)
	c.connect(c.discord, upTo(each)...)
	c.connect(c.mail, upTo(each)...)
	// Mail slows down a sender who answers more than 30 replies in a row.
	byMail := min(messages/each/3, 20)
	for _, platform := range c.platforms {
		for _, n := range upTo(each) {
			id := len(players) + 1
			p := &player{campaign: c, platform: platform, n: n, id: id, random: rand.New(rand.NewPCG(seed, uint64(id))), quota: byMail}
			if p.channel = platform.Channel(); p.channel != "email" {
				p.quota = (messages/each-byMail)/2 + 1
			}
			players = append(players, p)
		}
	}
	return players
}

func (c *campaign) startInstances() {
	c.t.Cleanup(c.background.Wait)
	for n := range instances {
		c.background.Go(func() { c.supervise(n) })
	}
	for _, p := range c.platforms {
		p.WaitConnected(c.t)
	}
}

// supervise starts an instance again whenever it ends, as a service manager would.
func (c *campaign) supervise(n int) {
	for ; c.ctx.Err() == nil; c.pause(500 * time.Millisecond) {
		server := c.command("serve")
		server.Stderr = instanceLog{c, n}
		if err := server.Start(); err != nil {
			c.t.Error(err)
			return
		}
		c.processes[n].Store(server.Process)
		stop := context.AfterFunc(c.ctx, func() { _ = server.Process.Signal(syscall.SIGKILL) })
		c.note(fmt.Sprintf("instance %d ended: %v", n, server.Wait()))
		stop()
	}
}

type instanceLog struct {
	*campaign
	n int
}

var crashed = regexp.MustCompile(`panic|fatal error|DATA RACE`)

func (l instanceLog) Write(lines []byte) (int, error) {
	if strings.Contains(string(lines), "state=connected") {
		l.receiver.Store(int32(l.n))
	}
	if crashed.Match(lines) {
		l.t.Errorf("instance %d: %s", l.n, lines)
	}
	l.note(fmt.Sprintf("instance %d: %s", l.n, strings.TrimSpace(string(lines))))
	return len(lines), nil
}

func (c *campaign) note(event string) {
	fmt.Fprintln(&c.journal, time.Now().Format("15:04:05.000"), event)
}

// keepJournal leaves the faults, the logs and the wronged users' chats for a failure to be studied.
func (c *campaign) keepJournal() {
	if !c.t.Failed() {
		return
	}
	file, err := os.CreateTemp("", "bridge-campaign-*.log")
	if err != nil {
		c.t.Fatal(err)
	}
	_, err = file.WriteString(c.journal.String())
	c.t.Log("the journal is in", file.Name(), errors.Join(err, file.Close()))
}
