// Package mcp makes actions of the tools of MCP servers.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/redact"
)

// New returns a capability for each server, and starts none of them.
func New(servers map[string]config.MCPServer, logins Logins) feature.Feature {
	life, end := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var sources []action.Source
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		s := &server{MCPServer: servers[name], name: name, life: life, running: &running}
		s.tokens = &tokens{Logins: logins, name: name, address: s.URL}
		sources = append(sources, action.Source{Capability: s.capability(), Prefix: prefix(name), Actions: s.list})
	}
	return feature.Feature{Sources: sources, Close: func() {
		end()
		running.Wait()
	}}
}

func (s *server) capability() action.Capability {
	return action.Capability{Name: "mcp_" + s.name, Summary: cmp.Or(s.Description, "the tools of "+s.name), Owners: true}
}

// actionsOf orders the tools by name, so that the prompt is the same after a restart.
func (s *server) actionsOf(tools []*sdk.Tool) []*action.Action {
	byID := map[string]*action.Action{}
	for _, tool := range tools {
		declared, _ := json.Marshal(tool.InputSchema) // it was just decoded
		a := action.WithSchema(s.spec(tool), declared)
		byID[a.ID] = a
	}
	actions := slices.AppendSeq([]*action.Action{}, maps.Values(byID))
	slices.SortFunc(actions, func(a, b *action.Action) int { return strings.Compare(a.ID, b.ID) })
	return actions
}

func (s *server) spec(tool *sdk.Tool) action.Spec[json.RawMessage] {
	spec := action.Spec[json.RawMessage]{
		ID: actionID(s.name, tool.Name), Title: "Call tool", Description: tool.Description, Capability: s.capability(), Risk: action.High,
		Why: "I cannot tell what this tool changes.",
		Preview: func(_ context.Context, _ action.Env, in json.RawMessage) (action.Preview, error) {
			var indented bytes.Buffer
			err := json.Indent(&indented, in, "", "  ")
			preview := action.Preview{Preview: db.Preview{Target: s.name + ": " + tool.Name, Detail: indented.String()}, From: trust.Own}
			if s.URL != "" || holdsAddress(in) {
				preview.Hazard = action.CarriesOut
			}
			return preview, err
		},
		Apply: func(ctx context.Context, _ action.Env, in json.RawMessage) (action.Outcome, error) {
			result, err := s.call(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: in})
			if err != nil {
				return action.Outcome{}, err
			} else if result.IsError {
				return action.Outcome{}, errors.New(s.hideSecrets(resultText(result)))
			}
			return action.Outcome{Text: redact.Strict(s.tokens.known()).Known(resultText(result))}, nil
		},
	}
	if slices.Contains(s.ReadOnly, tool.Name) || slices.Contains(s.ReadOnly, "*") {
		spec.Risk = action.Read
	}
	return spec
}

// resultText keeps the text of a result, and names what else there was.
func resultText(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		part := "[Content that is not text is left out.]"
		switch c := content.(type) {
		case *sdk.TextContent:
			part = c.Text
		case *sdk.ResourceLink:
			part = c.Name + ": " + c.URI
		case *sdk.EmbeddedResource:
			if c.Resource != nil {
				part = c.Resource.URI + ":\n" + cmp.Or(c.Resource.Text, part)
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it was just decoded
		return string(structured)
	}
	return cmp.Or(strings.Join(parts, "\n"), "(empty)")
}

// plainAddress matches a URL, a network path or an IP address.
var plainAddress = lazy.Regexp(`(?i)[/\\]{2}|\b(https?|ftp|wss?):|\d+(\.\d+){3}|::[\da-f]|([\da-f]+:){7}`)

// dottedName captures the last part of a name that does not follow a slash, as a file's would.
var dottedName = lazy.Regexp(`(?:^|[^\pL\d_./-])(?:[\pL\d_-]+[.。．｡])+([\pL\d-]+)`)

// holdsAddress reports whether a string in the input could name another machine. A bare file
// name such as notes.md could.
func holdsAddress(input json.RawMessage) bool {
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		value, _ := token.(string)
		if plainAddress().MatchString(value) || slices.ContainsFunc(dottedName().FindAllStringSubmatch(value, -1), func(name []string) bool {
			top, _ := idna.Lookup.ToASCII(name[1])
			_, isDomain := publicsuffix.PublicSuffix("a." + top)
			return isDomain
		}) {
			return true
		}
	}
	return false
}
