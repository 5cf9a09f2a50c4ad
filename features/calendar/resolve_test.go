package calendar

import (
	"reflect"
	"testing"

	"bridge/agent/action"
)

func TestAnEndAndARepeatAreTakenInWords(t *testing.T) {
	for in, want := range map[*createInput]createInput{
		{Start: "2099-03-02T15:00", End: "half past four"}: {Start: "2099-03-02T15:00:00+01:00", End: "2099-03-02T16:30:00+01:00"},
		{Start: "2099-03-02T15:00", Repeat: "monthly"}:     {Start: "2099-03-02T15:00:00+01:00", Repeat: "FREQ=MONTHLY;BYMONTHDAY=2"},
		{When: "2099-03-02 8 вечера", Repeat: "每周"}:        {Start: "2099-03-02T20:00:00+01:00", Repeat: "FREQ=WEEKLY"},
		{When: "2099-03-02 3pm EST", Repeat: "FREQ=DAILY"}: {Start: "2099-03-02T21:00:00+01:00", Repeat: "FREQ=DAILY"},
	} {
		got, err := new(Service).resolveCreate(t.Context(), action.Env{Zone: berlin}, *in)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %+v, %v; want %+v", in, got, err, want)
		}
	}
}
