// Package inbox is a [channels.Inbox] in memory, for the tests of an adapter.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"bridge/channels"
	"bridge/e2e/fake"
)

// Inbox drops repeats as the relay does, but keeps the messages of strangers. It outlasts an
// adapter, as a database does.
type Inbox struct {
	monitor fake.Monitor
	state   State
	senders []string
	fault   Fault
}

// State is what an Inbox has been given.
type State struct {
	Messages []channels.Message
	Cursors  map[string]string
	// Moves holds the new id of each chat that moved.
	Moves  map[string]string
	Health channels.Health
	// Writes counts the batches stored, Failures those that met a Fault, and Repeats the
	// messages dropped.
	Writes, Failures, Repeats int
}

// Texts lists the texts of the messages.
func (s State) Texts() []string {
	var texts []string
	for _, m := range s.Messages {
		texts = append(texts, m.Text)
	}
	return texts
}

// Fault is how Accept goes wrong.
type Fault int

// The faults. A call that hangs goes on once another Fault is set.
const (
	Works Fault = iota
	Fails
	Hangs
)

var _ channels.Inbox = (*Inbox)(nil)

// New returns an empty inbox that names the given senders as let in.
func New(senders ...string) *Inbox {
	return &Inbox{senders: senders, state: State{Cursors: map[string]string{}, Moves: map[string]string{}}}
}

// Set makes Accept behave in that way from now on.
func (i *Inbox) Set(fault Fault) { i.monitor.Do(func() { i.fault = fault }) }

// Accept implements [channels.Inbox].
func (i *Inbox) Accept(ctx context.Context, batch channels.Batch) (err error) {
	hangs := false
	i.monitor.Do(func() {
		if hangs = i.fault == Hangs; hangs {
			i.state.Failures++
		}
	})
	if hangs && !i.monitor.Until(ctx.Done(), func() bool { return i.fault != Hangs }) {
		return ctx.Err()
	}
	i.monitor.Do(func() {
		if i.fault == Fails {
			i.state.Failures++
			err = errors.New("the database is down")
			return
		}
		i.state.Writes++
		for _, m := range batch.Messages {
			if slices.ContainsFunc(i.state.Messages, func(held channels.Message) bool { return held.Key == m.Key }) {
				i.state.Repeats++
			} else {
				i.state.Messages = append(i.state.Messages, m)
			}
		}
		if batch.Cursor.Name != "" {
			i.state.Cursors[batch.Cursor.Name] = batch.Cursor.Value
		}
	})
	return err
}

// Cursors implements [channels.Inbox].
func (i *Inbox) Cursors(context.Context) (map[string]string, error) { return i.State().Cursors, nil }

// Senders implements [channels.Inbox].
func (i *Inbox) Senders(context.Context) ([]string, error) { return slices.Clone(i.senders), nil }

// Move implements [channels.Inbox].
func (i *Inbox) Move(_ context.Context, oldChat, newChat string) error {
	i.monitor.Do(func() { i.state.Moves[oldChat] = newChat })
	return nil
}

// Report implements [channels.Inbox].
func (i *Inbox) Report(health channels.Health) { i.monitor.Do(func() { i.state.Health = health }) }

// State returns a copy of the state.
func (i *Inbox) State() (state State) {
	i.monitor.Do(func() { state = i.snapshot() })
	return state
}

// Wait returns the state once it matches.
func (i *Inbox) Wait(t testing.TB, match func(State) bool) (state State) {
	t.Helper()
	i.monitor.Await(t, func() bool { state = i.snapshot(); return match(state) },
		func() string {
			return fmt.Sprintf("more in the inbox than %q, with health %v", state.Texts(), state.Health)
		})
	return state
}

// WaitMessages returns the messages once there are at least n.
func (i *Inbox) WaitMessages(t testing.TB, n int) []channels.Message {
	t.Helper()
	return i.Wait(t, func(s State) bool { return len(s.Messages) >= n }).Messages
}

func (i *Inbox) snapshot() State {
	state := i.state
	state.Messages, state.Cursors, state.Moves = slices.Clone(state.Messages), maps.Clone(state.Cursors), maps.Clone(state.Moves)
	return state
}
