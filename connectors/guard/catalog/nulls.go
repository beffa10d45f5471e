package catalog

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

var (
	functionsThatKeepNull = syntax.Set("lower upper lcase ucase trim ltrim rtrim substr left md5 sha2 abs date cast json_extract json_unquote")
	signsThatKeepNull     = strings.Fields("( ) , + - * / % | || > -> ->> as collate charset asc desc")
)

// FillsNull reports whether an expression on a table's columns may give a value where they are all null, as coalesce does.
func FillsNull(d *syntax.Dialect, t *Table, expression string) bool {
	text, err := d.Tokenize(expression)
	if err != nil {
		return expression != ""
	}
	for i, token := range text.Tokens {
		name := strings.ToLower(text.Name(i))
		switch {
		case token.Kind == syntax.StringToken || token.Kind == syntax.NumberToken:
		case text.Is(i, signsThatKeepNull...) || text.Is(i-1, "as", "collate", "charset"):
		case text.At(i+1) == "(":
			if !functionsThatKeepNull[name] {
				return true
			}
		case strings.HasPrefix(name, "_") && text.Kind(i+1) == syntax.StringToken: // its character set
		case t.Column(name) == nil:
			return true
		}
	}
	return false
}
