// Package graph translates between the events of Microsoft Graph and iCalendar data. It uses no network.
package graph

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"bridge/features/calendar/ics"
)

// These list the properties that an [Event], a series and [Kept] are read with.
const (
	EventProperties = "id,iCalUId,transactionId,type,subject,body,location,start,end,isAllDay,showAs,isCancelled,isOrganizer,organizer," +
		"attendees,responseStatus,isReminderOn,reminderMinutesBeforeStart,recurrence,originalStartTimeZone"
	SeriesProperties = EventProperties + ",originalStart,occurrenceId,exceptionOccurrences,cancelledOccurrences"
	KeptProperties   = "body,locations,showAs,categories,importance,sensitivity,hideAttendees,responseRequested,allowNewTimeProposals," +
		"isOnlineMeeting,hasAttachments"
)

// Fields are the properties that can be written. Those left empty are not sent, and so stay as they are.
type Fields struct {
	TransactionID string      `json:"transactionId,omitempty"`
	Subject       *string     `json:"subject,omitempty"`
	Body          *body       `json:"body,omitempty"`
	Location      *location   `json:"location,omitempty"`
	Start         *dateTime   `json:"start,omitempty"`
	End           *dateTime   `json:"end,omitempty"`
	IsAllDay      *bool       `json:"isAllDay,omitempty"`
	ShowAs        string      `json:"showAs,omitempty"`
	Attendees     []attendee  `json:"attendees,omitzero"`
	IsReminderOn  *bool       `json:"isReminderOn,omitempty"`
	Reminder      *int        `json:"reminderMinutesBeforeStart,omitempty"`
	Recurrence    *recurrence `json:"recurrence,omitempty"`
	// Locations has the addresses and rooms behind Location.
	Locations []json.RawMessage `json:"locations,omitempty"`
	options
}

// options are only carried from a deleted event to the one that Undo makes.
type options struct {
	Categories            []string `json:"categories,omitempty"`
	Importance            string   `json:"importance,omitempty"`
	Sensitivity           string   `json:"sensitivity,omitempty"`
	HideAttendees         *bool    `json:"hideAttendees,omitempty"`
	ResponseRequested     *bool    `json:"responseRequested,omitempty"`
	AllowNewTimeProposals *bool    `json:"allowNewTimeProposals,omitempty"`
}

// Kept is what iCalendar does not show of an event, such as its note in HTML. Undo puts it back.
type Kept struct {
	Fields
	IsOnlineMeeting bool `json:"isOnlineMeeting"`
	HasAttachments  bool `json:"hasAttachments"`
}

// Event is a single event, a series or one of its occurrences, read with its times in UTC and its body as text.
type Event struct {
	Fields
	ID             string    `json:"id"`
	ETag           string    `json:"@odata.etag"`
	ICalUID        string    `json:"iCalUId"`
	Type           string    `json:"type"`
	IsCancelled    bool      `json:"isCancelled"`
	IsOrganizer    bool      `json:"isOrganizer"`
	Organizer      attendee  `json:"organizer"`
	ResponseStatus response  `json:"responseStatus"`
	Zone           string    `json:"originalStartTimeZone"`
	OriginalStart  time.Time `json:"originalStart"`
	// OccurrenceID and each of Cancelled end in the date on which the series has that occurrence.
	OccurrenceID   string   `json:"occurrenceId"`
	Cancelled      []string `json:"cancelledOccurrences"`
	Exceptions     []Event  `json:"exceptionOccurrences"`
	MoreExceptions string   `json:"exceptionOccurrences@odata.nextLink"`
}

// IsSeries reports whether the event must be read with [SeriesProperties].
func (e Event) IsSeries() bool { return e.Type == "seriesMaster" }

// zone returns the zone in which the event was made, or in which its series runs.
func (e Event) zone() (id string, _ *time.Location, _ error) {
	id = e.Zone
	if e.Recurrence != nil {
		id = cmp.Or(e.Recurrence.Range.Zone, id)
	}
	if id == "" || id == "tzone://Microsoft/Utc" {
		return "", time.UTC, nil
	}
	zone, err := ics.NamedZone(id)
	if err != nil {
		return "", time.UTC, err
	}
	return id, zone, nil
}

// DayOf returns the date on which a series has one of its occurrences. Outlook has at most one a day.
func (e Event) DayOf(occurrence Event) string {
	_, zone, _ := e.zone()
	return cmp.Or(dayIn(occurrence.OccurrenceID), occurrence.OriginalStart.In(zone).Format(time.DateOnly))
}

func dayIn(occurrenceID string) string { return occurrenceID[strings.LastIndex(occurrenceID, ".")+1:] }

type body struct {
	ContentType string `json:"contentType"`
	Content     string `json:"content"`
}

type location struct {
	DisplayName string `json:"displayName"`
}

const dateTimeLayout = "2006-01-02T15:04:05"

type dateTime struct {
	DateTime string `json:"dateTime"`
	TimeZone string `json:"timeZone"`
}

// Mailbox is a person's name and address.
type Mailbox struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address"`
}

type attendee struct {
	Mailbox Mailbox  `json:"emailAddress"`
	Type    string   `json:"type"`
	Status  response `json:"status,omitzero"`
}

type response struct {
	Response string `json:"response"`
}

// roles has the ROLE for each type of attendee.
var roles = map[string]string{"required": "REQ-PARTICIPANT", "optional": "OPT-PARTICIPANT", "resource": "NON-PARTICIPANT"}

// valueOf returns the zero value for a property that is missing.
func valueOf[T comparable](property *T) (value T) {
	if property != nil {
		value = *property
	}
	return value
}
