package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/input"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// checked holds some YAML files to the schema, with more declarations put into it before a line.
func checked(t *testing.T, line, more string, texts ...string) (*tree.Node, string) {
	t.Helper()
	if !strings.Contains(CUE, line) {
		t.Fatalf("the schema has no %q", line)
	}
	text := strings.Replace(CUE, line, more+"\n"+line, 1)
	if strings.Contains(more, "list.") {
		text = "import \"list\"\n" + text
	}
	changed, report := language.New(text), new(problem.Report)
	if _, err := changed.JSONSchema(); err != nil {
		t.Fatal(err)
	}
	var files []*tree.File
	for i, text := range texts {
		files = append(files, &tree.File{Name: fmt.Sprint(i, ".yaml"), Data: []byte(text)})
	}
	root := input.NewReader(changed, nil, report).Read(files)
	changed.Check(root, new(language.References), report)
	if report.Failed() {
		return root, report.Problems.Error()
	}
	return root, ""
}

const (
	inConfig    = "\t// How the gateway presents itself."
	inAnySource = "\t// Bounds on every call."
	inPolicy    = "\t// Lowers limits.rowCap."
)

func TestANewConstraintNeedsNoGo(t *testing.T) {
	const source = "sources: {db: {kind: postgres, url: 'postgres://u:hunter2@h/d', %s}}\n"
	for _, c := range []struct{ line, constraint, good, bad, want string }{
		{inConfig, `if transport.kind == "http" {audit: path!: _}`,
			"}}\ntransport: {kind: http}\naudit: {path: a.log}\n#", "}}\ntransport: {kind: http}\n#", "audit: path: field is required"},
		{inAnySource, "owners?: [#Text, ...#Text]", "owners: [ann]", "owners: []", "sources.db.owners"},
		{inAnySource, "owners?: [#Text, ...#Text]", "owners: [ann, bob]", "owners: [ann, 7]", "sources.db.owners[1]: must be text"},
		{inAnySource, "owners?: [...#Text] & list.UniqueItems()", "owners: [a, b]", "owners: [a, a]", "UniqueItems"},
		{inAnySource, `team?: #Text & !="root"`, "team: ops", "team: root", `sources.db.team: invalid value "root"`},
		{inAnySource, `if limits.rowCap > 1000 {limits: maxBytes: >=1000000}`,
			"limits: {rowCap: 2000, maxBytes: 2000000}", "limits: {rowCap: 2000, maxBytes: 9}", "sources.db.limits.maxBytes"},
		{inAnySource, `if limits.rowCap > 1000 {reviewer!: #Text}`, "limits: {rowCap: 2000}, reviewer: ann", "limits: {rowCap: 2000}", "reviewer"},
	} {
		if _, got := checked(t, c.line, c.constraint, fmt.Sprintf(source, c.good)); got != "" {
			t.Errorf("under %s, %s is refused: %s", c.constraint, c.good, got)
		}
		if _, got := checked(t, c.line, c.constraint, fmt.Sprintf(source, c.bad)); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("under %s, %s gets %q, want %q", c.constraint, c.bad, got, c.want)
		}
	}
}

func TestDefaultsComeFromCUE(t *testing.T) {
	root, got := checked(t, inAnySource, "halfCap: div(limits.rowCap, 2)", "sources: {db: {kind: sqlite, url: a.db, limits: {rowCap: 50}}}")
	if half := root.Get("sources", "db", "halfCap").Int(); got != "" || half != 25 {
		t.Errorf("got %d and %q", half, got)
	}
}

func TestCUESeesEachWritingAndEachSlice(t *testing.T) {
	const noWrites = `tables?: [=~"^audit"]: !="write"`
	const source = "sources: {db: {kind: sqlite, url: a.db, policy: {tables: {%s}}}}"
	var many strings.Builder
	for i := range maxTestedTables {
		fmt.Fprintf(&many, "t%d: read, ", i)
	}
	for _, files := range [][]string{
		{fmt.Sprintf(source, "audit_log: read"), fmt.Sprintf(source, "audit_log: write")},
		{fmt.Sprintf(source, many.String()+"audit_log: write")},
	} {
		if _, got := checked(t, inPolicy, "if true {"+noWrites+"}", files...); !strings.Contains(got, "tables.audit_log") {
			t.Errorf("%d files: got %q", len(files), got)
		}
	}
}

// maxTestedTables is just more than one slice holds.
const maxTestedTables = 2100
