package postgres

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A function in a row policy, a filter or a view may look tables up. This file finds those that are known to do less.

// readsSession lists the built-in functions that tell of the session or its privileges, and read no user's table.
var readsSession = syntax.Set(`current_setting current_user session_user system_user getpgusername current_schemas pg_backend_pid
	inet_client_addr inet_client_port inet_server_addr inet_server_port pg_is_in_recovery pg_get_userbyid to_regrole
	txid_current pg_current_xact_id row_security_active pg_has_role has_table_privilege has_column_privilege has_any_column_privilege
	has_schema_privilege has_database_privilege has_function_privilege has_sequence_privilege`)

// policyMayLookUp holds for a row policy unless all that it runs is built in, and immutable or in readsSession.
var policyMayLookUp = `(polqual::text ~ '[{](SUBLINK|COERCETODOMAIN|ROWCOMPARE)' OR EXISTS (
	SELECT FROM pg_catalog.regexp_matches(polqual::text, 'funcid (\d+)', 'g') AS called (id) JOIN pg_catalog.pg_proc f ON f.oid = id[1]::oid
	WHERE f.oid >= ` + firstUserOID + ` OR (provolatile <> 'i' AND proname NOT IN ('` + strings.Join(slices.Sorted(maps.Keys(readsSession)), "', '") + `'))))`

// stableBodiesSQL gives the bodies of the user's functions of which no overload is volatile, and so takes a snapshot of its own.
const stableBodiesSQL = `SELECT proname, nspname, string_agg(prosrc, ' ') FROM pg_catalog.pg_proc p
	JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace JOIN pg_catalog.pg_language l ON l.oid = prolang WHERE ` + userDefined + `
	GROUP BY 1, 2 HAVING bool_and(provolatile <> 'v' AND lanname IN ('sql', 'plpgsql') AND prosrc <> '')`

// A body is a user-defined function, with those that its text may run.
type body struct {
	function *catalog.Function
	callees  []*catalog.Function
}

// markLookups takes the rows of functionsSQL and of stableBodiesSQL.
func (r *reader) markLookups(functions, stable [][]string) {
	isLookupType := func(word string) bool { return r.LookupTypes[strings.ToLower(word)] }
	var simpleBodies, stableBodies []body
	for _, row := range functions {
		text := row[5]
		if text != "" && !strings.Contains(text, `"`) && !slices.ContainsFunc(identifier().FindAllString(text, -1), isLookupType) {
			simpleBodies = append(simpleBodies, r.readBody(row[1], row[0], text))
		}
	}
	for _, row := range stable {
		stableBodies = append(stableBodies, r.readBody(row[1], row[0], row[2]))
	}
	markThroughCalls(simpleBodies, func(fn *catalog.Function) *bool { return &fn.ReadsNoTable })
	markThroughCalls(stableBodies, func(fn *catalog.Function) *bool { return &fn.KeepsSnapshot })
}

// readBody takes each word for a call of every function of that name.
func (r *reader) readBody(schemaName, name, text string) body {
	b := body{function: r.userFunction(schemaName, name)}
	for _, word := range identifier().FindAllString(text, -1) {
		for _, spelling := range []string{word, strings.ToLower(word)} {
			for i := range r.Functions[spelling] {
				b.callees = append(b.callees, &r.Functions[spelling][i])
			}
		}
	}
	lowered := strings.ToLower(text)
	for overloaded, overloads := range r.Overloads {
		for _, o := range overloads {
			if !o.Extension && maySpell(lowered, overloaded) {
				b.callees = append(b.callees, r.userFunction(o.Schema, o.Function))
			}
		}
	}
	return b
}

// userFunction returns the catalog's entry, or a blank one for a function that the catalog leaves out.
func (r *reader) userFunction(schemaName, name string) *catalog.Function {
	for i, fn := range r.Functions[name] {
		if fn.Schema == schemaName && fn.Kind == catalog.UserFunction {
			return &r.Functions[name][i]
		}
	}
	return &catalog.Function{Kind: catalog.UserFunction}
}

// markThroughCalls sets a mark on each function whose callees, at any depth, have it too or read no table.
// It starts from all of them, since a body may spell its own name.
func markThroughCalls(bodies []body, mark func(*catalog.Function) *bool) {
	for _, b := range bodies {
		*mark(b.function) = true
	}
	spoils := func(fn *catalog.Function) bool {
		return fn.Kind != catalog.PureFunction && !fn.ReadsNoTable && !*mark(fn)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range bodies {
			if *mark(b.function) && slices.ContainsFunc(b.callees, spoils) {
				*mark(b.function) = false
				changed = true
			}
		}
	}
}
