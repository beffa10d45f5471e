package mysql

import (
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/format"
	"github.com/sqlc-dev/marino/parser"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The guard judges the parser's tree, but the server runs the text. So the tree must hold all of the text,
// and the parser must take the same words for keywords as the server does.

// forParser returns a text with a tab for each space after a dot. The parser takes a word after a dot and spaces for a name,
// as in 100. AS pct, and the servers do not.
func forParser(t *syntax.Text) string {
	sql := []byte(t.SQL)
	for _, token := range t.Tokens {
		if sql[token.End-1] == '.' && strings.HasPrefix(t.SQL[token.End:], " ") {
			sql[token.End] = '\t'
		}
	}
	return string(sql)
}

// checkQualifiers refuses a keyword before a dot, which the parser takes for a name.
func checkQualifiers(t *syntax.Text) {
	for i, token := range t.Tokens {
		if t.At(i+1) == "." && isKeyword(t, i) {
			syntax.Abort(syntax.Unreadable(t.SQL, token.Start, "put a keyword that stands before a dot in backticks"))
		}
	}
}

// isKeyword reports whether the servers take token i for a reserved word.
func isKeyword(t *syntax.Text, i int) bool {
	return t.Kind(i) == syntax.WordToken && reserved()[strings.ToLower(t.At(i))] && !t.IsPartOfName(i)
}

var reserved = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, keyword := range parser.Keywords {
		word := strings.ToLower(keyword.Word)
		words[word] = keyword.Reserved && !slices.Contains(unreserved, word)
	}
	return words
})

// unprinted lists the keywords that printing a tree may leave out or respell. A clause that reads anything has others too.
var unprinted = syntax.Set(`as asc all distinct distinctrow sql_cache inner outer cross dual into value key primary
	offset fetch first next row rows only respect nulls some true false unknown escape like sounds rlike in natural language mode
	from for using mod insert char std stddev variance timestamp
	sql_tsi_second sql_tsi_minute sql_tsi_hour sql_tsi_day sql_tsi_week sql_tsi_month sql_tsi_quarter sql_tsi_year
	int integer bool boolean float real precision dec numeric fixed varying nchar nvarchar geomcollection
	character set charset binary _binary _utf8mb3 _utf8mb4`)

// mayGoUnprinted also holds for the prefix of x'ff', the word in {d '2024-01-01'}, and the name of a collation or a character set.
func mayGoUnprinted(t *syntax.Text, i int) bool {
	isPrefix := t.Is(i, "b", "n", "x") && t.Kind(i+1) == syntax.StringToken && t.Adjoins(i+1)
	isLabel := t.Is(i-1, "{", "collate", "charset", "using") || (t.Is(i-2, "character") && t.Is(i-1, "set"))
	return isPrefix || isLabel || (t.Kind(i) == syntax.WordToken && unprinted[strings.ToLower(t.At(i))])
}

// checkWhole refuses a text unless printing its tree gives each of its words back. The parser drops some clauses that it has read,
// such as the inner of two WITH clauses. Each has a reserved word, which must come back bare: an alias can be any word, but is printed in quotes.
func checkWhole(parsed *syntax.Text, tree ast.Node) {
	words, keywords := map[string]int{}, map[string]int{}
	printed := printTree(parsed.Dialect(), tree)
	for i := range printed.Tokens {
		word := strings.ToLower(printed.Name(i))
		if isKeyword(printed, i) {
			keywords[word]++
		} else {
			words[word]++
		}
	}
	for i, token := range parsed.Tokens {
		word := strings.ToLower(parsed.Name(i))
		if word == "" || mayGoUnprinted(parsed, i) {
			continue
		}
		left := words
		if isKeyword(parsed, i) {
			left = keywords
		}
		left[word]--
		if left[word] < 0 {
			syntax.Abort(syntax.Unreadable(parsed.SQL, token.Start, "the parser loses a part of it. Write it in a plainer way, with one WITH clause for each query"))
		}
	}
}

func printTree(d *syntax.Dialect, tree ast.Node) *syntax.Text {
	var sql strings.Builder
	if tree.Restore(format.NewRestoreCtx(format.DefaultRestoreFlags|format.RestoreStringEscapeBackslash, &sql)) != nil {
		syntax.UnknownNode(tree)
	}
	// Strings are printed with their escapes undone, so they may hold any byte.
	printed, err := d.Tokenize(strings.ToValidUTF8(strings.ReplaceAll(sql.String(), "\x00", " "), " "))
	if err != nil {
		syntax.UnknownNode(tree)
	}
	return printed
}
