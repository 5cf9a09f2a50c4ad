package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/youtrack"
)

// withProvider starts Bridge with a provider's server as its model.
func withProvider(t *testing.T, provider model.Provider, env ...string) (*bridge, *user) {
	server := model.NewProvider(t, provider)
	server.Script(obey)
	b, _, owner := onTelegram(t, append(server.Env(), env...)...)
	b.model = server
	return b, owner
}

// wantRefusals checks that the server has refused one request for each of the texts, and no other.
func (b *bridge) wantRefusals(texts ...string) {
	b.t.Helper()
	if got := b.model.Refusals(); !slices.EqualFunc(got, texts, strings.Contains) {
		b.t.Fatalf("the server refused with %q, want %q", got, texts)
	}
}

// awkwardSchemas are of the kinds that real MCP servers send, and that some provider refuses.
var awkwardSchemas = map[string]string{
	"no_input": `{"type":"object"}`,
	"choice": `{"type":"object","oneOf":[{"properties":{"page":{"type":"string"}},"required":["page"]},
		{"properties":{"url":{"type":"string","format":"uri"}},"required":["url"]}]}`,
	"tree": `{"type":"object","properties":{"root":{"$ref":"#/$defs/node"}},
		"$defs":{"node":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`,
	"loose": `{"type":"object","additionalProperties":false,"properties":{"$filter":{"type":["string","null"]},"any":{},
		"list":{"type":"array"},"level":{"type":"integer","enum":[1,2]},"code":{"type":"string","pattern":"[a-z]+"}}}`,
	"9 look.ahead": `{"type":"object","properties":{"name":{"type":"string","pattern":"^(?!x)"}}}`,
}

// awkwardServer returns the address of an MCP server whose tools repeat their input.
func awkwardServer(t *testing.T) string {
	tools := sdk.NewServer(&sdk.Implementation{Name: "awkward"}, nil)
	for name, schema := range awkwardSchemas {
		tools.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, repeatInput)
	}
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil))
	t.Cleanup(server.Close)
	return server.URL
}

// everyFeature returns the settings that switch on all capabilities.
func everyFeature(t *testing.T) []string {
	mailbox, tools := mail.New(t).Settings(), awkwardServer(t)
	return append(youtrack.New(t).Env(),
		"BRIDGE_SHELL_ENABLED=true", "BRIDGE_SHELL_UNCONFINED=true", "BRIDGE_WEB_SEARXNG_URL="+tools,
		"BRIDGE_MODULES_CALENDAR_ENABLED=true", "BRIDGE_MCP_ODD_URL="+tools, "BRIDGE_MCP_ODD_READ_ONLY=*",
		"BRIDGE_MODULES_MAIL_ADDRESS="+mailbox.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+mailbox.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+mailbox.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+mailbox.SMTPURL)
}

var loadable = regexp.MustCompile(`(?m)^- (\w+): `)

func TestEachProviderAnswersWithEveryCapabilityLoaded(t *testing.T) {
	t.Parallel()
	// These are refused once, and are then mended for good.
	learnt := map[string][]string{
		"OpenAI": {"/v1/responses"}, "DeepSeek": {"reasoning_content"}, "Anthropic": {"signature"},
	}
	for _, provider := range model.Providers {
		t.Run(provider.Name, func(t *testing.T) {
			b, owner := withProvider(t, provider, everyFeature(t)...)
			owner.sync()
			if size := len(b.lastRequest().Body); size > 9800 {
				t.Errorf("the first request has %d bytes", size)
			}
			var loads string
			for _, match := range loadable.FindAllStringSubmatch(b.lastRequest().System, -1) {
				loads += fmt.Sprintf("call load_tools {\"name\":%q}\n", match[1])
			}
			b.model.Script(func(r model.Request) model.Response {
				if r.Last().Role == "tool" && strings.Contains(r.Last().Text, "You can now call") {
					return model.Response{Text: "All loaded."}
				}
				return obey(r)
			})
			owner.ask(loads, "All loaded.")
			owner.ask(`call mcp_odd__choice {"page":"seven"}`, "Results:", `got {"page":"seven"}`)
			owner.ask(`call mcp_odd__choice {}`, "Results:", "invalid input")
			owner.ask("and now", "You said", "and now")

			offered := b.lastRequest().Tools
			want(t, "the tools", strings.Join(offered, " "),
				"list_reminders", "update_task", "mail_send", "calendar_sources", "mcp_odd__tree")
			t.Logf("%d tools", len(offered))
			b.wantRefusals(learnt[provider.Name]...)
		})
	}
}

