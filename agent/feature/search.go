package feature

import (
	"context"
	"errors"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/search"
)

var searchedWith = map[search.Kind]string{
	search.Message: "dialogs", search.Fact: "memory", search.Artifact: "artifacts", search.Note: "files", search.Document: "documents",
}

// Find searches what env may see of the query's kinds, and gives each hit its whole mark. It refuses to run in a
// transaction, since it may wait for another search that needs the connection.
func (s Services) Find(ctx context.Context, env action.Env, query search.Query) (hits []search.Hit, more bool, err error) {
	if env.Tx != nil {
		return nil, false, errors.New("a search cannot run in a transaction")
	}
	for kind, capability := range searchedWith {
		if !env.May(action.Capability{Name: capability}) {
			query.Kinds &^= kind
		}
	}
	query.Zone, query.IsPrivate, query.ForModel = env.Zone, env.InView().IsPrivate(), env.Turn != nil
	query.MayReadPrivate = query.MayReadPrivate && env.MayReadReceived()
	hits, more, err = s.Search.Find(ctx, env.DB, search.Scope{Dialog: env.Dialog, Person: env.Person.ID, Folder: env.Folder}, query)
	for i := 0; err == nil && i < len(hits); i++ {
		if hits[i].Kind == search.Note {
			env.Folder, err = env.MarkedFolder(ctx)
			hits[i].From = hits[i].From.With(trust.OutsideIf(env.Folder.Marks.IsOutside(hits[i].Title)))
		}
	}
	return hits, more, err
}
