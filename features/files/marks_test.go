package files

import (
	"io/fs"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/workdir"
)

func TestTextWrittenWithOutsideTextInViewStaysMarkedWhereverItGoes(t *testing.T) {
	store := openStore(t)
	rapid.Check(t, func(r *rapid.T) {
		own := newWorkspace(t, store, map[string]string{"a": "mine", "d/a": "mine", "inbox/a": "planted"})
		misled := own
		misled.Turn = &action.Turn{InView: trust.Outside}
		name := rapid.SampledFrom([]string{"a", "B", "d", "d/a", "e", "e/a", "e/f/g", "inbox/a"})
		var undos []func()
		for range rapid.IntRange(1, 8).Draw(r, "steps") {
			env, id, input := own, "move_file", encode(moveInput{name.Draw(r, "from"), name.Draw(r, "to")})
			switch rapid.IntRange(0, 6).Draw(r, "kind") {
			case 0:
				env, id, input = misled, "write_file", encode(writeInput{name.Draw(r, "path"), "planted"})
			case 1:
				env, id, input = misled, "add_to_file", encode(addInput{name.Draw(r, "path"), []string{"planted"}})
			case 2:
				id, input = "write_file", encode(writeInput{name.Draw(r, "path"), "mine"})
			case 3:
				id, input = "delete_file", encode(pathInput{name.Draw(r, "path")})
			}
			if preview, err := find(id).Preview(t.Context(), env, input); err == nil {
				outcome, err := find(id).Apply(t.Context(), env, input)
				must(t, err)
				undos = append(undos, func() {
					must(t, find(id).Restore(t.Context(), env, input, action.Saved{Before: preview.Before, Stamp: outcome.Stamp}))
				})
			}
			if last := len(undos) - 1; last >= 0 && rapid.IntRange(0, 3).Draw(r, "undo") == 0 {
				undos[last]()
				undos = undos[:last]
			}
			wantPlantedTextMarked(r, own)
		}
	})
}

func wantPlantedTextMarked(r *rapid.T, env action.Env) {
	_, _ = workdir.With(env.Folder, func(root workdir.Root) (bool, error) {
		return true, fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
			read, _ := find("read_file").Apply(r.Context(), env, encode(readInput{Path: name}))
			if strings.Contains(read.Text, "planted") && !read.From.IsOutside() {
				r.Fatalf("%s has lost its mark", name)
			}
			return nil
		})
	})
}

func TestRiskAndReceiptFollowTheEffect(t *testing.T) {
	store := openStore(t)
	for _, c := range []struct {
		id, input        string
		adds, alwaysAsks bool
		receipt          string
	}{
		{"write_file", `{"path":"new.md","content":"x"}`, true, false, "Created new.md."},
		{"write_file", `{"path":"list.md","content":"- tea\n- oat milk\n- 100 g salt\n"}`, true, false, "Added oat milk to list.md."},
		{"edit_file", `{"path":"list.md","old":"tea","new":"tea, rum"}`, true, false, "Added rum to list.md."},
		{"edit_file", `{"path":"list.md","old":"100","new":"1000"}`, false, false, "Changed 100 to 1000 in list.md."},
		{"edit_file", `{"path":"list.md","old":"- tea\n","new":""}`, false, false, "Removed tea from list.md."},
		{"write_file", `{"path":"list.md","content":"other"}`, false, false, "Replaced the text of list.md."},
		{"write_file", `{"path":"list.md","content":"\n"}`, false, true, "Replaced the text of list.md."},
		{"write_file", `{"path":".profile","content":"x"}`, true, true, "Created .profile."},
		{"write_file", `{"path":"run","content":"#!/bin/sh"}`, true, true, "Created run."},
		{"add_to_file", `{"path":"AGENTS.md","items":["x"]}`, true, true, "Added x to AGENTS.md."},
	} {
		env := newWorkspace(t, store, map[string]string{"list.md": "- tea\n- 100 g salt\n"})
		preview, err := find(c.id).Preview(t.Context(), env, c.input)
		must(t, err)
		outcome, err := find(c.id).Apply(t.Context(), env, c.input)
		must(t, err)
		receipt := strings.NewReplacer("\u2068", "", "\u2069", "").Replace(outcome.Receipt)
		if preview.OnlyAdds != c.adds || preview.AlwaysAsks != c.alwaysAsks || receipt != c.receipt {
			t.Errorf("%s: only adds: %t, always asks: %t, receipt: %q", c.input, preview.OnlyAdds, preview.AlwaysAsks, receipt)
		}
	}
}

