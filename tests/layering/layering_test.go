// Package layering holds the rules on who may import what.
package layering

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mcpolyglot/mcpolyglot/"

// layers may each import only themselves and those after them.
var layers = []string{"cmd", "internal", "gateway", "connectors", "schema"}

// scaffolding is no part of the product. It may import anything, and the product may not import it.
var scaffolding = []string{"cmd/bench", "tests"}

// homes maps a library to the one folder that knows it.
var homes = map[string]string{
	"cuelang.org/go":                         "schema",
	"github.com/evanw/esbuild":               "schema/tsimport",
	"github.com/dop251/goja":                 "schema/tsimport",
	"github.com/modelcontextprotocol/go-sdk": "gateway",
	"github.com/gomodule/redigo":             "gateway",
	"github.com/jackc/pgx":                   "connectors/postgres",
	"github.com/sqlc-dev/oliphant":           "connectors/postgres",
	"github.com/go-sql-driver/mysql":         "connectors/mysql",
	"github.com/sqlc-dev/marino":             "connectors/mysql",
	"github.com/ncruces/go-sqlite3":          "connectors/sqlite",
	"github.com/sqlc-dev/meyer":              "connectors/sqlite",
	"go.mongodb.org/mongo-driver":            "connectors/mongo",
	"github.com/alecthomas/kong":             "cmd",
}

// guests maps a library to a second package that has a use of its own for it.
var guests = map[string]string{"github.com/ncruces/go-sqlite3": "gateway/state"}

func under(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
}

func layer(pkg string) int {
	return slices.IndexFunc(layers, func(dir string) bool { return under(pkg, dir) })
}

// objection says why pkg may not have this import, or returns "".
func objection(pkg, imported string) string {
	if own, ok := strings.CutPrefix(imported, module); ok {
		if under(own, scaffolding...) {
			return "that package is for tests"
		}
		if layer(own) < layer(pkg) {
			return "imports run " + strings.Join(layers, " → ")
		}
	}
	for library, home := range homes {
		if under(imported, library) && !under(pkg, home) && guests[library] != pkg {
			return "only " + home + " knows that library"
		}
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	root := filepath.Join("..", "..")
	seen := map[int]bool{}
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (under(file, scaffolding...) || slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name())) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(file)
		seen[layer(pkg)] = true
		for _, spec := range parsed.Imports {
			if why := objection(pkg, strings.Trim(spec.Path.Value, `"`)); why != "" {
				t.Errorf("%s imports %s, but %s", file, spec.Path.Value, why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if !seen[layer("cmd")] || !seen[layer("schema")] {
		t.Error("the product's sources were not found")
	}
}

func TestObjections(t *testing.T) {
	for _, c := range []struct {
		pkg, imported string
		allowed       bool
	}{
		{"gateway/audit", module + "connectors", true},
		{"connectors/guard", module + "gateway/audit", false},
		{"schema", module + "connectors", false},
		{"cmd/mcpolyglot", module + "tests/testdb", false},
		{"schema/tsimport", "cuelang.org/go/cue/ast", true},
		{"gateway", "cuelang.org/go/cue", false},
		{"connectors/postgres", "github.com/jackc/pgx/v5/pgconn", true},
		{"connectors/guard", "github.com/jackc/pgx/v5/pgconn", false},
	} {
		if why := objection(c.pkg, c.imported); (why == "") != c.allowed {
			t.Errorf("%s importing %s: objection %q, want allowed=%v", c.pkg, c.imported, why, c.allowed)
		}
	}
}

// stages may each import only those before them.
var stages = []string{"syntax", "splice", "catalog", "bind", "resolve", "plain", "rewrite", "write", "verify"}

var engineName = regexp.MustCompile(`(?i)postgres|mysql|mariadb|sqlite`)

func TestTheGuardsStagesRunOneWayAndNameNoEngine(t *testing.T) {
	for i, stage := range stages {
		allowed := stages[:i]
		if stage == "verify" { // the second reader shares no analysis with the first
			allowed = stages[:slices.Index(stages, "resolve")]
		}
		files, _ := filepath.Glob(filepath.Join("..", "..", "connectors", "guard", stage, "*.go"))
		files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
		if len(files) == 0 {
			t.Errorf("the stage %s was not found", stage)
		}
		for _, file := range files {
			checkStageFile(t, file, allowed)
		}
	}
}

func checkStageFile(t *testing.T, file string, allowed []string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		stage, isStage := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"connectors/guard/")
		if isStage && !slices.Contains(allowed, stage) {
			t.Errorf("%s imports the stage %s", file, stage)
		}
	}
	ast.Inspect(parsed, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && engineName.MatchString(name.Name) {
			t.Errorf("%s names an engine: %s", file, name.Name)
		}
		return true
	})
}
