package postgres

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// Dialect describes Postgres's SQL.
var Dialect = &syntax.Dialect{
	Parse: parse,
	Lexicon: syntax.Lexicon{
		NameQuotes: `"`, StringQuotes: "'", EscapeStrings: true, DollarQuotes: true, UnicodeNames: true, DigitSeparators: true,
		ReturnEndsComments: true, NestedComments: true,
		PlaceholderSigns: "$", NumberedPlaceholders: true, ArrayParameters: true,
		RereadsSubqueries: true,
	},
	Naming: syntax.Naming{LowersBareNames: true, IsSystem: isSystem},
	Values: syntax.Values{ReadsZones: true},
	Family: syntax.Postgres,
}
