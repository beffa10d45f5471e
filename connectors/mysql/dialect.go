package mysql

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// Dialect describes MySQL's SQL.
var Dialect = &syntax.Dialect{
	Parse: parseMySQL,
	Lexicon: syntax.Lexicon{
		NameQuotes: "`", StringQuotes: `'"`, BackslashEscapes: true, NamesStartWithDigits: true, KeywordsPrecedeDots: true,
		HashComments: true, DashCommentsNeedSpace: true, ExecutableComments: true,
		PlaceholderSigns:  "?",
		RereadsSubqueries: true, RereadsIntervals: true,
	},
	Naming: syntax.Naming{
		ColumnNames: syntax.FoldsByCollation, FoldsFunctionNames: true, SchemasAreDatabases: true,
		OutputsNamedByText: true, RespellsOutputs: true, UnknownValuesNames: true, PathFunctions: syntax.Set("extractvalue updatexml"),
	},
	Scoping: syntax.Scoping{
		AliasesInExpressions: true, AliasesWinAfterGrouping: true, DerivedSeesOuter: true, RightJoinSwapsSides: true, MergesInTableOrder: true,
		LiteralsDetermineColumns: true,
	},
	Values: syntax.Values{
		DecimalsNeedCast: true, DropsZones: true, AsStored: asStored, KeepsType: keepsType, KeepsTimesApart: keepsTimesApart, ExtractsFrom: "json",
		CollatedAsColumn: "COALESCE((SELECT %s FROM %s WHERE FALSE), UNHEX(HEX(%s)))", // bare bytes yield to any column
		JSONFunctions: syntax.Set(`json_object json_array json_extract json_arrayagg json_objectagg json_query json_keys
			json_set json_insert json_replace json_remove json_merge_patch`),
	},
	Masking: syntax.Masking{Mask: masked, WithoutKeys: withoutKeys, ArrowsNeedColumn: true},
	Planner: syntax.Planner{
		Barrier: " LIMIT 9223372036854775807", StoresBarriers: true, Indexes: syntax.ByHints, MergingLosesNames: true, RunsOneRowSubqueries: true,
		Unfolded: "EXISTS (SELECT 1 FROM DUAL WHERE %s)", LosesOuterColumns: true, AsBytes: "unhex(sha2(%s, 224))", SortsLast: "rand()",
		SearchOrder: "FTS_DOC_ID", ProbesIndexes: true, SkipsEntries: true, Unjoined: " /*+ NO_SEMIJOIN() */ ",
		ReadsKeyedRows: true, ComputesColumnsEarly: true, MatchesByOrder: true, LimitsBeforeHaving: true, MisjoinsSubqueries: true,
	},
	Writing: syntax.Writing{
		SourcesSeeTarget: true, UpsertSeesSource: true, UpsertCountsTwice: true, AssignsInOrder: true,
		UncountedCascades: true, CountsTemporaryRows: true, ReadsTargetThroughFrom: true, UncheckedSchema: true, ForeignKeyCode: "1452",
		CountersFollowValues: true, RefersBeforeCounting: true, Clocks: syntax.Set("sysdate uuid uuid_v7 sys_guid"), Series: syntax.Set("rand"),
	},
}

// MariaDB describes MariaDB's SQL, whose text reads as MySQL's does.
var MariaDB = mariaDB(*Dialect)

func mariaDB(d syntax.Dialect) *syntax.Dialect {
	d.Parse = parseMariaDB
	d.FoldsCTENames = true
	d.CTEs = syntax.SeesAllIfRecursive
	d.DerivedSeesOuter, d.LiteralsDetermineColumns = false, false
	d.ExtractsFrom = "" // its JSON is text
	d.WithoutKeys = withoutKeysInText
	d.MergingLosesNames, d.MergingLosesGroups = false, true
	d.RunsOneRowSubqueries, d.Unjoined = false, ""
	d.MatchesByOrder = false
	d.CountsTemporaryRows, d.RefersBeforeCounting = false, false
	d.ReadsTargetThroughFrom = false
	return &d
}

// keepsTimesApart leaves out TIMESTAMP, which is compared by a clock that may show one hour twice.
func keepsTimesApart(typeName string, _ bool) bool {
	return typeName == "date" || strings.HasPrefix(typeName, "datetime")
}

func asStored(typeName, collation string, class syntax.Class) (before, after string) {
	charset, _, _ := strings.Cut(collation, "_")
	switch {
	case collation != "":
		return "CONVERT(", " USING " + charset + ")"
	case class == syntax.Integer && strings.Contains(typeName, "unsigned"):
		return "CAST(", " AS UNSIGNED)"
	case class == syntax.Integer:
		return "CAST(", " AS SIGNED)"
	case class == syntax.Decimal:
		sized, _, _ := strings.Cut(typeName, " ")
		return "CAST(", " AS " + sized + ")"
	case class == syntax.Key:
		return "CAST(", " AS " + typeName + ")"
	case class == syntax.Time:
		return "CAST(", " AS " + strings.Replace(typeName, "timestamp", "datetime", 1) + ")"
	}
	return "", ""
}

// keepsType leaves out an enum, which is also a number, and a number whose text is padded.
func keepsType(typeName string, class syntax.Class) bool {
	switch class {
	case syntax.String:
		return !strings.HasPrefix(typeName, "enum")
	case syntax.Integer, syntax.Decimal:
		return !strings.Contains(typeName, "zerofill")
	}
	return class == syntax.Time || class == syntax.Key
}
