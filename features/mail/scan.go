package mail

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-imap/v2"

	"bridge/internal/mailio"
	"bridge/internal/match"
)

const (
	// Where Bridge does the matching, it reads the headers of this many mails of a folder, and the
	// first bytes of fewer.
	matchedHeaders, matchedTexts, matchedBytes = 2000, 300, 64 << 10
	matchedAtOnce                              = 25
)

// scan visits the open folder's matching mails, as [mailio.Folder.Scan] does. Outlook and Exchange
// search only in ASCII, so there Bridge matches the other words. It reports whether it had to leave mail out.
func (c session) scan(ctx context.Context, criteria imap.SearchCriteria, below mailio.UID, visit func(item) bool) (partly bool, _ error) {
	visited := false
	err := c.box.Scan(ctx, criteria, below, func(e mailio.Entry) bool {
		visited = true
		return visit(c.item(e))
	})
	plain, rest := splitASCII(criteria)
	if !mailio.Refused(err) || visited || len(rest.words)+len(rest.fields) == 0 {
		return false, err
	}
	// Each round takes the next few of the mails that the server can narrow the search to.
	var batch []item
	seen, more := 0, true
	var failure error
	flush := func() {
		var found []item
		found, failure = c.matching(ctx, batch, rest, seen <= matchedTexts)
		batch, more = nil, failure == nil && !slices.ContainsFunc(found, func(m item) bool { return !visit(m) })
	}
	err = c.box.Scan(ctx, plain, below, func(e mailio.Entry) bool {
		if seen++; seen > matchedHeaders {
			return false
		}
		batch = append(batch, c.item(e))
		if len(batch) == matchedAtOnce {
			flush()
		}
		return more
	})
	if err != nil {
		return false, err
	}
	if more {
		flush()
	}
	return seen > matchedHeaders || seen > matchedTexts && len(rest.words) > 0, failure
}

// wanted is the part of a search that Bridge matches, whatever the case and accents.
type wanted struct {
	words  []string
	fields []imap.SearchCriteriaHeaderField
}

// splitASCII takes out of a search what is not ASCII.
func splitASCII(criteria imap.SearchCriteria) (plain imap.SearchCriteria, rest wanted) {
	isASCII := func(s string) bool {
		return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
	}
	plain = criteria
	plain.Text, plain.Header = nil, nil
	for _, word := range criteria.Text {
		if isASCII(word) {
			plain.Text = append(plain.Text, word)
		} else {
			rest.words = append(rest.words, match.Fold(word))
		}
	}
	for _, field := range criteria.Header {
		if isASCII(field.Value) {
			plain.Header = append(plain.Header, field)
		} else {
			rest.fields = append(rest.fields, field)
		}
	}
	return plain, rest
}

func (w wanted) inFields(m item) bool {
	return !slices.ContainsFunc(w.fields, func(field imap.SearchCriteriaHeaderField) bool {
		return !strings.Contains(match.Fold(m.Header.Text(field.Key)), match.Fold(field.Value))
	})
}

// inWords reports whether each word is in a mail's main fields or in its body.
func (w wanted) inWords(m item, body string) bool {
	h := m.Header
	whole := match.Fold(strings.Join([]string{h.Text("From"), h.Text("To"), h.Text("Cc"), h.Text("Subject"), body}, " "))
	return !slices.ContainsFunc(w.words, func(word string) bool { return !strings.Contains(whole, word) })
}

// matching returns those of some mails of the open folder that have all that is wanted.
func (c session) matching(ctx context.Context, mails []item, w wanted, withTexts bool) (_ []item, err error) {
	mails = slices.DeleteFunc(mails, func(m item) bool { return !w.inFields(m) })
	undecided := slices.DeleteFunc(slices.Clone(mails), func(m item) bool { return w.inWords(m, "") })
	var starts map[mailio.UID][]byte
	if withTexts && len(undecided) > 0 {
		if starts, err = c.box.Starts(ctx, each(undecided, uidOf), matchedBytes); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(mails, func(m item) bool { return !w.inWords(m, c.searchable(starts[m.UID])) }), nil
}

// searchable returns the text and the file names in the start of a mail, as far as it can be read.
func (c session) searchable(start []byte) string {
	parsed, err := mailio.Parse(start, c.Limits.MIMEDepth)
	if err != nil {
		return ""
	}
	parts := []string{parsed.WholeText()}
	for _, file := range parsed.Files {
		parts = append(parts, file.Name)
	}
	return strings.Join(parts, " ")
}
