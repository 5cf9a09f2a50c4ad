package llm

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type mended struct {
	ID     int64     `json:"id"`
	Text   string    `json:"text,omitempty"`
	All    bool      `json:"all,omitempty"`
	Labels *[]string `json:"labels,omitempty"`
	Sizes  []float64 `json:"sizes,omitempty"`
}

func TestAnInputIsTakenAsPlainlyMeant(t *testing.T) {
	schema, _ := jsonschema.For[mended](nil)
	for input, want := range map[string]string{
		`{"id":"5","all":"True"}`:             `{"id":5,"all":true}`,
		`{"id":5.0,"text":7,"all":""}`:        `{"id":5,"text":"7"}`,
		`{"ID":1,"text":null,"all":null}`:     `{"id":1}`,
		`{"id":1,"labels":"home"}`:            `{"id":1,"labels":["home"]}`,
		`{"id":1,"labels":"[\"home\"]"}`:      `{"id":1,"labels":["home"]}`,
		`{"id":1,"text":["a"],"sizes":"2.5"}`: `{"id":1,"text":"a","sizes":[2.5]}`,
		`"{\"id\": 1}"`:                       `{"id":1}`,
		// These have no clear meaning, or are right already.
		`{"id":"five","all":"maybe"}`:       `{"id":"five","all":"maybe"}`,
		`{"id":1.5,"text":["a","b"]}`:       `{"id":1.5,"text":["a","b"]}`,
		`{"id":null}`:                       `{"id":null}`,
		`{"id":9007199254740993,"text":""}`: `{"id":9007199254740993,"text":""}`,
		`{"id":`:                            `{"id":`,
	} {
		if got := MendInput(input, schema); got != want {
			t.Errorf("%s gives %s, want %s", input, got, want)
		}
	}
}

func FuzzMend(f *testing.F) {
	schema, _ := jsonschema.For[mended](nil)
	f.Add(`{"id":"5","labels":"[1,[2]]","text":[["a"]]}`)
	f.Fuzz(func(t *testing.T, input string) {
		if got := MendInput(input, schema); json.Valid([]byte(got)) != json.Valid([]byte(input)) {
			t.Errorf("it gives %s", got)
		}
	})
}
