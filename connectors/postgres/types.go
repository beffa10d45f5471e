package postgres

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// holdersSQL pairs each type with those that hold its values: domains, arrays, ranges and rows.
// A multirange's column is read by name, since older servers lack it. The rows of system tables are left out.
const holdersSQL = `holders (held, holder) AS MATERIALIZED (
	SELECT greatest(typbasetype, typelem), oid FROM pg_catalog.pg_type WHERE typbasetype <> 0 OR typelem <> 0
	UNION ALL SELECT rngsubtype, rngtypid FROM pg_catalog.pg_range
	UNION ALL SELECT rngtypid, (pg_catalog.row_to_json(r) ->> 'rngmultitypid')::oid FROM pg_catalog.pg_range r
	UNION ALL SELECT atttypid, reltype FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class c ON c.oid = attrelid
		WHERE attrelid >= ` + firstUserOID + ` AND attnum > 0 AND reltype <> 0 AND relpersistence <> 't')`

// lookupBasesSQL finds the types, such as regclass, whose text is looked up in the catalog: every built-in one that
// is not read by an immutable function, but for those that only depend on the session's formats or on text search.
const lookupBasesSQL = `SELECT t.oid FROM pg_catalog.pg_type t JOIN pg_catalog.pg_proc reads ON reads.oid = typinput
	WHERE typnamespace = 11 AND typtype = 'b' AND typelem = 0 AND reads.provolatile <> 'i'
	AND typname NOT IN ('date', 'time', 'timetz', 'timestamp', 'timestamptz', 'interval', 'money', 'xml', 'regconfig', 'regdictionary')`

// lookupTypesSQL adds the rows of system tables, many of which hold such a type, and the types that hold any of these.
// It says which are of system tables.
const lookupTypesSQL = `WITH RECURSIVE ` + holdersSQL + `,
	found (type) AS (` + lookupBasesSQL + ` UNION SELECT oid FROM pg_catalog.pg_type WHERE typrelid <> 0 AND oid < ` + firstUserOID + `
		UNION SELECT holder FROM found JOIN holders ON held = type)
	SELECT t.oid, t.typname, t.oid < ` + firstUserOID + ` AND greatest(t.typrelid, element.typrelid) <> 0
	FROM found JOIN pg_catalog.pg_type t ON t.oid = type LEFT JOIN pg_catalog.pg_type element ON element.oid = t.typelem`

// heldRowsSQL pairs the tables with the types that hold their rows at any depth, but for their own arrays.
const heldRowsSQL = `WITH RECURSIVE ` + holdersSQL + `,
	found (source, type) AS (SELECT oid, reltype FROM pg_catalog.pg_class WHERE oid >= ` + firstUserOID + ` AND relkind IN ('r', 'p', 'v', 'm', 'f')
		UNION SELECT source, holder FROM found JOIN holders ON held = type)
	SELECT source, t.typname FROM found JOIN pg_catalog.pg_type t ON t.oid = type LEFT JOIN pg_catalog.pg_type element ON element.oid = t.typelem
	WHERE source <> greatest(t.typrelid, element.typrelid) ORDER BY 2`

func (r *reader) readHeldRows(rows [][]string) {
	for _, row := range rows {
		if t, holder := r.tables[row[0]], row[1]; t != nil && r.HasType(holder) {
			t.HeldBy = append(t.HeldBy, holder)
		}
	}
}

