package layering

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// A panic in a bare goroutine would end the server, and with it everybody's calls.
func TestTheServerStartsGoroutinesThroughContain(t *testing.T) {
	files := token.NewFileSet()
	inspect := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(files, file, nil, parser.SkipObjectResolution)
		if err != nil || parsed.Name.Name == "contain" {
			return err
		}
		for node := range ast.Preorder(parsed) {
			if _, bare := node.(*ast.GoStmt); bare {
				t.Errorf("%s: use contain.Go", files.Position(node.Pos()))
			}
		}
		return nil
	}
	for _, folder := range []string{"gateway", "connectors"} {
		if err := filepath.WalkDir(filepath.Join("..", "..", folder), inspect); err != nil {
			t.Fatal(err)
		}
	}
}
