package guard_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const arrow = "\n⇒\n"

// Each entry of a golden file is a statement and what the guard makes of it, under the last policy above it.
func TestGolden(t *testing.T) {
	for name, d := range guardtest.Dialects {
		path := filepath.Join("..", "..", "testdata", "golden", name+".txtar")
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var g *guard.Guard
		for i := range archive.Files {
			entry := &archive.Files[i]
			if strings.HasPrefix(entry.Name, "policy") {
				g = guardtest.Guard(t, d, string(entry.Data))
				continue
			}
			sql, _, _ := strings.Cut(string(entry.Data), arrow)
			sql = strings.TrimSpace(sql)
			got := sql + arrow + describe(guardtest.Judge(g, sql)) + "\n"
			if got != string(entry.Data) && !*update {
				t.Errorf("%s, %s: run with -update if this is right\n got %s\nwant %s", name, entry.Name, got, entry.Data)
			}
			entry.Data = []byte(got)
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// describe returns all that a connector would send, in order.
func describe(v *guard.Verdict, err error) string {
	if err != nil {
		return err.Error() + "\n"
	}
	var b strings.Builder
	line := func(label string, sql splice.SQL) {
		b.WriteString(label + strings.Join(strings.Fields(sql.Text), " ") + "\n")
		for i, arg := range sql.Args {
			fmt.Fprintf(&b, "  value %d: %s\n", i+1, arg.Text)
		}
	}
	if v.NoIndexScans && v.Indexes.HiddenIndexes != nil {
		b.WriteString("kept off: " + strings.Join(v.HiddenIndexes, ", ") + "\n")
	}
	if v.Write == nil {
		line("", v.SQL)
		return b.String()
	}
	for _, check := range v.Write.Checks {
		line("first, must be 0: ", check.SQL)
		if check.Rows != nil {
			line("or else this must be 0: ", *check.Rows)
		}
	}
	line("", v.SQL)
	for _, census := range v.Write.Censuses {
		line("before and after: ", census.SQL)
	}
	if v.Write.Blind {
		b.WriteString("any failure reads: " + v.Write.Outside.Message + "\n")
	}
	return b.String()
}
