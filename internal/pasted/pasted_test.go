package pasted

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyTheAnswerToThisPageIsTaken(t *testing.T) {
	const page = "https://example.com/authorize?state=s&redirect_uri=http%3A%2F%2F127.0.0.1%3A8471"
	for address, want := range map[string]Answer{
		" http://127.0.0.1:8471/?code=4%2Fc&iss=i&state=s#_=_\n": {Code: "4/c", State: "s", Issuer: "i"},
		"127.0.0.1:8471/?error=access_denied&state=s":            {State: "s", Refusal: "access_denied"},
	} {
		if got, err := AnswerTo(page, address); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", address, got, err)
		}
	}
	for _, address := range []string{"4/c", "http://127.0.0.1:8471/?code=c&state=older"} {
		if _, err := AnswerTo(page, address); !strings.HasSuffix(fmt.Sprint(err), "starts with http://127.0.0.1:8471") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}
