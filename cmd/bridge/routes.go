package main

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"time"

	"bridge/agent/feature"
	"bridge/config"
	"bridge/console/api"
	"bridge/console/httpchat"
	"bridge/console/web"
	"bridge/internal/text"
	"bridge/ops/doctor"
)

// routes joins the HTTP API and the console to an instance that has not started yet.
func (g *generation) routes(current func() bool) http.Handler {
	routes := http.NewServeMux()
	apiChats := httpchat.New(api.Channel, g.db)
	parts := api.Parts{
		Services: g.agent.Services(), Token: g.HTTP.Token, Chats: apiChats, Inbox: g.relay.Attach(apiChats, g.agent),
		Health: g.relay.Health,
	}
	for _, adapter := range g.served {
		parts.Channels = append(parts.Channels, adapter.Name())
	}
	g.agent.Install(feature.Feature{Tidy: g.db.PruneHTTPReplies})
	api.Mount(routes, parts)
	webChats := httpchat.New(web.Channel, g.db)
	routes.Handle("/", web.New(web.Parts{
		Services: g.agent.Services(), Settings: g.Config, Models: g.agent.Models,
		Chats: webChats, Inbox: g.relay.Attach(webChats, g.agent), Health: g.relay.Health,
		Resend: g.relay.Resend, TestModel: g.testModel, SetSecret: g.storeSecret, Current: current,
	}))
	return routes
}

const answerWithin = 5 * time.Second

func (g *generation) testModel(ctx context.Context, say *text.Printer, settings config.LLM) (finding string, passed bool) {
	// A model may take minutes to load, but a server that runs answers a listing at once, even if with a refusal.
	listing, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	if _, err := listModels(listing, settings); err != nil && listing.Err() != nil {
		return say.Sprintf("the server does not answer; check its address, and that it runs"), false
	}
	tested := doctor.TestModel(ctx, say, g.newTestModel(settings))
	return tested.Text, tested.Verdict != doctor.Failed
}

// signIn makes links to this process's console. A guest has none, so its links use the address in the settings.
func (r *runner) signIn(g *generation) web.Links {
	return web.Links{DB: g.db, Settings: g.HTTP, Bound: r.web.Bound}
}

// offerConsole prints the owner's link, but only at a terminal. Any other output may end up in a log.
func (r *runner) offerConsole(ctx context.Context) error {
	if !isTerminal(os.Stdout) {
		slog.Info(say.Sprintf("For a link to the console, run `bridge chat /console`."))
		return nil
	}
	g := r.current()
	owner, err := g.db.GetOwner(ctx)
	if err != nil {
		return err
	}
	link, err := r.signIn(g).Make(ctx, g.db.Queries, owner.ID)
	if err == nil {
		_, err = say.Fprintf(os.Stdout, "Open the console with this link. It works once, for 15 minutes; /console gives another:\n%s\n", link)
	}
	return err
}
