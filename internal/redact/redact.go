// Package redact replaces secrets in text by marks such as "[redacted: API key]".
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bridge/internal/lazy"
)

// The kinds of marks.
const (
	knownSecret = "secret"
	apiKey      = "API key"
	token       = "token"
	privateKey  = "private key"
	password    = "password"
	cardNumber  = "card number"
)

const markStart = "[redacted: "

var markPattern = lazy.Regexp(regexp.QuoteMeta(markStart) +
	"(" + strings.Join([]string{knownSecret, apiKey, token, privateKey, password, cardNumber}, "|") + `)\]`)

// Marked reports whether s holds a mark.
func Marked(s string) bool { return strings.Contains(s, markStart) && markPattern().MatchString(s) }

// Kinds lists the kinds of the marks in s, each once, in the order in which they appear.
func Kinds(s string) (kinds []string) {
	for _, mark := range marks(s) {
		if !slices.Contains(kinds, mark.kind) {
			kinds = append(kinds, mark.kind)
		}
	}
	return kinds
}

// span is a part of a text, and the kind of secret that is or was there.
type span struct {
	from, to int
	kind     string
}

func marks(s string) (found []span) {
	if strings.Contains(s, markStart) {
		for _, at := range markPattern().FindAllStringSubmatchIndex(s, -1) {
			found = append(found, span{at[0], at[1], s[at[2]:at[3]]})
		}
	}
	return found
}

// Redactor is safe for concurrent use. A nil one knows no values.
type Redactor struct{ forms []string }

// shortest is the length below which a value would be found in ordinary text by chance.
const shortest = 8

// New ignores the known values that are shorter than 8 bytes.
func New(known []string) *Redactor {
	return Strict(slices.DeleteFunc(slices.Clone(known), func(value string) bool { return len(value) < shortest }))
}

// Strict keeps short values too. It is for logs and errors, where a damaged word costs nothing.
func Strict(known []string) *Redactor {
	var forms []string
	for _, value := range known {
		if quoted := strconv.Quote(value); value != "" {
			forms = append(forms, value, url.QueryEscape(value), url.PathEscape(value), quoted[1:len(quoted)-1])
		}
	}
	slices.Sort(forms)
	return &Redactor{slices.Compact(forms)}
}

// Text replaces the known values, and what has the shape of a key, a token, a private key, a
// password in a URL or a card number. A second pass changes nothing.
func (r *Redactor) Text(s string) string {
	s = r.Known(s)
	// Replacing one secret can expose another, whose neighbour had made it look harmless.
	for found := findShapes(s); found != nil; found = findShapes(s) {
		s = replace(s, found)
	}
	return s
}

// Known replaces only the known values, also where a URL or a quoted string has escaped them.
func (r *Redactor) Known(s string) string {
	if r == nil {
		return s
	}
	var found []span
	for _, form := range r.forms {
		for from := 0; ; from++ {
			offset := strings.Index(s[from:], form)
			if offset < 0 {
				break
			}
			from += offset
			found = append(found, span{from, from + len(form), knownSecret})
		}
	}
	if found == nil {
		return s
	}
	// A value such as "password" is also found inside marks, so the marks are added as spans, and absorb it.
	found = append(marks(s), found...)
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	return replace(s, found)
}

// replace takes spans in order. Those that overlap share one mark, so no part of either is left.
func replace(s string, spans []span) string {
	var clean strings.Builder
	clean.Grow(len(s))
	done := 0
	for _, secret := range spans {
		if secret.from >= done {
			clean.WriteString(s[done:secret.from])
			clean.WriteString(markStart + secret.kind + "]")
		}
		done = max(done, secret.to)
	}
	clean.WriteString(s[done:])
	return clean.String()
}

// Margin is longer than any secret. [Redactor.Part] needs that much text on each side of a part.
const Margin = 8 << 10

// Part returns s[from:to] redacted, even where one of its ends cuts through a secret.
func (r *Redactor) Part(s string, from, to int) string {
	start, end := max(from-Margin, 0), min(to+Margin, len(s))
	before, whole, after := r.Text(s[start:from]), r.Text(s[start:end]), r.Text(s[to:end])
	for before != "" && whole != "" && before[0] == whole[0] {
		before, whole = before[1:], whole[1:]
	}
	for after != "" && whole != "" && after[len(after)-1] == whole[len(whole)-1] {
		after, whole = after[:len(after)-1], whole[:len(whole)-1]
	}
	return whole
}

// WithoutURL drops the address from an HTTP client's error, since it may hold a token or a signature.
func WithoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
