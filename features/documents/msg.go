package documents

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"bridge/internal/decode"
	"bridge/internal/text"
)

// In a mail that Outlook saved, each text is a stream that is named after its property. All times are in msgProperties.
const (
	msgProperties = "__properties_version1.0"
	msgStream     = "__substg1.0_"
	msgAttachment = "__attach_version1.0_"

	msgSubject       = "0037"
	msgSenderName    = "0C1A"
	msgSenderAddress = "0C1F"
	msgSenderSMTP    = "5D01"
	msgCc            = "0E03"
	msgTo            = "0E04"
	msgBody          = "1000"
	msgRTF           = "1009"
	msgHTML          = "1013"
	msgShownName     = "3001"
	msgFileName      = "3707"

	msgSentAt     = 0x00390040
	msgReceivedAt = 0x0E060040
)

type savedMail struct {
	streams compound
	// guessed names an encoding, if any text needed a guess.
	guessed string
}

func parseMSG(streams compound) (document, error) {
	m := savedMail{streams: streams}
	var attached []string
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		if strings.HasPrefix(name, msgAttachment) && !strings.Contains(name, "/") {
			attached = append(attached, cmp.Or(m.text(name+"/", msgFileName), m.text(name+"/", msgShownName), "a file"))
		}
	}
	from := m.text("", msgSenderName)
	if address := cmp.Or(m.text("", msgSenderSMTP), m.text("", msgSenderAddress)); strings.Contains(address, "@") {
		from = strings.TrimSpace(from + " <" + address + ">")
	}
	head := mailHead{
		from: from, to: m.text("", msgTo), cc: m.text("", msgCc), date: m.date(), subject: m.text("", msgSubject), attached: attached,
	}
	body, err := m.body()
	doc := inLines("Outlook MSG", head.String()+"\n"+body)
	doc.notes = decode.Note(m.guessed)
	return doc, err
}

// body prefers the HTML, which has the tables and the struck-out text.
func (m *savedMail) body() (string, error) {
	if page := m.text("", msgHTML); page != "" {
		return htmlText(page, noSheets)
	}
	body := lineEnds.Replace(m.text("", msgBody))
	switch formatted := m.streams[msgStream+msgRTF+"0102"] != nil; {
	case formatted && body == "":
		return "", text.Errorf("it is an Outlook MSG whose text is only in RTF; save it as HTML or PDF")
	case formatted:
		body += "\n(This is the mail's plain copy. Its formatting, such as struck-out text, is not read.)"
	}
	return body, nil
}

// text returns a property, which is stored as UTF-16, in an old encoding or as bytes. If it cannot be decoded, the result says so.
func (m *savedMail) text(folder, property string) string {
	name := folder + msgStream + property
	if wide := m.streams.read(name + "001F"); wide != nil {
		decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(wide) // it replaces what is invalid
		return strings.TrimRight(string(decoded), "\x00")
	}
	narrow := strings.TrimRight(string(m.streams.read(name+"001E"))+string(m.streams.read(name+"0102")), "\x00")
	decoded, guessed, err := decode.Declared([]byte(narrow), "text/html")
	if err != nil {
		return "(in an unknown encoding)"
	}
	m.guessed = cmp.Or(m.guessed, guessed)
	return decoded
}

func (m *savedMail) date() string {
	const headerBytes, entryBytes, secondsTo1970 = 32, 16, 11644473600
	values := map[uint32]uint64{}
	table := m.streams.read(msgProperties)
	for at := headerBytes; at+entryBytes <= len(table); at += entryBytes {
		values[binary.LittleEndian.Uint32(table[at:])] = binary.LittleEndian.Uint64(table[at+8:])
	}
	// A time is in tenths of a microsecond since 1601.
	ticks := cmp.Or(values[msgSentAt], values[msgReceivedAt])
	if ticks == 0 {
		return ""
	}
	return time.Unix(int64(ticks/1e7)-secondsTo1970, 0).UTC().Format("2006-01-02 15:04 UTC")
}
