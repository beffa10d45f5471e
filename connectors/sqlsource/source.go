package sqlsource

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Source is the connector for one SQL database.
type Source struct {
	config   *schema.Source
	driver   Driver
	log      zerolog.Logger
	queries  map[*schema.Query]*namedQuery
	catalogs catalogs
	key      *mask.Key

	mu        sync.Mutex
	pools     map[string]*pool // by agent; "" is the source's own
	connected sync.Once
	cancel    context.CancelFunc
}

// New makes a connector that connects on first use.
func New(config *schema.Source, driver Driver, log zerolog.Logger) (connectors.Connector, error) {
	s := &Source{config: config, driver: driver, log: log, queries: map[*schema.Query]*namedQuery{}, pools: map[string]*pool{}}
	s.key = mask.New(config.Key)
	s.catalogs.open, s.cancel = context.WithCancel(context.Background())
	s.catalogs.pool, s.catalogs.descriptions = s.newCatalogPool(), config.Descriptions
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

func (s *Source) poolFor(g *schema.Grant) *pool {
	key := ""
	if g.OwnPool() {
		key = g.Agent
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[key] == nil {
		s.pools[key] = s.newCallersPool()
	}
	return s.pools[key]
}

// A connection to a file holds its whole schema in our memory. So all callers draw on one set, which has no
// bound of its own, and keeps only as many as have been in use at once.
func (s *Source) isFile() bool { return s.config.Kind == schema.SQLite }

func (s *Source) newCatalogPool() *pool {
	if s.isFile() {
		return newPool(math.MaxInt32, s.connect)
	}
	return newPool(1, s.connect)
}

func (s *Source) newCallersPool() *pool {
	if s.isFile() {
		return s.catalogs.pool.share(s.config.Pool.Max)
	}
	return newPool(s.config.Pool.Max, s.connect)
}

func (s *Source) connect(ctx context.Context) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dial.Timeout(s.config.Connection))
	defer cancel()
	began := time.Now()
	conn, err := s.driver.Connect(ctx)
	if err != nil {
		failure := connectors.Errorf(connectors.Unavailable, "Source %q cannot be reached: %v", s.config.ID, err)
		// With a password command, the time may have gone to that.
		timedOut := s.config.Connection.PasswordCommand == nil && time.Since(began) >= dial.ConnectTimeout*9/10
		if timedOut && !errors.As(err, new(AfterLogin)) {
			return nil, unanswered{failure}
		}
		return nil, failure
	}
	s.connected.Do(func() {
		s.log.Info().Str("id", s.config.ID).Str("dialect", string(s.config.Kind)).Msg("connector.sql.connected")
		contain.Go(s.closeIdle)
	})
	return conn, nil
}

func (s *Source) allPools() []*pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	pools := []*pool{s.catalogs.pool}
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

// Close closes every connection.
func (s *Source) Close() {
	s.cancel()
	for _, p := range s.allPools() {
		p.Close()
	}
}
