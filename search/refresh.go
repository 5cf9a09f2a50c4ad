package search

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"bridge/db"
)

const (
	// These are how many are read in one query.
	dialogsAtOnce, artifactsAtOnce, vectorsAtOnce = 100, 20, 5000
	// mostRemoved is how many passages may be passed over before a corpus is built again, if they are also most of it.
	mostRemoved = 5000
)

// refreshing brings a corpus up to date, for the kinds that one query asks for.
type refreshing struct {
	*Index
	*corpus
	q     *db.Queries
	scope Scope
	query Query
	start time.Time
}

// late reports whether the rest is left to the next search.
func (r refreshing) late() bool { return r.query.Quick && time.Since(r.start) > quickLoading }

func (x *Index) refresh(ctx context.Context, q *db.Queries, c *corpus, scope Scope, query Query) error {
	for _, dialog := range x.takeRewritten(c) {
		if s := c.sources[sourceKey{kind: Message, id: dialog}]; s != nil {
			c.remove(s)
		}
	}
	if c.removed > max(mostRemoved, int32(len(c.passages))/2) {
		c.empty()
	}
	stored, err := q.GetSearchSources(ctx, db.GetSearchSourcesParams{
		Workspace: scope.Dialog.WorkspaceID, Person: scope.Dialog.PersonID, ChatGroup: scope.Dialog.GroupID,
		Dialogs: query.Kinds&Message != 0, Facts: query.Kinds&Fact != 0, Artifacts: query.Kinds&Artifact != 0,
	})
	if err != nil {
		return err
	}
	c.refreshes++
	r := refreshing{Index: x, corpus: c, q: q, scope: scope, query: query, start: time.Now()}
	factVersions := make([]int64, len(stored.Facts)) // A fact never changes.
	if err := r.readFacts(ctx, r.changed(Fact, stored.Facts, factVersions)); err != nil {
		return err
	}
	if err := r.readArtifacts(ctx, r.changed(Artifact, stored.Artifacts, stored.Versions)); err != nil {
		return err
	}
	if err := r.readDialogs(ctx, r.changed(Message, stored.Dialogs, stored.Heads)); err != nil {
		return err
	}
	if err := r.readFiles(ctx); err != nil {
		return err
	}
	for key, s := range c.sources {
		if query.Kinds&key.kind != 0 && s.seen != c.refreshes {
			c.remove(s)
		}
	}
	return r.readVectors(ctx, stored.NewestVector)
}

// change is a source that is new to the corpus, or has another version there.
type change struct{ id, version int64 }

// changed notes that some sources still exist, and returns those that must be read.
func (r refreshing) changed(kind Kind, ids, versions []int64) (changes []change) {
	for i, id := range ids {
		s := r.sources[sourceKey{kind: kind, id: id}]
		if s != nil {
			s.seen = r.refreshes
		}
		if s == nil || s.version != versions[i] && !r.isShown(s) {
			changes = append(changes, change{id, versions[i]})
		}
	}
	return changes
}

// isShown reports whether all that a dialog has gained is left out by the query, so that it need not be read yet.
func (r refreshing) isShown(s *source) bool {
	if s.kind != Message || s.id != r.scope.Dialog.ID || r.query.ShownFrom == 0 {
		return false
	}
	return len(s.items) > 0 && s.items[len(s.items)-1].id >= r.query.ShownFrom
}

func idsOf(changes []change) (ids []int64) {
	for _, c := range changes {
		ids = append(ids, c.id)
	}
	return ids
}

func (r refreshing) readFacts(ctx context.Context, changed []change) error {
	if len(changed) == 0 {
		return nil
	}
	facts, err := r.q.ListFactsToSearch(ctx, idsOf(changed))
	for _, f := range facts {
		s := r.open(source{sourceKey: sourceKey{kind: Fact, id: f.ID}, text: f.Text})
		r.add(&item{source: s, id: f.ID, at: f.CreatedAt.Unix()}, s.text)
	}
	return err
}

