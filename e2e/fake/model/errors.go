package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// refusal is an error as a provider words it. Any other error is a 400 with no code.
type refusal struct {
	status        int
	code, message string
}

func (r refusal) Error() string { return r.message }

func refuseWith(format string, values ...any) error {
	return refusal{message: fmt.Sprintf(format, values...)}
}

func (p Provider) refusal(err error) Response {
	r, _ := errors.AsType[refusal](err)
	r.status, r.message = cmp.Or(r.status, http.StatusBadRequest), err.Error()
	return Response{Status: r.status, ErrorBody: p.errorBody(r)}
}

func openAIError(r refusal) string {
	return fmt.Sprintf(`{"error":{"message":%s,"type":"invalid_request_error","code":%q}}`, quote(r.message), r.code)
}

func geminiError(r refusal) string {
	return fmt.Sprintf(`[{"error":{"code":%d,"message":%s,"status":"INVALID_ARGUMENT"}}]`, r.status, quote(r.message))
}

func anthropicError(r refusal) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, quote(r.message))
}

func openRouterError(r refusal) string {
	return fmt.Sprintf(`{"error":{"message":"Provider returned error","code":%d,"metadata":{"raw":%s}}}`,
		r.status, quote(anthropicError(r)))
}

func lmStudioError(r refusal) string { return fmt.Sprintf(`{"error":%s}`, quote(r.message)) }

func llamaError(r refusal) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"type":"invalid_request_error"}}`, r.status, quote(r.message))
}

// GeminiRateLimit is Gemini's answer when a minute's quota is used up. It has no Retry-After.
func GeminiRateLimit(wait time.Duration) Response { return geminiQuota("Minute", wait) }

// GeminiDailyQuota is Gemini's answer when the day's quota is used up. It too names a short wait.
func GeminiDailyQuota() Response { return geminiQuota("Day", time.Second) }

func geminiQuota(period string, wait time.Duration) Response {
	const body = `[{"error":{"code":429,"message":"You exceeded your current quota.",
		"status":"RESOURCE_EXHAUSTED","details":[
		{"@type":"type.googleapis.com/google.rpc.QuotaFailure",
			"violations":[{"quotaId":"GenerateRequestsPer%sPerProjectPerModel-FreeTier","quotaValue":"20"}]},
		{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"%gs"}]}}]`
	return Response{Status: http.StatusTooManyRequests, ErrorBody: fmt.Sprintf(body, period, wait.Seconds())}
}
