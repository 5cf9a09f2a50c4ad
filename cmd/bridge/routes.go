package main

import (
	"net/http"

	"bridge/agent/feature"
	"bridge/console/api"
	"bridge/console/desk"
)

// routes joins the HTTP API to an instance that has not started yet.
func (g *generation) routes() http.Handler {
	routes := http.NewServeMux()
	front := desk.New(api.Channel, g.db)
	parts := api.Parts{
		Services: g.agent.Services(), Token: g.HTTP.Token, Desk: front, Inbox: g.relay.Attach(front, g.agent),
		Modules: g.instance.modules, Health: g.relay.Health,
	}
	for _, adapter := range g.served {
		parts.Channels = append(parts.Channels, adapter.Name())
	}
	g.agent.Install(feature.Feature{Tidy: g.db.PruneDeskReplies})
	api.Mount(routes, parts)
	return routes
}
