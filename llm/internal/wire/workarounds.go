package wire

import (
	"hash/maphash"
	"sync"

	"bridge/llm"
)

// maxRemembered bounds the entries of a workarounds. Each one that is forgotten costs one refused request.
const maxRemembered = 10000

// workarounds remembers the changes that made a server accept a request, so that later requests have them at once.
type workarounds struct {
	mu     sync.Mutex
	strict bool
	// refused is keyed by the value too, since a server may object only to one that is out of its range.
	refused map[settingValue]bool
	// lastStale has a hash of the last extra of each history whose extras were refused.
	lastStale map[uint64]bool
}

type settingValue struct {
	setting int
	value   float64
}

var extraSeed = maphash.MakeSeed()

// extraHash identifies a message by its extras, and is zero if it has none.
func extraHash(m llm.Message) (hash uint64) {
	if len(m.Extra) > 0 {
		hash = maphash.Bytes(extraSeed, m.Extra)
	}
	for _, call := range m.Calls {
		if len(call.Extra) > 0 {
			hash += maphash.Bytes(extraSeed, call.Extra)
		}
	}
	return hash
}

// formFor returns the form in which to send a request first.
func (m *workarounds) formFor(req llm.Request) Form {
	m.mu.Lock()
	defer m.mu.Unlock()
	form := Form{strict: m.strict}
	for i, s := range settings {
		value, set := s.take(&req.Options)
		form.without[i] = set && m.refused[settingValue{i, value}]
	}
	for i := len(req.Messages); i > 0 && len(m.lastStale) > 0 && form.staleMessages == 0; i-- {
		if m.lastStale[extraHash(req.Messages[i-1])] {
			form.staleMessages = i
		}
	}
	return form
}

// accepted notes the form in which a request has been answered.
func (m *workarounds) accepted(req llm.Request, form Form) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refused == nil || len(m.refused)+len(m.lastStale) > maxRemembered {
		m.refused, m.lastStale = map[settingValue]bool{}, map[uint64]bool{}
	}
	m.strict = m.strict || form.strict
	for i, s := range settings {
		if value, set := s.take(&req.Options); set && form.without[i] {
			m.refused[settingValue{i, value}] = true
		}
	}
	for i := len(req.Messages); i > 0 && form.noExtras; i-- {
		if hash := extraHash(req.Messages[i-1]); hash != 0 {
			m.lastStale[hash] = true
			break
		}
	}
}
