package mail

import (
	"fmt"
	"net/mail"
	"strings"
	"testing"

	"bridge/internal/match"
)

func TestANameFitsOnlyThoseWhoHaveAllOfIt(t *testing.T) {
	for _, c := range []struct {
		said, name string
		fits       bool
	}{
		{"Jane Smith", "jane", true}, {"José Díaz", "Jose", true}, {"Мария Петрова", "Марии", true}, {"王小明", "小明", true},
		{"Dentist: Ann", "my dentist's email", true}, {"我的会计是王明", "我的会计", true}, {"Мой бухгалтер — Анна", "моему бухгалтеру", true},
		{"Jane Smith", "Jan", false}, {"Tom Jones", "Jon", false}, {"John Smith", "D. Smith", false}, {"Linh Nguyen", "An Nguyen", false},
		{"王小明", "王明", false}, {"王芳", "王一", false}, {"Ann", "", false},
	} {
		if mentions(c.said, c.name) != c.fits {
			t.Errorf("%q in %q: want %t", c.name, c.said, c.fits)
		}
	}
}

func TestAFactGivesAnAddressOnlyIfItSaysWhoSomeoneIsNow(t *testing.T) {
	known := []*mail.Address{
		{Name: "Ann Lee", Address: "lee@example.com"}, {Name: "Jane Roe", Address: "roe@example.com"},
		{Name: "王明", Address: "ming@example.com"}, {Name: "王一明", Address: "yiming@example.com"},
	}
	for fact, want := range map[string]string{
		"My accountant is Ann Lee":                     "lee@example.com",
		"The email of my accountant is no@example.com": "no@example.com",
		"My accountant is müller@example.com":          "müller@example.com",
		"My accountant is a&b@example.com":             "a&b@example.com",
		"My accountant is Jan Roe":                     "",
		"My accountant is not Ann Lee":                 "",
		"My accountant was Ann Lee":                    "",
		"我的 accountant 是王一明":                           "yiming@example.com",
		"Former accountant: bob@example.com":           "",
		"The accountant of Tom is bob@example.com":     "",
	} {
		if got := strings.Join(addressesIn(meantBy(fact, match.WordsOf("accountant"), known)), " "); got != want {
			t.Errorf("%q gives %q, want %q", fact, got, want)
		}
	}
}

func TestAReplyGoesOnlyToASenderWithThatName(t *testing.T) {
	r := newRig(t)
	r.put("INBOX", "Lunch", 0, "From: Jane Roe <user2@people.example>\n")
	_, err := inSession(r.service, session.resolveReply)(t.Context(), r.env, replyInput{Sender: "Jan", Text: "Yes"})
	r.want(fmt.Sprint(err), "no one mail fits", "Jane Roe")
}
