package models

import (
	"testing"
	"testing/synctest"

	"bridge/config"
	"bridge/internal/backoff"
	"bridge/llm"
)

func withFallback(usualIsLocal, spareIsLocal bool) (usual, spare *Profile) {
	set := New(config.Config{
		LLM:      config.LLM{Model: "m", Local: usualIsLocal, Fallback: "spare"},
		Profiles: map[string]config.LLM{"spare": {Model: "m", Local: spareIsLocal}},
	}, func(config.LLM) llm.Model { return nil }, nil)
	return set.profiles["default"], set.profiles["spare"]
}

var unreachable = &llm.Error{Fault: llm.Unreachable}

func TestAFallbackActsForAWhileAndAnOutageLastsUntilAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		usual, spare := withFallback(false, false)
		wantActing := func(when string, want *Profile) *Outage {
			t.Helper()
			got, outage := usual.Current()
			if got != want || (outage != nil) != (want == spare) {
				t.Fatalf("%s, %s acts in the outage %v", when, got.Name, outage)
			}
			return outage
		}
		usual.Failed(&llm.Error{Fault: llm.Rejected})
		wantActing("after one refused request", usual)
		usual.Failed(unreachable)
		wantActing("after a failure", spare).MarkTold(1)
		_ = backoff.Sleep(t.Context(), fallbackPeriod)
		wantActing("a while later", usual)
		usual.Failed(unreachable)
		if outage := wantActing("after another failure", spare); !outage.Told(1) || outage.Told(2) {
			t.Error("the outage has lost track of who was told")
		}
		usual.EndOutage()
		wantActing("after an answer", usual)
		usual.Failed(unreachable)
		if wantActing("in a new outage", spare).Told(1) {
			t.Error("nobody would hear of a new outage")
		}

		spare.Failed(unreachable)
		if acting, _ := spare.Current(); acting != spare {
			t.Error("a profile that nobody named has taken over")
		}
	})
}

func TestTextForALocalModelIsNotPassedToARemoteFallback(t *testing.T) {
	for _, c := range []struct{ usualIsLocal, spareIsLocal, passed bool }{
		{true, false, false}, {true, true, true}, {false, true, true}, {false, false, true},
	} {
		usual, spare := withFallback(c.usualIsLocal, c.spareIsLocal)
		usual.Failed(unreachable)
		if passed := usual.CurrentForAnyText() == spare; passed != c.passed {
			t.Errorf("%+v: passed is %t", c, passed)
		}
	}
}
