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
	// previewAfter spares a quick answer any call but its own.
	previewAfter = 300 * time.Millisecond
	typingEvery  = 4 * time.Second
	// A preview's call may hold up the answer, so it gets little time.
	previewTimeout = 3 * time.Second
)

// chatState is what a chat's previews and deliveries share while either is under way.
type chatState struct {
	users int // guarded by link.mu

	// calling is held for a delivery, or for one call of a preview.
	calling sync.Mutex
	// preview is the message that was sent to stream into, until a reply takes its place.
	preview atomic.Pointer[channels.MessageID]
}

func (l *link) useChat(id int64) *chatState {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chats[id] == nil {
		l.chats[id] = &chatState{}
	}
	l.chats[id].users++
	return l.chats[id]
}

func (l *link) leaveChat(id int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.chats[id]
	if state.users--; state.users == 0 && state.preview.Load() == nil {
		delete(l.chats, id)
	}
}

// forgetPreviews is for when the channel changes hands. Another instance may then answer below a
// preview, and a later answer must not take that place.
func (l *link) forgetPreviews() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, state := range l.chats {
		if state.takePreview(); state.users == 0 {
			delete(l.chats, id)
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
// until stop is called. show gives the Markdown so far; neither function blocks. The next
// Streamed reply takes the preview's place.
func (r *Relay) Preview(ctx context.Context, chat db.Chat, anchor string) (show func(markdown string), stop func()) {
	l := r.links[chat.Channel]
	if l == nil || l.limits.Letters {
		return func(string) {}, func() {}
	}
	p := &preview{link: l, chat: chat, anchor: anchor, draft: 1 + rand.Int32N(math.MaxInt32-1)}
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(previewAfter, func() { p.run(ctx) })
	return func(markdown string) { p.latest.Store(&markdown) }, func() { timer.Stop(); cancel() }
}

type preview struct {
	*link
	chat   db.Chat
	anchor string
	draft  int32
	latest atomic.Pointer[string]

	shown   string
	shownAt time.Time
	// lost is set when a send may have made a message whose id is unknown.
	lost bool
}

func (p *preview) run(ctx context.Context) {
	state, pace := p.useChat(p.chat.ID), p.paceOf(p.chat)
	defer p.leaveChat(p.chat.ID)
	for {
		if state.calling.TryLock() {
			if ctx.Err() == nil {
				pace.heed(p.refresh(ctx, state, pace))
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
func (p *preview) refresh(ctx context.Context, state *chatState, pace *pace) error {
	var markdown string
	// An instance that will not deliver the answer shows only that it is being written.
	if latest := p.latest.Load(); latest != nil && !p.lost && (!p.served || p.work.Leads(p.receiver())) {
		markdown = *latest
	}
	if markdown == p.shown && time.Since(p.shownAt) < typingEvery || !pace.spare(p.overall) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), previewTimeout)
	defer cancel()
	p.shown, p.shownAt = markdown, time.Now()
	if texts := p.adapter.Render(markdown); len(texts) > 0 {
		return p.stream(ctx, state, pace, texts)
	}
	if typist, ok := p.adapter.(channels.Typist); ok {
		return typist.Typing(ctx, address(p.chat))
	}
	return nil
}

// stream shows the end of a long answer as a draft, or its beginning as an edited message.
func (p *preview) stream(ctx context.Context, state *chatState, pace *pace, texts []channels.Text) error {
	to := address(p.chat)
	if drafter, ok := p.adapter.(channels.Drafter); ok && !pace.noDrafts.Load() {
		err := drafter.Draft(ctx, to, p.draft, texts[len(texts)-1])
		if channels.Refusal(err) == nil {
			return err
		}
		pace.noDrafts.Store(true)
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
	if p.lost = err != nil; !p.lost {
		state.preview.Store(&id)
	}
	return err
}
