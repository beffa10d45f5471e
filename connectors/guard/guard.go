// Package guard holds the SQL rules, written once for all dialects. It does no I/O.
package guard

import (
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Database holds what the guards of one catalog share.
type Database struct {
	Catalog *catalog.Catalog
	open    *bind.Binder // restricts nothing
	reaches sync.Map     // *catalog.Table → *bind.Reach
	guards  sync.Map     // *schema.Policy → *Guard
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
func (db *Database) Guard(policy *schema.Policy) (g *Guard, made bool) {
	if known, ok := db.guards.Load(policy); ok {
		return known.(*Guard), false
	}
	stored, raced := db.guards.LoadOrStore(policy, &Guard{bind.New(db.Catalog, policy, reader{db}), db})
	return stored.(*Guard), !raced
}

type reader struct{ *Database }

func (g *Guard) columnsOf(b *bind.Table) []column {
	columns := make([]column, len(b.Shown))
	for i, c := range b.Shown {
		columns[i] = column{name: c.Name, key: g.Catalog.Dialect.Fold(c.Name), class: c.Class, base: c.Column, visibility: c.Visibility, rule: c.Rule, fails: b.View || c.Computed()}
	}
	return columns
}

func (g *Guard) isRuleName(name string) bool {
	for _, layer := range g.Policy.Layers {
		for _, rule := range layer.Columns {
			if strings.HasSuffix(rule.Key, "."+strings.ToLower(name)) {
				return true
			}
		}
	}
	return false
}
