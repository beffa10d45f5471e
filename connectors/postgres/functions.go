package postgres

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

const userDefined = `p.oid >= ` + firstUserOID + ` AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = 1255 AND objid = p.oid AND deptype = 'e')`

// functionsSQL gives one row for the overloads of each name, schema and origin. Those that SQL cannot call are left out.
// The first call waits for it, and OFFSET keeps the planner from sorting whole rows to group them.
const functionsSQL = `WITH lookups AS (SELECT ARRAY(` + lookupArraysSQL + `) AS types)
	SELECT proname, nspname, own, immutable, unary, bodies, sets, results FROM (
		SELECT proname, pronamespace, own, bool_and(immutable) AS immutable, bool_or(unary) AS unary, bool_or(proretset) AS sets,
			CASE WHEN count(body) = count(*) THEN string_agg(body, ' ') END AS bodies, string_agg(results, ' ') AS results
		FROM (
			SELECT proname, pronamespace, proretset, ` + userDefined + ` AS own, provolatile = 'i' AND NOT ` + takesLookupType + ` AS immutable,
				pronargs >= 1 AND pronargs - pronargdefaults <= 1 AS unary,
				CASE WHEN ` + userDefined + ` AND ` + hasSimpleBody + ` THEN prosrc END AS body,
				CASE WHEN p.oid >= ` + firstUserOID + ` THEN array_to_string(proallargtypes || prorettype, ' ') END AS results
			FROM pg_catalog.pg_proc p WHERE prokind <> 'p' AND 2281 <> ALL (proargtypes) OFFSET 0
		) overload GROUP BY 1, 2, 3
	) f JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace`

const (
	typesOfFunction = `(coalesce(proallargtypes, proargtypes::oid[]) || prorettype)`
	takesLookupType = `(prorettype = ANY ((SELECT types FROM lookups)::oid[]) OR coalesce(proallargtypes, proargtypes::oid[]) && (SELECT types FROM lookups))`
	lookupArraysSQL = `SELECT pg_catalog.unnest(ARRAY[oid, typarray]) FROM pg_catalog.pg_type WHERE oid IN (` + lookupBasesSQL + `)`
)

// hasSimpleBody holds for a short function in SQL or PL/pgSQL that has no word by which either reaches a table.
// Nothing else may run with it: its defaults are constants, and its types are enums, or built in and look nothing up.
const hasSimpleBody = `prolang IN (SELECT oid FROM pg_catalog.pg_language WHERE lanname IN ('sql', 'plpgsql')) AND length(prosrc) BETWEEN 1 AND 4000
	AND prosrc !~* '[[:<:]](from|table|execute|insert|update|delete|merge|copy|call|do|fetch|explain|rowtype|type)[[:>:]]'
	AND coalesce(proargdefaults::text, '') !~ '[{](?!CONST )'
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_type WHERE oid = ANY ` + typesOfFunction + ` AND (typrelid <> 0 OR (oid >= ` + firstUserOID + ` AND typtype <> 'e')))
	AND NOT ` + takesLookupType

// An immutable function of Postgres's own or of an extension only computes. So do these, which depend
// on no more than the time, a random number or the session's formats.
var computesOnly = syntax.Set(`age array_to_json array_to_string clock_timestamp concat concat_ws convert convert_from convert_to
	current_database current_schema date date_add date_part date_subtract date_trunc enum_first enum_last enum_range extract format
	generate_series length make_timestamptz money now numeric overlaps quote_literal quote_nullable row_to_json statement_timestamp
	time timeofday timestamp timestamptz timetz timezone transaction_timestamp version xml xml_is_well_formed
	to_char to_date to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector
	phraseto_tsquery plainto_tsquery websearch_to_tsquery ts_headline ts_parse ts_token_type ts_debug
	random random_normal gen_random_uuid uuidv4 uuidv7 array_sample array_shuffle
	pg_typeof pg_column_size pg_size_pretty pg_size_bytes pg_collation_for
	unaccent gen_salt gen_random_bytes uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 pgp_sym_encrypt pgp_sym_encrypt_bytea
	st_asgeojson st_transform`)

// These are marked immutable, yet read the catalog.
var readsState = syntax.Set("satisfies_hash_partition makeaclitem acldefault")

func kindOf(name string, immutable bool) catalog.FunctionKind {
	jsonFunction := strings.HasPrefix(name, "json_") || strings.HasPrefix(name, "jsonb_")
	if computesOnly[name] || (immutable || jsonFunction) && !strings.HasPrefix(name, "pg_") && !readsState[name] {
		return catalog.PureFunction
	}
	return catalog.BlockedFunction
}

func readFunctions(rows [][]string) map[string][]catalog.Function {
	byName := make(map[string][]catalog.Function, len(rows))
	for _, row := range rows {
		fn := catalog.Function{Kind: catalog.UserFunction, Schema: row[1], Unary: row[4] == "t", ReturnsSet: row[6] == "t"}
		if row[2] == "f" {
			fn.Kind = kindOf(row[0], row[3] == "t")
			fn.ReadsNoTable = fn.Schema == Dialect.BuiltinSchema && readsSession[row[0]]
		}
		byName[row[0]] = append(byName[row[0]], fn)
	}
	return byName
}

var identifier = lazy.Regexp(`[\pL_][\pL\pN_$]*`)

// markComputing marks the functions with a simple body that runs no code but pure functions.
func (r *reader) markComputing(rows [][]string) {
	isImpure := func(word string) bool {
		overloads := slices.Concat(r.Functions[word], r.Functions[strings.ToLower(word)])
		return r.LookupTypes[strings.ToLower(word)] || slices.ContainsFunc(overloads, func(fn catalog.Function) bool { return fn.Kind != catalog.PureFunction })
	}
	for _, row := range rows {
		name, schemaName, body := row[0], row[1], row[5]
		computes := body != "" && !strings.Contains(body, `"`) && !slices.ContainsFunc(identifier().FindAllString(body, -1), isImpure)
		for overloaded, overloads := range r.Overloads {
			if slices.ContainsFunc(overloads, func(o catalog.Overload) bool { return !o.Extension }) {
				computes = computes && !maySpell(strings.ToLower(body), overloaded)
			}
		}
		for i, fn := range r.Functions[name] {
			if computes && fn.Schema == schemaName && fn.Kind == catalog.UserFunction {
				r.Functions[name][i].ComputesOnly = true
			}
		}
	}
}

// These words run an operator that they do not spell.
var operatorWords = lazy.Regexp(`\b(i?like|similar|in|between|distinct|nullif|case)\b|!=`)

// maySpell reports whether a function's body may run the operator or cast of some name.
func maySpell(body, overloaded string) bool {
	if typeName, isCast := strings.CutPrefix(overloaded, "::"); isCast {
		return slices.Contains(identifier().FindAllString(body, -1), typeName)
	}
	hasWords := syntax.Mirrored[overloaded] != "" || strings.Contains(overloaded, "~")
	return strings.Contains(body, overloaded) || (hasWords && operatorWords().MatchString(body))
}
