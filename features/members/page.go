package members

import (
	"context"
	_ "embed"
	"net/url"
	"slices"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
)

//go:embed settings.html
var settingsTemplate string

var pages = []feature.Page{{Path: "#access", Order: 10, Template: settingsTemplate, Show: feature.Showing(loadSettings)}}

type member struct {
	db.Person
	Accounts []string
}

// loadSettings lists everyone for the owner, and nobody for a member.
func loadSettings(ctx context.Context, env action.Env, _ url.Values) ([]member, error) {
	if !env.Person.IsOwner {
		return nil, nil
	}
	all := []member{{Person: env.Person}}
	rows, err := env.DB.ListIdentities(ctx)
	for _, row := range rows {
		if row.Identity.State != db.IdentityStateActive {
			continue
		}
		at := slices.IndexFunc(all, func(m member) bool { return m.ID == row.Person.ID })
		if at < 0 {
			at = len(all)
			all = append(all, member{Person: row.Person})
		}
		all[at].Accounts = append(all[at].Accounts, row.Identity.Channel+" "+row.Identity.Sender)
	}
	return all, err
}
