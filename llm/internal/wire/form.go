package wire

import (
	"hash/maphash"
	"regexp"
	"sync"

	"bridge/llm"
)

// Form is how a request differs from what the agent wrote. [History] and [Form.Options] apply it.
type Form struct {
	// strict suits the strictest servers. As Mistral demands, ids are nine letters and digits, and
	// the assistant speaks between results and a user's message.
	strict bool
	// noExtras leaves out all extras, and staleMessages those of that many messages at the start. A signature in an extra becomes
	// invalid when the prompt before it changes.
	noExtras      bool
	staleMessages int
	// without marks the settings that are left out.
	without [len(settings)]bool
	// note is a last message from the user, which tells the model what was wrong with its reply.
	note string
}

// setting is an option that a model can do without.
type setting struct {
	// named matches an error message that refuses the setting.
	named *regexp.Regexp
	// take removes the setting from the options, and returns its value if it was set.
	take func(*llm.Options) (value float64, set bool)
}

// top_p is first, since it is the one to go where a model takes only one of it and temperature.
var settings = [...]setting{
	{regexp.MustCompile(`(?i)top_?p\b`), func(o *llm.Options) (float64, bool) { return take(&o.TopP) }},
	{regexp.MustCompile(`(?i)temperature`), func(o *llm.Options) (float64, bool) { return take(&o.Temperature) }},
	{
		regexp.MustCompile(`(?i)presence_?penalty|\bpenalty is not`),
		func(o *llm.Options) (float64, bool) { return take(&o.PresencePenalty) },
	},
	{
		regexp.MustCompile(`(?i)frequency_?penalty|\bpenalty is not`),
		func(o *llm.Options) (float64, bool) { return take(&o.FrequencyPenalty) },
	},
	{regexp.MustCompile(`(?i)max_(\w+_)?tokens`), func(o *llm.Options) (float64, bool) { return take(&o.MaxTokens) }},
}

func take[T int | float64](option **T) (value float64, set bool) {
	if *option == nil {
		return 0, false
	}
	value, *option = float64(**option), nil
	return value, true
}

// Options returns the options that are to be sent.
func (f Form) Options(options llm.Options) llm.Options {
	for i, left := range f.without {
		if left {
			settings[i].take(&options)
		}
	}
	return options
}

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
