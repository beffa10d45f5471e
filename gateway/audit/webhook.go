package audit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

const (
	queueLength  = 10_000
	senders      = 4
	postTimeout  = 2 * time.Second
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 2 * time.Second
	drainTimeout = 5 * time.Second
)

var errQueueFull = errors.New("the audit webhook's queue is full")

type post struct {
	url  string
	line []byte
}

// webhook posts lines from a bounded queue, at least once each.
type webhook struct {
	log     zerolog.Logger
	start   sync.Once
	queue   chan post
	client  *http.Client
	running sync.WaitGroup
	ctx     context.Context
	giveUp  context.CancelFunc
	dropped atomic.Uint64
}

func newWebhook(log zerolog.Logger) *webhook {
	w := &webhook{log: log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})}
	w.ctx, w.giveUp = context.WithCancel(context.Background())
	return w
}

func (w *webhook) enqueue(url string, line []byte) error {
	w.start.Do(func() {
		w.queue = make(chan post, queueLength)
		w.client = &http.Client{
			Timeout:       postTimeout,
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: senders},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		for range senders {
			w.running.Go(func() {
				for p := range w.queue {
					w.deliver(p)
				}
			})
		}
	})
	select {
	case w.queue <- post{url, line}:
		return nil
	default:
		w.dropped.Add(1)
		w.log.Error().Err(errQueueFull).Msg("audit.webhook_failed")
		return errQueueFull
	}
}

func (w *webhook) deliver(p post) {
	defer contain.Panic(nil)
	for backoff := firstBackoff; w.ctx.Err() == nil; backoff = min(2*backoff, lastBackoff) {
		status, err := w.send(p)
		if err == nil && status/100 == 2 {
			return
		}
		w.log.Error().Err(err).Int("status", status).Msg("audit.webhook_failed")
		if status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity {
			break // the fault is this line's, and it must not hold up the rest
		}
		select {
		case <-time.After(backoff):
		case <-w.ctx.Done():
		}
	}
	w.dropped.Add(1)
}

// send's errors hold no part of the URL, which is often the credential.
func (w *webhook) send(p post) (status int, err error) {
	request, err := http.NewRequestWithContext(w.ctx, http.MethodPost, p.url, bytes.NewReader(p.line))
	if err != nil {
		return 0, errors.New("audit.webhookUrl is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return 0, errors.New("no answer in time")
	} else if err != nil {
		return 0, errors.New("no connection")
	}
	defer response.Body.Close()
	io.CopyN(io.Discard, response.Body, 4096) // so that the connection is used again
	return response.StatusCode, nil
}

func (w *webhook) drain() {
	defer w.giveUp()
	if w.queue == nil {
		return
	}
	close(w.queue)
	defer time.AfterFunc(drainTimeout, w.giveUp).Stop()
	w.running.Wait()
	if dropped := w.dropped.Load(); dropped > 0 {
		log := w.log.Sample(nil)
		log.Error().Uint64("lines", dropped).Msg("audit.webhook_dropped")
	}
}
