package tree

import (
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
	"github.com/go-json-experiment/json/jsontext"
)

// Scalar is a JSON scalar. A number keeps its exact digits. An attribute alone may also be a List of scalars.
type Scalar struct {
	Kind ScalarKind
	Text string // the string itself, the number's digits, or true or false
}

// ScalarKind is the JSON type of a Scalar.
type ScalarKind uint8

const (
	Null ScalarKind = iota
	String
	Number
	Bool
	List // see ListOf
)

// ScalarOf reads text as the number or boolean that it spells, or else as text.
func ScalarOf(text string) Scalar {
	trimmed := strings.TrimSpace(text)
	if value := jsontext.Value(trimmed); value.IsValid() {
		switch value.Kind() {
		case '0':
			return Scalar{Number, trimmed}
		case 't', 'f':
			return Scalar{Bool, trimmed}
		}
	}
	return Scalar{String, text}
}

// Syntax spells the scalar in CUE.
func (s Scalar) Syntax() ast.Expr {
	switch s.Kind {
	case String:
		return ast.NewString(s.Text)
	case Bool:
		return ast.NewBool(s.Text == "true")
	case Number:
		if digits, negative := strings.CutPrefix(s.Text, "-"); negative {
			return &ast.UnaryExpr{Op: token.SUB, X: Scalar{Number, digits}.Syntax()}
		}
		if strings.ContainsAny(s.Text, ".eE") {
			return ast.NewLit(token.FLOAT, s.Text)
		}
		return ast.NewLit(token.INT, s.Text)
	}
	return ast.NewNull()
}
