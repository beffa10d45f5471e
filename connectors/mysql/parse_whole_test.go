package mysql

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func parse(sql string) error {
	text, err := Dialect.Tokenize(sql)
	if err == nil {
		_, err = Dialect.ParseText(text)
	}
	return err
}

func TestSpellingsThatPrintOtherwiseAreRead(t *testing.T) {
	statements, err := os.ReadFile("testdata/spellings.sql")
	testdb.Require(t, err)
	for sql := range strings.Lines(string(statements)) {
		if err := parse(sql); err != nil {
			t.Errorf("%s%v", sql, err)
		}
	}
}

func TestWhatTheParserMisreadsIsRefused(t *testing.T) {
	for sql, want := range map[string]string{
		"WITH a AS (SELECT 1) (WITH a AS (SELECT peek()) TABLE a)":                       "loses a part",
		"WITH a AS (SELECT 1) (WITH b AS (SELECT 1) SELECT 1 UNION SELECT 2)":            "loses a part",
		"WITH a AS (SELECT 1) (WITH a AS (SELECT 1) SELECT 1 'with', 1 'a', 1 'select')": "loses a part",
		`WITH a AS (SELECT 1) (WITH a AS (SELECT 1) SELECT '\0 with a select')`:          "loses a part",
		"SELECT x + FROM.`t`":   "before a dot",
		"SELECT x + FROM. t":    "before a dot",
		"SELECT x, t. AND.`y`":  "before a dot",
		"SELECT x ILIKE y":      "Use LIKE",
		"SELECT 1. FROM, 2 two": "syntax error",
	} {
		if err := parse(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}
