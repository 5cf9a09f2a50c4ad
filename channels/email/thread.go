package email

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
)

// Nothing about threads is stored. A reply brings back all that is needed:
//
//   - Our Message-ID is NONCE.THREAD.bridge@domain, so In-Reply-To names the mail and its thread.
//   - A provider may replace that id. So a mail that has buttons, or whose root does not tell
//     its thread, also puts NONCE.THREAD.PARENT.mark@domain into References, just before its
//     parent. In a direct reply, and only there, exactly two ids follow the mark: that parent,
//     and whatever our mail came to be called.
//   - A mail with buttons and no parent has no References, and ends its subject with
//     [NONCE.THREAD] instead. A direct reply to it has a single reference.
var (
	ourID         = lazy.Regexp(`^([A-Za-z0-9]{1,40})\.([0-9a-f]{16})\.bridge@`)
	ourMark       = lazy.Regexp(`^([A-Za-z0-9]{1,40})\.([0-9a-f]{16})\.([0-9a-f]{16})\.mark@`)
	subjectTag    = lazy.Regexp(` ?\[([A-Za-z0-9]{1,40})\.([0-9a-f]{16})\]`)
	validThreadID = lazy.Regexp(`^[0-9a-f]{16}$`)

	replyPrefix   = lazy.Regexp(`(?i)^(\[[^\]]*\] *)?(re|aw|sv|vs|antw|odp|res|rif|ynt|отв|ответ|回复|回覆|答复|答覆)(\[\d+\])? ?[:：] *`)
	forwardPrefix = lazy.Regexp(`(?i)^(\[[^\]]*\] *)?\[?(fwd?|wg|tr|rv|enc|vb|doorst|pd|vl|пер|пересл|转发|轉寄|轉發|転送|전달) ?[:：]`)
	// ambiguousPrefix marks a reply in Finnish, and a forward in Danish and Norwegian.
	ambiguousPrefix = lazy.Regexp(`(?i)^(\[[^\]]*\] *)?vs ?:`)
	anyPrefix       = lazy.Regexp(`^(\[[^\]]*\] *)?([\pL\pM.]{1,12} ?[:：] *)+`)
)

// shortHash is 16 hex digits that stand for a text of any length.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// threadInfo is a received mail's place in its thread.
type threadInfo struct {
	id, subject string
	// ancestors runs from the root to the parent.
	ancestors []string
	// listed is how many of them References named.
	listed int
}

func threadInfoOf(header mailio.Header) threadInfo {
	t := threadInfo{subject: header.Text("Subject"), ancestors: header.IDs("References")}
	t.listed = len(t.ancestors)
	if ids := header.IDs("Message-ID"); len(ids) > 0 {
		t.id = ids[0]
	}
	if parents := header.IDs("In-Reply-To"); len(parents) > 0 && t.ancestor(1) != parents[0] {
		t.ancestors = append(t.ancestors, parents[0])
	}
	return t
}

// ancestor returns the id n steps up, where the parent is 1, or "".
func (t threadInfo) ancestor(n int) string {
	if n > len(t.ancestors) {
		return ""
	}
	return t.ancestors[len(t.ancestors)-n]
}

// knownThread returns the thread that one of our own ids or tags names, or "".
func (t threadInfo) knownThread() string {
	for _, id := range slices.Backward(t.ancestors) {
		if match := ourID().FindStringSubmatch(id); match != nil {
			return match[2]
		}
		if match := ourMark().FindStringSubmatch(id); match != nil {
			return match[2]
		}
	}
	if match := subjectTag().FindStringSubmatch(t.subject); match != nil {
		return match[2]
	}
	if match := pressSubject().FindStringSubmatch(t.subject); match != nil {
		return match[3]
	}
	return ""
}

// threadID returns the id of the mail's thread. A mail with no ids at all is known by its key.
func (t threadInfo) threadID(key string) string {
	root := cmp.Or(t.ancestor(max(len(t.ancestors), 1)), t.id, key)
	return cmp.Or(t.knownThread(), shortHash(root))
}

// answered returns the mail of ours that is this one's parent, or "".
func (t threadInfo) answered() channels.MessageID {
	if match := ourID().FindStringSubmatch(t.ancestor(1)); match != nil {
		return channels.MessageID(match[1])
	}
	if t.listed != len(t.ancestors) {
		return "" // References does not lead up to the parent
	}
	if match := ourMark().FindStringSubmatch(t.ancestor(3)); match != nil && match[3] == shortHash(t.ancestor(2)) {
		return channels.MessageID(match[1])
	}
	if match := subjectTag().FindStringSubmatch(t.subject); match != nil && t.listed == 1 {
		return channels.MessageID(match[1])
	}
	return ""
}

// anchor is what a reply to a mail needs.
type anchor struct {
	Subject string `json:"subject"`
	// References ends with the mail's own id. It is empty if the mail had none.
	References []string `json:"references,omitempty"`
}

// keptReferences bounds a thread's list of ids to the root and the latest.
const keptReferences = 20

func (t threadInfo) anchor() string {
	// Marks and tags belong to one mail of ours, and must not pass to the next.
	a := anchor{Subject: markup.Clip(subjectTag().ReplaceAllString(t.subject, ""), 300)}
	if t.id != "" {
		a.References = append(slices.DeleteFunc(slices.Clone(t.ancestors), ourMark().MatchString), t.id)
	}
	if extra := len(a.References) - keptReferences; extra > 0 {
		a.References = slices.Delete(a.References, 1, 1+extra)
	}
	encoded, _ := json.Marshal(a) // strings always encode
	return string(encoded)
}

// setThreading gives a draft its id, subject and references, and returns the id of its thread.
func setThreading(draft *mailio.Draft, thread, domain string, part channels.Part) string {
	if !validThreadID().MatchString(thread) {
		thread = shortHash(part.Nonce)
	}
	name := part.Nonce + "." + thread
	draft.ID = name + ".bridge@" + domain
	var a anchor
	if json.Unmarshal([]byte(part.Anchor), &a) == nil {
		draft.Subject, draft.References = strings.TrimSpace("Re: "+withoutRe(a.Subject)), a.References
	} else {
		line, _, _ := strings.Cut(strings.TrimSpace(part.Text.Plain), "\n")
		draft.Subject = cmp.Or(withoutRe(markup.Clip(subjectTag().ReplaceAllString(line, ""), 70)), "Bridge")
	}
	switch last := len(draft.References) - 1; {
	case last >= 0 && (len(part.Buttons) > 0 || thread != shortHash(draft.References[0])):
		draft.References = slices.Insert(draft.References, last, name+"."+shortHash(draft.References[last])+".mark@"+domain)
	case len(part.Buttons) > 0:
		draft.Subject += " [" + name + "]"
	}
	return thread
}

func withoutRe(subject string) string {
	for replyPrefix().MatchString(subject) {
		subject = replyPrefix().ReplaceAllString(subject, "")
	}
	return subject
}