func TestRequestThatIsTooLongShrinksTheContextForLaterTurns(t *testing.T) {
	t.Parallel()
	for _, provider := range []model.Provider{model.OpenAI, model.Gemini, model.Groq, model.Anthropic} {
		t.Run(provider.Name, func(t *testing.T) {
			b, owner := withProvider(t, provider)
			b.model.Script(func(r model.Request) model.Response {
				markers := regexp.MustCompile(`message\d+x`).FindAllString(r.Last().Text, -1)
				return model.Response{Text: fmt.Sprint("Noted ", markers)}
			})
			b.model.Limit(9000)
			for i := range 8 {
				marker := fmt.Sprintf("message%dx", i)
				owner.ask(marker+strings.Repeat(" words", 1500), "Noted", marker)
			}
			tooLong := slices.DeleteFunc(b.model.Refusals(), func(refusal string) bool {
				return strings.Contains(refusal, "/v1/responses") || strings.Contains(refusal, "signature")
			})
			if len(tooLong) != 1 {
				t.Errorf("the server refused with %q", tooLong)
			}
		})
	}
}

func TestGroqsPlanLimitIsNamedWhenNothingFitsIt(t *testing.T) {
	b, owner := withProvider(t, model.Groq)
	b.model.Limit(6000)
	owner.ask(strings.Repeat("words ", 5000), "plan allows only 6,000 tokens a minute")
	owner.ask("a short one", "You said", "a short one")
}

func TestGeminisWaitIsKeptAndItsDailyQuotaToldAtOnce(t *testing.T) {
	const wait = 1500 * time.Millisecond
	b, owner := withProvider(t, model.Gemini)
	freeAt := sync.OnceValue(func() time.Time { return time.Now().Add(wait) })
	b.model.Script(func(r model.Request) model.Response {
		if time.Now().Before(freeAt()) {
			return model.GeminiRateLimit(wait)
		}
		return obey(r)
	})
	owner.sync()
	b.model.Script(func(model.Request) model.Response { return model.GeminiDailyQuota() })
	owner.ask("one more", "quota for today is used up")
	if n := len(b.model.Requests()); n != 3 {
		t.Errorf("%d requests, want two for the answer and one for the quota", n)
	}
}

func TestModelIsToldOfACallThatGroqRefusedAndTriesAgain(t *testing.T) {
	b, owner := withProvider(t, model.Groq)
	b.model.Script(func(r model.Request) model.Response {
		switch text := r.Last().Text; {
		case strings.Contains(text, "'make_tea' which was not in request.tools"):
			return model.Response{Text: "I cannot make tea."}
		case strings.Contains(text, "Failed to call a function"):
			return model.Response{Calls: []model.Call{{Name: "make_tea", Input: "{}"}}}
		}
		return model.Response{Calls: []model.Call{{Name: "read_file", Input: `{"path":`}}}
	})
	owner.ask("tea, please", "I cannot make tea.")

	b.model.Script(obey)
	owner.ask("call make_tea {}", "kept making tool calls that its server refused")
	b.model.Script(model.Echo)
	owner.sync()
	wantNot(t, "a later request", string(b.lastRequest().Body), "request.tools")
	wantNot(t, "the chat", owner.transcript(), "request.tools")
}

func TestModelIsToldOfACallThatALocalServerLost(t *testing.T) {
	b, owner := withProvider(t, model.LlamaServer)
	b.model.Script(func(r model.Request) model.Response {
		if strings.Contains(r.Last().Text, "Call an offered tool") {
			return model.Response{Text: "Second try."}
		}
		return model.Response{Lost: true}
	})
	owner.ask("remind me", "Second try.")
}

func TestDeepSeekGetsItsReasoningBackAndAnEmptyOneWhereThereWasNone(t *testing.T) {
	b, owner := withProvider(t, model.DeepSeek)
	b.model.Script(func(r model.Request) model.Response {
		response := obey(r)
		if len(response.Calls) > 0 {
			response.Reasoning = "I should look."
		}
		return response
	})
	owner.ask("call list_files {}", "Results:")
	owner.sync()
	owner.sync()
	want(t, "the request", string(b.lastRequest().Body),
		`"reasoning_content":"I should look."`, `"reasoning_content":""`)
	wantNot(t, "the chat", owner.transcript(), "I should look")
	b.wantRefusals("reasoning_content")
}

