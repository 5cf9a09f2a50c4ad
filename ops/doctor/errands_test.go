package doctor

import (
	"testing"
	"time"

	"bridge/agent"
)

// A model is told the time with each message, and a weak one repeats it.
func TestAnAnswerThatRepeatsTheMessageAndTheClockDoesNoErrand(t *testing.T) {
	start := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	for minute := range 24 * 60 {
		now := start.AddDate(0, 0, minute).Add(time.Duration(minute) * time.Minute)
		for _, e := range errands {
			answer := now.Format(time.RFC1123) + " " + e.says
			if e.doneIn(agent.Rehearsal{Answer: answer}) {
				t.Fatalf("%q counts as done", answer)
			}
		}
	}
}
