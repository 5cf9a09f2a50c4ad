package documents

import (
	"cmp"
	"strings"

	"bridge/internal/mailio"
	"bridge/internal/text"
)

// mailHead is what is shown above the text of a saved mail.
type mailHead struct {
	from, to, cc, bcc, date, subject string
	attached                         []string
}

func (h mailHead) String() string {
	var head strings.Builder
	for _, field := range [][2]string{
		{"From", h.from}, {"To", h.to}, {"Cc", h.cc}, {"Bcc", h.bcc}, {"Date", h.date},
		{"Subject", h.subject}, {"Attached, and not read", strings.Join(h.attached, ", ")},
	} {
		if field[1] != "" {
			head.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	return head.String()
}

// isEML also needs a mail's header, without which the first lines of a text would be lost.
func isEML(content []byte, extension string) bool {
	if extension != ".eml" {
		return false
	}
	header, _ := mailio.SplitHeader([]byte(strings.TrimPrefix(string(content[:min(len(content), 1<<20)]), "\ufeff")))
	return header.Has("From", "To", "Subject", "Date", "Content-Type")
}

func parseEML(content []byte, depth int) (document, error) {
	mail, err := mailio.Parse(content, depth)
	if err != nil {
		return document{}, err
	}
	kind := strings.ToLower(mail.Header.Get("Content-Type"))
	if strings.HasPrefix(kind, "multipart/encrypted") || strings.Contains(kind, "enveloped-data") {
		return document{}, text.Errorf("it is an encrypted mail; open it in your mail program, and save it as PDF")
	}
	whole := emlText(mail)
	doc := inLines("EML", whole)
	if strings.Contains(whole, "\ufffd") {
		doc.notes = "Some characters are in an unknown encoding, and are shown as \ufffd.\n"
	}
	return doc, nil
}

// emlText is a mail, and then the mails that are attached to it.
func emlText(mail *mailio.Mail) string {
	field := mail.Header.Text
	head := mailHead{from: field("From"), to: field("To"), cc: field("Cc"), bcc: field("Bcc"), date: field("Date"), subject: field("Subject")}
	if written, ok := mail.Header.Date(); ok {
		head.date = written.Format("2006-01-02 15:04 -07:00")
	}
	for _, file := range mail.Files {
		head.attached = append(head.attached, cmp.Or(file.Name, "a file"))
	}
	whole := head.String() + "\n" + mail.WholeText()
	if mail.Damaged {
		whole += "\n(A part of this mail is damaged, and is missing.)"
	}
	parts := []string{whole}
	for _, attached := range mail.Attached {
		parts = append(parts, "--- attached mail ---\n"+emlText(attached)+"\n--- end of the attached mail ---")
	}
	return strings.Join(parts, "\n\n")
}
