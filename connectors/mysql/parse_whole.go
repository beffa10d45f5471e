package mysql

import (
	"slices"
	"strings"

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

// checkQualifiers refuses a reserved word before a dot. The parser takes it for a name, and the servers only if a bare word follows at once.
func checkQualifiers(t *syntax.Text) {
	for i := range t.Tokens {
		if t.Kind(i) != syntax.WordToken || t.At(i+1) != "." || followsDot(t, i) || followsDot(t, i+2) && adjoins(t, i+1) {
			continue
		}
		if isReserved(t.At(i)) {
			syntax.Abort(syntax.Unreadable(t.SQL, t.Tokens[i].Start, "put a keyword that stands before a dot in backticks"))
		}
	}
}

// followsDot reports whether token i is a bare word right after a dot.
func followsDot(t *syntax.Text, i int) bool {
	return t.Kind(i) == syntax.WordToken && t.At(i-1) == "." && adjoins(t, i)
}

func adjoins(t *syntax.Text, i int) bool { return t.Tokens[i-1].End == t.Tokens[i].Start }

func isReserved(word string) bool {
	isIt := func(keyword parser.KeywordsType) bool {
		return keyword.Reserved && strings.EqualFold(keyword.Word, word)
	}
	return slices.ContainsFunc(parser.Keywords, isIt) && !slices.Contains(unreserved, strings.ToLower(word))
}

// unprinted lists the keywords that printing a tree may leave out or respell. A clause that reads anything has others too.
var unprinted = syntax.Set(`as asc all distinct distinctrow sql_cache inner outer cross dual into value key
	offset fetch first next row rows only respect nulls some true false unknown escape like sounds rlike in natural language mode
	from for using mod insert char std stddev variance timestamp
	sql_tsi_second sql_tsi_minute sql_tsi_hour sql_tsi_day sql_tsi_week sql_tsi_month sql_tsi_quarter sql_tsi_year
	int integer bool boolean float real precision dec numeric fixed varying nchar nvarchar geomcollection
	character set charset binary _binary _utf8mb3 _utf8mb4`)

// mayGoUnprinted also holds for the prefix of x'ff', the word in {d '2024-01-01'}, and the name of a collation or a character set.
func mayGoUnprinted(t *syntax.Text, i int) bool {
	isPrefix := t.Is(i, "b", "n", "x") && t.Kind(i+1) == syntax.StringToken && adjoins(t, i+1)
	isLabel := t.Is(i-1, "{", "collate", "charset", "using") || (t.Is(i-2, "character") && t.Is(i-1, "set"))
	return isPrefix || isLabel || (t.Kind(i) == syntax.WordToken && unprinted[strings.ToLower(t.At(i))])
}

// checkWhole refuses a text unless printing its tree gives each of its words back. The parser drops some clauses that it has read,
// such as the inner of two WITH clauses.
func checkWhole(parsed *syntax.Text, tree ast.Node) {
	var sql strings.Builder
	if tree.Restore(format.NewRestoreCtx(format.DefaultRestoreFlags|format.RestoreStringEscapeBackslash, &sql)) != nil {
		syntax.UnknownNode(tree)
	}
	printed := map[string]int{}
	for _, word := range parsed.Dialect().Identifiers(sql.String()) {
		printed[strings.ToLower(word)]++
	}
	for i, token := range parsed.Tokens {
		word := strings.ToLower(parsed.Name(i))
		if word == "" || mayGoUnprinted(parsed, i) {
			continue
		}
		printed[word]--
		if printed[word] < 0 {
			syntax.Abort(syntax.Unreadable(parsed.SQL, token.Start, "the parser loses a part of it. Write it in a plainer way, with one WITH clause for each query"))
		}
	}
}
