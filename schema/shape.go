package schema

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// A shape is one type of the schema with its alternatives sorted by kind. Following shapes
// lets the loader hand CUE one scalar at a time: each distinct value is judged once, every
// error is found in one run, and none is about a disjunction of structs.
type shape struct {
	objects  []*object // several differ in their first field, the tag
	entries  []entry   // of a map
	element  *shape    // of a list
	document bool      // any map
	scalars  []scalar
	referent bool     // #Ref is among the alternatives
	fallback ast.Expr // the default

	constraint cue.Value // the scalars, built on first use
	verdicts   map[Scalar]bool
}

type object struct{ fields []*field }

type entry struct{ key, value *shape }

type field struct {
	name, doc  string
	shape      *shape
	constraint token.Token // OPTION, NOT (required), or neither for a field with defaults
	attributes
}

// attributes are explained at the top of config.cue.
type attributes struct{ meet, append, literal, secret bool }

// scalar is one alternative: a constant, or a type with bounds.
type scalar struct {
	expr     ast.Expr
	constant *node
	kind     string // string, int, number or bool
	bounds   map[token.Token]*node
	expect   string
}

// language is the schema, read for one load.
type language struct {
	definitions map[string]*ast.Field
	shapes      map[string]*shape
}

func readLanguage(options ...parser.Option) *language {
	file, err := parser.ParseFile("config.cue", CUE, options...)
	if err != nil {
		panic(err)
	}
	l := &language{map[string]*ast.Field{}, map[string]*shape{}}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.Field); ok {
			l.definitions[f.Label.(*ast.Ident).Name] = f
		}
	}
	return l
}

func (l *language) named(name string) *shape {
	if l.shapes[name] == nil {
		definition := l.definitions[name]
		s := l.shapeOf(definition.Value)
		for _, attr := range definition.Attrs {
			_, body := attr.Split()
			s.scalars[0].expect = strings.Trim(body, `"`)
		}
		l.shapes[name] = s
	}
	return l.shapes[name]
}

func (l *language) shapeOf(expr ast.Expr) *shape {
	if name, ok := expr.(*ast.Ident); ok && l.definitions[name.Name] != nil {
		return l.named(name.Name)
	}
	s := &shape{}
	l.addAlternative(s, expr)
	return s
}

func (l *language) addAlternative(s *shape, expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.BinaryExpr:
		if e.Op == token.OR {
			l.addAlternative(s, e.X)
			l.addAlternative(s, e.Y)
			return
		}
	case *ast.UnaryExpr:
		if e.Op == token.MUL {
			if s.fallback = e.X; constantOf(e.X).kind < objectNode {
				l.addAlternative(s, e.X)
			}
			return
		}
	case *ast.Ident:
		if e.Name == "#Ref" {
			s.referent = true
			return
		}
		if l.definitions[e.Name] != nil {
			named := l.named(e.Name)
			s.objects, s.scalars = append(s.objects, named.objects...), append(s.scalars, named.scalars...)
			s.entries = append(s.entries, named.entries...)
			if named.element != nil {
				s.element = named.element
			}
			return
		}
	case *ast.ListLit:
		s.element = l.shapeOf(e.Elts[0].(*ast.Ellipsis).Type)
		return
	case *ast.StructLit:
		l.addStruct(s, e)
		return
	case *ast.BasicLit:
		s.scalars = append(s.scalars, scalar{expr: e, constant: constantOf(e)})
		return
	}
	typed := scalar{expr: expr, kind: "string", bounds: map[token.Token]*node{}}
	ast.Walk(expr, nil, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.Ident:
			typed.kind = n.Name
		case *ast.UnaryExpr:
			typed.bounds[n.Op] = constantOf(n.X)
		}
	})
	s.scalars = append(s.scalars, typed)
}

func (l *language) addStruct(s *shape, lit *ast.StructLit) {
	o := &object{}
	for _, decl := range lit.Elts {
		switch d := decl.(type) {
		case *ast.Ellipsis:
			s.document = true
		case *ast.EmbedDecl:
			o.fields = append(o.fields, l.shapeOf(d.Expr).objects[0].fields...)
		case *ast.Field:
			if pattern, ok := d.Label.(*ast.ListLit); ok {
				s.entries = append(s.entries, entry{l.shapeOf(pattern.Elts[0]), l.shapeOf(d.Value)})
			} else {
				o.fields = append(o.fields, l.fieldOf(d))
			}
		}
	}
	if len(o.fields) > 0 {
		s.objects = append(s.objects, o)
	}
}

func (l *language) fieldOf(d *ast.Field) *field {
	has := func(name string) bool {
		return slices.ContainsFunc(d.Attrs, func(a *ast.Attribute) bool { return a.Text == "@"+name+"()" })
	}
	f := &field{
		name: d.Label.(*ast.Ident).Name, shape: l.shapeOf(d.Value), constraint: d.Constraint,
		attributes: attributes{has("meet"), has("append"), has("literal"), has("secret")},
	}
	for _, group := range ast.Comments(d) {
		f.doc = strings.TrimSpace(group.Text())
	}
	return f
}

