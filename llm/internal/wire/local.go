package wire

import (
	"cmp"
	"context"
	"net/url"
	"strings"
)

// unloadedContext is the smallest context that Ollama and LM Studio give a model by default. With a higher guess they would
// silently drop the start of the prompt.
const unloadedContext = 4096

// LocalSize asks llama-server, Ollama and LM Studio, in their own APIs, for the context that a
// model runs with. That is often far less than it was trained for.
func (c *Client) LocalSize(ctx context.Context, root, model string) Size {
	type llamaProperties struct {
		Slot struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if props, _ := Get[llamaProperties](ctx, c, root+"/props?model="+url.QueryEscape(model)); props.Slot.Context > 0 {
		return Size{Tokens: props.Slot.Context}
	}
	if size := c.askOllama(ctx, root, model); size.Tokens > 0 {
		return size
	}
	return c.askLMStudio(ctx, root, model)
}

func (c *Client) askOllama(ctx context.Context, root, model string) Size {
	type running struct {
		Models []struct {
			Name          string `json:"name"`
			ContextLength int    `json:"context_length"`
		} `json:"models"`
	}
	loaded, err := Get[running](ctx, c, root+"/api/ps")
	// A cloud model is never loaded, and runs with its whole context.
	if err != nil || loaded.Models == nil || strings.HasSuffix(model, "cloud") {
		return Size{}
	}
	for _, entry := range loaded.Models {
		if strings.EqualFold(entry.Name, model) || strings.EqualFold(entry.Name, model+":latest") {
			return Size{Tokens: cmp.Or(entry.ContextLength, unloadedContext)}
		}
	}
	return Size{Tokens: unloadedContext, Guess: true}
}

func (c *Client) askLMStudio(ctx context.Context, root, model string) Size {
	type known struct {
		Data []struct {
			ID     string `json:"id"`
			State  string `json:"state"`
			Loaded int    `json:"loaded_context_length"`
		} `json:"data"`
	}
	list, _ := Get[known](ctx, c, root+"/api/v0/models")
	for _, entry := range list.Data {
		if entry.ID == model && entry.State != "" {
			return Size{Tokens: cmp.Or(entry.Loaded, unloadedContext), Guess: entry.Loaded == 0}
		}
	}
	return Size{}
}
