package input

import (
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// A listField is a list that a package writes, and the declarations that hold it.
type listField struct {
	field    *ast.Field
	siblings *[]ast.Decl
}

// concatenateLists keeps CUE from unifying by position the tests, or one agent's tokens, that a package
// writes in several places. Each becomes `_parts: "N": [...]`, and one comprehension joins the parts.
func (p *cuePackage) concatenateLists() {
	groups := map[string][]listField{}
	for _, syntax := range p.syntax {
		findLists(&syntax.Decls, nil, groups)
	}
	rewritten := false
	for _, group := range groups {
		if len(group) < 2 {
			continue
		}
		const parts = "_mcpolyglotParts"
		joined := &ast.Field{Label: group[0].field.Label, Value: ast.NewList(&ast.Comprehension{
			Clauses: []ast.Clause{
				&ast.ForClause{Value: ast.NewIdent("part"), Source: ast.NewIdent(parts)},
				&ast.ForClause{Value: ast.NewIdent("item"), Source: ast.NewIdent("part")},
			},
			Value: &ast.StructLit{Elts: []ast.Decl{&ast.EmbedDecl{Expr: ast.NewIdent("item")}}},
		})}
		for i, list := range group {
			list.field.Label, list.field.Value = ast.NewIdent(parts), ast.NewStruct(strconv.Itoa(i), list.field.Value)
		}
		*group[0].siblings, rewritten = append(*group[0].siblings, joined), true
	}
	for _, syntax := range p.syntax {
		if rewritten {
			astutil.Resolve(syntax, func(token.Pos, string, ...any) {}) // what stays unresolved is reported by the build
		}
	}
}

func findLists(decls *[]ast.Decl, path []string, groups map[string][]listField) {
	for _, decl := range *decls {
		field, ok := decl.(*ast.Field)
		if !ok || field.Constraint != token.ILLEGAL {
			continue
		}
		name, _, err := ast.LabelName(field.Label)
		if err != nil {
			continue
		}
		path := append(slices.Clip(path), name)
		switch value := field.Value.(type) {
		case *ast.StructLit:
			if path[0] == "agents" && len(path) < 3 {
				findLists(&value.Elts, path, groups)
			}
		case *ast.ListLit:
			isConstraint := slices.ContainsFunc(value.Elts, func(e ast.Expr) bool { _, open := e.(*ast.Ellipsis); return open })
			if !isConstraint && (len(path) == 1 && name == "tests" || len(path) == 3 && name == "tokens") {
				groups[tree.KeyPath(path...)] = append(groups[tree.KeyPath(path...)], listField{field, decls})
			}
		}
	}
}
