package sqlsource

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// lockedSchema is a SQL source in a lock.
type lockedSchema struct {
	Variant        string `json:"variant"` // a key of Driver.Variants
	catalog.Locked `json:",inline"`
}

// Snapshot implements connectors.Snapshotter.
func (s *Source) Snapshot(ctx context.Context, _ []*schema.Grant) (jsontext.Value, error) {
	snap, err := s.catalogs.get(ctx, s.sessionFor(s.config.Grant).pool(), freshness{since: time.Now()})
	if err != nil {
		return nil, err
	}
	locked := lockedSchema{Locked: *snap.catalog.Lock()}
	for name, dialect := range s.driver.Variants {
		if dialect == snap.catalog.Dialect {
			locked.Variant = name
		}
	}
	return connectors.WriteSnapshot(locked, catalog.LockOptions())
}

// Offline implements connectors.Snapshotter. The result differs from s only in its connections, so the same guard judges.
func (s *Source) Offline(snapshot jsontext.Value) (connectors.Connector, error) {
	var locked lockedSchema
	if err := connectors.ReadSnapshot(snapshot, &locked, catalog.LockOptions()); err != nil {
		return nil, err
	}
	opened, err := locked.Open(cmp.Or(s.driver.Variants[locked.Variant], s.driver.Dialect))
	if err != nil {
		return nil, err
	}
	driver := Driver{Name: s.driver.Name, Dialect: s.driver.Dialect, SelectValues: s.driver.SelectValues}
	driver.Connect = func(context.Context) (Conn, error) { return lockedConn{catalog: opened}, nil }
	return New(s.config, driver, s.log)
}

// lockedConn answers what an inspection asks of a database. It has none of the methods that run a statement.
type lockedConn struct {
	Conn
	catalog *catalog.Catalog
}

func (c lockedConn) Catalog(context.Context) (*catalog.Catalog, error) { return c.catalog, nil }

func (lockedConn) Stamp(context.Context) (string, error)     { return "locked", nil }
func (lockedConn) Prepare(context.Context, *Statement) error { return nil }
func (lockedConn) Broken() bool                              { return false }
func (lockedConn) Close()                                    {}

func (lockedConn) Privileges(context.Context, []*bind.Table) ([]connectors.Finding, error) {
	return nil, nil
}
