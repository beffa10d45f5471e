package review

import (
	"bytes"
	"encoding/json"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"
	cuejson "cuelang.org/go/encoding/json"
	"go.yaml.in/yaml/v3"
)

// Format writes a struct as "json", "yaml" or "cue". The last two keep each rule on one line.
func Format(value any, syntax string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	switch syntax {
	case "yaml":
		return asYAML(out.Bytes())
	case "cue":
		return asCUE(out.Bytes())
	}
	return out.Bytes(), nil
}

func asYAML(data []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	restyle(&document)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&document)
	return out.Bytes(), err
}

func restyle(n *yaml.Node) {
	n.Style = 0
	if n.Kind != yaml.ScalarNode && !slices.ContainsFunc(n.Content, func(kid *yaml.Node) bool { return kid.Kind != yaml.ScalarNode }) {
		n.Style = yaml.FlowStyle
	}
	for _, kid := range n.Content {
		restyle(kid)
	}
}

func asCUE(data []byte) ([]byte, error) {
	expr, err := cuejson.Extract("", data)
	if err != nil {
		return nil, err
	}
	ast.Walk(expr, nil, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.StructLit:
			if !slices.ContainsFunc(n.Elts, func(d ast.Decl) bool { return isNested(d.(*ast.Field).Value) }) {
				joinLines(n.Elts, &n.Rbrace)
			}
		case *ast.ListLit:
			if !slices.ContainsFunc(n.Elts, isNested) {
				joinLines(n.Elts, &n.Rbrack)
			}
		}
	})
	return format.Node(&ast.File{Decls: expr.(*ast.StructLit).Elts})
}

func isNested(expr ast.Expr) bool {
	_, isScalar := expr.(*ast.BasicLit)
	return !isScalar
}

func joinLines[T ast.Node](elements []T, closer *token.Pos) {
	for i, element := range elements {
		if ast.SetRelPos(element, token.Blank); i == 0 {
			ast.SetRelPos(element, token.NoSpace)
		}
	}
	*closer = closer.WithRel(token.NoSpace)
}
