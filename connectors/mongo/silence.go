package mongo

import (
	"context"
	"time"

	driver "go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

const (
	// Connections that have been idle for this long may have been forgotten by a NAT or a firewall.
	pingAfter   = time.Second
	pingTimeout = time.Second
)

// shedDeadConnections pings until a connection answers. The driver closes each that does not, and uses the one that did next.
func (s *session) shedDeadConnections(ctx context.Context) {
	for range max(s.source.Pool.Max, 1) {
		pinging, cancel := context.WithTimeout(ctx, pingTimeout)
		err := s.client.Ping(pinging, nil)
		cancel()
		if !isTimeout(err) || ctx.Err() != nil {
			return
		}
	}
}

const maxTimeExpired = 50

// blameSilence tells a frozen server from a slow query, which time out alike, by whether it answers a new client.
func (s *session) blameSilence(err error) error {
	if s.client == nil || !isTimeout(err) || hasCode(err, maxTimeExpired) {
		return err
	}
	probe, failure := driver.Connect(s.client.options)
	if failure != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	defer probe.Disconnect(ctx)
	if probe.Ping(ctx, nil) != nil && ctx.Err() != nil {
		return connectors.Errorf(connectors.Unavailable, "The database does not answer. Try again later.")
	}
	return err
}
