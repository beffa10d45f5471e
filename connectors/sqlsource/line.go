package sqlsource

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

// On one connection, a slow statement and a dead peer look alike: both are silent. TCP's keepalives tell them apart
// only where no proxy or frozen process answers for the peer. So we ask the server itself, over a new connection.

// Remote is a Conn to a server.
type Remote interface {
	Line() *Line
	Ping(context.Context) error
	// EndIfIdle reports whether another connection's session is gone or has done nothing for a second, and then ends it.
	// It reports false if it cannot tell, as on another server behind the same address.
	EndIfIdle(ctx context.Context, session Session) (bool, error)
}

// Session names a connection as its server does.
type Session struct {
	Server, ID string
	// Pooled says that the server knows it only while it runs a statement. So a session also seems gone just as its reply is on the way.
	Pooled bool
}

var (
	// ErrSilent says that the server answers neither on a connection nor to a new one.
	ErrSilent = errors.New("the database does not answer")
	errLost   = errors.New("the network has lost the connection")
)

// StopTimeout is how long the server gets to accept that a statement is to be stopped. After that it is silent.
const StopTimeout = 2 * time.Second

// A Line is a connection's socket, and how long it has waited for the server.
type Line struct {
	Socket  net.Conn
	Session Session

	mu       sync.Mutex
	waits    int // counts up
	since    time.Time
	nextLook time.Duration // after since; 0 while it does not wait
	missed   bool          // in this wait, a pooled session has seemed gone
	cut      error
}

const firstLook = time.Second

// Wait runs an exchange with the server. If ctx ends, or the line is found dead, its reads and writes fail.
// The error says which it was. The connection is then of no more use, whatever exchange found.
func (l *Line) Wait(ctx context.Context, exchange func()) (interrupted error) {
	l.mu.Lock()
	l.waits++
	l.since, l.nextLook, l.missed = time.Now(), firstLook, false
	l.mu.Unlock()

	stop := context.AfterFunc(ctx, l.fail)
	exchange()
	if !stop() {
		interrupted = ctx.Err()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.nextLook = 0
	if l.cut != nil {
		return l.cut
	}
	return interrupted
}

// Dead reports whether an error of Wait leaves nothing to stop in the server.
func Dead(interrupted error) bool { return interrupted == ErrSilent || interrupted == errLost }

func (l *Line) fail() { l.Socket.SetDeadline(time.Now()) }

// A suspect is one wait of a line.
type suspect struct {
	*Line
	wait int
}

// due reports whether to ask about the line now. The pauses double, so a long statement is asked about only a few times.
func (l *Line) due() (suspect, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waited := time.Since(l.since)
	if l.nextLook == 0 || waited < l.nextLook {
		return suspect{}, false
	}
	l.nextLook = 2 * waited
	return suspect{l, l.waits}, true
}

// cutIf cuts the line for the reason that find gives, if it is still in the same wait.
// Meanwhile the line cannot leave that wait, so a session is never ended for being idle between two calls.
func (s suspect) cutIf(find func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits != s.wait || s.nextLook == 0 {
		return
	}
	s.cut = find()
	if s.cut != nil {
		s.fail()
	}
}

// judge takes the server's word for a direct session. A pooled one must seem gone twice, a second apart.
func (s suspect) judge(idle bool) error {
	confirmed := s.missed || !s.Session.Pooled
	s.missed = idle
	if !idle {
		return nil
	}
	if confirmed {
		return errLost
	}
	s.nextLook = time.Since(s.since) + firstLook
	return nil
}

// lineWatch looks after the lines that a pool has lent. One goroutine serves all calls, for as long as they keep coming.
type lineWatch struct {
	connect func(context.Context) (Conn, error)

	mu          sync.Mutex
	lines       map[*Line]struct{}
	awake, used bool
}

func (w *lineWatch) add(l *Line) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines[l], w.used = struct{}{}, true
	if !w.awake {
		w.awake = true
		contain.Go(w.patrol)
	}
}

func (w *lineWatch) remove(l *Line) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.lines, l)
}

func (w *lineWatch) patrol() {
	for awake := true; awake; {
		time.Sleep(firstLook / 4)
		var suspects []suspect
		suspects, awake = w.round()
		if len(suspects) > 0 {
			contain.Func(func() { w.ask(suspects) })()
		}
	}
}

func (w *lineWatch) round() (suspects []suspect, awake bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for l := range w.lines {
		if s, ok := l.due(); ok {
			suspects = append(suspects, s)
		}
	}
	w.awake, w.used = w.used || len(w.lines) > 0, false
	return suspects, w.awake
}

// unanswered is the failure of a connection that the server neither took nor refused.
type unanswered struct{ error }

func (e unanswered) Unwrap() error { return e.error }

// AfterLogin is the failure of a connection that was let in. However long it took, its peer is alive: it may be a full pooler.
type AfterLogin struct{ Cause error }

func (e AfterLogin) Error() string { return e.Cause.Error() }
func (e AfterLogin) Unwrap() error { return e.Cause }

func (w *lineWatch) ask(suspects []suspect) {
	conn, err := w.connect(context.Background())
	if errors.As(err, new(unanswered)) {
		for _, s := range suspects {
			s.cutIf(func() error { return ErrSilent })
		}
	}
	if err != nil { // a server that refuses, as for too many connections, is alive
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), StopTimeout)
	defer cancel()
	defer conn.Close()
	for _, s := range suspects {
		s.cutIf(func() error {
			if s.Session == (Session{}) || conn.Broken() {
				return nil
			}
			idle, _ := conn.(Remote).EndIfIdle(ctx, s.Session)
			return s.judge(idle)
		})
	}
}
