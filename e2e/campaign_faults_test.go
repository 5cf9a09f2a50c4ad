package e2e

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/internal/backoff"
)

// fault is one kind of trouble. Its function returns when the cause is over.
type fault struct {
	name string
	// doubt is for how much longer it can leave the outcome of a send unknown, if it can at all.
	doubt  time.Duration
	inject func(*rand.Rand)
}

func (c *campaign) allFaults() []fault {
	const notice = 5 * time.Second
	faults := []fault{
		{"kill -9", notice, func(r *rand.Rand) { c.signal(c.victim(r), syscall.SIGKILL) }},
		{"freeze", 0, c.freeze},
		{"PostgreSQL restart", notice, c.restartPostgres},
		{"dropped connections", notice, c.dropConnections},
		{"429", 0, func(r *rand.Rand) {
			c.telegram.Fail("sendMessage", 3, telegram.Failure{Code: 429, RetryAfter: 1 + r.IntN(2)})
			c.discord.Throttle(time.Second)
			c.spoilModel(model.Response{Status: 429})
		}},
		{"5xx", 0, func(r *rand.Rand) {
			for _, p := range c.platforms {
				p.FailSends(1 + r.IntN(3))
			}
			for _, method := range []string{"getUpdates", "editMessageText", "download"} {
				c.telegram.Fail(method, 1, telegram.Failure{Code: 502})
			}
			c.speech.Fail(503)
			c.spoilModel(model.Response{Status: 500})
			c.speech.Hear()
		}},
		{"lost response", 4 * notice, func(*rand.Rand) {
			c.telegram.LoseResponses(2)
			c.discord.LoseResponses(2)
			c.mail.LoseResponses(1)
			// On a quiet channel, a response would otherwise be lost after the doubt has ended.
			time.AfterFunc(3*notice, func() {
				c.telegram.LoseResponses(0)
				c.discord.LoseResponses(0)
				c.mail.LoseResponses(0)
			})
		}},
		{"hanging model", 0, func(r *rand.Rand) {
			hold := make(chan struct{})
			time.AfterFunc(time.Duration(2+r.IntN(4))*time.Second, func() { close(hold) })
			c.spoilModel(model.Response{Hold: hold, Cut: r.IntN(2) == 0})
		}},
		{"crash in an Undo", notice, c.crashInUndo},
		{"killed backup", 0, c.killBackup},
		{"broken stream", 0, func(*rand.Rand) { c.spoilModel(model.Response{Cut: true}) }},
	}
	if c.smallDisk {
		faults = append(faults, fault{"full disk", notice, c.fillDisk})
	}
	return faults
}

// injectFaults deals from a shuffled deck, so that each kind comes equally often.
func (c *campaign) injectFaults(random *rand.Rand) {
	deck := c.allFaults()
	for n := 0; n < c.faults && c.ctx.Err() == nil; n++ {
		if n%len(deck) == 0 {
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		// The faults wait for the traffic, as the traffic does for them.
		for int(c.total.Load())*c.faults < (n*9/10-1)*c.messages && c.stalled.Load() == 0 && !c.t.Failed() {
			c.pause(c.glance)
		}
		if n%20 == 19 {
			c.t.Logf("%s: %d faults, %d messages", time.Now().Format(time.TimeOnly), n, c.total.Load())
		}
		f, began := deck[n%len(deck)], time.Now()
		c.injected.Add(1)
		c.pause(time.Duration(300+random.IntN(900)) * time.Millisecond)
		c.note("fault: " + f.name)
		if f.inject(rand.New(rand.NewPCG(random.Uint64(), 0))); f.doubt > 0 {
			c.doubts = append(c.doubts, doubt{began, time.Now().Add(f.doubt)})
		}
		c.pause(c.rest)
	}
}

func (c *campaign) pause(d time.Duration) { _ = backoff.Sleep(c.ctx, d) }

// victim is mostly the instance that last took over a receiver, since that has the most to lose.
func (c *campaign) victim(r *rand.Rand) int {
	if n := r.IntN(3 * instances); n < instances {
		return n
	}
	return int(c.receiver.Load())
}

func (c *campaign) signal(instance int, signal syscall.Signal) {
	_ = c.processes[instance].Load().Signal(signal) // It may be down already.
}

// freeze outlasts the lock's timeout half of the time, while other faults go on.
func (c *campaign) freeze(r *rand.Rand) {
	victim, length := c.victim(r), time.Duration(2+10*r.IntN(2))*time.Second
	c.signal(victim, syscall.SIGSTOP)
	c.doubts = append(c.doubts, doubt{time.Now(), time.Now().Add(length + time.Second)})
	c.background.Go(func() {
		c.pause(length)
		c.signal(victim, syscall.SIGCONT)
	})
}

// restartPostgres ends the campaign's own server, cleanly or as in a crash. db/local starts it again.
func (c *campaign) restartPostgres(r *rand.Rand) {
	c.awaitPostgres()
	content, err := os.ReadFile(filepath.Join(c.disk, "postgres", "cluster", "data", "postmaster.pid"))
	line, _, _ := strings.Cut(string(content), "\n")
	pid, _ := strconv.Atoi(line)
	if err != nil || pid <= 1 {
		c.t.Fatalf("no server to restart: %v", err)
	}
	if err := syscall.Kill(pid, []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT}[r.IntN(2)]); err != nil {
		c.t.Fatal(err)
	}
	eventually(c.t, "PostgreSQL to stop", func() bool { return syscall.Kill(pid, 0) != nil })
	c.awaitPostgres()
}

