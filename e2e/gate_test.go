package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// tree is a folder's content by path. A folder in it has the content isFolder.
type tree map[string]string

const isFolder = "(folder)"

func treeOf(t testing.TB, top string) tree {
	t.Helper()
	found := tree{}
	succeed(t, filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == top {
			return err
		}
		content := []byte(isFolder)
		if !entry.IsDir() {
			content, err = os.ReadFile(name)
		}
		found[strings.TrimPrefix(name, top+"/")] = string(content)
		return err
	}))
	return found
}

// under returns a path's own entry and all below it.
func (w tree) under(top string) tree {
	part := maps.Clone(w)
	maps.DeleteFunc(part, func(name, _ string) bool { return name != top && !strings.HasPrefix(name, top+"/") })
	return part
}

func (w tree) put(name, content string) {
	for w[name] = content; path.Dir(name) != "."; name = path.Dir(name) {
		w[path.Dir(name)] = isFolder
	}
}

// gateCall is a stored call, with the fields of every input that the test uses.
type gateCall struct {
	Action, State string
	Undoable      bool
	In            struct {
		Path, Content, Old, New, From, To string
		Items                             []string
	}
}

// run changes the tree as the call should. It reports false if that reaches further than in the
// tree that the card showed. written has the files that the card's earlier calls have rewritten.
func (c gateCall) run(now, shown tree, written map[string]bool) (asShown bool) {
	in := c.In
	switch c.Action {
	case "remember":
		return true
	case "delete_file", "move_file":
		top := in.Path + in.From
		taken := now.under(top)
		for name := range taken {
			delete(now, name)
			delete(written, name)
		}
		for name, content := range taken {
			if c.Action == "move_file" {
				now.put(in.To+strings.TrimPrefix(name, top), content)
			}
		}
		return maps.Equal(taken, shown.under(top))
	}
	old, isThere := now[in.Path]
	_, wasThere := shown[in.Path]
	asShown = written[in.Path] || old == shown[in.Path] && isThere == wasThere
	switch written[in.Path] = true; c.Action {
	case "write_file":
		now.put(in.Path, in.Content)
	case "add_to_file":
		now.put(in.Path, old+in.Items[0]+"\n")
	case "edit_file":
		now.put(in.Path, strings.ReplaceAll(old, in.Old, in.New))
		asShown = asShown && strings.Count(old, in.Old) == strings.Count(shown[in.Path], in.Old)
	}
	return asShown
}

// gateRun is one sequence of steps, decisions, crashes and Undo.
type gateRun struct {
	*bridge
	random *rand.Rand
	// receipts are the cards that can be undone, with the workspace before each.
	receipts []gateReceipt
	story    []string
}

type gateReceipt struct {
	ref    string
	before tree
}

func (g *gateRun) pick(from ...string) string { return from[g.random.IntN(len(from))] }

func (g *gateRun) anyFile() string {
	return g.pick("a.txt", "b.txt", "tmp/a.txt", "tmp/b.txt", "old/tmp/c.txt")
}

func (g *gateRun) anyText() string { return g.pick("x\n", "x y\n", "y y\n", "z x z\n") }

// anyStep has a few calls that are likely to meet in one path.
func (g *gateRun) anyStep() string {
	file := g.anyFile()
	near := func() string { return g.pick(file, file, strings.Split(file, "/")[0], g.anyFile()) }
	var calls []string
	for range 1 + g.random.IntN(4) {
		calls = append(calls, "call "+g.pick(
			fmt.Sprintf(`write_file {"path":%q,"content":%q}`, file, g.anyText()),
			fmt.Sprintf(`edit_file {"path":%q,"old":%q,"new":%q,"all":true}`, file, g.pick("x", "y"), g.pick("x", "y y", "z")),
			fmt.Sprintf(`edit_file {"path":%q,"old":"y","new":"x","all":true}`, file),
			fmt.Sprintf(`add_to_file {"path":%q,"items":["x"]}`, file),
			fmt.Sprintf(`move_file {"from":%q,"to":%q}`, g.anyFile(), g.pick(file, path.Join(path.Dir(file), "moved.txt"))),
			fmt.Sprintf(`delete_file {"path":%q}`, near()),
			fmt.Sprintf(`remember {"text":%q}`, near()),
		))
	}
	return strings.Join(calls, "\n")
}

