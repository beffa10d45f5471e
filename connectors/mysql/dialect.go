package mysql

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// Dialect describes MySQL's SQL.
var Dialect = &syntax.Dialect{
	Parse: parse,
	Lexicon: syntax.Lexicon{
		NameQuotes: "`", StringQuotes: `'"`, BackslashEscapes: true, NamesStartWithDigits: true,
		HashComments: true, DashCommentsNeedSpace: true, ExecutableComments: true,
		PlaceholderSigns:  "?",
		RereadsSubqueries: true, RereadsIntervals: true,
	},
	Naming: syntax.Naming{ColumnNames: syntax.FoldsByCollation, FoldsFunctionNames: true, SchemasAreDatabases: true},
	Family: syntax.MySQL,
}

// MariaDB describes MariaDB's SQL, whose text reads as MySQL's does.
var MariaDB = mariaDB(*Dialect)

func mariaDB(d syntax.Dialect) *syntax.Dialect {
	d.MariaDB = true
	return &d
}
