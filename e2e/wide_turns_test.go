package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bridge/e2e/fake"
)

const (
	busyChats = 1000
	// sustainFor is how long turns are counted, once each chat has had its first.
	sustainFor = 6 * time.Second
)

// sustainTurns keeps chats of the API busy, as that channel has no rate limit, and returns a table.
func sustainTurns(t *testing.B) string {
	var rows string
	for _, atOnce := range []int{50, busyChats} {
		var rates [2]float64
		for i := range rates {
			t.Run(fmt.Sprintf("turns/%d-at-once/%d-instances", atOnce, i+1), func(t *testing.B) {
				rates[i] = turnsASecond(t, i+1, atOnce)
				t.ReportMetric(rates[i], "turns/s")
			})
		}
		if rates != [2]float64{} {
			rows += fmt.Sprintf("| %d at a time | %.0f | %.0f |\n", atOnce, rates[0], rates[1])
		}
	}
	if rows == "" {
		return ""
	}
	return "| Turns a second in 1,000 chats | One instance | Two |\n|---|---|---|\n" + rows
}

// parrot is a model that keeps nothing, and answers "ping-N" with "pong-N".
func parrot(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var n int
	if at := bytes.LastIndex(body, []byte("ping-")); at >= 0 {
		_, _ = fmt.Sscanf(string(body[at:]), "ping-%d", &n)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":"pong-%d."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", n)
}

func turnsASecond(t *testing.B, instances, atOnce int) float64 {
	provider := httptest.NewServer(http.HandlerFunc(parrot))
	defer provider.Close()
	b := newBridge(t)
	b.set("BRIDGE_HTTP_TOKEN="+apiToken, "BRIDGE_LLM_BASE_URL="+provider.URL+"/v1")
	var addresses []string
	for range instances {
		b.start()
		addresses = append(addresses, b.address())
		defer func(server *bridge) { server.stop() }(&bridge{t: t, server: b.server})
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}, Timeout: fake.Patience}
	defer client.CloseIdleConnections()
	var sent atomic.Int64
	turn := func(chat int) {
		n := sent.Add(1)
		response, err := client.Do(posting(t.Context(), addresses[chat%instances], fmt.Sprint("ping-", n), fmt.Sprint(chat)))
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		if events, err := io.ReadAll(response.Body); !strings.Contains(string(events), fmt.Sprintf("pong-%d.", n)) {
			t.Errorf("turn %d got %q: %v", n, events, err)
		}
	}
	// Each client has its own chats, and goes through them until it is told to stop.
	converse := func(more func(turns int) bool) {
		var clients sync.WaitGroup
		for first := range atOnce {
			clients.Go(func() {
				for i := 0; more(i) && !t.Failed(); i++ {
					turn((first + i*atOnce) % busyChats)
				}
			})
		}
		clients.Wait()
	}
	converse(func(turns int) bool { return turns < busyChats/atOnce })
	began := time.Now()
	converse(func(int) bool { return time.Since(began) < sustainFor })
	return float64(sent.Load()-busyChats) / time.Since(began).Seconds()
}
