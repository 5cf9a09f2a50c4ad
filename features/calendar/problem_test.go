package calendar

import (
	"errors"
	"testing"
)

func TestAProblemNamesOnlyWhatSomeoneHasNamed(t *testing.T) {
	for calendar, want := range map[string]string{
		"":              "it is down",
		"main":          "it is down",
		"main/Personal": "Personal: it is down",
		"work/Team":     "work/Team: it is down",
		"maintenance":   "maintenance: it is down",
	} {
		if got := problem(calendar, errors.New("it is down")).Err().Error(); got != want {
			t.Errorf("%q gives %q, want %q", calendar, got, want)
		}
	}
}
