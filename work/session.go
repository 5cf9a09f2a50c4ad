package work

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/db"
	"bridge/internal/backoff"
)

const (
	// pingEvery is well inside the idle timeout that JoinAsInstance sets.
	pingEvery   = time.Second
	pingTimeout = 10 * time.Second
	// lease is how long after a ping the lock is surely still held: half of that timeout.
	lease = 5 * time.Second
)

var errNoSession = errors.New("this instance has lost its lock and is rejoining")

// session is the time for which an instance holds one advisory lock.
type session struct {
	id   int64
	conn *pgx.Conn

	ctx, continuous    context.Context
	end, endContinuous context.CancelFunc

	// pinged is when the last ping that worked began, by the wall clock, which counts a suspension too.
	pinged atomic.Int64

	mu      sync.Mutex
	running sync.WaitGroup
	leads   []Kind // the continuous work that it has taken
}

// holdsLock reports whether the last ping is so recent that the server cannot have ended the session.
func (s *session) holdsLock() bool { return time.Since(time.Unix(0, s.pinged.Load())).Abs() < lease }

func (s *session) lead(continuous Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leads = append(s.leads, continuous)
}

func (s *session) leading(continuous Kind) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.leads, continuous)
}

// spawn runs fn in the background, unless the session has ended.
func (s *session) spawn(fn func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.running.Go(fn)
	return true
}

// join takes a new lock and wakes the continuous and the periodic work.
func (e *Engine) join(ctx context.Context) (*session, error) {
	conn, err := pgx.ConnectConfig(ctx, e.db.Pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn}
	s.ctx, s.end = context.WithCancel(ctx)
	s.continuous, s.endContinuous = context.WithCancel(s.ctx)
	if err := e.begin(s); err != nil {
		e.leave(s)
		return nil, err
	}
	return s, nil
}

func (e *Engine) begin(s *session) (err error) {
	e.clearSurvivors()
	s.pinged.Store(time.Now().UnixNano())
	if s.id, err = db.New(s.conn).JoinAsInstance(s.ctx); err != nil {
		return err
	}
	if err := db.New(s.conn).ListenForInterrupts(s.ctx); err != nil {
		return err
	}
	for channel, heard := range e.listeners {
		if _, err := s.conn.Exec(s.ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize()); err != nil {
			return err
		}
		signal(heard)
	}
	e.mu.Lock()
	e.session = s
	e.mu.Unlock()
	return e.db.InTx(s.ctx, func(tx *db.Tx) error { return e.wakeAtStart(s.ctx, tx) })
}

func (e *Engine) wakeAtStart(ctx context.Context, tx *db.Tx) error {
	select {
	case <-e.draining.Done():
		return nil // The successor has woken this work.
	default:
	}
	at := time.Now()
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(e.services)) {
		kinds = append(kinds, string(kind))
		if e.services[kind].Continuous {
			e.Wake(ctx, tx, kind, 0)
		} else if e.services[kind].Every > 0 {
			at = at.Add(periodicGap)
			if err := e.WakeAt(ctx, tx, kind, 0, at); err != nil {
				return err
			}
		}
	}
	// New settings, or the new connection, may have removed the cause of a failure. A command line must not
	// wait for a pause either, because the server that would end it may have stopped.
	return tx.EndPostponements(ctx, kinds)
}

// leave cancels the session's work, and frees the lock once that has ended.
func (e *Engine) leave(s *session) {
	e.mu.Lock()
	e.session = nil
	e.mu.Unlock()
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
	e.clearSurvivors()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // The socket closes even if this fails.
}

// keepSession watches the lock, and rejoins whenever it is lost, until ctx ends.
func (e *Engine) keepSession(ctx context.Context, s *session) {
	for {
		err := e.watch(s)
		e.leave(s)
		for failures := 1; err != nil; failures++ {
			if ctx.Err() != nil {
				return
			}
			slog.Warn("lost the database; reconnecting", "error", err)
			if backoff.Sleep(ctx, backoff.Delay(failures)) == nil {
				s, err = e.join(ctx)
			}
		}
	}
}

// watch pings, passes on interrupts and queues abandoned work, until something fails.
func (e *Engine) watch(s *session) error {
	for {
		if err := e.sweep(s); err != nil {
			return err
		}
		if err := e.listen(s); err != nil {
			return err
		}
	}
}

// listen passes on notifications. It returns when the next sweep is due, or another instance has asked for one.
func (e *Engine) listen(s *session) error {
	ctx, cancel := context.WithTimeout(s.ctx, pingEvery)
	defer cancel()
	for {
		notice, err := s.conn.WaitForNotification(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		if heard := e.listeners[notice.Channel]; heard != nil {
			signal(heard)
			continue
		}
		if s.leading(Kind(notice.Payload)) {
			return nil
		}
		fence, _ := strconv.ParseInt(notice.Payload, 10, 64)
		e.mu.Lock()
		if claim := e.claims[fence]; claim != nil {
			signal(claim.interrupts)
		}
		e.mu.Unlock()
	}
}

// signal fills a channel, unless it is full already.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sweep takes up abandoned work. It runs on the lock's own connection, so it is also the ping.
// A claim that it frees and then fails to take or pass on is found again by a later sweep.
func (e *Engine) sweep(s *session) error {
	ctx, cancel := context.WithTimeout(s.ctx, pingTimeout)
	defer cancel()
	began := time.Now()
	leaving := s.continuous.Err() != nil || e.draining.Err() != nil
	wanted := db.FreeAbandonedClaimsParams{Instance: s.id, Suspect: suspectAfter, Kinds: e.sharedKinds()}
	for _, kind := range wanted.Kinds {
		switch service := e.services[Kind(kind)]; {
		case leaving || e.sessionFor(Kind(kind)) == nil:
		case service.Slots > 0 && len(service.slots) == service.Slots:
		case service.OnLeaderOf != "":
			wanted.LeaderOnly = append(wanted.LeaderOnly, kind)
		default:
			wanted.WithRoom = append(wanted.WithRoom, kind)
		}
	}
	e.mu.Lock()
	wanted.Running = slices.AppendSeq([]int64{}, maps.Keys(e.claims))
	e.mu.Unlock()
	freed, err := db.New(s.conn).FreeAbandonedClaims(ctx, wanted)
	if err != nil {
		return err
	}
	s.pinged.Store(began.UnixNano())
	instances, err := db.New(s.conn).CountInstances(ctx)
	if err != nil {
		return err
	}
	e.setAlone(instances == 1)
	for _, claim := range freed {
		j := job{Kind(claim.Kind), claim.Key}
		s.spawn(func() {
			_ = e.db.InTx(s.ctx, func(tx *db.Tx) error {
				if leaving {
					return e.pass(s.ctx, tx, j)
				}
				return e.wake(s.ctx, tx, j, false)
			})
		})
	}
	return nil
}
