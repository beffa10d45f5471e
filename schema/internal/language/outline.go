package language

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// An outline is what can be read off the schema's syntax. It leaves out whatever it does not
// know, such as a validator or the condition of an `if`, so it admits all that the schema does.
type outline struct {
	definitions map[string]*ast.Field
	shapes      map[string]*Shape
}

func outlineOf(file *ast.File) *outline {
	o := &outline{map[string]*ast.Field{}, map[string]*Shape{}}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.Field); ok && o.definitions[labelOf(f)] == nil {
			o.definitions[labelOf(f)] = f
		}
	}
	return o
}

func labelOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}

func (o *outline) named(name string) *Shape {
	if o.shapes[name] == nil {
		definition := o.definitions[name]
		o.shapes[name] = &Shape{unknown: true} // for a definition that refers to itself
		s := o.shapeOf(definition.Value)
		if len(s.objects) == 1 && s.objects[0].definition == "" {
			s.objects[0].definition = name
		}
		for _, attr := range definition.Attrs {
			if key, body := attr.Split(); key == "expect" && len(s.scalars) > 0 {
				s.scalars[0].expect = strings.Trim(body, `"`)
			}
		}
		o.shapes[name] = s
	}
	return o.shapes[name]
}

func (o *outline) isNamed(expr ast.Expr) bool {
	name, ok := expr.(*ast.Ident)
	return ok && o.definitions[name.Name] != nil
}

func (o *outline) shapeOf(expr ast.Expr) *Shape {
	if o.isNamed(expr) {
		return o.named(expr.(*ast.Ident).Name)
	}
	s := &Shape{}
	o.addAlternative(s, expr)
	return s
}

// operands returns the parts of a | b | c, or of a & b & c.
func operands(expr ast.Expr, op token.Token) []ast.Expr {
	switch e := expr.(type) {
	case *ast.ParenExpr:
		return operands(e.X, op)
	case *ast.BinaryExpr:
		if e.Op == op {
			return append(operands(e.X, op), operands(e.Y, op)...)
		}
	}
	return []ast.Expr{expr}
}

func (o *outline) addAlternative(s *Shape, expr ast.Expr) {
	if alternatives := operands(expr, token.OR); len(alternatives) > 1 {
		for _, alternative := range alternatives {
			o.addAlternative(s, alternative)
		}
		return
	}
	if starred, ok := expr.(*ast.UnaryExpr); ok && starred.Op == token.MUL {
		s.fallback = starred.X
		if constantOf(starred.X).Kind < tree.ObjectNode {
			o.addAlternative(s, starred.X)
		}
		return
	}
	// Of several constraints, the first that has a structure stands for all.
	conjuncts := operands(expr, token.AND)
	for _, conjunct := range conjuncts {
		if o.addStructure(s, conjunct) {
			return
		}
	}
	addScalar(s, conjuncts)
}

func (o *outline) addStructure(s *Shape, expr ast.Expr) bool {
	switch e := expr.(type) {
	case *ast.Ident:
		if e.Name == "#Ref" {
			s.referent = true
		} else if o.isNamed(e) {
			s.include(o.named(e.Name))
		}
		return o.isNamed(e)
	case *ast.BinaryExpr:
		if e.Op != token.OR {
			return false
		}
		o.addAlternative(s, e)
	case *ast.ListLit:
		o.addList(s, e)
	case *ast.StructLit:
		o.addStruct(s, e)
	case *ast.BasicLit:
		s.scalars = append(s.scalars, scalar{expr: e, constant: constantOf(e)})
	default:
		return false
	}
	return true
}

func addScalar(s *Shape, conjuncts []ast.Expr) {
	typed := scalar{bounds: map[token.Token]*tree.Node{}}
	var known []ast.Expr
	for _, conjunct := range conjuncts {
		switch e := conjunct.(type) {
		case *ast.Ident:
			if slices.Contains([]string{"string", "int", "number", "bool"}, e.Name) {
				typed.kind, known = e.Name, append(known, e)
			}
		case *ast.UnaryExpr:
			if _, isLiteral := e.X.(*ast.BasicLit); isLiteral {
				typed.bounds[e.Op], known = constantOf(e.X), append(known, e)
			}
		}
	}
	if typed.kind == "" && typed.bounds[token.MAT] != nil {
		typed.kind = "string"
	}
	if typed.kind == "" {
		s.unknown = true
		return
	}
	typed.expr = ast.NewBinExpr(token.AND, known...)
	s.scalars = append(s.scalars, typed)
}

