package brief

import (
	"context"
	"testing"

	"bridge/agent/feature"
)

func TestAModuleThatPanicsStopsNoOther(t *testing.T) {
	var answered string
	sources := []feature.Feature{{Module: "broken"}, {Module: "whole"}}
	askAll(t.Context(), sources, func(_ context.Context, _ int, m feature.Feature) error {
		if m.Module == "broken" {
			panic("a fault")
		}
		answered = m.Module
		return nil
	})
	if answered != "whole" {
		t.Errorf("%q answered", answered)
	}
}
