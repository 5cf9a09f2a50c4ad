package terminal

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"bridge/channels"
	"bridge/internal/text"
)

const prompt = "> "

// Run holds a chat, asks the one question, or sends each line of piped input. It returns nil
// when the person is done or ctx ends. A read of In may outlast it.
func (t *Terminal) Run(ctx context.Context, in channels.Inbox) error {
	in.Report(channels.Health{State: channels.Connected})
	s := session{Terminal: t, in: in}
	var err error
	switch {
	case t.options.Question != "":
		err = s.ask(ctx)
	case t.attended && t.screen.redraws:
		err = s.chat(ctx)
	default:
		err = s.readLines(ctx, func() bool { return true })
	}
	_ = t.screen.preview("")
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil //nolint:nilerr // both are ways of being done
	}
	return err
}

// session turns what is typed into messages.
type session struct {
	*Terminal
	in channels.Inbox
	// asking is a press that waits for its text.
	asking *channels.Message
}

func (s *session) active() activeMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activeMessage
}

func (s *session) ask(ctx context.Context) error {
	if err := s.send(ctx, channels.Message{Text: s.options.Question}); err != nil {
		return err
	}
	if err := s.options.Settled(ctx); err != nil {
		return err
	}
	return s.readLines(ctx, func() bool { return s.attended && s.active().isCard() })
}

// readLines reads a line and waits for its answer, for as long as more is wanted.
func (s *session) readLines(ctx context.Context, more func() bool) error {
	input := bufio.NewReader(s.options.In)
	for more() {
		s.showPrompt()
		line, readErr := await(ctx, func() (string, error) { return input.ReadString('\n') })
		sent, err := s.enter(ctx, strings.TrimPrefix(line, "\ufeff"))
		if sent {
			err = s.options.Settled(ctx)
		}
		if err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
	return nil
}

// showPrompt shows the prompt where the person types. If the output is redirected, it shows
// a waiting card there too, so that nobody decides on a card that they have not seen.
func (s *session) showPrompt() {
	switch active := s.active(); {
	case !s.attended:
	case isTerminal(s.options.Out):
		_ = s.screen.print(prompt)
	case active.isCard() && s.asking == nil:
		_, _ = s.options.In.WriteString(active.shown + prompt)
	default:
		_, _ = s.options.In.WriteString(prompt)
	}
}

// await stops waiting for a read when ctx ends.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var typed string
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return typed, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// enter acts on a line: a message, a press, or the text that a press asked for. An empty line
// takes such a press back.
func (s *session) enter(ctx context.Context, line string) (sent bool, err error) {
	line = strings.TrimSpace(line)
	m := channels.Message{Text: line}
	asking, active := s.asking, s.active()
	s.asking = nil
	button, pressed := active.pressed(line)
	switch {
	case line == "":
		return false, nil
	case asking != nil:
		m = *asking
		m.Text += " " + line
	case pressed:
		m = channels.Message{Text: button.Command, Pressed: true, ReplyTo: active.message}
		if button.Asks != "" {
			s.asking = &m
			return false, s.screen.print(printable(button.Asks) + "\n")
		}
	}
	err = s.send(ctx, m)
	return err == nil, err
}

// send hands in a message. After that, the buttons on the screen can no longer be pressed.
func (s *session) send(ctx context.Context, m channels.Message) error {
	m.Key = rand.Text()
	m.Address = channels.Address{Chat: "main"}
	m.From = channels.Sender{ID: "owner", Local: true, Language: text.Local().Tag}
	answered := s.active().message
	if err := s.in.Accept(ctx, channels.Batch{Messages: []channels.Message{m}}); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activeMessage.message == answered {
		s.activeMessage = activeMessage{}
	}
	return nil
}
