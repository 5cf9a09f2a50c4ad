package search

import (
	"context"
	"slices"
	"strings"
	"time"

	"bridge/agent/trust"
	"bridge/db"
)

// ranked is a passage that has been copied out of its corpus. Its hit lacks the text, and what only a message's row has.
type ranked struct {
	Hit
	// whole is the text that it is a part of. For a message there is only that text's digest.
	whole    string
	digest   uint64
	from, to int32
}

func (c *corpus) copyOut(b candidate) ranked {
	p := c.passages[b.at]
	it, s := p.item, p.item.source
	hit := Hit{
		Kind: s.kind, ID: it.id, Title: s.title, Speaker: c.speakers[it.speaker], At: time.Unix(it.at, 0), Match: b.Match,
		From: trust.Of(s.outside || it.private, it.private),
	}
	return ranked{Hit: hit, whole: s.text, digest: it.digest, from: p.from, to: p.to}
}

// read makes hits of passages. Messages are read again with the scope's conditions, since only their rows show that
// they have been scrubbed or erased.
func (x *Index) read(ctx context.Context, q *db.Queries, c *corpus, scope Scope, best []ranked) (hits []Hit, err error) {
	asked := db.ListFoundMessagesParams{Workspace: scope.Dialog.WorkspaceID, Person: scope.Dialog.PersonID, ChatGroup: scope.Dialog.GroupID}
	for _, b := range best {
		if b.Kind == Message {
			asked.Ids = append(asked.Ids, b.ID)
		}
	}
	var rows []db.ListFoundMessagesRow
	if len(asked.Ids) > 0 {
		if rows, err = q.ListFoundMessages(ctx, asked); err != nil {
			return nil, err
		}
	}
	for _, b := range best {
		hit, whole := b.Hit, b.whole
		if hit.Kind == Message {
			i := slices.IndexFunc(rows, func(row db.ListFoundMessagesRow) bool { return row.ID == hit.ID })
			if i < 0 || c.digest(rows[i].Text) != b.digest || rows[i].LocalOnly != hit.From.IsPrivate() {
				return nil, errStale
			}
			row := rows[i]
			whole, hit.Dialog, hit.Title, hit.AboutFact = row.Text, row.DialogID, row.Title, row.AboutFact
			// To the asker, the turns of others in a group are outside text.
			hit.From = trust.Of(row.Outside || c.key.group != 0 && row.PersonID != scope.Person, row.LocalOnly)
			if hit.Speaker == "" {
				hit.Speaker = string(row.Role)
			}
		}
		hit.Text = strings.TrimSpace(x.Redactor.Part(whole, int(b.from), int(b.to)))
		hits = append(hits, hit)
	}
	return hits, nil
}
