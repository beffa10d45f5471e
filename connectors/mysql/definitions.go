package mysql

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

var unescaped = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\Z`, "\x1a")

// expression returns the SQL of a check, a default, or a generated column or index, from its text in information_schema.
// MariaDB gives it as it is. MySQL escapes it once more, and gives each of its bytes as a character.
func (c *conn) expression(listed string) string {
	if c.mariaDB {
		return listed
	}
	text := unescaped.Replace(listed)
	var raw []byte
	for _, r := range text {
		if r > unicode.MaxLatin1 {
			return text
		}
		raw = append(raw, byte(r))
	}
	if !utf8.Valid(raw) {
		return text
	}
	return string(raw)
}

// namesIn returns the names in an expression over a table's row. The servers quote each column in it, and nothing else.
// So one that quotes another name has been misread, and is taken to read every column.
func namesIn(t *catalog.Table, sql string) []string {
	if quotesOnlyColumns(t, sql) {
		return Dialect.Identifiers(sql)
	}
	var all []string
	for _, c := range t.Columns {
		if !c.Pseudo {
			all = append(all, c.Name)
		}
	}
	return all
}

func quotesOnlyColumns(t *catalog.Table, sql string) bool {
	if strings.TrimSpace(sql) == "" {
		return true
	}
	text, err := Dialect.Tokenize(sql)
	if err != nil {
		return false
	}
	for i, token := range text.Tokens {
		if token.Kind == syntax.QuotedToken && t.Column(text.Name(i)) == nil {
			return false
		}
	}
	return true
}
