package sqlite

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// Dialect describes SQLite's SQL.
var Dialect = &syntax.Dialect{
	Parse: parse,
	Lexicon: syntax.Lexicon{
		NameQuotes: "\"`[", StringQuotes: "'", DigitSeparators: true, UnclosedComments: true,
		PlaceholderSigns: "?$", NumberedPlaceholders: true, LongPlaceholderNames: true,
	},
	Naming: syntax.Naming{
		ColumnNames: syntax.FoldsASCII, FoldsFunctionNames: true, BooleansAreNames: true, OnlySchema: "main", IsSystem: isSystem,
		OutputsNamedByText: true, RowIDTakesKeyName: true,
	},
	Scoping: syntax.Scoping{
		CTEs: syntax.SeesAll, CTEsSeeTheirUse: true, AliasesInExpressions: true, KeysRepeatAnyArm: true, TakesFirstRow: true, DerivedSeesOuter: true,
		OnSeesLaterTables: true, NestedJoinIsSubquery: true, MergedColumnsStay: true,
	},
	Values: syntax.Values{
		ComparesAnything: true, TimesAreText: true, AsStored: asStored, KeepsType: keepsType,
		JSONFunctions: syntax.Set("json json_group_array json_group_object json_object json_array json_set json_insert json_replace json_remove"),
	},
	Masking: syntax.Masking{Mask: masked, WithoutKeys: withoutKeys},
	Planner: syntax.Planner{Barrier: " LIMIT -1 OFFSET 0", Indexes: syntax.ByRetry, IndexMayBeFiner: indexMayBeFiner, AsBytes: "quote(%s)"},
	Writing: syntax.Writing{
		Returning: true, ReturningSeesOnlyTarget: true, SourcesSeeTarget: true, AsReference: "+", ForeignKeyCode: "SQLITE_CONSTRAINT_FOREIGNKEY",
		FindsRowsFirst: true,
	},
}

// indexMayBeFiner holds for an index with a collation of its own.
func indexMayBeFiner(_, _ string, indexIsLoose bool) bool { return indexIsLoose }

// asStored gives a value the affinity of its column, where a cast does that.
func asStored(_, collation string, class syntax.Class) (before, after string) {
	switch class {
	case syntax.Integer:
		before, after = "CAST(", " AS NUMERIC)"
	case syntax.String:
		before, after = "CAST(", " AS TEXT)"
	}
	if collation != "" {
		after += " COLLATE " + collation
	}
	return before, after
}

func keepsType(_ string, class syntax.Class) bool {
	return class == syntax.Integer || class == syntax.String
}