func (r refreshing) readArtifacts(ctx context.Context, changed []change) error {
	for some := range slices.Chunk(changed, artifactsAtOnce) {
		artifacts, err := r.q.ListArtifactsToSearch(ctx, idsOf(some))
		if err != nil {
			return err
		}
		for _, a := range artifacts {
			s := r.open(source{
				sourceKey: sourceKey{kind: Artifact, id: a.ID}, version: int64(a.Version), stamp: strconv.Itoa(int(a.Version)),
				title: a.Name, text: r.Redactor.Text(a.Body), outside: a.Outside,
			})
			r.add(&item{source: s, id: a.ID, at: a.CreatedAt.Unix()}, s.text)
		}
	}
	return nil
}

func (r refreshing) readDialogs(ctx context.Context, changed []change) error {
	slices.SortFunc(changed, func(a, b change) int { return cmp.Compare(b.version, a.version) })
	after := make([]int64, len(changed))
	for i, dialog := range changed {
		if s := r.sources[sourceKey{kind: Message, id: dialog.id}]; s != nil && len(s.items) > 0 {
			after[i] = s.items[len(s.items)-1].id
		}
	}
	// Each part is indexed while the next is read.
	var indexing sync.WaitGroup
	defer indexing.Wait()
	for some := range slices.Chunk(changed, dialogsAtOnce) {
		if r.late() {
			return nil
		}
		messages, err := r.q.ListMessagesToSearch(ctx, r.scope.Dialog.GroupID != nil, idsOf(some), after[:len(some)])
		if err != nil {
			return err
		}
		after = after[len(some):]
		indexing.Wait()
		indexing.Go(func() { r.addMessages(some, messages) })
	}
	return nil
}

func (c *corpus) addMessages(dialogs []change, messages []db.ListMessagesToSearchRow) {
	for _, dialog := range dialogs {
		key := sourceKey{kind: Message, id: dialog.id}
		if c.sources[key] == nil {
			c.open(source{sourceKey: key})
		}
		c.sources[key].version = dialog.version
	}
	c.passages = slices.Grow(c.passages, len(messages))
	for _, m := range messages {
		s := c.sources[sourceKey{kind: Message, id: m.DialogID}]
		c.add(&item{source: s, id: m.ID, at: m.CreatedAt.Unix(), speaker: c.speaker(m.Speaker), private: m.LocalOnly}, m.Text)
	}
}

// readVectors reads those of new items, and those that have been stored since the last search.
func (r refreshing) readVectors(ctx context.Context, newest int64) error {
	if r.Embedder == nil || newest == 0 {
		r.unread = nil
		return nil
	}
	if newest > r.newestVector && len(r.unread) < len(r.items) {
		keys, err := r.q.ListNewVectorKeys(ctx, r.newestVector, newest)
		if err != nil {
			return err
		}
		r.unread = append(r.unread, slices.DeleteFunc(keys, func(key string) bool { return r.items[key] == nil })...)
	}
	r.newestVector = newest
	// Each part is decoded while the next is read.
	var decoding sync.WaitGroup
	defer decoding.Wait()
	for len(r.unread) > 0 && !r.late() {
		keys := r.unread[:min(len(r.unread), vectorsAtOnce)]
		rows, err := r.q.ListVectors(ctx, keys, r.Embedder.Name())
		if err != nil {
			return err
		}
		if r.unread = r.unread[len(keys):]; len(r.unread) == 0 {
			r.unread = nil // An empty slice would keep its array.
		}
		decoding.Wait()
		decoding.Go(func() { r.addVectors(rows) })
	}
	return nil
}

func (c *corpus) addVectors(rows []db.ListVectorsRow) {
	for _, row := range rows {
		it := c.items[row.Key]
		if it == nil || it.source.stamp != row.Stamp || it.count == 0 {
			continue
		}
		for i, v := range decode(row.Vectors, min(int(it.count), mostEmbedded)) {
			c.passages[int(it.first)+i].vector = v
		}
	}
}
