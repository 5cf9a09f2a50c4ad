package mail

import (
	"runtime/debug"
	"sync"
	"time"
)

const (
	largeBytes = 4 << 20
	// For thriftyFor after a large file, the heap may grow by thriftyPercent between collections.
	thriftyPercent, thriftyFor = 20, time.Minute
)

// thrift is the timer that gives the collector its usual pace back.
var thrift struct {
	sync.Mutex
	end *time.Timer
}

// makeRoomFor keeps a large file from costing several times its size. A send reads its files three times, and the
// collector would by itself let as much garbage pile up as there is in use.
func makeRoomFor(size int64) {
	if size < largeBytes {
		return
	}
	debug.FreeOSMemory()
	thrift.Lock()
	defer thrift.Unlock()
	if thrift.end != nil {
		thrift.end.Reset(thriftyFor)
		debug.SetGCPercent(thriftyPercent)
		return
	}
	usual := debug.SetGCPercent(thriftyPercent)
	thrift.end = time.AfterFunc(thriftyFor, func() { debug.SetGCPercent(usual) })
}
