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

type wireFunction struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

type wireCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id,omitempty"`
	Function wireFunction `json:"function"`
}

type wireMessage struct {
	Role    string     `json:"role,omitempty"`
	Content string     `json:"content,omitempty"`
	Calls   []wireCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

// received is a message of a request, whose content is a string or a list of parts.
type received struct {
	wireMessage
	Content content `json:"content"`
}

type content struct {
	text   string
	images []Image
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if c.text += part.Text; part.Type == "text" {
			continue
		}
		kind, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
		image, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || len(image) == 0 || !slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, kind) {
			return errors.New("unsupported image")
		}
		c.images = append(c.images, Image{kind, image})
	}
	return nil
}

// parse reads a request, and refuses what a real server would.
func parse(body []byte) (Request, error) {
	var wire struct {
		Stream   bool
		Messages []received
		Tools    []struct{ Function wireFunction }
	}
	if !utf8.Valid(body) {
		return Request{}, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	if !wire.Stream {
		return Request{}, errors.New("this server only streams")
	}
	request := Request{Body: body}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	if len(wire.Messages) > 0 && wire.Messages[0].Role == "system" {
		request.System, wire.Messages = wire.Messages[0].Content.text, wire.Messages[1:]
	}
	for _, m := range wire.Messages {
		message := Message{Role: m.Role, Text: m.Content.text, Images: m.Content.images, CallID: m.CallID}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, Call{call.Function.Name, call.Function.Arguments})
		}
		request.Messages = append(request.Messages, message)
	}
	return request, checkHistory(wire.Messages)
}

func checkHistory(messages []received) error {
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
		for _, call := range m.Calls {
			if call.ID == "" || slices.Contains(open, call.ID) {
				return fmt.Errorf("messages[%d] has an empty or repeated call id", i)
			}
			if !json.Valid([]byte(call.Function.Arguments)) {
				return fmt.Errorf("messages[%d] has arguments that are not JSON", i)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q have no results", open)
	}
	return nil
}

func errorBody(message string) string {
	quoted, _ := json.Marshal(message)
	return fmt.Sprintf(`{"error":{"message":%s}}`, quoted)
}

func refuse(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, cmp.Or(body, errorBody(http.StatusText(status))))
}

// stream sends the text and each call's arguments in two halves. The request's number makes
// the call ids unique.
func stream(w http.ResponseWriter, request Request, response Response, number int) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta wireMessage) {
		data, _ := json.Marshal(delta)
		fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":null}]}`+"\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	first, second := halves(response.Text)
	send(wireMessage{Role: "assistant", Content: first})
	if response.Hold != nil {
		select {
		case <-response.Hold:
		case <-request.Ctx.Done():
			return
		}
	}
	if response.Cut {
		panic(http.ErrAbortHandler)
	}
	send(wireMessage{Content: second})
	finish, written := "stop", len(response.Text)
	for i, call := range response.Calls {
		first, second := halves(call.Input)
		send(wireMessage{Calls: []wireCall{{i, fmt.Sprintf("call_%d_%d", number, i), wireFunction{call.Name, first}}}})
		send(wireMessage{Calls: []wireCall{{Index: i, Function: wireFunction{Arguments: second}}}})
		finish, written = "tool_calls", written+len(call.Input)
	}
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`+"\n\n", finish)
	fmt.Fprintf(w, `data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`+"\n\n", len(request.Body)/4, written/4+1)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func halves(text string) (first, second string) {
	runes := []rune(text)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}
