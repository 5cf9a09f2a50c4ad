package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responsesAPI is OpenAI's Responses, for a client that has nothing stored.
var responsesAPI = api{path: "/responses", parse: parseResponses, stream: streamResponses}

type responsesBody struct {
	Model, Instructions string
	Stream, Store       bool
	Include             []string
	Temperature         float64
	TopP                float64 `json:"top_p"`
	MaxTokens           int     `json:"max_output_tokens"`
	Input               []responsesItem
	Tools               []struct {
		tool
		Type, Description string
		Strict            bool
	}
}

type responsesItem struct {
	Type, ID, Status, Role, Phase string
	Name, Arguments, Output       string
	CallID                        string `json:"call_id"`
	Encrypted                     string `json:"encrypted_content"`
	Summary                       []struct{}
	Content                       []struct {
		Type, Text, Detail string
		Image              string `json:"image_url"`
		Annotations        []struct{}
	}
}

func parseResponses(in *incoming) error {
	var body responsesBody
	decoder := json.NewDecoder(bytes.NewReader(in.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return err
	}
	in.System = body.Instructions
	for _, offered := range body.Tools {
		in.tools = append(in.tools, offered.tool)
	}
	for i, item := range body.Input {
		var err error
		switch item.Type {
		case "reasoning":
			err = checkReasoning(item, body.Input[i+1:])
		case "message":
			err = addResponsesMessage(in, item)
		case "function_call":
			if last := len(in.history) - 1; last < 0 || in.history[last].Role != "assistant" {
				in.history = append(in.history, entry{Message: Message{Role: "assistant"}})
			}
			in.history[len(in.history)-1].addCall(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			in.addResult(item.CallID, item.Output)
		default:
			err = fmt.Errorf("input[%d] has the type %q", i, item.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkReasoning(item responsesItem, following []responsesItem) error {
	switch {
	case item.Summary == nil:
		return refuseWith("Missing required parameter: 'summary'.")
	case item.Encrypted == "":
		message := "Item with id '" + item.ID + "' not found. Items are not persisted when `store` is set to false."
		return refusal{status: http.StatusNotFound, message: message}
	case item.Encrypted != "sealed-"+item.ID:
		return refuseWith("The encrypted content for item %s could not be verified.", item.ID)
	case len(following) == 0 || following[0].ID == "":
		return refuseWith("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID)
	}
	return nil
}

func addResponsesMessage(in *incoming, item responsesItem) error {
	m := Message{Role: item.Role}
	for _, part := range item.Content {
		if strings.HasPrefix(part.Type, "output_") != (item.Role == "assistant") {
			return refuseWith("Invalid value: '%s'.", part.Type)
		}
		if part.Type != "input_image" {
			m.Text += part.Text
		} else if err := m.addImage(part.Image); err != nil {
			return err
		}
	}
	in.history = append(in.history, entry{Message: m})
	return nil
}

func streamResponses(a answer) {
	const done = `{"type":"response.output_item.done","item":`
	var body responsesBody
	_ = json.Unmarshal(a.to.Body, &body) // it has been parsed before
	id, sealed := fmt.Sprint("rs_", a.to.number), ""
	if slices.Contains(body.Include, "reasoning.encrypted_content") {
		sealed = "sealed-" + id
	}
	a.event(`{"type":"response.created","response":{"output":[],"error":null,"incomplete_details":null,"usage":null}}`)
	a.event(`{"type":"response.output_item.added","item":{"type":"reasoning","encrypted_content":"partial"}}`)
	a.event(done+`{"type":"reasoning","id":%q,"summary":[],"encrypted_content":%q}}`, id, sealed)
	if !a.sendText(func(half string) { a.event(`{"type":"response.output_text.delta","delta":%s}`, quote(half)) }) {
		return
	}
	if a.Text != "" {
		a.event(done+`{"type":"message","id":"msg_%d","role":"assistant","status":"completed",`+
			`"phase":"final_answer",`+
			`"content":[{"type":"output_text","text":%s,"annotations":[],"logprobs":[]}]}}`, a.to.number, quote(a.Text))
	}
	for i, call := range a.Calls {
		a.event(`{"type":"response.function_call_arguments.delta","delta":%s}`, quote(call.Input))
		a.event(done+`{"type":"function_call","id":"fc_%s","call_id":"%[1]s","name":%s,"arguments":%s}}`,
			a.callID(i), quote(call.Name), quote(call.Input))
	}
	a.event(`{"type":"response.completed","response":{"usage":{"input_tokens":%d,"output_tokens":%d}}}`,
		a.to.tokens(), a.tokens())
}
