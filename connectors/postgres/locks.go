package postgres

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// The functions that print an expression, an index, a partition key or a view all lock the relations in it.
// With them, an open ALTER TABLE on any table would hold up the whole catalog. So only views are printed, and only unlocked ones.

// columnsIn is SQL for the quoted names of the table's columns that a stored expression reads, or that pass the further test.
// In the expression's tree a column is its number, and 0 is the whole row. A system column, such as tableoid, may tell of any.
func columnsIn(tree, table, alsoIf string) string {
	return `(SELECT string_agg(pg_catalog.quote_ident(a.attname), ' ' ORDER BY a.attnum) FROM pg_catalog.pg_attribute a
		WHERE a.attrelid = ` + table + ` AND a.attnum > 0 AND NOT a.attisdropped AND (` + tree + ` ~ (':varattno (0|-[0-9]+|' || a.attnum || ') ') OR ` + alsoIf + `))`
}

// lockedSQL selects the relations that cannot be read now, and the views above them. A lock that is only asked for blocks readers too.
const lockedSQL = `WITH RECURSIVE locked (oid) AS (
		SELECT relation FROM pg_catalog.pg_locks WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'
			AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
	UNION
		SELECT r.ev_class FROM locked JOIN pg_catalog.pg_depend d ON d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid = locked.oid
			JOIN pg_catalog.pg_rewrite r ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND r.oid = d.objid)
	SELECT oid FROM locked`

// definitionsSQL prints views, and row policies that may look a table up. It gives no text for what is locked. If print is false it gives none at all.
func definitionsSQL(print bool) string {
	printed, policiesPrinted := "false", "false"
	if print {
		printed = "c.oid NOT IN (" + lockedSQL + ")"
		policiesPrinted = `NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_policy'::regclass AND objid = p.oid
			AND refobjid IN (` + lockedSQL + `))`
	}
	return "SELECT c.oid, CASE WHEN " + printed + " THEN pg_catalog.pg_get_viewdef(c.oid) END FROM c WHERE relkind IN ('v', 'm') AND c.oid >= " + firstUserOID + `
		UNION ALL SELECT c.oid, (SELECT coalesce(string_agg(CASE WHEN ` + policiesPrinted + ` THEN pg_catalog.pg_get_expr(polqual, polrelid) ELSE '' END, ' OR '), 'false')
			FROM pg_catalog.pg_policy p WHERE polrelid = c.oid AND ` + policyMayLookUp + `) FROM c WHERE relrowsecurity`
}

const lockNotAvailable = "55P03"

// pastLocks runs a script whose views are printed by the given statement.
// A lock that is taken meanwhile fails it within a moment, and the next try knows of that lock.
func pastLocks(script func(definitions string) ([][][]string, error)) ([][][]string, error) {
	for range 4 {
		results, err := script(definitionsSQL(true))
		if connectors.CodeOf(err) != lockNotAvailable {
			return results, err
		}
	}
	return script(definitionsSQL(false))
}

// LockedRelations implements sqlsource.LockReporter.
func (c *conn) LockedRelations(ctx context.Context) (map[uint32]bool, error) {
	results, err := c.script(ctx, true, lockedSQL)
	if err != nil {
		return nil, err
	}
	locked := map[uint32]bool{}
	for _, row := range results[0] {
		locked[oid(row[0])] = true
	}
	return locked, nil
}