// constantOf reads a literal of the schema.
func constantOf(expr ast.Expr) *node {
	n := &node{}
	switch e := expr.(type) {
	case *ast.StructLit:
		n.kind = objectNode
		for _, decl := range e.Elts {
			kid := constantOf(decl.(*ast.Field).Value)
			kid.key = decl.(*ast.Field).Label.(*ast.Ident).Name
			n.add(kid)
		}
	case *ast.ListLit:
		n.kind = listNode
		for _, element := range e.Elts {
			n.add(constantOf(element))
		}
	case *ast.BasicLit:
		switch e.Kind {
		case token.STRING:
			n.kind = stringNode
			n.text, _ = literal.Unquote(e.Value)
		case token.INT:
			n.kind, n.text = numberNode, e.Value
		case token.TRUE, token.FALSE:
			n.kind, n.text = boolNode, e.Value
		}
	}
	return n
}

func (o *object) field(name string) *field {
	for _, f := range o.fields {
		if f.name == name {
			return f
		}
	}
	return nil
}

func (o *object) names() []string {
	var names []string
	for _, f := range o.fields {
		names = append(names, f.name)
	}
	return names
}

// child returns what any alternative says of a key, for steps that come before the tag is known.
func (s *shape) child(key string) (*shape, attributes) {
	if s != nil {
		for _, o := range s.objects {
			if f := o.field(key); f != nil {
				return f.shape, f.attributes
			}
		}
		if len(s.entries) > 0 {
			return s.entries[0].value, attributes{}
		}
	}
	return nil, attributes{}
}

// admits asks CUE whether a scalar meets the shape.
func (s *shape) admits(ctx *cue.Context, value Scalar) bool {
	verdict, known := s.verdicts[value]
	if known || len(s.scalars) == 0 {
		return verdict
	}
	if s.verdicts == nil {
		var alternatives []ast.Expr
		for _, alternative := range s.scalars {
			alternatives = append(alternatives, alternative.expr)
		}
		s.constraint, s.verdicts = ctx.BuildExpr(ast.NewBinExpr(token.OR, alternatives...)), map[Scalar]bool{}
	}
	verdict = s.constraint.Unify(ctx.BuildExpr(syntaxOf(value))).Err() == nil
	s.verdicts[value] = verdict
	return verdict
}

func syntaxOf(value Scalar) ast.Expr {
	switch value.Kind {
	case String:
		return ast.NewString(value.Text)
	case Bool:
		return ast.NewBool(value.Text == "true")
	case Number:
		if digits, negative := strings.CutPrefix(value.Text, "-"); negative {
			return &ast.UnaryExpr{Op: token.SUB, X: syntaxOf(Scalar{Number, digits})}
		} else if strings.ContainsAny(digits, ".eE") {
			return ast.NewLit(token.FLOAT, digits)
		}
		return ast.NewLit(token.INT, value.Text)
	}
	return ast.NewNull()
}

// takes reports whether some alternative is of this type, whatever its bounds.
func (s *shape) takes(kind string) bool {
	return slices.ContainsFunc(s.scalars, func(alternative scalar) bool { return alternative.kind == kind })
}

// words returns the strings among the constants.
func (s *shape) words() []string {
	var words []string
	for _, alternative := range s.scalars {
		if c := alternative.constant; c != nil && c.kind == stringNode && !slices.Contains(words, c.text) {
			words = append(words, c.text)
		}
	}
	return words
}

// expectation words what may be written.
func (s *shape) expectation() string {
	var choices []string
	for _, alternative := range s.scalars {
		isDefault := alternative.expr == s.fallback
		if alternative.kind == "bool" {
			choices = append(choices, "true", "false")
		} else if alternative.constant == nil {
			choices = append(choices, alternative.expectation())
		} else if !isDefault || alternative.constant.kind == stringNode && !s.takes("string") {
			choices = append(choices, alternative.constant.json())
		}
	}
	if len(s.objects) > 0 || len(s.entries) > 0 || s.document {
		choices = append(choices, "a map")
	}
	if s.element != nil {
		choices = append(choices, "a list")
	}
	return anyOf(choices)
}

func (s scalar) expectation() string {
	switch {
	case s.expect != "":
		return s.expect
	case s.kind == "int":
		return fmt.Sprintf("a whole number from %s to %s", s.bounds[token.GEQ].text, s.bounds[token.LEQ].text)
	case s.bounds[token.GTR] != nil:
		return "a number above " + s.bounds[token.GTR].text
	}
	return map[string]string{"string": "text", "number": "a number"}[s.kind]
}
