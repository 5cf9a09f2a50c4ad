package main

import (
	"strings"
	"testing"

	"bridge/agent/action"
)

func TestEachActionThatNeedsACardSaysWhy(t *testing.T) {
	for _, f := range allFeatures(t) {
		for _, a := range f.Actions {
			if a.Risk > action.Low && (!strings.HasSuffix(a.Why, ".") || len(a.Why) > 100) {
				t.Errorf("%s needs one short sentence as its Why, not %q", a.ID, a.Why)
			}
		}
	}
}
