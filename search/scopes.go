package search

import (
	"runtime/debug"
	"time"
)

// idleLife is how long a scope stays in memory after its last search.
const idleLife = 30 * time.Minute

type scopeKey struct{ workspace, person, group int64 }

func (x *Index) corpusOf(scope Scope) *corpus {
	key := scopeKey{workspace: scope.Dialog.WorkspaceID}
	if scope.Dialog.PersonID != nil {
		key.person = *scope.Dialog.PersonID
	} else if scope.Dialog.GroupID != nil {
		key.group = *scope.Dialog.GroupID
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	c := x.corpora[key]
	if c == nil {
		c = newCorpus(key)
		// The timer knows only the key, since the runtime may keep a stopped timer until its time.
		c.idle = time.AfterFunc(idleLife, func() {
			x.drop(key)
			debug.FreeOSMemory()
		})
		x.corpora[key] = c
	}
	c.idle.Reset(idleLife)
	return c
}

func (x *Index) drop(key scopeKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if c := x.corpora[key]; c != nil {
		c.idle.Stop()
		delete(x.corpora, key)
	}
}

// Rewritten has the next search of each scope read some dialogs again, such as those that have been scrubbed.
func (x *Index) Rewritten(dialogs []int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, c := range x.corpora {
		c.rewritten = append(c.rewritten, dialogs...)
	}
}

func (x *Index) takeRewritten(c *corpus) (dialogs []int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	dialogs, c.rewritten = c.rewritten, nil
	return dialogs
}
