package mailio

import (
	"bytes"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
)

// Invitation is a mail that carries a scheduling message (iMIP, RFC 6047): an invitation, its cancellation or a reply.
type Invitation struct {
	// ID is the mail's id in the mailbox, if it was received.
	ID   string
	From string
	To   []string
	// Method is that of the Calendar, which is iCalendar data.
	Subject, Text, Method, Calendar string
}

// Bytes returns the mail as it goes over SMTP, in the form that CalConnect recommends. Mail programs show their buttons
// for a last alternative whose type names the method. The attached copy is for those that look only at files.
func (i Invitation) Bytes(messageID string) ([]byte, error) {
	part := func(kind, encoding, content string) *message.Entity {
		header := message.HeaderFromMap(map[string][]string{"Content-Type": {kind}, "Content-Transfer-Encoding": {encoding}})
		return &message.Entity{Header: header, Body: strings.NewReader(content)}
	}
	alternatives, err := message.NewMultipart(
		message.HeaderFromMap(map[string][]string{"Content-Type": {"multipart/alternative"}}),
		[]*message.Entity{
			part("text/plain; charset=utf-8", "quoted-printable", i.Text),
			part("text/calendar; charset=utf-8; method="+i.Method, "base64", i.Calendar),
		})
	if err != nil {
		return nil, err
	}
	file := part("application/ics; name=invite.ics", "base64", i.Calendar)
	file.Header.SetContentDisposition("attachment", map[string]string{"filename": "invite.ics"})

	var header mail.Header
	var to []*mail.Address
	for _, address := range i.To {
		to = append(to, &mail.Address{Address: address})
	}
	header.SetAddressList("From", []*mail.Address{{Address: i.From}})
	header.SetAddressList("To", to)
	header.SetSubject(oneLine(i.Subject))
	header.SetDate(time.Now())
	header.SetMessageID(messageID)
	header.SetContentType("multipart/mixed", nil)
	whole, err := message.NewMultipart(header.Header, []*message.Entity{alternatives, file})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = whole.WriteTo(&out)
	return out.Bytes(), err
}

// Calendar returns the iCalendar data that a mail carries, or "".
func (m *Mail) Calendar() string {
	for _, file := range m.Files {
		if file.MIME == "text/calendar" || file.MIME == "application/ics" || strings.HasSuffix(strings.ToLower(file.Name), ".ics") {
			return string(file.Data)
		}
	}
	return ""
}
