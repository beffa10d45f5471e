package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// detailsSQL takes the table's id, and the ids of it and its descendants.
const detailsSQL = `SELECT 'default', attname::text, CASE WHEN attidentity <> '' THEN 'nextval(' ELSE pg_catalog.pg_get_expr(adbin, adrelid, true) END
		FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = %[1]d AND (atthasdef OR attidentity <> '')
	UNION ALL SELECT 'check', conname::text, pg_catalog.pg_get_expr(conbin, conrelid, true) FROM pg_catalog.pg_constraint WHERE conrelid = %[1]d AND contype = 'c'
	UNION ALL SELECT 'where', relname::text, pg_catalog.pg_get_expr(indpred, indrelid, true)
		FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid WHERE indrelid = %[1]d AND indpred IS NOT NULL
	UNION ALL SELECT 'rows', '', pg_catalog.sum(CASE WHEN reltuples > 0 THEN reltuples::int8 ELSE pg_catalog.pg_stat_get_live_tuples(oid) END)::text
		FROM pg_catalog.pg_class WHERE oid IN (%[2]s) AND relkind = 'r'
	ORDER BY 1, 2`

// Details implements sqlsource.Detailer. Printing an expression locks its table.
func (c *conn) Details(ctx context.Context, t *catalog.Table) (*sqlsource.Details, error) {
	ids := []string{fmt.Sprint(t.ID)}
	for _, child := range t.Descendants() {
		ids = append(ids, fmt.Sprint(child.ID))
	}
	results, err := c.script(ctx, false, "SET LOCAL lock_timeout = 50", fmt.Sprintf(detailsSQL, t.ID, strings.Join(ids, ", ")))
	if err != nil {
		return nil, err
	}
	details := &sqlsource.Details{Defaults: map[string]string{}, Conditions: map[string]string{}}
	for _, row := range results[1] {
		switch kind, name, text := row[0], row[1], row[2]; {
		case kind == "default" && strings.HasPrefix(text, "nextval("):
			details.Defaults[name] = sqlsource.Counter
		case kind == "default":
			details.Defaults[name] = text
		case kind == "check":
			details.Checks = append(details.Checks, text)
		case kind == "where":
			details.Conditions[name] = text
		default:
			details.Rows, _ = strconv.ParseInt(text, 10, 64)
		}
	}
	return details, nil
}

// selectValues implements sqlsource.Driver's SelectValues.
func selectValues(v sqlsource.Values) string {
	items := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		cast := ""
		if column.Integer {
			cast = "::int4"
		}
		items[i] = fmt.Sprintf("(cells ->> %d)%s AS %s", i, cast, column.QuotedName)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM pg_catalog.jsonb_array_elements(" + v.Bind(v.JSON()) + "::jsonb) AS given (cells)"
}
