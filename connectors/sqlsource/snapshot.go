package sqlsource

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// lockedSchema is a SQL source in a lock.
type lockedSchema struct {
	Variant string `json:"variant"` // a key of Driver.Variants
	// Others holds the server's other databases that some rule names.
	Others         []string `json:"otherDatabases"`
	catalog.Locked `json:",inline"`
}

// Snapshot implements connectors.Snapshotter.
func (s *Source) Snapshot(ctx context.Context, grants []*schema.Grant) (jsontext.Value, error) {
	snap, err := s.catalogs.get(ctx, s.sessionFor(s.config.Grant).pool(), freshness{since: time.Now()})
	if err != nil {
		return nil, err
	}
	if len(snap.locked) > 0 {
		return nil, fmt.Errorf("the view %s is locked, so its text cannot be read; try again later", snap.locked[0].Name)
	}
	locked := lockedSchema{Locked: *snap.catalog.Lock(), Others: namedAmong(snap.catalog.Others, grants)}
	for name, dialect := range s.driver.Variants {
		if dialect == snap.catalog.Dialect {
			locked.Variant = name
		}
	}
	return connectors.WriteSnapshot(locked, catalog.LockOptions())
}

// namedAmong returns the databases that begin a key of some grant's policy.
func namedAmong(databases []string, grants []*schema.Grant) []string {
	named := map[string]bool{}
	note := func(keys iter.Seq[string]) {
		for key := range keys {
			if database, _, qualified := strings.Cut(key, "."); qualified && slices.Contains(databases, database) {
				named[database] = true
			}
		}
	}
	for _, g := range grants {
		for _, layer := range g.Policy.Layers {
			note(maps.Keys(layer.Tables))
			note(maps.Keys(layer.Columns))
			note(maps.Keys(layer.Filters))
			note(maps.Keys(layer.Allowed))
		}
	}
	return slices.Sorted(maps.Keys(named))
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
	opened.Others = locked.Others
	driver := Driver{Name: s.driver.Name, Dialect: s.driver.Dialect, SelectValues: s.driver.SelectValues}
	driver.offline = true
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
