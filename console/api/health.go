package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bridge/channels"
	"bridge/db"
)

const checkTimeout = 2 * time.Second

// isConnected reports whether a channel is connected. An adapter reports that it is not once its
// platform has been silent for too long.
func isConnected(healths []db.ListHealthRow, channel string) bool {
	return slices.ContainsFunc(healths, func(h db.ListHealthRow) bool {
		return h.Channel == channel && h.Running && h.State == channels.Connected
	})
}

// ready needs no token, so it gives no detail.
func (a *api) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	healths, err := a.Health(ctx, a.DB.Queries)
	if err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	for _, channel := range a.Channels {
		if !isConnected(healths, channel) {
			http.Error(w, channel+" is not connected; /status says why", http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}

func (a *api) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{a})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the database at each scrape, so that answering a message counts nothing.
type collector struct{ *api }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*checkTimeout)
	defer cancel()
	waiting := prometheus.NewDesc("bridge_waiting", "What waits, on all instances.", []string{"queue"}, nil)
	if err := c.collect(ctx, metrics, waiting); err != nil {
		metrics <- prometheus.NewInvalidMetric(waiting, err)
	}
}

func (c collector) collect(ctx context.Context, metrics chan<- prometheus.Metric, waiting *prometheus.Desc) error {
	queues, err := c.DB.CountQueues(ctx)
	if err != nil {
		return err
	}
	healths, err := c.Health(ctx, c.DB.Queries)
	if err != nil {
		return err
	}
	usage, err := c.DB.SumUsage(ctx, db.SumUsageParams{Everyone: true})
	if err != nil {
		return err
	}
	refused := prometheus.NewDesc("bridge_replies_refused", "Replies that a platform has refused for good.", nil, nil)
	connected := prometheus.NewDesc("bridge_channel_connected", "Whether a channel hears from its platform.", []string{"channel"}, nil)
	tokens := prometheus.NewDesc("bridge_tokens_total", "Tokens used. Input includes cached.", []string{"profile", "kind"}, nil)
	cost := prometheus.NewDesc("bridge_cost_total", "What they cost, at the set prices.", []string{"profile"}, nil)
	counts := map[string]int64{"messages": queues.Messages, "replies": queues.Replies, "cards": queues.Cards, "turns": queues.Turns}
	for queue, count := range counts {
		metrics <- prometheus.MustNewConstMetric(waiting, prometheus.GaugeValue, float64(count), queue)
	}
	metrics <- prometheus.MustNewConstMetric(refused, prometheus.GaugeValue, float64(queues.Refused))
	for _, channel := range c.Channels {
		var up float64
		if isConnected(healths, channel) {
			up = 1
		}
		metrics <- prometheus.MustNewConstMetric(connected, prometheus.GaugeValue, up, channel)
	}
	for _, row := range usage {
		for kind, count := range map[string]int64{"input": row.Input, "cached": row.Cached, "output": row.Output} {
			metrics <- prometheus.MustNewConstMetric(tokens, prometheus.CounterValue, float64(count), row.Profile, kind)
		}
		metrics <- prometheus.MustNewConstMetric(cost, prometheus.CounterValue, row.Cost, row.Profile)
	}
	return nil
}
