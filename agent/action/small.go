package action

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"bridge/llm"
)

// offerSmall is Offer for a small model. It would lose its way among all the capabilities, so it
// may load only those that the owner has added, such as a server's.
func (r *Registry) offerSmall(ctx context.Context, env Env, loaded []string) (tools []llm.Tool, loadable []Capability) {
	rank := func(a *Action) int { return cmp.Or(a.Capability.Rank, math.MaxInt) }
	for _, a := range slices.SortedStableFunc(slices.Values(r.all), func(a, b *Action) int { return cmp.Compare(rank(a), rank(b)) }) {
		if a.Small != nil && env.May(a.Capability) && (!a.Small.OnceLoaded || slices.Contains(loaded, a.Capability.Name)) {
			tools = append(tools, a.small())
		}
	}
	for _, source := range r.sources {
		if !env.May(source.Capability) {
			continue
		}
		loadable = append(loadable, source.Capability)
		if slices.Contains(loaded, source.Capability.Name) {
			actions, _ := source.Actions(ctx) // loading it again says why it has none
			for _, a := range actions {
				tools = append(tools, a.tool())
			}
		}
	}
	return tools[:min(len(tools), llm.MaxTools)], loadable
}

// Named returns the tools that a text names, such as a result that says how to go on.
func (r *Registry) Named(env Env, text string) (tools []llm.Tool) {
	for _, a := range r.all {
		switch {
		case !strings.Contains(text, a.ToolName) || !env.May(a.Capability):
		case a.Small != nil:
			tools = append(tools, a.small())
		default:
			tools = append(tools, a.tool())
		}
	}
	return tools
}

// InSmallWords replaces the names of tools in a text with those that a small model knows.
func (r *Registry) InSmallWords(text string) string {
	for _, a := range r.all {
		if a.Small != nil && a.Small.Name != "" {
			text = strings.ReplaceAll(text, a.ToolName, a.Small.Name)
		}
	}
	return text
}

// Changes reports whether a tool does more than read.
func (r *Registry) Changes(name string) bool {
	at := slices.IndexFunc(r.all, named(name))
	return at >= 0 && r.all[at].Risk > Read
}
