// Package prompt words what the model reads. Nothing in it depends on when it is called, so
// that each request begins with the one before.
package prompt

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/lazy"
)

//go:embed system.md
var base string

// System returns the system prompt: ours, then the assistant's, then what features add.
func System(assistant, snapshot string) string {
	return strings.TrimSpace(base + "\n" + strings.TrimSpace(assistant+"\n\n"+snapshot))
}

// Incoming is a stored message as the model reads it.
type Incoming struct {
	// Preface comes before the sender's own words, which are in Text.
	Preface, Text string
	// Time is when it came, as the preface words it.
	Time string
	Mark trust.Mark
}

const timeLayout = "Mon 2006-01-02 15:04 MST"

// Receive words a stored message. The speaker is named only in a group.
func Receive(m db.Inbound, speaker string, zone *time.Location) Incoming {
	in := Incoming{Text: m.Words(), Time: m.ReceivedAt.In(zone).Format(timeLayout), Mark: trust.OutsideIf(m.Prepared.Tainted)}
	var b strings.Builder
	b.WriteString("[" + in.Time)
	if m.Message.Group {
		fmt.Fprintf(&b, ", from %q", speaker)
	}
	if m.Prepared.Heard != "" {
		b.WriteString(", by voice")
	}
	b.WriteString("]\n")
	for _, quote := range m.Message.Quotes {
		source := string(quote.Kind)
		if quote.Author != "" {
			source += ", by " + quote.Author
		}
		if !quote.Written.IsZero() {
			source += ", written " + quote.Written.In(zone).Format(timeLayout)
		}
		if quote.Own {
			fmt.Fprintf(&b, "[%s: %q]\n", source, quote.Text)
		} else {
			b.WriteString(trust.Quote(source, quote.Text) + "\n")
			in.Mark = trust.Outside
		}
	}
	for _, name := range m.Prepared.Saved {
		fmt.Fprintf(&b, "[Attached, and saved as %q]\n", name)
	}
	for _, note := range m.Prepared.Notes {
		fmt.Fprintf(&b, "[%s]\n", note)
	}
	for _, missing := range m.Prepared.Missing {
		fmt.Fprintf(&b, "[Attached but not available, as the user has been told: %s]\n", missing)
	}
	if correction := m.Prepared.Corrects; correction != nil {
		fmt.Fprintf(&b, "[This corrects a proposal that has not run: %s. Make the calls again, corrected.]\n", correction.Calls)
	}
	in.Preface = b.String()
	return in
}

// ImageNote tells the model where an image that came with a message is.
func ImageNote(path string) string {
	return fmt.Sprintf("An image is attached. Its path, for view_image and save_image, is %q.", path)
}

var attachedLine = lazy.Regexp(`(?m)^\[(?:Attached, and saved as|(An image) is attached\. Its path, [^"]*) (".*")\.?\]$`)

// Attachment is a file or an image that came with a message.
type Attachment struct {
	Path    string
	IsImage bool
}

// Attachments returns those that a message's preface names.
func Attachments(preface string) (all []Attachment) {
	for _, line := range attachedLine().FindAllStringSubmatch(preface, -1) {
		if path, err := strconv.Unquote(line[2]); err == nil {
			all = append(all, Attachment{path, line[1] != ""})
		}
	}
	return all
}

// Tokens estimates how many tokens a text takes. Three bytes to a token overestimates English,
// and is about right for code and Chinese.
func Tokens(bytes int) int64 { return int64(bytes+2) / 3 }
