package mail

import (
	"bufio"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

// front stands between Bridge and Dovecot. It sees when Bridge is listening, and lets a test
// play another provider's quirks or a failing network.
type front struct {
	links    []*link
	commands []string
	script   Script
	// awaited is how many links there were at the last WaitConnected.
	awaited int
}

type link struct {
	client                 net.Conn
	listening, ended, mute bool
}

// Script changes what IMAP does. Its functions run one at a time, and must not call the Server.
type Script struct {
	// Answer is given each command without its tag. Unless it returns "", that is sent in
	// Dovecot's place, with the tag for each "TAG".
	Answer func(command string) string
	// Alter may change each line that is passed on to Dovecot.
	Alter func(line string) string
	// Rewrite may change each line that Dovecot sends.
	Rewrite func(line string) string
}

// Play replaces the script.
func (s *Server) Play(script Script) { s.state.Do(func() { s.front.script = script }) }

// Commands returns the lines that Bridge has sent over IMAP, without their tags.
func (s *Server) Commands() (commands []string) {
	s.state.Do(func() { commands = slices.Clone(s.front.commands) })
	return commands
}

// Mute drops all traffic on the open IMAP connections, without closing them.
func (s *Server) Mute() {
	s.state.Do(func() {
		for _, l := range s.front.links {
			l.mute = true
		}
	})
}

// Disconnect closes the open IMAP connections.
func (s *Server) Disconnect() {
	s.state.Do(func() {
		for _, l := range s.front.links {
			l.client.Close()
		}
	})
}

// WaitConnected implements [fake.Platform].
func (s *Server) WaitConnected(t testing.TB) {
	t.Helper()
	f := &s.front
	s.state.Await(t, func() bool {
		i := slices.IndexFunc(f.links[f.awaited:], func(l *link) bool { return l.listening && !l.ended })
		f.awaited += i + 1
		return i >= 0
	}, func() string { return "Bridge to listen on IMAP" })
}

func (s *Server) serveFront(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() {
		listener.Close()
		s.Disconnect()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go s.carry(client)
		}
	}()
	return listener.Addr().String()
}

func (s *Server) carry(client net.Conn) {
	defer client.Close()
	dovecot, err := net.Dial("unix", s.socket)
	if err != nil {
		return
	}
	defer dovecot.Close()
	l := &link{client: client}
	s.state.Do(func() { s.front.links = append(s.front.links, l) })
	defer s.state.Do(func() { l.ended = true })
	go func() {
		defer client.Close()
		s.eachLine(l, dovecot, func(line string) (net.Conn, string) {
			if rewrite := s.front.script.Rewrite; rewrite != nil {
				line = rewrite(line)
			}
			return client, line
		})
	}()
	// A command goes on after a line that announces a literal. held is the answer that waits for its end.
	held := ""
	answerAtEnd := func(line string) (net.Conn, string) {
		if strings.HasSuffix(line, "+}\r\n") {
			return nil, ""
		}
		answer := held
		held = ""
		return client, answer
	}
	s.eachLine(l, client, func(line string) (net.Conn, string) {
		if held != "" {
			return answerAtEnd(line)
		}
		tag, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.front.commands = append(s.front.commands, command)
		l.listening = l.listening || command == "IDLE" || command == "NOOP"
		if answer := s.front.script.Answer; answer != nil {
			if text := answer(command); text != "" {
				held = strings.ReplaceAll(text, "TAG", tag) + "\r\n"
				return answerAtEnd(line)
			}
		}
		if alter := s.front.script.Alter; alter != nil {
			line = alter(line)
		}
		return dovecot, line
	})
}

// eachLine has route, under the lock, decide what is sent where for each line that comes.
func (s *Server) eachLine(l *link, from io.Reader, route func(line string) (net.Conn, string)) {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		var to net.Conn
		s.state.Do(func() {
			if !l.mute {
				to, line = route(line)
			}
		})
		if to != nil {
			_, _ = io.WriteString(to, line) // the other direction notices a closed connection
		}
	}
}
