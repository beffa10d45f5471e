package postgres

import (
	"context"
	"strings"
)

// Postgres has no version number for its schema. But a change to a catalog row gives that row a new xmin.

// firstUserOID is where the objects that initdb did not make begin.
const firstUserOID = "16384"

// smallPages is the size up to which no plan is much worse than another: 4 MB.
const smallPages = "512"

func versionSum(catalog, condition string) string {
	return "(SELECT sum(x.xmin::text::int8) || '/' || count(*) FROM pg_catalog." + catalog + " x WHERE " + condition + ")"
}

// tableVersion changes with any part of the table c that the guard reads.
var tableVersion = "concat(c.relnamespace, c.relname, c.relkind, " + strings.Join([]string{
	versionSum("pg_attribute", "attrelid = c.oid AND attnum > 0"), versionSum("pg_rewrite", "ev_class = c.oid"),
	versionSum("pg_trigger", "tgrelid = c.oid"), versionSum("pg_constraint", "conrelid = c.oid"),
	versionSum("pg_inherits", "inhparent = c.oid"), versionSum("pg_inherits", "inhrelid = c.oid"), versionSum("pg_attrdef", "adrelid = c.oid"),
}, ", ") + ", CASE WHEN c.relrowsecurity THEN concat('t', " + versionSum("pg_policy", "polrelid = c.oid") + ") END)"

// scanVersion changes when the table c gains or loses an index, or gains its first child. It costs far less than tableVersion.
const scanVersion = "concat(c.relhassubclass, (SELECT sum(indexrelid::int8) FROM pg_catalog.pg_index WHERE indrelid = c.oid))"

// scanMark parts the two in a table's Version.
const scanMark = "|"

var (
	tableVersionSQL = "SELECT (SELECT " + tableVersion + " || '" + scanMark + "' || " + scanVersion + " FROM pg_catalog.pg_class c WHERE c.oid = $1)"
	scanVersionSQL  = "SELECT (SELECT " + scanVersion + " FROM pg_catalog.pg_class c WHERE c.oid = $1)"
)

// catalogStamp leaves out temporary tables, which some applications make all the time.
var catalogStamp = `WITH c AS (SELECT oid, xmin, relpages FROM pg_catalog.pg_class WHERE oid >= ` + firstUserOID + ` AND relpersistence <> 't')
	SELECT concat(pg_catalog.current_schemas(false), (SELECT sum(xmin::text::int8) || '/' || count(*) FROM c), ` + strings.Join([]string{
	versionSum("pg_attribute", "attrelid >= "+firstUserOID+" AND attnum > 0 AND attrelid IN (SELECT oid FROM c)"),
	versionSum("pg_constraint", "oid >= "+firstUserOID+" AND (conrelid = 0 OR conrelid IN (SELECT oid FROM c))"),
	versionSum("pg_rewrite", "oid >= "+firstUserOID), versionSum("pg_trigger", "true"), versionSum("pg_inherits", "true"),
	versionSum("pg_attrdef", "adrelid IN (SELECT oid FROM c)"), versionSum("pg_index", "indrelid IN (SELECT oid FROM c)"),
	versionSum("pg_proc", "oid >= "+firstUserOID), versionSum("pg_operator", "oid >= "+firstUserOID), versionSum("pg_cast", "true"),
	versionSum("pg_auth_members", "true"), versionSum("pg_enum", "true"), versionSum("pg_policy", "true"),
	versionSum("pg_description", "objoid >= "+firstUserOID), versionSum("pg_namespace", "nspname !~ '^pg_'"),
	versionSum("pg_type", "oid >= "+firstUserOID+" AND typrelid = 0 AND typelem = 0"),
	"(SELECT count(*) FROM c WHERE relpages > " + smallPages + ")",
}, ", ") + ")"

const transactionsSeen = "SELECT pg_catalog.txid_current_snapshot()"

// Stamp skips reading the catalog's versions when no transaction has ended since it last did.
func (c *conn) Stamp(ctx context.Context) (string, error) {
	if c.stamp != "" {
		if results, err := c.script(ctx, true, transactionsSeen); err != nil || results[0][0][0] == c.snapshot {
			return c.stamp, err
		}
	}
	results, err := c.script(ctx, true, transactionsSeen, catalogStamp)
	if err != nil {
		return "", err
	}
	c.snapshot, c.stamp = results[0][0][0], results[1][0][0]
	return c.stamp, nil
}
