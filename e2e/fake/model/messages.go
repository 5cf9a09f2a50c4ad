package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// messagesAPI is Anthropic's Messages. Its thinking blocks are bound to all that came before them.
var messagesAPI = api{path: "/messages", parse: parseMessages, stream: streamMessages}

type messagesBlock struct {
	Type, Text, Signature string
	ID, Name, Content     string
	Input                 json.RawMessage
	CallID                string `json:"tool_use_id"`
	Source                struct {
		MIME string `json:"media_type"`
		Data string
	}
}

func parseMessages(in *incoming) error {
	var body struct {
		MaxTokens int `json:"max_tokens"`
		System    []messagesBlock
		Tools     []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []messagesBlock
		}
	}
	if err := json.Unmarshal(in.Body, &body); err != nil {
		return err
	}
	if body.MaxTokens == 0 {
		return refuseWith("max_tokens: Field required")
	}
	for _, block := range body.System {
		in.System += block.Text
	}
	for _, offered := range body.Tools {
		in.tools = append(in.tools, tool{offered.Name, offered.Schema})
	}
	for i, m := range body.Messages {
		if err := addBlocks(in, m.Role, m.Content); err != nil {
			return fmt.Errorf("messages.%d.content: %w", i, err)
		}
	}
	return nil
}

func addBlocks(in *incoming, role string, blocks []messagesBlock) error {
	e := entry{Message: Message{Role: role}}
	for _, block := range blocks {
		switch block.Type {
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				return refuseWith("text content blocks must contain non-whitespace text")
			}
			e.Text += block.Text
		case "image":
			if err := e.addImage(block.Source.MIME + ";base64," + block.Source.Data); err != nil {
				return err
			}
		case "thinking":
			if block.Signature != in.fingerprint() {
				return refuseWith("Invalid `signature` in `thinking` block. It is bound to another conversation.")
			}
		case "tool_use":
			e.addCall(block.ID, block.Name, string(block.Input))
		case "tool_result":
			in.addResult(block.CallID, block.Content)
		default:
			return refuseWith("unknown type %q", block.Type)
		}
	}
	if e.Text != "" || e.Calls != nil || e.Images != nil {
		in.history = append(in.history, e)
	}
	return nil
}

// fingerprint stands for the system prompt, the tools and the history that has been read so far.
func (in incoming) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, in.System, in.tools, in.history)))
}

func streamMessages(a answer) {
	const (
		start = `{"type":"content_block_start","index":%d,"content_block":`
		delta = `{"type":"content_block_delta","index":%d,"delta":`
	)
	a.event(`{"type":"message_start","message":{"usage":{"input_tokens":%d,"output_tokens":1}}}`, a.to.tokens())
	a.event(start+`{"type":"thinking","thinking":""}}`, 0)
	a.event(delta+`{"type":"signature_delta","signature":%q}}`, 0, a.to.fingerprint())
	a.event(start+`{"type":"text","text":""}}`, 1)
	if !a.sendText(func(half string) { a.event(delta+`{"type":"text_delta","text":%s}}`, 1, quote(half)) }) {
		return
	}
	stop := "end_turn"
	for i, call := range a.Calls {
		a.event(start+`{"type":"tool_use","id":%q,"name":%s,"input":{}}}`, i+2, a.callID(i), quote(call.Name))
		a.event(delta+`{"type":"input_json_delta","partial_json":%s}}`, i+2, quote(call.Input))
		stop = "tool_use"
	}
	a.event(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, stop, a.tokens())
	a.event(`{"type":"message_stop"}`)
}
