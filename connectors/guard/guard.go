// Package guard applies a policy to SQL, so that hidden tables, columns and rows do not exist for a statement.
// It is a pure function of policy, catalog and statement, and does no I/O. Each stage is a package below this one:
//
//	syntax → resolve → plain → rewrite → write → verify
//
// They work under what bind has made of the policy and the catalog. docs/guard.md describes them.
package guard

import (
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Database holds what the guards of one catalog share.
type Database struct {
	Catalog *catalog.Catalog
	open    *bind.Binder // restricts nothing
	reaches sync.Map     // *catalog.Table → *bind.Reach
	guards  sync.Map     // *policy.Policy → *Guard
	memory  memory
}

// Over prepares to guard the database that a catalog describes.
func Over(c *catalog.Catalog) *Database {
	db := &Database{Catalog: c}
	db.open = bind.New(c, nil, reader{db})
	return db
}

// Guard is one policy applied to one catalog. It is safe for concurrent use.
type Guard struct {
	*bind.Binder
	db *Database
}

// Guard returns the guard of a policy, and whether this call made it.
func (db *Database) Guard(p *policy.Policy) (g *Guard, made bool) {
	if known, ok := db.guards.Load(p); ok {
		return known.(*Guard), false
	}
	stored, raced := db.guards.LoadOrStore(p, &Guard{bind.New(db.Catalog, p, reader{db}), db})
	return stored.(*Guard), !raced
}
