package brief

import (
	"context"
	"testing"

	"bridge/modules"
)

func TestAModuleThatPanicsStopsNoOther(t *testing.T) {
	var answered string
	service{modules: []modules.Module{{ID: "broken"}, {ID: "whole"}}}.each(t.Context(), func(_ context.Context, _ int, m modules.Module) error {
		if m.ID == "broken" {
			panic("a fault")
		}
		answered = m.ID
		return nil
	})
	if answered != "whole" {
		t.Errorf("%q answered", answered)
	}
}
