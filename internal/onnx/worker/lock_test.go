package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestShortestJobGetsTheNextTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lock priorityLock
		var order []string
		var group sync.WaitGroup
		_ = lock.acquire(t.Context(), time.Hour)
		gone, cancel := context.WithCancel(t.Context())
		for i, length := range []time.Duration{time.Hour, time.Second, time.Minute, time.Second, 0} {
			ctx := t.Context()
			if length == 0 {
				ctx = gone
			}
			group.Go(func() {
				if lock.acquire(ctx, length) == nil {
					order = append(order, fmt.Sprint(i))
					lock.release()
				}
			})
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		lock.release()
		group.Wait()
		if want := []string{"1", "3", "2", "0"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}
