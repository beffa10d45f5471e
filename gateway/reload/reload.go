// Package reload gives a running gateway its changed config.
package reload

import (
	"context"
	"os"
	"reflect"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Files are polled, which works alike for symlink swaps, bind mounts and network file systems.
// A change is read once it has stood for one interval.
const pollInterval = 150 * time.Millisecond

// Watcher reloads on a signal, and when a file of the config changes.
type Watcher struct {
	Gateway *gateway.Gateway
	// Try, if set, comes before Load, which cannot be stopped. It fails for a config that would harm the server.
	Try     func(context.Context) error
	Load    func() (*schema.Resolved, error)
	Signals <-chan os.Signal
	Log     zerolog.Logger
	// Loaded is when the loading of the first config began.
	Loaded time.Time
	// Done is told the outcome of each attempt.
	Done func(taken bool)
	// Slow is told when an attempt has run for long, and when that one has ended.
	Slow func(bool)
}

// watch is the state of a Run.
type watch struct {
	*Watcher
	first   *schema.Resolved
	writers *writers
	seen    snapshot
	pending bool // the files as they were seen have yet to be evaluated
	warned  bool
	running *attempt // may be nil
}

// Run returns when ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	s := &watch{Watcher: w, first: w.Gateway.Config(), writers: watchWriters()}
	defer s.writers.close()
	s.see(look(s.first))
	s.pending = s.seen.changedSince(w.Loaded)
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.Signals:
			s.pending = true
			if s.running != nil && s.running.slow {
				s.supersede()
			}
		case result := <-s.running.ended():
			s.finish(result)
		case <-tick:
		}
		s.step(ctx)
	}
}

func (s *watch) see(files snapshot) {
	s.seen = files
	s.writers.follow(files)
}

func (s *watch) step(ctx context.Context) {
	if now := look(s.Gateway.Config()); !now.equal(s.seen) {
		s.see(now)
		s.pending = true
		s.supersede()
		return
	}
	writing := s.writers.busy()
	switch {
	case s.running != nil:
		s.reportIfSlow(s.running)
	case s.pending && !writing:
		s.pending, s.warned = false, false
		s.running = s.begin(ctx, s.seen)
	case s.pending && !s.warned:
		s.warned = true
		s.Log.Warn().Str("reason", "a config file is still open for writing").Msg("config.reload_waiting")
	}
}

func (s *watch) supersede() {
	if s.running != nil && s.running.slow {
		s.Log.Warn().Msg("config.reload_superseded")
	}
	s.drop(s.running)
	s.running = nil
}

func (s *watch) finish(result outcome) {
	began := s.running.began
	s.drop(s.running)
	s.running = nil
	if result.err == context.Canceled || !look(s.Gateway.Config()).equal(s.seen) {
		s.pending = true // it changed while we read it
		return
	}
	if !s.take(s.first, result.config, result.err) {
		return
	}
	// Files that were already watched keep the state that they were read in, so no change is missed.
	next := look(result.config)
	s.pending = s.pending || next.changedSince(began)
	for path := range next {
		if info, watched := s.seen[path]; watched {
			next[path] = info
		}
	}
	s.see(next)
}

func (w *Watcher) take(first, config *schema.Resolved, err error) bool {
	if err == nil {
		err = w.Gateway.Reload(config)
	}
	w.Done(err == nil)
	if err != nil {
		w.Log.Error().Err(err).Str("configHash", w.Gateway.Config().Hash).Msg("config.reload_failed")
		return false
	}
	w.Log.Info().Str("configHash", config.Hash).Msg("config.reloaded")
	if keys := fixedAtStart(first, config); keys != nil {
		w.Log.Warn().Strs("keys", keys).Msg("config.restart_needed")
	}
	return true
}

// fixedAtStart names the changed settings that a running server cannot follow.
func fixedAtStart(a, b *schema.Resolved) (keys []string) {
	for _, setting := range []struct {
		key  string
		a, b any
	}{
		{"server.name", a.Server.Name, b.Server.Name},
		{"server.version", a.Server.Version, b.Server.Version},
		{"transport.kind", a.Transport.HTTP, b.Transport.HTTP},
		{"transport.host", a.Transport.Host, b.Transport.Host},
		{"transport.port", a.Transport.Port, b.Transport.Port},
		{"transport.tls", a.Transport.TLS, b.Transport.TLS},
		{"state.url", a.StateURL, b.StateURL},
		{"state.path", a.StatePath, b.StatePath},
		{"metrics.listen", a.Metrics, b.Metrics},
	} {
		if !reflect.DeepEqual(setting.a, setting.b) {
			keys = append(keys, setting.key)
		}
	}
	return keys
}
