package catalog

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Inventory returns the catalog's names, against which a policy's are checked.
func (c *Catalog) Inventory() *policy.Inventory { return c.inventory() }

func (c *Catalog) takeInventory() *policy.Inventory {
	inventory := &policy.Inventory{Section: "tables", Closed: c.isClosed, Items: make([]policy.Item, len(c.Tables))}
	for i, t := range c.Tables {
		columns := make([]string, len(t.Columns))
		for j, column := range t.Columns {
			columns[j] = column.Name
		}
		inventory.Items[i] = policy.Item{Name: t.Name, Columns: columns, Inherits: len(t.Parents) > 0 || t.Owner != nil}
	}
	return inventory
}

// isClosed reports whether a key names a system table or one of another database, which is hidden in any case.
func (c *Catalog) isClosed(key string) bool {
	schemaName, table, qualified := strings.Cut(key, ".")
	if !qualified {
		schemaName, table = "", key
	}
	if c.Dialect.OnlySchema != "" {
		return !qualified && c.Foreign("", table)
	}
	if !c.Dialect.SchemasAreDatabases {
		return c.Foreign(schemaName, table)
	}
	// A restriction may be meant for a table that shows: one of a database that the policy has opened, or a namesake at home.
	opened := slices.ContainsFunc(c.Tables, func(t *Table) bool { return strings.EqualFold(t.Name.Schema, schemaName) })
	return slices.Contains(c.Others, schemaName) && !opened && len(c.Named(table)) == 0
}
