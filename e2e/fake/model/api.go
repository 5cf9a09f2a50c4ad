package model

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// api is one wire format.
type api struct {
	path string
	// parse fills in the system prompt, the tools and the history.
	parse          func(*incoming) error
	stream         func(answer)
	streamsUnasked bool
}

// incoming is a request in any API, with what the rules look at.
type incoming struct {
	Request
	envelope
	path    string
	tools   []tool
	history []entry
	// number counts the accepted requests, and makes ids unique.
	number int
}

// envelope is the fields that are the same in each API.
type envelope struct {
	Stream           bool
	Temperature      *float64
	PresencePenalty  *float64        `json:"presence_penalty"`
	FrequencyPenalty *float64        `json:"frequency_penalty"`
	Cache            json.RawMessage `json:"cache_control"`
}

type tool struct {
	Name       string
	Parameters json.RawMessage
}

// entry is a message, with the ids of its calls and what it has of reasoning.
type entry struct {
	Message
	callIDs              []string
	hasReasoning, signed bool
}

func (e *entry) addCall(id, name, input string) {
	e.callIDs, e.Calls = append(e.callIDs, id), append(e.Calls, Call{name, input})
}

func (in *incoming) addResult(callID, text string) {
	in.history = append(in.history, entry{Message: Message{Role: "tool", CallID: callID, Text: text}})
}

func (in incoming) tokens() int { return len(in.Body) / 4 }

func (a api) read(body []byte) (incoming, error) {
	in := incoming{Request: Request{Body: body}, path: a.path}
	if !utf8.Valid(body) {
		return in, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(body, &in.envelope); err != nil {
		return in, err
	}
	if !in.Stream && !a.streamsUnasked {
		return in, errors.New("this server only streams")
	}
	if err := a.parse(&in); err != nil {
		return in, err
	}
	for _, offered := range in.tools {
		in.Tools = append(in.Tools, offered.Name)
	}
	for _, e := range in.history {
		in.Messages = append(in.Messages, e.Message)
	}
	return in, checkHistory(in.history)
}

func checkHistory(messages []entry) error {
	if len(messages) == 0 {
		return errors.New("messages is empty")
	}
	var open []string
	for i, m := range messages {
		switch at := slices.Index(open, m.CallID); {
		case m.Role == "tool" && at < 0:
			return fmt.Errorf("messages[%d] is a result that answers no call", i)
		case m.Role == "tool":
			open = slices.Delete(open, at, at+1)
		case m.Role != "user" && m.Role != "assistant":
			return fmt.Errorf("messages[%d] has the role %q", i, m.Role)
		case len(open) > 0:
			return fmt.Errorf("messages[%d] comes before the results of %q", i, open)
		}
		for n, id := range m.callIDs {
			if id == "" || slices.Contains(open, id) {
				return fmt.Errorf("messages[%d] has an empty or repeated call id", i)
			}
			if !json.Valid([]byte(m.Calls[n].Input)) {
				return fmt.Errorf("messages[%d] has arguments that are not JSON", i)
			}
			open = append(open, id)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q have no results", open)
	}
	return nil
}

// addImage reads a picture from a data URL.
func (m *Message) addImage(address string) error {
	kind, encoded, _ := strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
	image, err := base64.StdEncoding.DecodeString(encoded)
	kinds := []string{"image/jpeg", "image/png", "image/gif", "image/webp"}
	if err != nil || len(image) == 0 || !slices.Contains(kinds, kind) {
		return errors.New("unsupported image")
	}
	m.Images = append(m.Images, Image{kind, image})
	return nil
}

// answer is a response on its way out.
type answer struct {
	Response
	to incoming
	w  http.ResponseWriter
	// signature goes with the first call, and cached is how many input tokens the cache held.
	signature json.RawMessage
	cached    int
}

// event sends one event, whose data is formatted as by fmt.Sprintf.
func (a answer) event(format string, values ...any) {
	fmt.Fprintf(a.w, "data: "+format+"\n\n", values...)
	_ = http.NewResponseController(a.w).Flush()
}

// sendText gives send the text in two halves, and reports whether the client is still there.
func (a answer) sendText(send func(half string)) bool {
	first, second := halves(a.Text)
	send(first)
	if a.Hold != nil {
		select {
		case <-a.Hold:
		case <-a.to.Ctx.Done():
			return false
		}
	}
	if a.Cut {
		panic(http.ErrAbortHandler)
	}
	send(second)
	return true
}

func (a answer) callID(i int) string { return fmt.Sprintf("call_%d_%d", a.to.number, i) }

func (a answer) tokens() int {
	written := len(a.Text)
	if a.Lost {
		written += 100
	}
	for _, call := range a.Calls {
		written += len(call.Input)
	}
	return written/4 + 1
}

func halves(text string) (first, second string) {
	runes := []rune(text)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}

// quote returns a JSON string.
func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func refuse(w http.ResponseWriter, response Response) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(response.Status)
	plain := openAIError(refusal{message: http.StatusText(response.Status)})
	_, _ = io.WriteString(w, cmp.Or(response.ErrorBody, plain))
}
