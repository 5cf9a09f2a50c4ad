package terminal_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"bridge/channels"
	"bridge/channels/terminal"
	"bridge/internal/text"
)

var (
	card = []channels.Button{
		{Label: "Confirm", Command: "/confirm 1", Style: channels.Positive, Words: []string{"yes", "ok"}},
		{Label: "Edit", Command: "/edit 1", Asks: "What should change?", Words: []string{"edit"}},
		{Label: "Reject", Command: "/reject 1", Style: channels.Negative, Words: []string{"no"}},
	}
	undo = channels.Button{Label: "Undo", Command: "/undo 1", Words: []string{"undo"}}
)

const cardKeys = "[y] Confirm  [e] Edit  [n] Reject"

func TestLinesAreTheOwnersAndCanBeEditedAndRecalled(t *testing.T) {
	r := atTerminal(t, "")
	r.types("hello\x1b[Dl\x7f\r\r")
	first := r.gets("hello", false)
	r.types("\x1b[A\x1b[A!\r")
	second := r.gets("hello!", false)
	if first.Key == second.Key || first.From != (channels.Sender{ID: "owner", Local: true, Language: text.Local().Tag}) || first.Address.Chat != "main" {
		t.Errorf("got %+v and %+v", first, second)
	}
	r.types("\x04")
	r.ends()
}

func TestAPastedBlockIsOneMessage(t *testing.T) {
	r := atTerminal(t, "")
	block := strings.Repeat("\tone ~ 名\r\ntwo\r", 500)
	r.types("see \x1b[200~" + block + "\x03\x1b[201~ok?\r")
	r.gets("see "+strings.Repeat("\tone ~ 名\ntwo\n", 500)+"ok?", false)
}

func TestRepliesDraftsAndLogsLeaveTheTypedLineAlone(t *testing.T) {
	r := atTerminal(t, "")
	r.types("one\rtw")
	r.sees("> one\n> tw")
	r.drafts("So")
	r.drafts("So far")
	r.sees("> one\nSo far\n> tw")
	fmt.Fprintln(r.Logs(r.tty), "a log line")
	r.sees("> one\na log line\nSo far\n> tw")
	r.types("o\rthr")
	r.sees("> one\na log line\n> two\nSo far\n> thr")
	r.drafts(strings.Repeat("taller than the window ", 60))
	r.answers("All of it.")
	r.sees("> one\na log line\n> two\nAll of it.\n\n> thr")
}

func TestCtrlCStopsAnAnswerAndOtherwiseQuits(t *testing.T) {
	r := atTerminal(t, "")
	r.types("hello\r\x03")
	r.gets("hello", false)
	r.gets("/stop", false)
	r.types("\x03")
	r.ends()

	idle := atTerminal(t, "")
	idle.types("half a line\x03")
	idle.ends()
	if len(idle.messages) != 0 {
		t.Errorf("got %+v", idle.messages)
	}
}

func TestAKeyAWordOrALabelPressesTheNewestButtons(t *testing.T) {
	r := atTerminal(t, "")
	for _, typed := range []string{"y", " OK ", "confirm"} {
		r.answers("Write "+typed+"?", card...)
		r.sees("Write " + typed + "?\n\n" + cardKeys + "\n\n>")
		r.types(typed + "\r")
		r.gets("/confirm 1", true)
	}
	r.types("y\r")
	r.gets("y", false)

	r.answers("Write?", card...)
	r.answers("Something else.")
	r.types("y\r")
	r.gets("y", false)
}

func TestEditAsksForItsTextAndCanBeTakenBack(t *testing.T) {
	r := atTerminal(t, "")
	r.answers("Write?", card...)
	r.types("e\r\re\r")
	r.sees("> e\nWhat should change?\n>\n> e\nWhat should change?\n>")
	r.types("no\r")
	r.gets("/edit 1 no", true)
}

func TestAnAttachedDiffIsShownAndKeepsItsCardLive(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	r := atTerminal(t, "")
	r.answers("Write?", card...)
	_, err := r.Send(t.Context(), channels.Address{}, channels.Part{Files: []channels.File{{Name: "a.diff", Data: []byte("+new\x1b[2J\n")}}})
	r.must(err)
	r.sees("a.diff\n\n+new\\x1b[2J\n\n" + cardKeys + "\n\n>")
	if !strings.Contains(r.printed(), "\x1b[32m+new") {
		t.Errorf("no colour in %q", r.printed())
	}
	r.types("n\r")
	r.gets("/reject 1", true)
}

func TestNoColorIsHeeded(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	r := atTerminal(t, "")
	r.answers("**bold**")
	r.sees("bold\n\n>")
	if strings.Contains(r.printed(), "\x1b[1m") {
		t.Errorf("got %q", r.printed())
	}
}

func TestALineThatCannotBeStoredIsReportedAndKept(t *testing.T) {
	r := atTerminal(t, "")
	r.state.Do(func() { r.failure = errors.New("disk full") })
	r.types("hello\r")
	r.sees("That was not sent: disk full\n>")
	r.types("\x1b[A\r")
	r.gets("hello", false)
}

func TestAQuestionAsksAboutACardButNotAboutUndo(t *testing.T) {
	r := atTerminal(t, "write it")
	r.gets("write it", false)
	r.drafts("I will")
	r.answers("Write?", card...)
	r.sees("Write?\n\n" + cardKeys + "\n\n>")
	r.types("y\n")
	r.gets("/confirm 1", true)
	r.answers("Written.", undo)
	r.ends()
}

func TestACardIsShownToThePersonWhenOutputGoesElsewhere(t *testing.T) {
	person, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	file, out := pipe(t)
	defer file.Close()
	r := start(t, terminal.Options{In: tty, Out: out, Question: "write it"}, person, person)
	r.gets("write it", false)
	r.answers("Write?", card...)
	r.sees("Write?\n\n" + cardKeys + "\n\n>")
}

func TestAQuestionWithNoTerminalShowsCommandsAndEnds(t *testing.T) {
	r := piped(t, "write it")
	r.gets("write it", false)
	r.answers("**Write?**", card...)
	r.ends()
	r.sees("Reject: /reject 1")
	if want := "Write?\n\nConfirm: /confirm 1\nEdit: /edit 1\nReject: /reject 1"; strings.TrimSpace(r.printed()) != want {
		t.Errorf("got %q", r.printed())
	}
	if _, refused := errors.AsType[*channels.Refused](r.Draft(t.Context(), channels.Address{}, 1, channels.Part{})); !refused {
		t.Error("a pipe takes drafts")
	}
}

func TestPipedLinesWaitForEachOthersAnswers(t *testing.T) {
	r := piped(t, "")
	r.types("\ufeffwrite it\r\n\r\nyes\n/undo 1")
	r.must(r.keyboard.Close())
	r.gets("write it", false)
	r.answers("Write?", card...)
	r.gets("/confirm 1", true)
	r.answers("Written.", undo)
	r.gets("/undo 1", false)
	r.answers("Undone.")
	r.ends()
}

func TestPrintShowsACardAndItsTextWithoutButtons(t *testing.T) {
	read, write := pipe(t)
	defer read.Close()
	err := terminal.Print(write, channels.Reply{Markdown: "**Write?**", Buttons: card, Files: []channels.File{
		{Name: "a.diff", Data: []byte("+a\n")}, {Name: "a.png", Data: []byte{0x89, 0}},
	}})
	if err := errors.Join(err, write.Close()); err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(read); string(got) != "Write?\n\na.diff\n\n+a\n\na.png is not text, so it cannot be shown here.\n\n" {
		t.Errorf("got %q", got)
	}
}
