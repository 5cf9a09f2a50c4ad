package setup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"bridge/e2e/fake"
	"bridge/ops/setup"
)

const ctrlC = "\x03"

// user sits at a real terminal.
type user struct {
	*setup.Terminal
	t             *testing.T
	keyboard, tty *os.File

	monitor fake.Monitor
	screen  string
	read    int
}

func newUser(t *testing.T) *user {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	u := &user{Terminal: setup.NewTerminal(tty, tty), t: t, keyboard: keyboard, tty: tty}
	found, _ := term.GetState(int(tty.Fd()))
	t.Cleanup(func() {
		if left, _ := term.GetState(int(tty.Fd())); *left != *found {
			t.Error("the terminal was not restored")
		}
		tty.Close()
		keyboard.Close()
	})
	go func() {
		buffer := make([]byte, 4096)
		for {
			n, err := keyboard.Read(buffer)
			if err != nil {
				return
			}
			u.monitor.Do(func() { u.screen += string(buffer[:n]) })
		}
	}()
	return u
}

// see waits for text that comes after what was last seen, and returns the whole screen.
func (u *user) see(text string) (screen string) {
	u.t.Helper()
	u.monitor.Await(u.t, func() bool {
		at := strings.Index(u.screen[u.read:], text)
		if at >= 0 {
			u.read, screen = u.read+at+len(text), u.screen
		}
		return at >= 0
	}, func() string { return fmt.Sprintf("%q after:\n%s", text, u.screen) })
	return screen
}

func (u *user) press(prompt, keys string) {
	u.t.Helper()
	u.see(prompt)
	if _, err := u.keyboard.WriteString(keys); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) answer(prompt, line string) {
	u.t.Helper()
	u.press(prompt, line+"\r")
}

// start runs ask beside the user. The function that it returns waits for the outcome.
func start[T any](ask func() (T, error)) func() (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = ask()
		done <- err
	}()
	return func() (T, error) {
		err := <-done
		return value, err
	}
}

func TestABadAnswerIsAskedAgain(t *testing.T) {
	u := newUser(t)
	choice := start(func() (int, error) { return u.Choose(t.Context(), "Which?", "a", "b") })
	u.answer("[1]: ", "3")
	u.answer("[1]: ", " 9\x7f2 ")
	if got, err := choice(); got != 1 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	sure := start(func() (bool, error) { return u.Confirm(t.Context(), "Sure?", true) })
	u.answer("[Y/n] ", "perhaps")
	u.answer("[Y/n] ", "No")
	if got, err := sure(); got || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnEndedPromptLeavesTheNextInputAlone(t *testing.T) {
	u := newUser(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	secret := start(func() (string, error) { return u.AskSecret(ctx, "Key") })
	u.press("(hidden): ", "half"+ctrlC)
	if got, err := secret(); got != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", got, err)
	}
	name := start(func() (string, error) { return u.Ask(ctx, "Name", "x") })
	u.see("[x]: ")
	cancel()
	if _, err := name(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	u.answer("", "next")
	var next string
	if _, err := fmt.Fscanln(u.tty, &next); next != "next" {
		t.Errorf("the next reader got %q, %v", next, err)
	}
}
