// Package reload gives a running gateway its changed config.
package reload

import (
	"context"
	"fmt"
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
	Load    func() (*schema.Resolved, error)
	Signals <-chan os.Signal
	Log     zerolog.Logger
	// Loaded is when the loading of the first config began.
	Loaded time.Time
	// Done is told the outcome of each attempt.
	Done func(taken bool)
}

// Run returns when ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	first := w.Gateway.Config()
	writers := watchWriters()
	defer writers.close()
	seen := look(first)
	writers.follow(seen)
	pending, warned := seen.changedSince(w.Loaded), false
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.Signals:
			pending = true
		case <-tick:
		}
		now := look(w.Gateway.Config())
		if !now.equal(seen) {
			seen, pending = now, true
			writers.follow(seen)
			continue
		}
		if writing := writers.busy(); !pending || writing {
			if pending && !warned {
				warned = true
				w.Log.Warn().Str("reason", "a config file is still open for writing").Msg("config.reload_waiting")
			}
			continue
		}
		began := time.Now()
		config, err := w.load()
		if !look(w.Gateway.Config()).equal(seen) {
			continue // it changed while we read it
		}
		pending, warned = false, false
		if w.take(first, config, err) {
			// Files that were already watched keep the state that they were read in, so no change is missed.
			next := look(config)
			pending = next.changedSince(began)
			for path := range next {
				if info, watched := seen[path]; watched {
					next[path] = info
				}
			}
			seen = next
			writers.follow(seen)
		}
	}
}

func (w *Watcher) load() (config *schema.Resolved, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the loader failed: %v", cause)
		}
	}()
	return w.Load()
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
