// Package pasted reads the address that a person copies from a browser at the end of an OAuth sign-in.
package pasted

import (
	"net/url"
	"strings"

	"bridge/internal/text"
)

// Refusal is the error code with which a provider ended a sign-in.
type Refusal string

func (r Refusal) Error() string { return r.Unwrap().Error() }

// Unwrap returns its wording.
func (r Refusal) Unwrap() error { return text.Errorf("the sign-in ended with %q", string(r)) }

// Answer is what a provider has sent the browser on with.
type Answer struct {
	Code, State, Issuer string
	// Refusal is empty if the person has signed in.
	Refusal Refusal
}

// AnswerTo reads the address that the browser went to from a sign-in page. It fails unless that answers this very page.
func AnswerTo(page, address string) (Answer, error) {
	asked, answer := Query(page), Query(address)
	if answer.Get("state") != asked.Get("state") {
		return Answer{}, text.Errorf("paste the whole address, which starts with %s", asked.Get("redirect_uri"))
	}
	return Answer{Code: answer.Get("code"), State: answer.Get("state"), Issuer: answer.Get("iss"), Refusal: Refusal(answer.Get("error"))}, nil
}

// Query returns the parameters of an address. Some providers add a fragment after them.
func Query(address string) url.Values {
	_, query, _ := strings.Cut(strings.TrimSpace(address), "?")
	query, _, _ = strings.Cut(query, "#")
	values, _ := url.ParseQuery(query) // what cannot be read is missing
	return values
}
