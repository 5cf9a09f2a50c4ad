package relay

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/backoff"
)

const (
	// previewAfter is long enough that a quick answer needs no call but its own.
	previewAfter = 300 * time.Millisecond
	typingEvery  = 4 * time.Second
	// A preview's call may hold up the answer, so it gets little time.
	previewTimeout = 3 * time.Second
)

// chatState is what a chat's previews and deliveries share while either is under way.
type chatState struct {
	users int // guarded by endpoint.mu

	// calling is held for a delivery, or for one call of a preview.
	calling sync.Mutex
	// preview is the message that was sent to stream into, until a reply takes its place.
	preview atomic.Pointer[channels.MessageID]
}

func (e *endpoint) useChat(id int64) *chatState {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.chats[id] == nil {
		e.chats[id] = &chatState{}
	}
	e.chats[id].users++
	return e.chats[id]
}

func (e *endpoint) leaveChat(id int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	state := e.chats[id]
	if state.users--; state.users == 0 && state.preview.Load() == nil {
		delete(e.chats, id)
	}
}

// forgetPreviews is for when the channel changes hands. Another instance may then answer below a
// preview, and a later answer must not take that place.
func (e *endpoint) forgetPreviews() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, state := range e.chats {
		if state.takePreview(); state.users == 0 {
			delete(e.chats, id)
		}
	}
}

func (s *chatState) takePreview() channels.MessageID {
	if id := s.preview.Swap(nil); id != nil {
		return *id
	}
	return ""
}

// Preview shows, as far as the channel and its rates allow, that an answer is on its way,
// until stop is called, which does not block. It asks soFar for the Markdown, from another
// goroutine. The next Streamed reply takes the preview's place.
func (r *Relay) Preview(ctx context.Context, chat db.Chat, anchor string, soFar func() string) (stop func()) {
	e := r.endpoints[chat.Channel]
	if e == nil || e.limits.Letters {
		return func() {}
	}
	p := &preview{endpoint: e, chat: chat, anchor: anchor, soFar: soFar, draft: 1 + rand.Int32N(math.MaxInt32-1)}
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(previewAfter, func() { p.run(ctx) })
	return func() { timer.Stop(); cancel() }
}

type preview struct {
	*endpoint
	chat   db.Chat
	anchor string
	draft  int32
	soFar  func() string

	shown   string
	shownAt time.Time
	// lost is set when a send may have made a message whose id is unknown.
	lost bool
}

func (p *preview) run(ctx context.Context) {
	state, rate := p.useChat(p.chat.ID), p.rateOf(p.chat)
	defer p.leaveChat(p.chat.ID)
	for {
		if state.calling.TryLock() {
			if ctx.Err() == nil {
				rate.holdIfThrottled(p.refresh(ctx, state, rate))
			}
			state.calling.Unlock()
		}
		if backoff.Sleep(ctx, previewAfter) != nil {
			return
		}
	}
}

// refresh makes at most one call. That is not cancelled by stop, so that a preview can neither
// overtake its answer nor leave a message that nobody knows of.
func (p *preview) refresh(ctx context.Context, state *chatState, rate *chatRate) error {
	var markdown string
	// An instance that will not deliver the answer shows only that it is being written.
	if !p.lost && (!p.served || p.work.Leads(p.receiver())) {
		markdown = p.soFar()
	}
	if markdown == p.shown && time.Since(p.shownAt) < typingEvery || !rate.allowPreview(p.overall) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), previewTimeout)
	defer cancel()
	p.shown = markdown
	p.shownAt = time.Now()
	if texts := p.adapter.Render(markdown); len(texts) > 0 {
		return p.stream(ctx, state, rate, texts)
	}
	if typist, ok := p.adapter.(channels.Typist); ok {
		return typist.Typing(ctx, address(p.chat))
	}
	return nil
}

// stream shows the end of a long answer as a draft, or its beginning as an edited message.
func (p *preview) stream(ctx context.Context, state *chatState, rate *chatRate, texts []channels.Text) error {
	to := address(p.chat)
	if drafter, ok := p.adapter.(channels.Drafter); ok && !rate.noDrafts.Load() {
		err := drafter.Draft(ctx, to, p.draft, channels.Part{Text: texts[len(texts)-1], Dialog: p.chat.DialogID})
		if channels.Refusal(err) == nil {
			return err
		}
		rate.noDrafts.Store(true)
	}
	editor, ok := p.adapter.(channels.Editor)
	if !ok {
		return nil
	}
	// A crash can leave this message behind, so it must not look like a finished answer.
	part := channels.Part{Text: p.adapter.Render(p.shown + "\n…")[0], Anchor: p.anchor, Nonce: newNonce()}
	if id := state.preview.Load(); id != nil {
		return editor.Edit(ctx, to, *id, part)
	}
	id, err := p.adapter.Send(ctx, to, part)
	p.lost = err != nil
	if !p.lost {
		state.preview.Store(&id)
	}
	return err
}