func (c *campaign) awaitPostgres() {
	eventually(c.t, "PostgreSQL", func() bool { return c.try(`SELECT 1`) == nil })
}

func (c *campaign) try(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, c.database)
	if err == nil {
		_, err = conn.Exec(ctx, statement)
		err = errors.Join(err, conn.Close(ctx))
	}
	return err
}

func (c *campaign) dropConnections(*rand.Rand) {
	c.discord.Disconnect()
	c.mail.Disconnect()
	eventually(c.t, "connections to be dropped", func() bool {
		return c.try(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname IS NOT NULL AND pid <> pg_backend_pid() AND random() < 0.5`) == nil
	})
}

// spoilModel gives each of the next second's responses a flaw.
func (c *campaign) spoilModel(flaw model.Response) {
	c.flaw.Store(&flaw)
	c.pause(time.Second)
	c.flaw.Store(&model.Response{})
}

// fillDisk leaves no room for the database, the workspaces or temporary files.
func (c *campaign) fillDisk(*rand.Rand) {
	resize := func(bytes uint64) error {
		return exec.Command("mount", "-o", fmt.Sprint("remount,size=", bytes), c.disk).Run()
	}
	// Shrinking it first only saves time.
	var disk syscall.Statfs_t
	if syscall.Statfs(c.disk, &disk) == nil {
		_ = resize((disk.Blocks-disk.Bfree)*uint64(disk.Bsize) + 4<<20)
	}
	name := filepath.Join(c.disk, "filler")
	filler, err := os.Create(name)
	for chunk := slices.Repeat([]byte{1}, 1<<20); err == nil; {
		_, err = filler.Write(chunk)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		c.t.Fatal(err)
	}
	c.pause(2 * time.Second)
	if err := errors.Join(filler.Close(), os.Remove(name), resize(c.diskSize())); err != nil {
		c.t.Fatal(err)
	}
}

// crashInUndo deletes a folder, and kills the process that is bringing it back.
func (c *campaign) crashInUndo(r *rand.Rand) {
	const files = 600
	for n := range files {
		c.write(fmt.Sprint("photos/", n), "photo")
	}
	whole := treeOf(c.t, c.path("photos"))
	c.ends(0, []string{"do", "delete_file", `{"path":"photos"}`, "--yes"})
	var ref string
	c.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		const query = `SELECT cards.id || '.' || token FROM cards JOIN calls ON card_id = cards.id WHERE action = 'delete_file' ORDER BY cards.id DESC`
		return conn.QueryRow(ctx, query).Scan(&ref)
	})
	undoing, enough := c.command("chat", "/undo "+ref), 1+r.IntN(files/2)
	succeed(c.t, undoing.Start())
	for deadline := time.Now().Add(fake.Patience); time.Now().Before(deadline); {
		if back, _ := os.ReadDir(c.path("photos")); len(back) >= enough {
			break
		}
	}
	_ = undoing.Process.Kill()
	_ = undoing.Wait()
	eventually(c.t, "the Undo to be finished", func() bool {
		return c.try(`DO $$BEGIN ASSERT NOT EXISTS (SELECT FROM calls WHERE action = 'delete_file' AND state <> 'undone'); END$$`) == nil
	})
	if !maps.Equal(treeOf(c.t, c.path("photos")), whole) {
		c.t.Error("an interrupted Undo has not brought back exactly the folder")
	}
}

// killBackup checks that a killed backup spoils neither the earlier one nor the next.
func (c *campaign) killBackup(*rand.Rand) {
	file := filepath.Join(c.t.TempDir(), "bridge.zip")
	c.ends(0, []string{"backup", file})
	c.interruptBackup(file, syscall.SIGKILL)
	earlier, err := zip.OpenReader(file)
	succeed(c.t, err)
	earlier.Close()
	c.ends(0, []string{"backup", file})
	if left := treeOf(c.t, filepath.Dir(file)); len(left) != 1 {
		c.t.Errorf("the backups have left %v", slices.Collect(maps.Keys(left)))
	}
}
