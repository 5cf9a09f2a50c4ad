package wire

import (
	"regexp"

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
