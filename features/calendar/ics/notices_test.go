package ics

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const weekly = "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:w\r\nSEQUENCE:1\r\nSUMMARY:Weekly\r\nDTSTART:20270301T080000Z\r\nDURATION:PT1H\r\n" +
	"RRULE:FREQ=WEEKLY\r\nORGANIZER:mailto:ann@x\r\nATTENDEE;PARTSTAT=ACCEPTED:mailto:bob@x\r\nEND:VEVENT\r\n" +
	"BEGIN:VEVENT\r\nUID:w\r\nSEQUENCE:2\r\nSUMMARY:Special\r\nRECURRENCE-ID:20270315T080000Z\r\nDTSTART:20270315T090000Z\r\n" +
	"DURATION:PT1H\r\nORGANIZER:mailto:ann@x\r\nATTENDEE:mailto:bob@x\r\nATTENDEE:mailto:cat@x\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"

func TestEachGuestLearnsOnlyOfTheirOwnOccurrences(t *testing.T) {
	const plain, special = "20270308T080000", "20270315T080000"
	later := func(d *Edit) (start, end time.Time) { return d.Start.Add(time.Hour), d.End.Add(time.Hour) }
	amend := func(a Amendment, series bool) func(*Edit) string {
		return func(d *Edit) string { return d.Amend(a, series) }
	}
	// Each notice is its method, its recipients, and the day and the revision of each entry. The series has no day.
	for name, c := range map[string]struct {
		slot   string
		change func(*Edit) string
		want   []string
	}{
		"move one":            {plain, func(d *Edit) string { return d.Move(later(d)) }, []string{"REQUEST bob@x 0308/2"}},
		"cancel one":          {plain, (*Edit).Cancel, []string{"CANCEL bob@x 0308/2"}},
		"cancel an exception": {special, (*Edit).Cancel, []string{"CANCEL bob@x cat@x 0315/3"}},
		"cancel all":          {plain, func(*Edit) string { return "" }, []string{"CANCEL bob@x /2", "CANCEL cat@x 0315/3"}},
		"rename all":          {plain, amend(Amendment{Title: new("New")}, true), []string{"REQUEST bob@x /2 0315/2"}},
		"invite to one":       {plain, amend(Amendment{Invite: []string{"dan@x"}}, false), []string{"REQUEST bob@x 0308/2", "REQUEST dan@x 0308/2"}},
		"uninvite from one":   {plain, amend(Amendment{Uninvite: []string{"bob@x"}}, false), []string{"CANCEL bob@x 0308/2"}},
		"set alerts":          {plain, amend(Amendment{Alerts: &[]time.Duration{time.Hour}}, true), nil},
	} {
		edit, err := Open(weekly, c.slot, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, n := range Notices(weekly, c.change(edit), time.UTC) {
			sent, err := Parse(n.Data)
			if err != nil {
				t.Fatal(err)
			}
			words := []string{sent.Method()}
			for _, to := range n.To {
				words = append(words, to.Address)
			}
			for _, e := range sent.Series[0].entries() {
				day := ""
				if e.replaces != nil {
					day = e.replaces.wall.Format("0102")
				}
				words = append(words, fmt.Sprint(day, "/", e.revision()))
			}
			got = append(got, strings.Join(words, " "))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMoveAsksTheGuestsAgain(t *testing.T) {
	edit, err := Open(weekly, "20270308T080000", time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	moved, err := edit.MoveSeries(edit.Start.Add(time.Hour), edit.End.Add(time.Hour))
	if err != nil || strings.Contains(moved, "ACCEPTED") || !strings.Contains(moved, "PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:bob@x") {
		t.Errorf("got %s, %v", moved, err)
	}
}

func TestAMailCannotGiveAnOccurrenceAnotherOrganiser(t *testing.T) {
	newer := strings.ReplaceAll(weekly, "SEQUENCE:", "SEQUENCE:1")
	const own = "ORGANIZER:mailto:ann@x\r\nATTENDEE:"
	for _, c := range []struct{ stored, mail string }{
		{"", strings.Replace(newer, own, "ORGANIZER:mailto:eve@x\r\nATTENDEE:", 1)},
		{weekly, strings.Replace(newer, own, "ORGANIZER:mailto:eve@x\r\nATTENDEE:", 1)},
		{weekly, strings.ReplaceAll(newer, "ORGANIZER:mailto:ann@x", "ORGANIZER;EMAIL=ann@x:eve@x")},
	} {
		sent, err := Parse(c.mail)
		if err != nil {
			t.Fatal(err)
		}
		got, err := sent.Receive(c.stored, []string{"bob@x"}, time.UTC)
		if err != nil || strings.Contains(got, "eve@x") || strings.Count(got, "mailto:ann@x") != 2 {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