func (g *gateRun) now() tree { return treeOf(g.t, g.path("")) }

func (g *gateRun) wantTree(what string, wanted tree) {
	g.t.Helper()
	if now := g.now(); !maps.Equal(now, wanted) {
		g.t.Fatalf("%s, the workspace is\n%q\nbut should be\n%q\nafter:\n%s", what, now, wanted, strings.Join(g.story, "\n"))
	}
}

// send says something, and returns when Bridge has nothing more to do. With a state, Bridge is killed
// as a call reaches that, and started again.
func (g *gateRun) send(text, crashAt string) {
	if g.story = append(g.story, text+" "+crashAt); crashAt == "" {
		g.fetch(http.StatusOK, http.MethodPost, "/api/messages", message(text))
		return
	}
	g.killBeforeCallIs(crashAt, func() {
		req := posting(g.t.Context(), g.address(), text, "")
		go func() {
			if response, err := http.DefaultClient.Do(req); err == nil {
				response.Body.Close()
			}
		}()
	})
	g.start()
	g.awaitCount("claims WHERE key <> 0", 0)
}

// latestCard has no ref if the latest step has made none.
func (g *gateRun) latestCard() (ref, state string, calls []gateCall) {
	g.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		var encoded []byte
		err := conn.QueryRow(ctx, `SELECT coalesce(max(cards.id || '.' || token), ''), coalesce(max(cards.state::text), ''),
				coalesce(json_agg(json_build_object('action', action, 'state', calls.state, 'in', input::json,
					'undoable', preview -> 'undoable') ORDER BY calls.id), '[]')
			FROM calls JOIN cards ON cards.id = card_id WHERE message_id = (SELECT max(message_id) FROM calls)`).Scan(&ref, &state, &encoded)
		if err != nil {
			return err
		}
		return json.Unmarshal(encoded, &calls)
	})
	return ref, state, calls
}

func (g *gateRun) step() {
	before := g.now()
	g.send(g.anyStep(), "")
	ref, state, _ := g.latestCard()
	if state == "waiting" {
		g.wantTree("before a decision", before)
		switch g.random.IntN(8) {
		case 0:
			g.send("/reject "+ref, "")
		case 1:
			g.send("/confirm "+ref, g.pick("started", "done"))
		default:
			g.send("/confirm "+ref, "")
		}
	}
	ref, _, calls := g.latestCard()
	wanted, written, changed := maps.Clone(before), map[string]bool{}, false
	for _, call := range calls {
		// The crash has come after the change, and before its record.
		if call.State == "done" || call.State == "unknown" {
			if !call.run(wanted, before, written) || !call.Undoable && call.Action != "remember" {
				g.t.Fatalf("%+v has done more than its card showed of %q, after:\n%s", call, before, strings.Join(g.story, "\n"))
			}
			changed = changed || call.Action != "remember"
		}
	}
	if g.wantTree("after the decision", wanted); changed {
		g.receipts = append(g.receipts, gateReceipt{ref, before})
	}
}

func (g *gateRun) undo() {
	last := g.receipts[len(g.receipts)-1]
	g.receipts = g.receipts[:len(g.receipts)-1]
	crashAt := ""
	if g.random.IntN(5) == 0 {
		crashAt = g.pick("undoing", "undone")
	}
	g.send("/undo "+last.ref, crashAt)
	g.wantTree("after Undo", last.before)
}

func TestNothingChangesBeyondACardAndUndoGivesBackTheEarlierState(t *testing.T) {
	g := &gateRun{bridge: newBridge(t), random: rand.New(rand.NewPCG(uint64(testSetting(t, "BRIDGE_TEST_SEED", 1)), 0))}
	g.set("BRIDGE_HTTP_TOKEN=" + apiToken)
	g.write("keep.txt", "x\n")
	g.start()
	for range testSetting(t, "BRIDGE_TEST_ROUNDS", 25) {
		g.story = nil
		g.send("/new", "")
		for range 3 {
			g.write(g.anyFile(), g.anyText())
		}
		for range 4 {
			if g.step(); len(g.receipts) > 0 && g.random.IntN(3) == 0 {
				g.undo()
			}
		}
		for len(g.receipts) > 0 {
			g.undo()
		}
	}
}
