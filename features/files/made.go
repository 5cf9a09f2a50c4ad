package files

import (
	"crypto/sha256"
	"sync/atomic"
	"time"

	"bridge/agent/action"
	"bridge/internal/office"
)

// madeKept is how long a document stays in memory.
const madeKept = time.Minute

// lastMade keeps the latest document. A change is planned for its card, for the gate's check and for its apply,
// and the same input always gives the same bytes.
type lastMade struct{ atomic.Pointer[made] }

type made struct {
	key madeKey
	madeFile
}

// madeFile is a document's content, and the rows that were added to it, if any.
type madeFile struct {
	content []byte
	added   *office.Added
}

// madeKey has all that a document is made from.
type madeKey struct {
	stamp string
	input [sha256.Size]byte
}

// of calls build, unless that was last done for the same file, content and input. Nobody may change the result.
func (l *lastMade) of(c *change, in rewrite, build func() (madeFile, error)) (madeFile, error) {
	key := madeKey{stamp(c.name, c.old), sha256.Sum256(action.Keep(in))}
	if last := l.Load(); last != nil && last.key == key {
		return last.madeFile, nil
	}
	file, err := build()
	if err == nil {
		l.Store(&made{key, file})
		time.AfterFunc(madeKept, func() { l.forget(key) })
	}
	return file, err
}

func (l *lastMade) forget(key madeKey) {
	if last := l.Load(); last != nil && last.key == key {
		l.CompareAndSwap(last, nil)
	}
}