// overloadsSQL finds the user-defined functions behind operators and casts. An extension's operator is listed
// too if it takes a built-in type, since it may answer in place of the built-in operator.
//
// A domain's check, and a cast to or from a user's type, also run for every type that holds that one.
const overloadsSQL = `WITH RECURSIVE ` + holdersSQL + `,
	casts AS (SELECT castsource, casttarget, castfunc FROM pg_catalog.pg_cast c JOIN pg_catalog.pg_proc p ON p.oid = castfunc WHERE ` + userDefined + `),
	within (type, code, role) AS (
		SELECT contypid, p.oid, 'check' FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_depend d ON d.classid = 2606 AND d.objid = c.oid
			LEFT JOIN pg_catalog.pg_operator o ON d.refclassid = 2617 AND o.oid = d.refobjid
			JOIN pg_catalog.pg_proc p ON p.oid = CASE d.refclassid WHEN 1255 THEN d.refobjid ELSE oprcode::oid END
			WHERE contypid <> 0 AND ` + userDefined + `
		UNION SELECT t.oid, castfunc, 'indirect' FROM casts JOIN pg_catalog.pg_type t
			ON t.oid IN (castsource, casttarget) OR (typbasetype = casttarget AND castsource < ` + firstUserOID + `) WHERE t.oid >= ` + firstUserOID + `
		UNION SELECT holder, code, role FROM within JOIN holders ON held = type
	) SELECT name, (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = pronamespace), proname, ` + userDefined + `, role, type,
		first, first IN (` + implicitTargetsSQL + `), second, second IN (` + implicitTargetsSQL + `) FROM (
		SELECT oprname::text AS name, oprcode::oid AS code, '' AS role, 0::oid AS type, oprleft AS first, oprright AS second
			FROM pg_catalog.pg_operator WHERE oid >= ` + firstUserOID + `
		UNION ALL SELECT '::' || typname, castfunc, '', 0, 0, castsource FROM casts JOIN pg_catalog.pg_type t ON t.oid = casttarget
		UNION ALL SELECT '::' || typname, code, role, type, 0, 2276 FROM within JOIN pg_catalog.pg_type t ON t.oid = type
	) o JOIN pg_catalog.pg_proc p ON p.oid = code
	WHERE ` + userDefined + ` OR (first <> 0 AND least(first, second) < ` + firstUserOID + `)`

// implicitTargetsSQL finds the types that others convert to unasked. Any value of its base type converts to a domain.
const implicitTargetsSQL = `SELECT casttarget FROM pg_catalog.pg_cast WHERE castcontext = 'i' AND castsource <> casttarget
	UNION SELECT oid FROM pg_catalog.pg_type WHERE typbasetype <> 0`

// readOverloads also notes in active the types that run a function of their own.
func (r *reader) readOverloads(rows [][]string, active map[string]string) {
	r.Overloads = map[string][]catalog.Overload{}
	for _, row := range rows {
		name, role, typeID := row[0], row[4], row[5]
		overload := catalog.Overload{Schema: row[1], Function: row[2], Extension: row[3] == "f", Check: role == "check", Indirect: role == "indirect"}
		for operand := range slices.Chunk(row[6:], 2) {
			if id := operand[0]; id != "0" {
				polymorphic := strings.HasPrefix(r.types[id].name, "any")
				overload.Operands = append(overload.Operands, catalog.Operand{Class: r.classOf(id), Polymorphic: polymorphic, Implicit: operand[1] == "t"})
			}
		}
		r.Overloads[name] = append(r.Overloads[name], overload)
		if role != "" {
			active[typeID] = strings.TrimPrefix(name, "::")
		}
	}
}

// readActiveTypes reads the types whose conversions do more than compute, and marks the columns and functions that give one.
func (r *reader) readActiveTypes(overloads, lookups, columns, functions [][]string) {
	active := map[string]string{}
	r.readOverloads(overloads, active)
	r.LookupTypes = map[string]bool{}
	for _, row := range lookups {
		active[row[0]] = row[1]
		// The system's tables differ between versions, and no cast may name them anyway.
		if row[2] == "f" {
			r.LookupTypes[row[1]] = true
		}
	}
	use := func(name string) string {
		if r.Overloads["::"+name] == nil {
			r.LookupTypes[name] = true
		}
		return name
	}
	for _, row := range columns {
		if name := active[row[3]]; name != "" {
			r.columns[[2]string{row[0], row[5]}].ActiveType = use(name)
		}
	}
	r.ActiveResults = map[string][]string{}
	for _, row := range functions {
		for id := range strings.FieldsSeq(row[7]) {
			if name := active[id]; name != "" && row[2] == "t" {
				r.ActiveResults[row[0]] = append(r.ActiveResults[row[0]], use(name))
			}
		}
	}
	for _, names := range r.ActiveResults {
		slices.Sort(names) // a lock must not depend on the order of the rows
	}
}
