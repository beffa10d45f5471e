package sqlite

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// Dialect describes SQLite's SQL.
var Dialect = &syntax.Dialect{
	Parse: parse,
	Lexicon: syntax.Lexicon{
		NameQuotes: "\"`[", StringQuotes: "'", DigitSeparators: true, UnclosedComments: true,
		PlaceholderSigns: "?$", NumberedPlaceholders: true, LongPlaceholderNames: true,
	},
	Naming: syntax.Naming{ColumnNames: syntax.FoldsASCII, FoldsFunctionNames: true, OnlySchema: "main", IsSystem: isSystem},
	Values: syntax.Values{TimesAreText: true},
	Family: syntax.SQLite,
}