func TestOpenAIStoresNothingAndGetsItsEncryptedReasoningBack(t *testing.T) {
	b, owner := withProvider(t, model.OpenAI)
	owner.ask("call list_files {}", "Results:")
	owner.sync()
	want(t, "the request", string(b.lastRequest().Body), `"store":false`, `"strict":false`,
		`"encrypted_content":"sealed-rs_1"`, `"encrypted_content":"sealed-rs_2"`, `"phase":"final_answer"`)
	b.wantRefusals("/v1/responses")
}

func TestClaudeOnOpenRouterIsAskedToCache(t *testing.T) {
	_, owner := withProvider(t, model.OpenRouter)
	owner.sync()
	owner.sync()
	wantNot(t, "the usage", owner.ask("/usage", "from cache").Text, "(0% from cache)")
}

func TestRefusedSamplingSettingCostsOneRequest(t *testing.T) {
	for _, c := range []struct {
		provider model.Provider
		refusals []string
	}{
		{model.OpenAI, []string{"/v1/responses", "temperature"}},
		{model.Anthropic, []string{"temperature"}},
		{model.OpenRouter, []string{"temperature"}},
		{model.Gemini, []string{"Penalty"}},
	} {
		t.Run(c.provider.Name, func(t *testing.T) {
			b, owner := withProvider(t, c.provider)
			b.write("SOUL.md", "---\ntemperature: 0.3\npresence_penalty: 1\ntop_p: 0.9\n---\n")
			owner.sync()
			owner.sync()
			want(t, "the request", string(b.lastRequest().Body), `"top_p":0.9`)
			b.wantRefusals(c.refusals...)
		})
	}
}

func TestStaleThinkingCostsOneRequestAndLaterThinkingIsKept(t *testing.T) {
	b, owner := withProvider(t, model.Anthropic)
	owner.ask("call list_files {}", "Results:")
	b.write("SOUL.md", "Be brief.")
	owner.ask("call list_files {}", "Results:")
	owner.sync()
	if n := strings.Count(string(b.lastRequest().Body), `"type":"thinking"`); n != 2 {
		t.Errorf("%d thinking blocks went back, want the two since the prompt changed", n)
	}
	b.wantRefusals("signature")
}

func TestReasoningInAnyTagStaysOutOfTheChat(t *testing.T) {
	b, _, owner := onTelegram(t)
	for i, written := range []string{
		"<thinking>plan</thinking>%s",
		"<think>plan</think><final>%s</final><|im_end|>",
		"<|channel>thought\nplan<channel|>%s",
	} {
		answer := fmt.Sprint("Hello ", i)
		b.model.Script(func(model.Request) model.Response { return model.Response{Text: fmt.Sprintf(written, answer)} })
		if got := owner.ask("hi", answer).Text; got != answer {
			t.Errorf("%q is shown as %q", written, got)
		}
	}
}

func TestToolsPastAProvidersLimitStayWithinReach(t *testing.T) {
	tools := sdk.NewServer(&sdk.Implementation{Name: "large"}, nil)
	for n := range 200 {
		schema := json.RawMessage(`{"type":"object","properties":{"code":{"type":"string","pattern":"^(?!x)"}}}`)
		tools.AddTool(&sdk.Tool{Name: fmt.Sprint("tool_", 1000+n), InputSchema: schema}, repeatInput)
	}
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil))
	t.Cleanup(server.Close)
	b, owner := withProvider(t, model.Groq, "BRIDGE_MCP_BIG_URL="+server.URL, "BRIDGE_MCP_BIG_READ_ONLY=*")
	owner.ask(`call load_tools {"name":"mcp_big"}`, "Results:", "mcp_big__tool_1199")
	offered := strings.Join(b.lastRequest().Tools, " ")
	want(t, "the tools", offered, "add_reminder", "call_by_name")
	wantNot(t, "the tools", offered, "tool_1199")
	owner.ask(`call load_tools {"name":"mcp_big__tool_1199"}`, "Results:", `"code"`)
	owner.ask(`call call_by_name {"name":"mcp_big__tool_1199","input":"{\"code\":\"a\"}"}`, `got {"code":"a"}`)
}

func repeatInput(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	said := &sdk.TextContent{Text: "got " + string(call.Params.Arguments)}
	return &sdk.CallToolResult{Content: []sdk.Content{said}}, nil
}
