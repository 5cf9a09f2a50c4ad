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
