package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// checkSchema queues the checks that the verdict's tables are as the catalog has them.
// They also lock those tables, so that these cannot change before the statement runs.
func (a *attempt) checkSchema() {
	thorough := a.Write != nil || slices.ContainsFunc(a.Tables, hasSources) || slices.ContainsFunc(a.Concealing, computesColumns)
	for _, t := range a.Tables {
		// What lies behind a view may be in a schema that the account cannot name.
		if !thorough || a.Names(t) {
			a.checkShape(t)
		}
	}
	if thorough {
		for _, t := range a.Tables {
			a.checkVersion(t, tableVersionSQL, t.Version)
		}
		return
	}
	if len(a.Scanned) == 0 || a.checkUnchanged() {
		return
	}
	for _, t := range a.Scanned {
		a.checkVersion(t, scanVersionSQL, t.Version[strings.LastIndex(t.Version, scanMark)+1:])
	}
}

// checkUnchanged queues a far cheaper check, and reports whether that is enough. Postgres fixes the value of 'now'
// when it reads a prepared statement, and reads that again after any change to a table in it, a new index included.
func (a *attempt) checkUnchanged() (enough bool) {
	if !a.c.direct || a.c.writes != nil {
		return false
	}
	sql := "SELECT 'now'::pg_catalog.timestamptz WHERE true"
	for _, t := range a.Scanned {
		sql += " OR EXISTS (SELECT FROM ONLY " + a.Catalog.QuotedName(t) + ")"
	}
	known := a.c.readTimes[sql]
	a.c.execute(sql, true, nil, func(row [][]byte) {
		switch {
		case known == "":
			a.probe, a.probeRead = sql, string(row[0])
		case known != string(row[0]):
			delete(a.c.readTimes, sql)
			a.stale, a.unsure = true, true
		}
	})
	return known != ""
}

// rememberUnchanged notes when the server read the probe, once the full checks behind it have passed.
func (a *attempt) rememberUnchanged() {
	if len(a.c.readTimes) >= maxPrepared {
		clear(a.c.readTimes)
	}
	if a.probe != "" {
		a.c.readTimes[a.probe] = a.probeRead
	}
}

func hasSources(t *catalog.Table) bool { return t.View || t.Partitioned }

// A column can become generated only by being added anew, but one that is can be given another expression.
func computesColumns(t *catalog.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return c.Inputs != nil })
}

func (a *attempt) checkShape(t *catalog.Table) {
	if a.c.probes[t] == "" {
		a.c.probes[t] = "SELECT * FROM " + a.Catalog.QuotedName(t)
	}
	a.c.describe(a.c.probes[t], nil, true, func(fields []pgproto3.FieldDescription) {
		a.stale = a.stale || !slices.EqualFunc(t.Columns, fields, func(c *catalog.Column, f pgproto3.FieldDescription) bool {
			return f.TableOID == t.ID && f.TableAttributeNumber == c.Number && string(f.Name) == c.Name && f.DataTypeOID == c.TypeID
		})
	})
}

func (a *attempt) checkVersion(t *catalog.Table, sql, want string) {
	a.c.execute(sql, true, [][]byte{strconv.AppendUint(nil, uint64(t.ID), 10)}, func(row [][]byte) {
		a.stale = a.stale || string(row[0]) != want
	})
}

func (a *attempt) provesStale(refusal *serverError) bool {
	tableIsGone := refusal.step < a.main && (refusal.Code == "42P01" || refusal.Code == "3F000")
	return tableIsGone || refusal.Routine == "RevalidateCachedQuery"
}

// avoidIndexes switches off, until the transaction ends, the scans that would give rows in a hidden order.
func (a *attempt) avoidIndexes() {
	const noIndexOnlyScans = "SELECT pg_catalog.set_config('enable_indexonlyscan', 'off', true)"
	// If the owner has switched the other ways off too, the planner would weigh them all alike.
	const noIndexScans = noIndexOnlyScans + `, pg_catalog.set_config('enable_indexscan', 'off', true),
		pg_catalog.set_config('enable_seqscan', 'on', true), pg_catalog.set_config('enable_sort', 'on', true)`
	switch {
	case a.NoIndexScans:
		a.c.execute(noIndexScans, true, nil, func([][]byte) {})
	case a.NoIndexOnlyScans:
		a.c.execute(noIndexOnlyScans, true, nil, func([][]byte) {})
	}
	// A cascade keeps its plan for the session, and may have made it for a caller with another policy.
	if a.NoIndexScans && a.Write != nil && a.Write.Spreads {
		a.c.execute("SELECT pg_catalog.set_config('plan_cache_mode', 'force_custom_plan', true)", true, nil, func([][]byte) {})
	}
}

// avoidCaches switches Memoize off until the transaction ends, on a server that has it.
func (a *attempt) avoidCaches() {
	const noMemoize = `SELECT pg_catalog.set_config('enable_memoize', 'off', true) WHERE pg_catalog.current_setting('enable_memoize', true) IS NOT NULL`
	if a.NoCaches {
		a.c.execute(noMemoize, true, nil, func([][]byte) {})
	}
}
