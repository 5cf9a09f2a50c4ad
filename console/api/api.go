// Package api is Bridge's HTTP API. It acts as the owner, and changes things only through the
// action gate.
package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/console/httpchat"
	"bridge/db"
)

// Channel is the name under which the API's chats are stored.
const Channel = "api"

// Parts is what the API is made of.
type Parts struct {
	feature.Services
	// Token lets nobody in if it is empty.
	Token string
	Chats *httpchat.Channel
	Inbox channels.Inbox
	// Channels names those that this instance is set up to serve, and Health reports on all.
	Channels []string
	Health   func(context.Context, *db.Queries) ([]db.ListHealthRow, error)
}

type api struct {
	Parts
	huma.API
}

// Mount adds /healthz, /readyz, /metrics and /api/ to routes.
func Mount(routes *http.ServeMux, parts Parts) {
	a := &api{Parts: parts}
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	routes.HandleFunc("GET /readyz", a.ready)
	// Registering the operations takes time and memory, so it waits for the first request.
	guarded := a.guard(sync.OnceValue(a.handler))
	routes.Handle("/api/", guarded)
	routes.Handle("/metrics", guarded)
}

func (a *api) handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", a.metrics())
	settings := huma.DefaultConfig("Bridge", "1")
	settings.OpenAPIPath, settings.DocsPath, settings.SchemasPath, settings.CreateHooks = "/api/openapi", "", "", nil
	settings.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	settings.Security = []map[string][]string{{"token": {}}}
	a.API = humago.New(routes, settings)
	a.UseMiddleware(a.refuseLarge, a.adoptLanguage)
	a.addMessages()
	get(a, "/api/dialogs", "list-dialogs", "List dialogs", a.listDialogs)
	get(a, "/api/dialogs/{id}", "read-dialog", "Read a dialog", a.readDialog)
	a.addCards()
	get(a, "/api/modules", "list-modules", "List the modules that are on", a.listModules)
	for _, f := range a.Core.Features() {
		if f.Routes != nil {
			f.Routes(feature.API{API: a.API, Env: a.env, Do: a.do})
		}
	}
	return routes
}

// get registers an operation that reads.
func get[In, Out any](a *api, path, id, summary string, handle func(context.Context, *In) (*Out, error)) {
	huma.Register(a, huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary}, handle)
}

// refuseLarge refuses a body that is over its limit before huma reads it into a growing buffer.
// A body of no stated length is measured first, in pieces that are never copied.
func (a *api) refuseLarge(ctx huma.Context, next func(huma.Context)) {
	request, _ := humago.Unwrap(ctx)
	limit, length := ctx.Operation().MaxBodyBytes, request.ContentLength
	if limit > 0 && length < 0 {
		var pieces net.Buffers
		var err error
		for length = 0; length <= limit && err == nil; {
			piece, n := make([]byte, 64<<10), 0
			n, err = io.ReadFull(request.Body, piece)
			pieces = append(pieces, piece[:n])
			length += int64(n)
		}
		request.Body = io.NopCloser(io.MultiReader(&pieces, request.Body)) // The body repeats any read error.
	}
	if limit > 0 && length > limit {
		_ = huma.WriteErr(a, ctx, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than this route's limit of %d bytes", limit))
		return
	}
	next(ctx)
}

func (a *api) adoptLanguage(ctx huma.Context, next func(huma.Context)) {
	if request, _ := humago.Unwrap(ctx); httpchat.Language(request) != "" {
		owner, err := a.DB.GetOwner(ctx.Context())
		if err != nil || httpchat.AdoptLanguage(request, a.DB.Queries, &owner) != nil {
			_ = huma.WriteErr(a, ctx, http.StatusServiceUnavailable, "the database does not answer")
			return
		}
	}
	next(ctx)
}

func (a *api) guard(next func() http.Handler) http.Handler {
	want := sha256.Sum256([]byte(a.Token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if a.Token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			advice := "send the setting http.token as `Authorization: Bearer TOKEN`; `bridge secret set http.token` sets it"
			http.Error(w, advice, http.StatusUnauthorized)
			return
		}
		next().ServeHTTP(w, r)
	})
}

// env returns the owner's Env, in the dialog and workspace that the API's own chat is on.
func (a *api) env(ctx context.Context) (action.Env, error) {
	owner, err := a.DB.GetOwner(ctx)
	if err != nil {
		return action.Env{}, err
	}
	return a.Core.LocalEnv(ctx, Channel, owner)
}

// answer is the output of an operation that returns JSON.
type answer[T any] struct{ Body T }

// ModuleList names the modules that are on.
type ModuleList struct {
	Modules []string `json:"modules" nullable:"false"`
}

func (a *api) listModules(context.Context, *struct{}) (*answer[ModuleList], error) {
	list := ModuleList{Modules: []string{}}
	for _, f := range a.Core.Features() {
		if f.Module != "" {
			list.Modules = append(list.Modules, f.Module)
		}
	}
	return &answer[ModuleList]{list}, nil
}
