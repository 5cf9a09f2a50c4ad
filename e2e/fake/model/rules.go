package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

func toolsOnlyInResponses(in incoming) error {
	if len(in.tools) > 0 && in.path == chatAPI.path {
		return refuseWith("Function tools with reasoning_effort are not supported in /v1/chat/completions. " +
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
	}
	return nil
}

func onlyDefaultTemperature(in incoming) error {
	if in.Temperature != nil && *in.Temperature != 1 {
		return refuseWith("Unsupported parameter: 'temperature' is not supported with this model.")
	}
	return nil
}

func noTemperature(in incoming) error {
	if in.Temperature != nil {
		return refuseWith("`temperature` is deprecated for this model.")
	}
	return nil
}

func noPenalties(in incoming) error {
	if in.PresencePenalty != nil || in.FrequencyPenalty != nil {
		return refuseWith("Penalty is not enabled for this model")
	}
	return nil
}

func signedCalls(in incoming) error {
	if slices.ContainsFunc(in.history, func(e entry) bool { return e.Calls != nil && !e.signed }) {
		return refuseWith("Function call is missing a thought_signature in functionCall parts.")
	}
	return nil
}

func reasoningPassedBack(in incoming) error {
	lacks := func(e entry) bool { return e.Role == "assistant" && !e.hasReasoning }
	if len(in.tools) > 0 && slices.ContainsFunc(in.history, lacks) {
		return refuseWith("The `reasoning_content` in the thinking mode must be passed back to the API.")
	}
	return nil
}

func signCalls(a *answer) bool {
	a.signature = fmt.Appendf(nil, `{"google":{"thought_signature":"signed-%d"}}`, a.to.number)
	return false
}

// cacheIfAsked counts the system prompt as read from the cache, after the first request.
func cacheIfAsked(a *answer) bool {
	if a.to.Cache != nil && a.to.number > 1 {
		a.cached = len(a.to.System) / 4
	}
	return false
}

// validateCalls is Groq's check of what the model wrote. A garbled call is a 400, and a call of a
// tool that is not offered is an error inside the stream.
func validateCalls(a *answer) (sent bool) {
	for _, call := range a.Calls {
		if !json.Valid([]byte(call.Input)) {
			failed := refusal{code: "tool_use_failed", message: "Failed to call a function. Please adjust your prompt."}
			refuse(a.w, Response{Status: http.StatusBadRequest, ErrorBody: openAIError(failed)})
			return true
		}
		if !slices.Contains(a.to.Tools, call.Name) {
			message := "Tool call validation failed: attempted to call tool '" + call.Name +
				"' which was not in request.tools"
			a.w.Header().Set("Content-Type", "text/event-stream")
			a.event(`{"choices":[{"index":0,"delta":{"role":"assistant"}}]}`)
			a.event("%s", openAIError(refusal{message: message}))
			return true
		}
	}
	return false
}
