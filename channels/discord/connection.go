package discord

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

const intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages |
	discordgo.IntentDirectMessages | discordgo.IntentMessageContent

var (
	errHandshake   = errors.New("the gateway did not become ready in time")
	errSilent      = errors.New("the gateway fell silent")
	errClosed      = errors.New("the gateway closed the connection")
	errInvalidated = errors.New("the gateway ended the session")
)

// listen holds one gateway connection until it ends, and says why it did. It gives handle the
// events in order, and none after it has returned. handle must not block.
//
// A session is used once and never waited for: its Open takes no context, and deadlocks if
// the first packet asks for a reconnect. It is stopped by closing the socket under it. A close
// code is only told during Open, so a fatal one that comes later is met on the next attempt.
func (b *Bot) listen(ctx context.Context, handle func(*discordgo.Event)) (wasReady bool, cause error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	handshake := time.AfterFunc(b.timing.handshake, func() { end(errHandshake) })
	defer handshake.Stop()

	var loggedIn atomic.Bool
	session := b.rest.newSession()
	session.Client.Timeout = b.timing.handshake
	session.SyncEvents = true
	session.Identify.Intents = intents
	session.Dialer = &websocket.Dialer{
		Proxy: http.ProxyFromEnvironment,
		NetDial: func(network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			return &socket{Conn: conn, silence: b.timing.silence, loggedIn: &loggedIn, end: end}, nil
		},
	}

	var handling sync.Mutex
	var ready bool
	session.AddHandler(func(_ *discordgo.Session, event *discordgo.Event) {
		handling.Lock()
		defer handling.Unlock()
		if ctx.Err() != nil {
			return
		}
		if event.Type == "READY" {
			ready = true
			loggedIn.Store(true)
			handshake.Stop()
		}
		handle(event)
	})
	session.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) { end(errClosed) })
	go func() {
		if err := session.Open(); err != nil {
			end(err)
		}
		loggedIn.Store(true)
	}()

	<-ctx.Done()
	handling.Lock()
	defer handling.Unlock()
	return ready, context.Cause(ctx)
}

// socket is the network connection under a gateway session.
type socket struct {
	net.Conn
	silence  time.Duration
	loggedIn *atomic.Bool
	end      context.CancelCauseFunc
}

func (s *socket) Read(p []byte) (int, error) {
	defer time.AfterFunc(s.silence, func() { s.end(errSilent) }).Stop()
	return s.Conn.Read(p)
}

// Write stops further logins. discordgo answers each Invalid Session with a new one at once,
// which could spend the day's budget in a minute. Only the one made inside Open gets past.
func (s *socket) Write(p []byte) (int, error) {
	// A heartbeat or a close frame, even under TLS, is far shorter; a login is far longer.
	const shortFrame = 128
	if s.loggedIn.Load() && len(p) > shortFrame {
		s.end(errInvalidated)
		return 0, errInvalidated
	}
	return s.Conn.Write(p)
}
