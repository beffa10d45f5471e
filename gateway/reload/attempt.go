package reload

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// An attempt is one evaluation of the config. It runs beside the watcher, so that a newer file can supersede it.
type attempt struct {
	began time.Time
	slow  bool // it has been reported as such
	stop  context.CancelFunc
	done  chan outcome
}

type outcome struct {
	config *schema.Resolved
	err    error
}

// slowAfter is when an attempt shows in the log and the metrics. Until it ends, a revoked token still works.
const slowAfter = 2 * time.Second

func (w *Watcher) begin(ctx context.Context, files snapshot) *attempt {
	ctx, stop := context.WithCancel(ctx)
	a := &attempt{began: time.Now(), stop: stop, done: make(chan outcome, 1)}
	contain.Go(func() {
		config, err := w.evaluate(ctx, files)
		a.done <- outcome{config, err}
	})
	return a
}

func (w *Watcher) evaluate(ctx context.Context, files snapshot) (config *schema.Resolved, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the loader failed: %v", cause)
		}
	}()
	if w.Try != nil {
		if err := w.Try(ctx); err != nil {
			return nil, err
		}
	}
	// Only the files that were tried may be loaded here. The watcher sees the change too, and drops this outcome.
	if !look(w.Gateway.Config()).equal(files) {
		return nil, context.Canceled
	}
	return w.Load()
}

// ended is never ready when there is no attempt.
func (a *attempt) ended() <-chan outcome {
	if a == nil {
		return nil
	}
	return a.done
}

func (w *Watcher) reportIfSlow(a *attempt) {
	if a != nil && !a.slow && time.Since(a.began) > slowAfter {
		a.slow = true
		w.Log.Warn().Str("configHash", w.Gateway.Config().Hash).Msg("config.reload_slow")
		w.Slow(true)
	}
}

// drop ends an attempt, whether or not its evaluation has.
func (w *Watcher) drop(a *attempt) {
	if a == nil {
		return
	}
	a.stop()
	if a.slow {
		w.Slow(false)
	}
}