const markedInFront = "---\ntitle: Offer\noutside: true\n---\nplanted\noutside: true, it says\n"

func applied(t *testing.T, env action.Env, id, input string) (undo func()) {
	t.Helper()
	preview, err := find(id).Preview(t.Context(), env, input)
	must(t, err)
	outcome, err := find(id).Apply(t.Context(), env, input)
	must(t, err)
	return func() {
		must(t, find(id).Restore(t.Context(), env, input, action.Saved{Before: preview.Before, Stamp: outcome.Stamp}))
	}
}

func wantRead(t *testing.T, env action.Env, name, content string, mark trust.Mark) {
	t.Helper()
	read, err := find("read_file").Apply(t.Context(), env, encode(readInput{Path: name}))
	if err != nil || read.Text != content || read.From != mark {
		t.Fatalf("%s reads %q with the mark %d, want %q with %d: %v", name, read.Text, read.From, content, mark, err)
	}
}

func TestOnlyTrustTakesAMarkOutOfTheFrontMatter(t *testing.T) {
	store := openStore(t)
	without := strings.Replace(markedInFront, "outside: true\n", "", 1)
	for _, path := range []string{"d", "d/a.md"} {
		env := newWorkspace(t, store, map[string]string{"d/a.md": markedInFront})
		undo := applied(t, env, "trust_file", encode(pathInput{path}))
		wantRead(t, env, "d/a.md", without, trust.Own)
		undo()
		wantRead(t, env, "d/a.md", markedInFront, trust.Outside)
	}
	env := newWorkspace(t, store, map[string]string{"a.md": markedInFront, "b.md": markedInFront})
	applied(t, env, "edit_file", encode(editInput{Path: "a.md", Old: "outside: true\n"}))
	wantRead(t, env, "a.md", without, trust.Outside)
	applied(t, env, "edit_file", encode(editInput{Path: "b.md", Old: "---\ntitle", New: "top\n---\ntitle"}))
	wantRead(t, env, "b.md", "top\n"+markedInFront, trust.Outside)
}

func TestTrustingAFileLeavesItsFolderMarkedForOthers(t *testing.T) {
	store := openStore(t)
	env := newWorkspace(t, store, map[string]string{"d/a": "x", "d/b": "x"})
	other := env
	other.Person = newWorkspace(t, store, nil).Person
	applied(t, env, "trust_file", encode(pathInput{"d"}))
	applied(t, env, "trust_file", encode(pathInput{"d/a"}))
	wantRead(t, other, "d/b", "x", trust.Outside)
}

func TestThePreviewOfAFoldersDeletionHasTheMarkOfTheNamesInIt(t *testing.T) {
	env := newWorkspace(t, openStore(t), map[string]string{"d/a": "mine"})
	misled := env
	misled.Turn = &action.Turn{InView: trust.Outside}
	applied(t, misled, "write_file", encode(writeInput{"d/planted", "x"}))
	preview, err := find("delete_file").Preview(t.Context(), env, encode(pathInput{"d"}))
	if err != nil || !strings.Contains(preview.Detail, "planted") || preview.From != trust.Outside {
		t.Fatalf("the preview %q has the mark %d: %v", preview.Detail, preview.From, err)
	}
}
