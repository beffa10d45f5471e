// Package audit writes one JSON line for each call, before its reply.
package audit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"sync"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Trail is what a process's audit logs share, across reloads.
type Trail struct {
	Session   string
	console   io.Writer
	webhook   *webhook
	randomKey string // keys argsHash under a config that has no key
}

// NewTrail starts a session. The console must be safe for concurrent use.
func NewTrail(console io.Writer, log zerolog.Logger) *Trail {
	return &Trail{Session: uuid.NewString(), console: console, webhook: newWebhook(log), randomKey: rand.Text()}
}

// Dropped counts the lines that the webhook never took.
func (t *Trail) Dropped() uint64 { return t.webhook.dropped.Load() }

// Close gives the webhook a last chance to take the lines that wait for it.
func (t *Trail) Close() { t.webhook.drain() }

// Log is the sinks of one config.
type Log struct {
	trail      *Trail
	config     schema.Audit
	configHash string
	hasher     *argsHasher
	file       *file
}

// Open fails if the config's file cannot be opened.
func (t *Trail) Open(config *schema.Resolved) (*Log, error) {
	l := &Log{trail: t, config: config.Audit, configHash: config.Hash, hasher: newArgsHasher(cmp.Or(config.Key.Reveal(), t.randomKey))}
	if config.Audit.Path == "" {
		return l, nil
	}
	l.file = &file{path: config.Audit.Path}
	return l, l.file.open()
}

var lines = sync.Pool{New: func() any { return new([]byte) }}

// Write hands the line to the operating system, so it outlives the process.
// If it fails, the call must not be answered with data.
func (l *Log) Write(e *Entry) error {
	url := l.config.WebhookURL.Reveal()
	if l.file == nil && !l.config.Console && url == "" {
		return nil
	}
	buffer := lines.Get().(*[]byte)
	defer lines.Put(buffer)
	line := e.appendLine((*buffer)[:0], l.trail.Session, l.configHash, l.hasher)
	if cap(line) <= 64<<10 {
		*buffer = line
	}
	beforeCommit := e.WriteID > 0 && e.Err == nil
	if l.file != nil {
		if err := l.file.write(line, beforeCommit); err != nil {
			return err
		}
	}
	if l.config.Console {
		if _, err := l.trail.console.Write(line); err != nil && l.file == nil {
			return err
		}
	}
	if url != "" {
		if err := l.trail.webhook.enqueue(url, bytes.Clone(line)); err != nil && l.file == nil && !l.config.Console {
			return err
		}
	}
	return nil
}

// Close closes the file. No Write may be running.
func (l *Log) Close() {
	if l.file != nil {
		l.file.close()
	}
}
