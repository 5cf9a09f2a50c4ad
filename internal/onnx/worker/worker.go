// Package worker runs a local model in a process of its own, which keeps native code away from our secrets and our memory.
// The process starts when it is needed, and exits when it is idle.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"bridge/internal/text"
)

// Worker answers one question at a time. Its exported fields may be changed before its first use.
type Worker[Setup, Question, Answer any] struct {
	// Deadline bounds loading, and each question. Idle is how long an unused process stays.
	Deadline, Idle time.Duration
	// Background gives the process the lowest priority.
	Background bool

	subcommand string
	setup      *Setup
	lifetime   context.Context
	close      context.CancelFunc

	// lock guards process and idleTimer.
	lock      priorityLock
	process   *process
	idleTimer *time.Timer
}

// New returns a worker, and starts nothing. That subcommand of this program must call [Serve], and is sent setup at each start.
func New[Setup, Question, Answer any](subcommand string, setup *Setup) *Worker[Setup, Question, Answer] {
	w := &Worker[Setup, Question, Answer]{Deadline: 5 * time.Minute, Idle: 10 * time.Minute, subcommand: subcommand, setup: setup}
	w.lifetime, w.close = context.WithCancel(context.Background())
	return w
}

// Close ends the questions in progress with [context.Canceled], and returns once the process is gone.
func (w *Worker[Setup, Question, Answer]) Close() {
	w.close()
	w.stop()
}

// UntilClosed returns a context that also ends at Close.
func (w *Worker[Setup, Question, Answer]) UntilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(w.lifetime, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// Warm starts the process, and does not wait for it. Ask reports any fault later.
func (w *Worker[Setup, Question, Answer]) Warm() {
	go func() { _ = w.withProcess(w.lifetime, 0, func() error { return nil }) }()
}

// Ask gives a question to the process, and to a new one if that dies. Of the callers that wait, the one whose whole job has the
// least length goes first. If ctx ends while the process works, that is killed.
func (w *Worker[Setup, Question, Answer]) Ask(ctx context.Context, length time.Duration, question Question) (answer Answer, err error) {
	ctx, cancel := w.UntilClosed(ctx)
	defer cancel()
	for range 2 {
		err = w.withProcess(ctx, length, func() error {
			rep, err := exchange[Question, Answer](ctx, w.process, question, w.Deadline)
			if rep.Fault != "" {
				return text.Errorf("it could not run the model: %s", rep.Fault)
			}
			answer = rep.Answer
			return err
		})
		if !errors.Is(err, errDied) {
			break
		}
		slog.Warn("a local model's worker died", "worker", w.subcommand, "error", err)
	}
	if err != nil {
		err = cmp.Or(w.Stopped(ctx), err)
	}
	return answer, err
}

// Stopped returns an error if ctx has ended or the worker is closed.
func (w *Worker[Setup, Question, Answer]) Stopped(ctx context.Context) error {
	return cmp.Or(ctx.Err(), w.lifetime.Err())
}

// withProcess takes the lock, starts a process if there is none, and calls use. If use fails, it must have stopped the process.
func (w *Worker[Setup, Question, Answer]) withProcess(ctx context.Context, length time.Duration, use func() error) (err error) {
	if err := w.lock.acquire(ctx, length); err != nil {
		return err
	}
	defer w.lock.release()
	if err := w.Stopped(ctx); err != nil {
		return err
	}
	if w.process == nil {
		err = w.start(ctx)
	} else {
		w.idleTimer.Stop()
	}
	if err == nil {
		err = use()
	}
	if err != nil {
		w.process = nil
		return err
	}
	w.idleTimer = time.AfterFunc(w.Idle, w.stop)
	return nil
}

func (w *Worker[Setup, Question, Answer]) start(ctx context.Context) (err error) {
	if w.process, err = startProcess(w.subcommand); err != nil {
		return err
	}
	rep, err := exchange[*Setup, Answer](ctx, w.process, w.setup, w.Deadline)
	if rep.Fault != "" {
		return text.Errorf("it could not load its library or the model: %s", rep.Fault)
	}
	if err == nil && w.Background {
		w.process.yield()
	}
	return err
}

func (w *Worker[Setup, Question, Answer]) stop() {
	_ = w.lock.acquire(context.Background(), 0) // That context never ends.
	defer w.lock.release()
	if w.process != nil {
		w.idleTimer.Stop()
		w.process.stop()
		w.process = nil
	}
}
