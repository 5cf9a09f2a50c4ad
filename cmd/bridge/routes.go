package main

import (
	"context"
	"log/slog"
	"net/http"
	"os"

	"bridge/agent/feature"
	"bridge/console/api"
	"bridge/console/httpchat"
	"bridge/console/web"
)

// routes joins the HTTP API and the console to an instance that has not started yet.
func (g *generation) routes() http.Handler {
	routes := http.NewServeMux()
	front := httpchat.New(api.Channel, g.db)
	parts := api.Parts{
		Services: g.agent.Services(), Token: g.HTTP.Token, Desk: front, Inbox: g.relay.Attach(front, g.agent),
		Modules: g.instance.modules, Health: g.relay.Health,
	}
	for _, adapter := range g.served {
		parts.Channels = append(parts.Channels, adapter.Name())
	}
	g.agent.Install(feature.Feature{Tidy: g.db.PruneDeskReplies})
	api.Mount(routes, parts)
	chat := httpchat.New(web.Channel, g.db)
	routes.Handle("/", web.New(web.Parts{
		Services: g.agent.Services(), Settings: g.Config, Models: g.agent.Models, Modules: g.instance.modules,
		Desk: chat, Inbox: g.relay.Attach(chat, g.agent), Health: g.relay.Health, Resend: g.relay.Resend, NewModel: g.newTestModel,
	}))
	return routes
}

// signIn gives links to this process's console, or from a guest to that of the settings.
func (r *runner) signIn(g *generation) web.Links {
	return web.Links{DB: g.db, Settings: g.HTTP, Bound: r.web.bound.Load}
}

// offerConsole prints the owner's link, but only at a terminal. Any other output is a log to someone.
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
