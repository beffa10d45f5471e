package monitor

import (
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
)

// Monitor is a gateway.Observer. With neither metrics nor traces on, it costs a call nothing.
type Monitor struct {
	metrics *metrics
	traces  *traces
}

// Start observes a gateway that is not serving yet. Metrics are for HTTP alone, because
// a client may start many stdio servers with one config, and they could not share a port.
func Start(g *gateway.Gateway, log zerolog.Logger) (*Monitor, error) {
	m := new(Monitor)
	if config := g.Config(); config.Transport.HTTP && config.Metrics.Listen != "" {
		listener, err := net.Listen("tcp", config.Metrics.Listen)
		if err != nil {
			return nil, fmt.Errorf("metrics.listen: %w", err)
		}
		m.metrics = serveMetrics(g, listener)
		log.Info().Stringer("address", listener.Addr()).Msg("metrics.listening")
	}
	m.traces = startTraces(g, log)
	g.Observe(m)
	return m, nil
}

// Close sends the spans that are waiting.
func (m *Monitor) Close() {
	if m.metrics != nil {
		m.metrics.server.Close()
	}
	if m.traces != nil {
		m.traces.close()
	}
}

// CallStarted implements gateway.Observer.
func (m *Monitor) CallStarted() {
	if m.metrics != nil {
		m.metrics.inFlight.Inc()
	}
}

// CallEnded implements gateway.Observer.
func (m *Monitor) CallEnded(tool string, trace gateway.Trace, e *audit.Entry) {
	var code string
	if e.Err != nil {
		code = e.Err.Code
	}
	if m.metrics != nil {
		m.metrics.inFlight.Dec()
		m.metrics.calls.WithLabelValues(tool, e.Decision(), code).Inc()
		m.metrics.duration.WithLabelValues(tool).Observe(time.Since(e.Start).Seconds())
	}
	if m.traces != nil {
		m.traces.record(tool, code, trace, e)
	}
}

// Refused implements gateway.Observer.
func (m *Monitor) Refused(reason string) {
	if m.metrics != nil {
		m.metrics.refused.WithLabelValues(reason).Inc()
	}
}

// ReloadSlow is told when a reload has run for long, and when that one has ended.
func (m *Monitor) ReloadSlow(slow bool) {
	if m.metrics == nil {
		return
	}
	m.metrics.reloadSlow.Set(gauge(slow))
	if slow {
		m.metrics.lastReloadOK.Set(0)
	}
}

// Reloaded counts an attempt to reload the config.
func (m *Monitor) Reloaded(taken bool) {
	if m.metrics == nil {
		return
	}
	result := "failure"
	if taken {
		result = "success"
	}
	m.metrics.reloads.WithLabelValues(result).Inc()
	m.metrics.lastReloadOK.Set(gauge(taken))
}
