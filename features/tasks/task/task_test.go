package task

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"bridge/internal/workdir"
)

const clean = `---
title: Pay the café
status: in-progress
priority: high
due: 2027-03-14
assignee: Ops
labels: [home, money]
---

By card.
`

func parsed(t testing.TB, content string) File {
	t.Helper()
	f, err := Parse("pay", []byte(content))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, content)
	}
	return f
}

func TestFilesAsPeopleTypeThemReadAsCleanOnes(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	variants := []string{clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n"), "\n" + clean}
	for from, others := range map[string][]string{
		"status: in-progress": {"Status: In Progress", "STATUS:   in_progress", "state: 'IN-PROGRESS' # since Monday"},
		"priority: high":      {"Priority: High", "priority:high", "priority：high", " priority: high", "\tpriority:\thigh", "priority : high", "priority:\u00a0high"},
		"due:":                {"Due Date:", "deadline:", "due_date:"},
		"2027-03-14": {
			"2027/3/14", "14.03.2027", "3/14/2027", "14/03/2027", "14-Mar-2027", "March 14, 2027", "Sun, 14th of march 2027",
			"20270314", "2027-03-14T23:30:00-08:00", "2027-03-14 9:00", `"2027-03-14 "`,
		},
		"labels: [home, money]": {
			"labels: home, money", "Tags:\n  - home\n  - money", "labels: #home #money", "labels: home; money",
			"labels: [#home, #money]", "labels: [home, money", "tags:\n- #home\n- #money", "tags:\n\t- home\n\t- money",
		},
		"title:":        {" title:"},
		"assignee: Ops": {"assignee: Ops\nnote: see: this", "assignee: Ops\nby: @ann\nlink: [a](b)", "assignee: Ops\nmore:\n  status: done"},
	} {
		for _, to := range others {
			variants = append(variants, strings.Replace(clean, from, to, 1))
		}
	}
	want := Task{ID: "pay", Title: "Pay the café", Status: InProgress, Source: Local, Priority: High, Due: "2027-03-14", Assignee: "Ops", Labels: []string{"home", "money"}, Body: "By card."}
	for _, content := range variants {
		got := parsed(t, content).Task
		if got.Version = ""; !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v", content, got)
		}
	}
}

func TestTitleIsTheFieldElseTheHeadingElseTheName(t *testing.T) {
	for content, want := range map[string]string{
		"---\ntitle: Fix bug #12\n---\n": "Fix bug #12", "---\ntitle: 1.10 # a remark\n---\n": "1.10",
		"---\nstatus:\n---\n# Heading\ntext": "Heading", "---\nstatus: done\n---\n": "pay",
	} {
		if got := parsed(t, content).Title; got != want {
			t.Errorf("%q has the title %q", content, got)
		}
	}
}

func TestSignsInAValueAreText(t *testing.T) {
	for _, title := range []string{
		"Call the bank: ask about the fee", "To buy:", "[WIP] Fix it", "[WIP]", `"Hamlet" tickets`, "'Tis the season", "@ann to call",
		"*Urgent* call", "!important call", "&more", "- and this", "`make` fails", "% of sales", "{name} is empty", "{name}", "> 5 boxes",
		"| or not", "? maybe", "Re: bug #12", `Copy C:\Users: all`, "买菜：牛奶", "Meet at 9:30", "#1: the first",
	} {
		before := "---\ntitle: " + title + "\nassignee: @ann\nlabels: @home, a: b\nstatus: todo\n---\n"
		f, err := parsed(t, before).Edit(Change{Status: new("done")})
		if err != nil || f.Title != title || f.Assignee != "@ann" || !slices.Equal(f.Labels, []string{"@home", "a: b"}) ||
			string(f.Content) != strings.Replace(before, "todo", "done", 1) {
			t.Errorf("%q: %v, %+v in\n%s", title, err, f.Task, f.Content)
		}
	}
	for _, wrapped := range []string{"Call the bank:\n  ask: why", "Call the bank: ask: why # soon", ">\n  Call the bank:\n  ask: why"} {
		if got := parsed(t, "---\ntitle: "+wrapped+"\n---\n").Title; got != "Call the bank: ask: why" {
			t.Errorf("%q reads as %q", wrapped, got)
		}
	}
}

func TestUnclearFilesGetAMessageThatNamesTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"2027-03-14", "01/02/2027", `line 5, due: "01/02/2027" could be 2027-02-01 or 2027-01-02`},
		{"2027-03-14", "2027-02-30", "is not a date"}, {"2027-03-14", "March 14", "is not a date"}, {"2027-03-14", "14.03.27", "is not a date"},
		{"in-progress", "soon", `line 3, status: "soon" is not a status`},
		{"priority: high", "Status: done", "given twice"},
		{"priority: high", "at 10:30 sharp", "line 4"},
		{"priority: high", "call before noon", "line 4"}, {"é", "\xe9", "not UTF-8"}, {"---\n", "", "no front matter"},
	} {
		if _, err := Parse("pay", []byte(strings.Replace(clean, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gives %v, want %q", c[1], err, c[2])
		}
	}
}

func TestEditKeepsEveryByteThatItDoesNotChange(t *testing.T) {
	const before = "---\n# mine\nStatus: Todo # check\n\nestimate:   {hours: 0x10}\nTags:\n    - a\n    - b\n# about the mood\nmood: 😀\ndeadline: 14.03.2027\n---\n\n    code\n\n---\ntext  \n"
	const after = "---\n# mine\nStatus: done # check\n\nestimate:   {hours: 0x10}\nTags: [c]\n# about the mood\nmood: 😀\ndeadline:\npriority: low\n---\n\n    code\n\n---\ntext  \n\nPaid.\n"
	for _, eol := range []string{"\n", "\r\n"} {
		got, err := parsed(t, strings.ReplaceAll(before, "\n", eol)).Edit(Change{Status: new("Done"), Labels: &[]string{"c"}, Due: new(""), Priority: new("low"), Note: "Paid."})
		if err != nil || string(got.Content) != strings.ReplaceAll(after, "\n", eol) {
			t.Errorf("%v:\n%q", err, got.Content)
		}
	}
	if _, err := parsed(t, "---\n{title: a, status: todo}\n---\n").Edit(Change{Status: new("done")}); err == nil {
		t.Error("a field that shares its line was rewritten")
	}
}

func TestAnyTextStaysText(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a1:#"'\[\]{}&*!|>%@?\\\n ~]{1,8}`), rapid.SampledFrom([]string{"null", "x\n---\nstatus: done"}))
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "text")
		want := strings.Join(strings.Fields(s), " ")
		if want == "" || len(want) > 500 {
			t.Skip()
		}
		labels, _ := asLabels(want)
		f, err := New("x").Edit(Change{Title: &s, Assignee: &s, Labels: &[]string{want}, Note: s})
		if err != nil || f.Title != want || f.Assignee != want || f.Status != Todo || !slices.Equal(f.Labels, labels) {
			t.Fatalf("%v: %+v\n%s", err, f.Task, f.Content)
		}
	})
}

func FuzzEditChangesOnlyItsField(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("---\n title: a\ndue:\n---\n"))
	f.Add([]byte("---\ntitle:a: b\n\tstatus: todo\ntags:\n- #c\n---\n"))
	f.Add([]byte("---\n a: &x [1]\n status: |\n  todo\n labels: *x\n---\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		before, err := Parse("x", content)
		if err != nil {
			return
		}
		after, err := before.Edit(Change{Status: new("done")})
		before.Status, before.Version = Done, after.Version
		if err == nil && !reflect.DeepEqual(before.Task, after.Task) {
			t.Fatalf("%+v became %+v", before.Task, after.Task)
		}
	})
}

func TestScanFollowsEditsAndABrokenFileHidesNoOther(t *testing.T) {
	root, err := workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 30}.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	save := func(name, content string, modified time.Time) {
		name = filepath.Join(root.Name(), Dir, name)
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(content), 0o600) != nil || os.Chtimes(name, modified, modified) != nil {
			t.Fatal("cannot save", name)
		}
	}
	var index Index
	check := func(want ...string) {
		t.Helper()
		var got []string
		for _, entry := range index.Scan(root) {
			if entry.Err != nil {
				entry = &Entry{Task: Task{ID: entry.Task.ID, Status: "broken"}}
			}
			got = append(got, entry.Task.ID+" "+string(entry.Task.Status))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	check()
	now, todo, done := time.Now(), "---\nstatus: todo\n---\n", "---\nstatus: done\n---\n"
	save("a.md", todo, now)
	save("work/b.MD", todo, now.Add(-time.Hour))
	for name, content := range map[string]string{"c.md": "---\n[\n---\n", "d.md": todo + strings.Repeat("x", MaxFile), ".a.md": "", "e.txt": ""} {
		save(name, content, now)
	}
	check("a todo", "c broken", "d broken", "work/b todo")
	save("a.md", done, now)
	save("work/b.MD", done, now.Add(-time.Minute))
	check("a done", "c broken", "d broken", "work/b done")
}
