package mongo

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/description"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

// On one connection, a slow query and a dead peer look alike: both are silent. So we ask the server itself, over a new one.

var errLost = connectors.Errorf(connectors.Unavailable, "The connection to the database was lost. Try again.")

const (
	firstLook = time.Second
	// askTimeout is below connectTimeout, so that the driver has recorded no failure of a server that is only silent.
	askTimeout = 4 * time.Second
)

// A line is one cursor's wait for the server.
type line struct {
	ctx       context.Context // ends with the cursor
	cut       context.CancelCauseFunc
	options   *options.ClientOptions
	watched   bool
	stopwatch *connectors.Stopwatch

	mu    sync.Mutex
	timer *time.Timer
	wait  int // counts the commands
}

type lineKey struct{}

// monitor tells a line when its command has a connection, and which.
var monitor = &event.CommandMonitor{Started: func(ctx context.Context, started *event.CommandStartedEvent) {
	if l, ok := ctx.Value(lineKey{}).(*line); ok {
		l.sent(started)
	}
}}

// onLine runs work, and fails it with errLost if the server turns out not to be working on its command.
func (s *session) onLine(ctx context.Context, work func(context.Context) error) error {
	l := &line{options: s.client.options, watched: !s.unwatched, stopwatch: s.stopwatch}
	l.ctx, l.cut = context.WithCancelCause(ctx)
	defer l.end()
	err := work(context.WithValue(l.ctx, lineKey{}, l))
	if err != nil && context.Cause(l.ctx) == errLost {
		return errLost
	}
	return err
}

func (l *line) sent(started *event.CommandStartedEvent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wait++
	if l.wait == 1 {
		l.stopwatch.Start()
	}
	if l.timer != nil {
		l.timer.Stop()
	}
	behindBalancer := started.ServiceID != nil // a new connection may lead anywhere
	if !l.watched || started.ServerConnectionID == nil || behindBalancer {
		return
	}
	wait := l.wait
	l.timer = time.AfterFunc(firstLook, contain.Func(func() { l.watch(wait, started) }))
}

func (l *line) end() {
	l.cut(nil)
	l.stopwatch.Stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
}

// stillWaits reports whether the same command is unanswered after a pause.
func (l *line) stillWaits(wait int, pause time.Duration) bool {
	select {
	case <-l.ctx.Done():
		return false
	case <-time.After(pause):
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wait == wait
}

// watch asks about a command at doubling intervals, until it is answered or found lost.
func (l *line) watch(wait int, started *event.CommandStartedEvent) {
	address, _, _ := strings.Cut(started.ConnectionID, "[-") // as in host:27017[-3]
	direct := options.Client().SetHosts([]string{address}).SetDirect(true).SetConnectTimeout(connectTimeout)
	direct.AppName, direct.Auth, direct.TLSConfig, direct.Dialer = l.options.AppName, l.options.Auth, l.options.TLSConfig, l.options.Dialer
	connected, err := driver.Connect(direct)
	if err != nil {
		return
	}
	probe := &client{connected, direct}
	defer probe.disconnect()
	for pause := firstLook; !probe.lacks(l.ctx, *started.ServerConnectionID); pause *= 2 {
		if !l.stillWaits(wait, pause) {
			return
		}
	}
	if l.stillWaits(wait, firstLook) { // else the answer was on its way
		l.cut(errLost)
	}
}

// lacks reports whether the server is silent, or runs nothing for one of its connections. It is false if that cannot be told.
func (c *client) lacks(ctx context.Context, connection int64) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	// Any account may list its own operations.
	ids := op("$group", doc("_id", nil, "ids", op("$push", "$connectionId")))
	cursor, err := c.Database("admin").Aggregate(ctx, []bson.D{op("$currentOp", op("localOps", true)), ids})
	if unreached, ok := errors.AsType[topology.ServerSelectionError](err); ok {
		refuses := slices.ContainsFunc(unreached.Desc.Servers, func(s description.Server) bool { return s.LastError != nil })
		return !refuses // one that refuses, as for too many connections, is alive
	}
	var busy []struct{ IDs []int64 }
	if err != nil || cursor.All(ctx, &busy) != nil || len(busy) == 0 {
		return false
	}
	// A true list has at least this very operation.
	return len(busy[0].IDs) > 0 && !slices.Contains(busy[0].IDs, connection)
}
