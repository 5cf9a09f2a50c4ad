package model

import "encoding/json"

// chatAPI is OpenAI's Chat Completions.
var chatAPI = api{path: "/chat/completions", parse: parseChat, stream: streamChat}

type chatFunction struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

type chatCall struct {
	Index    int             `json:"index"`
	ID       string          `json:"id,omitempty"`
	Function chatFunction    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type chatDelta struct {
	Role      string     `json:"role,omitempty"`
	Content   string     `json:"content,omitempty"`
	Reasoning *string    `json:"reasoning_content,omitempty"`
	Calls     []chatCall `json:"tool_calls,omitempty"`
}

type chatMessage struct {
	chatDelta
	CallID  string      `json:"tool_call_id"`
	Content chatContent `json:"content"`
}

// chatContent is a string or a list of parts.
type chatContent Message

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.Text)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if part.Type == "text" {
			c.Text += part.Text
		} else if err := (*Message)(c).addImage(part.Image.URL); err != nil {
			return err
		}
	}
	return nil
}

func parseChat(in *incoming) error {
	var body struct {
		Messages []chatMessage
		Tools    []struct{ Function tool }
	}
	if err := json.Unmarshal(in.Body, &body); err != nil {
		return err
	}
	for _, offered := range body.Tools {
		in.tools = append(in.tools, offered.Function)
	}
	if len(body.Messages) > 0 && body.Messages[0].Role == "system" {
		in.System, body.Messages = body.Messages[0].Content.Text, body.Messages[1:]
	}
	for _, m := range body.Messages {
		e := entry{Message: Message(m.Content), hasReasoning: m.Reasoning != nil}
		e.Role, e.CallID, e.signed = m.Role, m.CallID, len(m.Calls) > 0 && m.Calls[0].Extra != nil
		for _, call := range m.Calls {
			e.addCall(call.ID, call.Function.Name, call.Function.Arguments)
		}
		in.history = append(in.history, e)
	}
	return nil
}

// streamChat sends the text and each call's arguments in two halves.
func streamChat(a answer) {
	send := func(delta chatDelta) {
		data, _ := json.Marshal(delta)
		a.event(`{"choices":[{"index":0,"delta":%s,"finish_reason":null}]}`, data)
	}
	if a.Reasoning != "" {
		send(chatDelta{Reasoning: &a.Reasoning})
	}
	if !a.sendText(func(half string) { send(chatDelta{Role: "assistant", Content: half}) }) {
		return
	}
	finish := "stop"
	for i, call := range a.Calls {
		first, second := halves(call.Input)
		send(chatDelta{Calls: []chatCall{{i, a.callID(i), chatFunction{call.Name, first}, a.signature}}})
		send(chatDelta{Calls: []chatCall{{Index: i, Function: chatFunction{Arguments: second}}}})
		finish, a.signature = "tool_calls", nil
	}
	a.event(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, finish)
	a.event(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}}}`, a.to.tokens(), a.tokens(), a.cached)
	a.event("[DONE]")
}
