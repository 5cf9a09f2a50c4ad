package discord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// Gateway opcodes.
const (
	opDispatch     = 0
	opHeartbeat    = 1
	opIdentify     = 2
	opResume       = 6
	opHello        = 10
	opHeartbeatAck = 11

	// OpReconnect asks the bot to connect again.
	OpReconnect = 7
	// OpInvalidSession tells the bot that its session is void.
	OpInvalidSession = 9
)

const (
	intentGuilds         = 1 << 0
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentContent        = 1 << 15

	closeUnknownOp       = 4001
	closeBadToken        = 4004
	closeAlreadyLoggedIn = 4005
	closeBadVersion      = 4012
	closeContentOff      = 4014

	dailyLogins = 1000
)

type packet struct {
	Op       int             `json:"op"`
	Data     json.RawMessage `json:"d"`
	Sequence int             `json:"s,omitempty"`
	Type     string          `json:"t,omitempty"`
}

type hello struct {
	Interval int64 `json:"heartbeat_interval"`
}

type ready struct {
	User        user    `json:"user"`
	Session     string  `json:"session_id"`
	ResumeURL   string  `json:"resume_gateway_url"`
	Guilds      []guild `json:"guilds"`
	Application object  `json:"application"`
}

type guild struct {
	ID          string     `json:"id"`
	Unavailable bool       `json:"unavailable"`
	Joined      time.Time  `json:"joined_at,omitzero"`
	Channels    []*channel `json:"channels,omitempty"`
	Threads     []*channel `json:"threads,omitempty"`
	Roles       []role     `json:"roles,omitempty"`
}

type role struct {
	ID   string `json:"id"`
	Tags struct {
		Bot string `json:"bot_id"`
	} `json:"tags"`
}

// session is one gateway connection. Its fields and its writes need the server's lock.
type session struct {
	conn *websocket.Conn
	// login numbers the session among all logins. It is zero while it gets no events.
	login    int
	intents  int
	sequence int
	silent   bool
}

func (c *session) send(p packet) {
	if !c.silent {
		_ = c.conn.SetWriteDeadline(time.Now().Add(5 * time.Second))
		_ = c.conn.WriteMessage(websocket.TextMessage, encode(p))
	}
}

func (c *session) dispatch(event string, data []byte) {
	c.sequence++
	c.send(packet{Op: opDispatch, Type: event, Sequence: c.sequence, Data: data})
}

// dismiss sends [OpReconnect] or [OpInvalidSession].
func (c *session) dismiss(op int) {
	c.login = 0
	c.send(packet{Op: op, Data: json.RawMessage("false")})
}

func (c *session) close(code int) {
	_ = c.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(time.Second))
	c.login, c.silent = 0, true
}

func (s *Server) gateway(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	c := &session{conn: conn}
	s.state.Do(func() {
		s.sessions = append(s.sessions, c)
		switch version := r.FormValue("v"); {
		case s.faults.offline:
			_ = conn.Close()
		case version != "9" && version != "10":
			c.close(closeBadVersion)
		default:
			c.send(packet{Op: opHello, Data: encode(hello{s.faults.heartbeat.Milliseconds()})})
		}
	})
	defer s.state.Do(func() {
		c.login = 0
		s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == c })
	})
	for {
		var p packet
		if conn.ReadJSON(&p) != nil {
			return
		}
		s.state.Do(func() {
			switch p.Op {
			case opHeartbeat:
				s.seen.Heartbeats++
				c.send(packet{Op: opHeartbeatAck})
			case opIdentify:
				s.identify(c, p.Data)
			case opResume: // Discord may always refuse to resume, and this one always does.
				c.dismiss(OpInvalidSession)
			default:
				c.close(closeUnknownOp)
			}
		})
	}
}

func (s *Server) identify(c *session, data []byte) {
	var login struct {
		Token   string `json:"token"`
		Intents int    `json:"intents"`
	}
	s.seen.Logins++
	if s.faults.loginsLeft--; s.faults.loginsLeft < 0 {
		s.faults.fatal = closeBadToken // Discord has reset the token.
	}
	switch err := json.Unmarshal(data, &login); {
	case err != nil || strings.TrimPrefix(login.Token, "Bot ") != Token:
		c.close(closeBadToken)
	case s.faults.fatal != 0 && (s.faults.fatal != closeContentOff || login.Intents&intentContent != 0):
		c.close(s.faults.fatal)
	case c.login != 0:
		c.close(closeAlreadyLoggedIn)
	case len(s.faults.loginAnswers) > 0:
		c.dismiss(s.faults.loginAnswers[0])
		s.faults.loginAnswers = s.faults.loginAnswers[1:]
	default:
		s.logins++
		c.login, c.intents = s.logins, login.Intents
		c.dispatch("READY", encode(ready{
			User: botUser, Session: s.newID(), ResumeURL: s.gatewayURL(),
			Guilds: []guild{{ID: guildID, Unavailable: true}}, Application: object{ApplicationID},
		}))
		if c.intents&intentGuilds != 0 {
			c.dispatch("GUILD_CREATE", encode(s.guild()))
		}
	}
}

// guild lists every channel, but only the threads that are active and that the bot may see.
func (s *Server) guild() guild {
	managed := role{ID: RoleID}
	managed.Tags.Bot = BotID
	g := guild{ID: guildID, Joined: time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC), Roles: []role{managed}}
	for _, c := range s.channels {
		if c.Type == textChannel {
			g.Channels = append(g.Channels, c)
		} else if c.Thread != nil && !c.Thread.Archived && s.may(c, View) {
			g.Threads = append(g.Threads, c)
		}
	}
	return g
}

// announce sends a message to each session, as far as its intents go.
func (s *Server) announce(m *message) {
	name := "MESSAGE_CREATE"
	if m.Edited != nil {
		name = "MESSAGE_UPDATE"
	}
	where := s.channels[m.Channel]
	needs := intentGuildMessages
	if where.Type == directChannel {
		needs = intentDirectMessages
	}
	for _, c := range s.sessions {
		if c.login == 0 || c.intents&needs == 0 || !s.may(where, View) {
			continue
		}
		event := s.view(*m)
		event.Guild = where.Guild
		if c.intents&intentContent == 0 && where.Guild != "" && m.Author != botUser && !slices.Contains(m.Mentions, botUser) {
			event.Content, event.Attachments, event.Components = "", nil, nil
		}
		c.dispatch(name, encode(event))
	}
}

// listening returns the newest session that gets events, or nil.
func (s *Server) listening() *session {
	for _, c := range slices.Backward(s.sessions) {
		if c.login != 0 {
			return c
		}
	}
	return nil
}

// WaitConnected implements [fake.Platform]. A bot that has connected again counts as a new one.
func (s *Server) WaitConnected(t testing.TB) {
	t.Helper()
	s.state.Await(t, func() bool {
		c := s.listening()
		if c == nil || c.login <= s.awaited {
			return false
		}
		s.awaited = c.login
		return true
	}, func() string { return "a bot to connect to the Discord gateway" })
}