func (o *outline) addList(s *Shape, list *ast.ListLit) {
	var elements []ast.Expr
	for _, element := range list.Elts {
		if rest, ok := element.(*ast.Ellipsis); ok {
			element = rest.Type
		}
		if element == nil {
			element = ast.NewIdent("_")
		}
		elements = append(elements, element)
	}
	switch {
	case len(elements) == 0 && s.element != nil:
	case len(elements) == 0, s.element != nil:
		s.element = &Shape{unknown: true}
	case len(elements) == 1:
		s.element = o.shapeOf(elements[0])
	default:
		s.element = &Shape{}
		for _, element := range slices.CompactFunc(elements, sameName) {
			o.addAlternative(s.element, element)
		}
	}
}

func sameName(a, b ast.Expr) bool {
	x, isName := a.(*ast.Ident)
	y, isOther := b.(*ast.Ident)
	return isName && isOther && x.Name == y.Name
}

func (o *outline) addStruct(s *Shape, lit *ast.StructLit) {
	fields := &object{}
	o.addDecls(s, fields, lit.Elts, false)
	if len(fields.fields) > 0 {
		s.objects = append(s.objects, fields)
	}
}

func (o *outline) addDecls(s *Shape, into *object, decls []ast.Decl, conditional bool) {
	add := func(f *field) {
		if conditional {
			optional := *f
			optional.constraint, f = token.OPTION, &optional
		}
		// A key may be declared again to constrain it further.
		if into.field(f.name) == nil {
			into.fields = append(into.fields, f)
		}
	}
	var later []*ast.Comprehension
	for _, decl := range decls {
		switch d := decl.(type) {
		case *ast.Ellipsis:
			s.document = true
		case *ast.Comprehension:
			later = append(later, d)
		case *ast.EmbedDecl:
			if embedded := o.shapeOf(d.Expr); len(embedded.objects) == 1 {
				for _, f := range embedded.objects[0].fields {
					add(f)
				}
			} else {
				into.open = true
			}
		case *ast.Field:
			if pattern, ok := d.Label.(*ast.ListLit); ok {
				s.entries = append(s.entries, entry{o.shapeOf(pattern.Elts[0]), o.shapeOf(d.Value)})
			} else if name := labelOf(d); name != "" && name[0] != '_' && name[0] != '#' {
				add(o.fieldOf(d))
			}
		}
	}
	for _, comprehension := range later {
		if body, ok := comprehension.Value.(*ast.StructLit); ok {
			o.addDecls(s, into, body.Elts, true)
		}
	}
}

func (o *outline) fieldOf(d *ast.Field) *field {
	has := func(name string) bool {
		return slices.ContainsFunc(d.Attrs, func(a *ast.Attribute) bool { return a.Text == "@"+name+"()" })
	}
	f := &field{
		name: labelOf(d), shape: o.shapeOf(d.Value), constraint: d.Constraint,
		Attributes: Attributes{Meet: has("meet"), Append: has("append"), Literal: has("literal"), Secret: has("secret")},
	}
	for _, group := range ast.Comments(d) {
		f.doc = strings.TrimSpace(group.Text())
	}
	return f
}

// constantOf reads a literal of the schema. Anything else is null.
func constantOf(expr ast.Expr) *tree.Node {
	n := &tree.Node{}
	switch e := expr.(type) {
	case *ast.StructLit:
		n.Kind = tree.ObjectNode
		for _, decl := range e.Elts {
			if f, ok := decl.(*ast.Field); ok {
				kid := constantOf(f.Value)
				kid.Key = labelOf(f)
				n.Add(kid)
			}
		}
	case *ast.ListLit:
		n.Kind = tree.ListNode
		for _, element := range e.Elts {
			n.Add(constantOf(element))
		}
	case *ast.BasicLit:
		switch e.Kind {
		case token.STRING:
			n.Kind = tree.StringNode
			n.Text, _ = literal.Unquote(e.Value)
		case token.INT, token.FLOAT:
			n.Kind, n.Text = tree.NumberNode, e.Value
		case token.TRUE, token.FALSE:
			n.Kind, n.Text = tree.BoolNode, e.Value
		}
	}
	return n
}
