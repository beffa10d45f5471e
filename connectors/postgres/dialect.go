package postgres

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Dialect describes Postgres's SQL.
var Dialect = &syntax.Dialect{
	Parse: parse,
	Lexicon: syntax.Lexicon{
		NameQuotes: `"`, StringQuotes: "'", EscapeStrings: true, DollarQuotes: true, UnicodeNames: true, DigitSeparators: true,
		ReturnEndsComments: true, NestedComments: true,
		PlaceholderSigns: "$", NumberedPlaceholders: true, ArrayParameters: true,
		RereadsSubqueries: true,
	},
	Naming: syntax.Naming{
		LowersBareNames: true, BuiltinSchema: "pg_catalog", IsSystem: isSystem,
		SystemColumns: syntax.Set("ctid tableoid xmin xmax cmin cmax"), TracingColumns: syntax.Set("xmax cmin cmax"), LockColumn: "xmax",
		StorageFunctions: syntax.Set("pg_column_size"),
	},
	Scoping: syntax.Scoping{
		CTEs: syntax.SeesAllIfRecursive, RowsAreValues: true, NearestQualifierDecides: true, KeysDetermineColumns: true, AnyOfGroup: " (pg_catalog.array_agg(%s))[1] ", DerivedSeesOuter: true,
	},
	Values: syntax.Values{
		ConvertsBeforeReading: true, ClockLiterals: true, IntegerCast: "::int4", TextCast: "::pg_catalog.text",
		AsStored: asStored, CastsAsStored: true, TypeFamily: typeFamily, KeepsTimesApart: keepsTimesApart,
		SafeOperators: map[string]map[string]bool{
			"jsonb":  syntax.Set("@> <@ ? ->>"),
			"text[]": arrayOperators, "integer[]": arrayOperators, "bigint[]": arrayOperators, "uuid[]": arrayOperators,
		},
	},
	Masking: syntax.Masking{Mask: masked, WithoutKeys: withoutKeys},
	Planner: syntax.Planner{
		Barrier: " OFFSET 0", HideStatistics: hideStatistics, Indexes: syntax.BySettings, WithoutChildren: "ONLY ",
		SampledKeys: syntax.Set("uuid inet cidr macaddr interval"), IndexMayBeFiner: indexMayBeFiner,
		AsBytes: `ROW(%s)::pg_catalog.text COLLATE "C"`, Lateral: true, KeepsOnePlan: true, ParallelNeedsLimit: true,
	},
	Writing: syntax.Writing{
		Returning: true, ReadsOneSnapshot: true, TakesShortRows: true, DefaultCollation: `pg_catalog."default"`, ForeignKeyCode: "23503",
		BoundByRowSecurity: "pg_catalog.row_security_active(%s::pg_catalog.oid)", FindsRowsFirst: true,
		Clocks: syntax.Set("clock_timestamp timeofday uuidv7 uuid_generate_v1 uuid_generate_v1mc"),
		Series: syntax.Set("random random_normal array_sample array_shuffle"),
	},
}

var arrayOperators = syntax.Set("@> <@ &&")

func asStored(typeName, collation string, _ syntax.Class) (before, after string) {
	after = " AS " + typeName + ")"
	if collation != "" {
		after += " COLLATE " + collation
	}
	return "CAST(", after
}

// keepsTimesApart relies on a time without a zone being the side that is converted. One that the clock skips then equals a later one.
func keepsTimesApart(typeName string, valueLacksZone bool) bool {
	return valueLacksZone || typeFamily(typeName) == "timestamptz"
}

// indexMayBeFiner goes by the column alone, since the catalog lacks an index's collations and operator classes.
func indexMayBeFiner(typeName, collation string, _ bool) bool {
	return collation != "" || strings.HasSuffix(typeName, "citext")
}

// hideStatistics relies on the planner's looking for samples only behind a bare column. It cannot simplify now().
func hideStatistics(column string) string {
	return "CASE WHEN pg_catalog.now() IS NULL THEN " + column + " ELSE " + column + " END"
}
