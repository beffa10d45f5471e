package tsimport

import (
	"maps"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/unistring"
)

// literalSite is where an object or array literal, and each part of it, was written.
type literalSite struct {
	at file.Idx
	// parts is keyed by property name, or for an array by the text of a string.
	parts map[string]partSite
}

type partSite struct {
	at       file.Idx
	constant unistring.String // the variable that holds the value, if one does
}

func (in *instrumenter) literal(e ast.Expression, parts map[string]partSite) ast.Expression {
	in.literals = append(in.literals, literalSite{e.Idx0(), parts})
	site := &ast.NumberLiteral{Idx: e.Idx0(), Value: int64(len(in.literals) - 1)}
	spread := func(part ast.Expression) {
		if s, ok := part.(*ast.SpreadElement); ok {
			s.Expression = hook("spread", e.Idx0(), site, s.Expression)
		}
	}
	switch e := e.(type) {
	case *ast.ObjectLiteral:
		for _, property := range e.Value {
			spread(property)
		}
	case *ast.ArrayLiteral:
		for _, element := range e.Value {
			spread(element)
		}
	}
	return hook("literal", e.Idx0(), site, e)
}

func properties(object *ast.ObjectLiteral) map[string]partSite {
	parts := map[string]partSite{}
	for _, property := range object.Value {
		switch p := property.(type) {
		case *ast.PropertyShort:
			parts[p.Name.Name.String()] = partSite{p.Name.Idx, p.Name.Name}
		case *ast.PropertyKeyed:
			if key, ok := p.Key.(*ast.StringLiteral); ok {
				part := partSite{at: key.Idx}
				if variable, ok := p.Value.(*ast.Identifier); ok {
					part.constant = variable.Name
				}
				parts[key.Value.String()] = part
			}
		}
	}
	return parts
}

func elements(array *ast.ArrayLiteral) map[string]partSite {
	parts := map[string]partSite{}
	for _, element := range array.Value {
		if text, ok := element.(*ast.StringLiteral); ok {
			parts[text.Value.String()] = partSite{at: text.Idx}
		}
	}
	return parts
}

// literalTracker learns, as the script runs, which literal made each object.
type literalTracker struct {
	*instrumenter
	made    map[*goja.Object]literalSite
	spreads map[int][]*goja.Object // what each literal under construction has spread so far
}

// maxTracked bounds what a script that makes objects in a loop can pin in memory.
const maxTracked = 200_000

func (t *literalTracker) spread(site int, value goja.Value) goja.Value {
	if object, ok := value.(*goja.Object); ok {
		t.spreads[site] = append(t.spreads[site], object)
	}
	return value
}

func (t *literalTracker) record(index int, object *goja.Object) *goja.Object {
	site := t.literals[index]
	if sources := t.spreads[index]; len(sources) > 0 {
		parts := map[string]partSite{}
		for _, source := range sources {
			maps.Copy(parts, t.made[source].parts)
		}
		maps.Copy(parts, site.parts)
		site.parts = parts
		delete(t.spreads, index)
	}
	if len(t.made) < maxTracked {
		t.made[object] = site
	}
	return object
}
