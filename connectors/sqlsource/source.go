package sqlsource

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/puddle/v2"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Source is the connector for one SQL database.
type Source struct {
	config   *schema.Source
	driver   Driver
	log      zerolog.Logger
	queries  map[*schema.Query]*namedQuery
	catalogs catalogs

	mu        sync.Mutex
	pools     map[string]*pool // by agent; "" is the source's own
	connected sync.Once
	cancel    context.CancelFunc
}

// New makes a connector that connects on first use.
func New(config *schema.Source, driver Driver, log zerolog.Logger) (connectors.Connector, error) {
	s := &Source{config: config, driver: driver, log: log, queries: map[*schema.Query]*namedQuery{}, pools: map[string]*pool{}}
	s.catalogs.open, s.cancel = context.WithCancel(context.Background())
	s.catalogs.log = log.With().Str("id", config.ID).Logger()
	var problems schema.Problems
	for _, q := range config.Queries {
		named, err := readNamedQuery(q, driver.Dialect)
		if s.queries[q] = named; err != nil {
			problems = append(problems, schema.Problem{Origin: q.Origin, Message: err.Error()})
		}
	}
	if problems != nil {
		return nil, problems
	}
	return s, nil
}

// pool is a set of connections, and the count of statements that run on it.
type pool struct {
	*puddle.Pool[Conn]
	running atomic.Int64
}

func (s *Source) poolFor(g *schema.Grant) *pool {
	key := ""
	if g.OwnPool() {
		key = g.Agent
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[key] == nil {
		// NewPool fails only on a size below 1, which the schema rules out.
		conns, _ := puddle.NewPool(&puddle.Config[Conn]{Constructor: s.connect, Destructor: Conn.Close, MaxSize: int32(s.config.Pool.Max)})
		s.pools[key] = &pool{Pool: conns}
	}
	return s.pools[key]
}

const connectTimeout = 5 * time.Second

func (s *Source) connect(ctx context.Context) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := s.driver.Connect(ctx)
	if err != nil {
		return nil, connectors.Errorf(connectors.Unavailable, "Source %q cannot be reached: %v", s.config.ID, err)
	}
	s.connected.Do(func() {
		s.log.Info().Str("id", s.config.ID).Str("dialect", string(s.config.Kind)).Msg("connector.sql.connected")
		go s.closeIdle()
	})
	return conn, nil
}

func (s *Source) allPools() []*pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	pools := make([]*pool, 0, len(s.pools))
	for _, p := range s.pools {
		pools = append(pools, p)
	}
	return pools
}

func (s *Source) closeIdle() {
	idle := s.config.Pool.IdleTimeout
	ticker := time.NewTicker(max(idle/2, 10*time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-s.catalogs.open.Done():
			return
		case <-ticker.C:
			for _, p := range s.allPools() {
				p.dropIdle(idle)
			}
		}
	}
}

func (p *pool) dropIdle(longerThan time.Duration) {
	for _, conn := range p.AcquireAllIdle() {
		if conn.IdleDuration() >= longerThan {
			conn.Destroy()
		} else {
			conn.ReleaseUnused()
		}
	}
}

// with lends a connection to use. If the connection fails, as idle ones do when the database restarts,
// use runs again on a new one. So it must leave nothing behind when it fails in that way.
func (p *pool) with(ctx context.Context, use func(Conn) error) error {
	for retries := 2; ; retries-- {
		err := p.lend(ctx, use)
		if _, coded := errors.AsType[*connectors.Error](err); err == nil || coded {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if retries == 0 {
			return connectors.Errorf(connectors.Unavailable, "The connection to the database failed, and nothing was changed: %v", err)
		}
		p.Reset() // the others are as likely to be dead
	}
}

func (p *pool) lend(ctx context.Context, use func(Conn) error) error {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	returned := false
	defer func() {
		if !returned || conn.Value().Broken() {
			conn.Destroy()
		} else {
			conn.Release()
		}
	}()
	err = use(conn.Value())
	returned = true
	return err
}

// Close closes every connection.
func (s *Source) Close() {
	s.cancel()
	for _, p := range s.allPools() {
		p.Close()
	}
}
