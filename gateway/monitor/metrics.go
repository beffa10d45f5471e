// Package monitor exports Prometheus metrics and OpenTelemetry traces.
// They hold names from the config, codes and counts: nothing that a caller or a source wrote.
package monitor

import (
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/gateway"
)

type metrics struct {
	server                  *http.Server
	calls, refused, reloads *prometheus.CounterVec
	duration                *prometheus.HistogramVec
	reloadSlow              prometheus.Gauge
	inFlight, lastReloadOK  prometheus.Gauge
}

func serveMetrics(g *gateway.Gateway, listener net.Listener) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("mcpolyglot_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &metrics{
		calls:   counter("calls_total", "Tool calls.", "tool", "decision", "code"),
		refused: counter("auth_failures_total", "Requests refused for their credentials.", "reason"),
		reloads: counter("config_reloads_total", "Attempts to reload the config.", "result"),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "call_duration_seconds", Help: "Time that a tool call took.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 10),
		}, []string{"tool"}),
		inFlight:     add.NewGauge(prometheus.GaugeOpts{Name: "calls_in_flight", Help: "Tool calls running now."}),
		reloadSlow:   add.NewGauge(prometheus.GaugeOpts{Name: "config_reload_slow", Help: "1 while a reload has been running for over two seconds."}),
		lastReloadOK: add.NewGauge(prometheus.GaugeOpts{Name: "config_last_reload_successful", Help: "0 while the config on disk is not the one in force."}),
	}
	m.lastReloadOK.Set(1)
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	add.NewCounterFunc(prometheus.CounterOpts{Name: "audit_failures_total", Help: "Audit lines that could not be written."},
		func() float64 { return float64(g.Health().AuditFailures) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "audit_webhook_dropped_total", Help: "Audit lines that the webhook never took."},
		func() float64 { return float64(g.Health().WebhookDropped) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "state_up", Help: "0 while the store of state.url does not answer."},
		func() float64 { return gauge(g.Health().StateUp) })

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	m.server = &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	contain.Go(func() { m.server.Serve(listener) })
	return m
}

func gauge(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
