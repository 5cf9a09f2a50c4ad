package discord

import "time"

type faults struct {
	offline       bool
	failedSends   int
	lostResponses int
	unreadable    map[string]bool

	perWindow      int
	window         time.Duration
	throttledUntil time.Time

	// fatal is the close code that every login gets.
	fatal        int
	loginAnswers []int
	loginsLeft   int
	loginsReset  time.Duration
	heartbeat    time.Duration
}

// Permission is something that the bot may do in a channel.
type Permission int

// The permissions. The bot starts with all of them.
const (
	View Permission = 1 << iota
	Send
	ReadHistory
	SendVoice
)

// Deny sets which permissions the bot lacks in a channel and its threads.
func (s *Server) Deny(channel string, denied Permission) {
	s.state.Do(func() { s.channels[channel].denied = denied })
}

// Advance moves Discord's clock on. Nonces last 3 minutes, interaction tokens 15 minutes, and
// the addresses of attachments a day.
func (s *Server) Advance(d time.Duration) { s.state.Do(func() { s.ahead += d }) }

// FailSends implements [fake.Platform].
func (s *Server) FailSends(n int) { s.state.Do(func() { s.faults.failedSends = n }) }

// LoseResponses has the next n sends stored, and their connections cut before the response.
func (s *Server) LoseResponses(n int) { s.state.Do(func() { s.faults.lostResponses = n }) }

// FailHistory makes reading these channels' history fail with 502, and that of all others work.
func (s *Server) FailHistory(channels ...string) {
	unreadable := map[string]bool{}
	for _, id := range channels {
		unreadable[id] = true
	}
	s.state.Do(func() { s.faults.unreadable = unreadable })
}

// SetOffline cuts every connection to the API and the gateway for as long as it is set.
func (s *Server) SetOffline(offline bool) {
	s.state.Do(func() { s.faults.offline = offline })
	if offline {
		s.Disconnect()
	}
}

// SetRateLimit sets every route's limit for each channel. It starts at 50 calls a second.
func (s *Server) SetRateLimit(calls int, window time.Duration) {
	s.state.Do(func() {
		s.faults.perWindow, s.faults.window = calls, window
		clear(s.buckets)
	})
}

// Throttle answers all calls, but those about interactions, with a global 429 for a while.
func (s *Server) Throttle(d time.Duration) {
	s.state.Do(func() { s.faults.throttledUntil = s.now().Add(d) })
}

// SetLoginsLeft sets what remains of the day's 1,000 logins, and how long until there are new
// ones. A login past the last resets the token.
func (s *Server) SetLoginsLeft(n int, reset time.Duration) {
	s.state.Do(func() { s.faults.loginsLeft, s.faults.loginsReset = n, reset })
}

// SetHeartbeat sets the interval that new connections are asked to keep.
func (s *Server) SetHeartbeat(d time.Duration) { s.state.Do(func() { s.faults.heartbeat = d }) }

// AnswerLogins has the next logins answered with these opcodes in place of READY.
func (s *Server) AnswerLogins(ops ...int) { s.state.Do(func() { s.faults.loginAnswers = ops }) }

// Dismiss sends [OpReconnect] or [OpInvalidSession] on every connection.
func (s *Server) Dismiss(op int) { s.eachSession(func(c *session) { c.dismiss(op) }) }

// CloseWith closes every connection with a code. The cause of a fatal code (4004, and 4010 to
// 4014) stays: each later login gets it too, until the next call.
func (s *Server) CloseWith(code int) {
	s.state.Do(func() {
		s.faults.fatal = 0
		if code == closeBadToken || 4010 <= code && code <= closeContentOff {
			s.faults.fatal = code
		}
	})
	s.eachSession(func(c *session) { c.close(code) })
}

// Disconnect drops every gateway connection without a word.
func (s *Server) Disconnect() {
	s.eachSession(func(c *session) {
		c.login = 0
		_ = c.conn.Close()
	})
}

// Silence leaves every gateway connection open, and sends nothing more on it.
func (s *Server) Silence() { s.eachSession(func(c *session) { c.login, c.silent = 0, true }) }

func (s *Server) eachSession(do func(*session)) {
	s.state.Do(func() {
		for _, c := range s.sessions {
			do(c)
		}
	})
}
