package email

import (
	"slices"
	"strings"

	"bridge/internal/mailio"
)

// The receivers whose headers are laid out in their own way.
const (
	microsoft = "mx.microsoft.com"
	icloud    = "icloud.com"
)

// receiver is the mail server whose Authentication-Results headers (RFC 8601) are believed.
type receiver struct {
	// id is its name. Hosts below that name count too, and nobody does if it is empty.
	id string
	// nameless says that it may leave its name out, as Microsoft does.
	nameless bool
}

// verdict says which checks passed for the domain in From.
type verdict struct{ dmarc, spf bool }

// verdict reads the receiver's results. A sender can write such headers too, under any name,
// but only below the receiver's. So the topmost must be the receiver's, and the first with a
// real result is the last one read: if that says nothing of DMARC, what follows is the
// sender's word. Fastmail and iCloud put side checks first, in headers that are passed over.
func (r receiver) verdict(header mailio.Header, domain string) verdict {
	var results []result
	started := false
	for _, field := range header {
		if started && field.Is("Received") {
			break
		}
		if !field.Is("Authentication-Results") {
			continue
		}
		started = true
		id, found := parseResults(field.Value)
		if len(found) == 0 || !r.is(id) {
			break
		}
		results = append(results, found...)
		if r.id == icloud && id != "spf."+icloud {
			continue // each check has a header of its own, and SPF comes last
		}
		if slices.ContainsFunc(found, result.isDecisive) {
			break
		}
	}
	dmarc, spf := only(results, "dmarc"), only(results, "spf")
	checked, named := dmarc.properties["header.from"]
	return verdict{
		dmarc: dmarc.outcome == "pass" && (!named || mailio.DomainOf(checked) == domain),
		spf:   spf.outcome == "pass" && aligned(mailio.DomainOf(spf.properties["smtp.mailfrom"]), domain),
	}
}

func (r receiver) is(id string) bool {
	if id == "" {
		return r.nameless
	}
	return r.id != "" && (id == r.id || strings.HasSuffix(id, "."+r.id))
}

// result is one check, such as "dmarc=pass header.from=example.com", in lower case.
type result struct {
	method, outcome string
	properties      map[string]string
}

func (r result) isDecisive() bool {
	return r.method != "arc" && r.method != "bimi" && !strings.HasPrefix(r.method, "x-")
}

// only returns a method's result, if it has exactly one.
func only(results []result, method string) result {
	found := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.method != method })
	if len(found) != 1 {
		return result{}
	}
	return found[0]
}

// parseResults reads one header. It finds no results in a malformed one.
func parseResults(value string) (id string, results []result) {
	for i, words := range clauses(strings.ToLower(value)) {
		if len(words) == 0 {
			continue
		}
		method, outcome, isResult := strings.Cut(words[0], "=")
		if i == 0 && !isResult {
			id = words[0]
			continue
		}
		r := result{method: method, outcome: outcome, properties: map[string]string{}}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			r.properties[name] = value
		}
		results = append(results, r)
	}
	return id, results
}

// clauses splits a header at its semicolons, and each clause into words, without comments.
// Receivers repeat the envelope sender, whose quoted part may hold any of these marks. Since
// it could close a comment early, a quotation mark in a comment makes the header malformed.
func clauses(value string) [][]string {
	all := [][]string{nil}
	var word strings.Builder
	comments, quoted, escaped := 0, false, false
	for _, c := range value + " " {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"' && comments > 0, c == ')' && comments == 0 && !quoted:
			return nil
		case c == '"':
			quoted = !quoted
		case quoted:
			word.WriteRune(c)
		case c == '(':
			comments++
		case c == ')':
			comments--
		case comments > 0:
		case c == ';' || c == ' ' || c == '\t':
			if word.Len() > 0 {
				all[len(all)-1] = append(all[len(all)-1], word.String())
				word.Reset()
			}
			if c == ';' {
				all = append(all, nil)
			}
		default:
			word.WriteRune(c)
		}
	}
	if quoted || comments > 0 {
		return nil
	}
	return all
}
