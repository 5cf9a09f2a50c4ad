package cloud

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// properties are those of an event, by name.
type properties map[string]json.RawMessage

func (p properties) text(name string) (value string) {
	_ = json.Unmarshal(p[name], &value) // A missing one is empty.
	return value
}

func (p properties) set(name, value string) { p[name], _ = json.Marshal(value) }

var (
	writable = strings.Fields(`subject body location locations start end isAllDay showAs attendees isReminderOn reminderMinutesBeforeStart
		recurrence categories importance sensitivity hideAttendees responseRequested allowNewTimeProposals isOnlineMeeting transactionId`)
	readOnly = strings.Fields(`id iCalUId type isCancelled isOrganizer organizer responseStatus originalStartTimeZone originalStart
		occurrenceId exceptionOccurrences cancelledOccurrences hasAttachments`)
	windowsZones = map[string]string{"W. Europe Standard Time": "Europe/Berlin", "Pacific Standard Time": "America/Los_Angeles"}
	tags         = regexp.MustCompile(`<[^>]*>`)
)

type dateTime struct {
	DateTime string `json:"dateTime"`
	TimeZone string `json:"timeZone"`
}

const wallLayout = "2006-01-02T15:04:05"

// moment reads the start or the end. The days of an all-day event are the same in every zone.
func (p properties) moment(name string) (_ time.Time, zoneName string, _ error) {
	var d dateTime
	if err := json.Unmarshal(p[name], &d); err != nil {
		return time.Time{}, "", err
	}
	zone, err := time.LoadLocation(d.TimeZone)
	if iana, ok := windowsZones[d.TimeZone]; ok {
		zone, err = time.LoadLocation(iana)
	}
	if err != nil || d.TimeZone == "" {
		return time.Time{}, "", errors.New("the time zone is not supported")
	}
	if string(p["isAllDay"]) == "true" {
		zone = time.UTC
		if !strings.Contains(d.DateTime, "T00:00:00") {
			return time.Time{}, "", errors.New("an all-day event starts and ends at midnight")
		}
	}
	t, err := time.ParseInLocation(wallLayout, d.DateTime, zone)
	return t, d.TimeZone, err
}

type recurrence struct {
	Pattern struct {
		Type, Index, FirstDayOfWeek string
		Interval, Month, DayOfMonth int
		DaysOfWeek                  []string
	}
	Range struct{ Type, StartDate, EndDate string }
}

// check refuses an event as Exchange would.
func (p properties) check() error {
	start, _, early := p.moment("start")
	end, _, late := p.moment("end")
	if err := errors.Join(early, late); err != nil || end.Before(start) {
		return errors.Join(err, errors.New("the times are not valid"))
	}
	if p["recurrence"] == nil {
		return nil
	}
	var r recurrence
	if err := json.Unmarshal(p["recurrence"], &r); err != nil {
		return err
	}
	days, day, month := len(r.Pattern.DaysOfWeek) > 0, r.Pattern.DayOfMonth > 0, r.Pattern.Month > 0
	complete := map[string]bool{
		"daily": true, "weekly": days && r.Pattern.FirstDayOfWeek != "", "absoluteMonthly": day, "relativeMonthly": days,
		"absoluteYearly": day && month, "relativeYearly": days && month,
	}
	if !complete[r.Pattern.Type] || r.Pattern.Interval < 1 || r.Range.StartDate != start.Format(time.DateOnly) ||
		!slices.Contains([]string{"noEnd", "endDate", "numbered"}, r.Range.Type) {
		return errors.New("the recurrence is not valid")
	}
	return nil
}

// shown returns the selected properties, with times in UTC, and the body in HTML unless text is preferred.
func (p properties) shown(selected []string, asText bool) properties {
	out := properties{"id": p["id"], "@odata.etag": p["@odata.etag"]}
	for _, name := range selected {
		switch {
		case p[name] == nil:
		case name == "start" || name == "end":
			t, _, _ := p.moment(name)
			out[name], _ = json.Marshal(dateTime{t.UTC().Format(wallLayout + ".0000000"), "UTC"})
		case name == "body" && asText:
			var body properties
			_ = json.Unmarshal(p[name], &body)
			body.set("content", tags.ReplaceAllString(body.text("content"), "")+"\r\n")
			body.set("contentType", "text")
			out[name], _ = json.Marshal(body)
		default:
			out[name] = p[name]
		}
	}
	return out
}
