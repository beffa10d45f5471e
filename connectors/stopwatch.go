package connectors

import (
	"sync/atomic"
	"time"
)

// A Stopwatch tells the gateway how long a call's statement has been with the database.
// A connector runs it only while it has a connection, since waiting for one costs the database nothing.
// Start and Stop do nothing on a nil one.
type Stopwatch struct {
	started atomic.Int64 // since epoch; 0 while it is stopped
}

var epoch = time.Now()

// Start starts it from zero.
func (s *Stopwatch) Start() {
	if s != nil {
		s.started.Store(int64(time.Since(epoch)))
	}
}

// Stop puts it back to zero.
func (s *Stopwatch) Stop() {
	if s != nil {
		s.started.Store(0)
	}
}

// Elapsed may be called while the statement runs.
func (s *Stopwatch) Elapsed() time.Duration {
	started := time.Duration(s.started.Load())
	if started == 0 {
		return 0
	}
	return time.Since(epoch) - started
}
