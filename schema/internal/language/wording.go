package language

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// wording says what is wrong with a config that is known to be invalid. It gives it the
// outline's defaults too, so that the later steps can add the faults that they find.
type wording struct {
	*problem.Report
	cue         *cue.Context
	constraints map[*Shape]cue.Value
	verdicts    map[question]bool
}

type question struct {
	shape *Shape
	value tree.Scalar
}

func newWording(ctx *cue.Context, report *problem.Report) *wording {
	return &wording{report, ctx, map[*Shape]cue.Value{}, map[question]bool{}}
}

// admits asks CUE whether a scalar meets the shape.
func (w *wording) admits(s *Shape, value tree.Scalar) bool {
	if s.unknown || len(s.scalars) == 0 {
		return s.unknown
	}
	if verdict, known := w.verdicts[question{s, value}]; known {
		return verdict
	}
	if !w.constraints[s].Exists() {
		var alternatives []ast.Expr
		for _, alternative := range s.scalars {
			alternatives = append(alternatives, alternative.expr)
		}
		w.constraints[s] = w.cue.BuildExpr(ast.NewBinExpr(token.OR, alternatives...))
	}
	verdict := w.constraints[s].Unify(w.cue.BuildExpr(value.Syntax())).Err() == nil
	w.verdicts[question{s, value}] = verdict
	return verdict
}

func (w *wording) check(n *tree.Node, s *Shape) {
	for _, other := range n.Also {
		w.check(other, s)
	}
	switch {
	case n.Invalid, n.Unknown, s.unknown:
	case n.Kind == tree.ObjectNode && len(s.objects) > 0:
		w.checkObject(n, s)
	case n.Kind == tree.ObjectNode && len(s.entries) > 0:
		for _, kid := range n.Kids {
			w.checkEntry(kid, s.entries)
		}
	case n.Kind == tree.ObjectNode && s.document:
	case n.Kind == tree.ListNode && s.element != nil:
		for _, kid := range n.Kids {
			w.check(kid, s.element)
		}
	case n.Kind >= tree.ObjectNode, !w.admits(s, n.Scalar()):
		w.rejectValue(n, s)
	}
	n.Also = slices.DeleteFunc(n.Also, func(other *tree.Node) bool { return other.Invalid })
}

func (w *wording) checkObject(n *tree.Node, s *Shape) {
	o := s.objectOf(n)
	if o == nil {
		w.checkUntagged(n, s)
		return
	}
	var meant []string
	for _, kid := range n.Kids {
		if f := o.field(kid.Key); f != nil {
			w.check(kid, f.shape)
		} else if !kid.Invalid && !o.open {
			meant = append(meant, spelling.Nearest(kid.Key, o.names())...)
			w.rejectKey(kid, o, s)
		}
	}
	for _, f := range o.fields {
		kid := n.Find(f.name)
		switch {
		case f.constraint == token.OPTION, kid != nil && !kid.Invalid:
		case f.constraint != token.NOT:
			n.Kids = slices.DeleteFunc(n.Kids, func(other *tree.Node) bool { return other == kid })
			w.fillDefault(n, f)
		case kid == nil && !slices.Contains(meant, f.name):
			w.Errorf(n, "%q is missing; add it, as %s", f.name, f.shape.expectation())
		}
	}
}

func (w *wording) fillDefault(parent *tree.Node, f *field) {
	kid := &tree.Node{Kind: tree.ObjectNode}
	if f.shape.fallback != nil {
		kid = constantOf(f.shape.fallback)
	} else if len(f.shape.objects) == 0 {
		return
	}
	kid.Key = f.name
	parent.Add(kid)
	if kid.Kind == tree.ObjectNode {
		w.check(kid, f.shape)
	}
}

// checkUntagged reports a tag that names no alternative, and then checks the keys that the alternatives have.
func (w *wording) checkUntagged(n *tree.Node, s *Shape) {
	name, tags := s.tag()
	if tag := n.Find(name); tag == nil {
		w.Errorf(n, "%q is missing; add it, as %s", name, tags.expectation())
	} else if !tag.Invalid {
		w.rejectValue(tag, tags)
	}
	lenient := &object{}
	for _, o := range s.objects {
		for _, f := range o.fields[1:] {
			optional := *f
			optional.constraint = token.OPTION
			lenient.fields = append(lenient.fields, &optional)
		}
	}
	lenient.fields = append(lenient.fields, &field{name: name, shape: tags, constraint: token.OPTION})
	w.checkObject(n, &Shape{objects: []*object{lenient}})
	n.Invalid = true
}

func (w *wording) rejectKey(kid *tree.Node, o *object, s *Shape) {
	if other, _ := s.Child(kid.Key); other != nil {
		tag := kid.Parent.Find(o.fields[0].name)
		w.Reject(kid, "this key does not apply when %s is %s; remove it", tag.Key, tag.Describe())
		return
	}
	for _, f := range o.fields {
		if len(f.shape.objects) == 1 && f.shape.objects[0].field(kid.Key) != nil {
			w.Reject(kid, "unknown key here; move it under %q", f.name)
			return
		}
	}
	names := slices.DeleteFunc(o.names(), func(name string) bool { return name == "$schema" })
	w.Reject(kid, "unknown key%s", w.Suggest(kid.Key, slices.Compact(names)))
}

func (w *wording) checkEntry(kid *tree.Node, entries []entry) {
	var choices []string
	for _, e := range entries {
		if w.admits(e.key, tree.Scalar{Kind: tree.String, Text: kid.Key}) {
			w.check(kid, e.value)
			return
		}
		choices = append(choices, e.key.expectation())
	}
	hint := ""
	if part := kid.Parent.Key; kid.Key == "*" && (part == "tables" || part == "operations") {
		hint = "; defaultAccess sets the access to all other " + part
	}
	w.Reject(kid, "this key must be %s%s", strings.Join(choices, ", or "), hint)
}

func (w *wording) rejectValue(n *tree.Node, s *Shape) {
	w.Reject(n, "must be %s, not %s%s", s.expectation(), n.Describe(), w.hint(n, s))
}

// otherDatabases are no misspellings, however near to a kind of ours.
var otherDatabases = strings.Fields("mssql sqlserver tsql nosql cql oracle db2 duckdb snowflake bigquery clickhouse redis dynamodb")

func (w *wording) hint(n *tree.Node, s *Shape) string {
	isText := n.Kind == tree.StringNode
	switch {
	case n.Written != "", n.Kind >= tree.ObjectNode:
	case n.Kind == tree.NullNode && (len(s.objects) > 0 || len(s.entries) > 0):
		return "; write {} for an empty one, or remove the key"
	case n.Kind == tree.NullNode && s.element != nil:
		return "; write [] for an empty one, or remove the key"
	case n.Kind == tree.NullNode:
		return "; give it a value, or remove it"
	case s.element != nil && w.admits(s.element, n.Scalar()):
		return "; put it in brackets"
	case !isText && w.admits(s, tree.Scalar{Kind: tree.String, Text: n.Text}):
		return "; put it in quotes"
	case isText && !s.takes("string") && w.admits(s, tree.ScalarOf(n.Text)):
		return "; remove the quotes"
	case isText && strings.Contains(n.Key, "*") && n.Text == "write":
		return "; a pattern never gives write, so list each by its name"
	case n.Key == "kind" && slices.Contains(otherDatabases, strings.ToLower(n.Text)):
		return "; that database is not supported"
	case isText && !s.takes("string") && !w.Full():
		if near := spelling.Nearest(n.Text, s.words()); len(near) > 0 {
			return fmt.Sprintf("; did you mean %q?", near[0])
		}
	}
	return ""
}
