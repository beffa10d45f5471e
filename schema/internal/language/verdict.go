package language

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// judge unifies the config with #Config. If it is valid, it gains the defaults.
func (l *Language) judge(root *tree.Node) error {
	definition := l.definition()
	for _, view := range viewsOf(root, l.config) {
		value := definition.Unify(definition.Context().BuildExpr(view.syntax()))
		// A reference that was not read has no value, so concreteness is left to takeDefaults.
		if err := value.Validate(cue.Final(), cue.All()); err != nil {
			return err
		}
		if err := view.takeDefaults(value); err != nil {
			return err
		}
	}
	return nil
}

// A view is a value as CUE is shown it. Most configs are one view. A config has more where
// several files write one key of a policy, since each writing must be valid, and where a map
// or a list is so long that CUE would need time and memory out of proportion to it.
type view struct {
	node   *tree.Node
	kids   []*view
	weight int // its count of values
}

const (
	maxViewEntries = 2000
	maxViewWeight  = 50_000
)

func viewsOf(n *tree.Node, s *Shape) []*view {
	var views []*view
	for _, writing := range n.Writings() {
		if len(writing.Kids) == 0 {
			views = append(views, &view{node: writing, weight: 1})
			continue
		}
		byKid, rounds := make([][]*view, len(writing.Kids)), 1
		for i, kid := range writing.Kids {
			byKid[i] = viewsOf(kid, s.shapeOfKid(kid))
			rounds = max(rounds, len(byKid[i]))
		}
		for round := range rounds {
			views = append(views, viewsInRound(writing, byKid, round, s.isCollection(writing))...)
		}
	}
	return views
}

func (s *Shape) shapeOfKid(kid *tree.Node) *Shape {
	if s != nil && kid.Parent.Kind == tree.ListNode {
		return s.element
	}
	below, _ := s.Child(kid.Key)
	return below
}

// isCollection reports whether n is a map or a list whose entries are all of one kind, so that any of them can stand for it.
func (s *Shape) isCollection(n *tree.Node) bool {
	return s != nil && (n.Kind == tree.ListNode || (len(s.entries) > 0 && len(s.objects) == 0))
}

// viewsInRound shows each kid's view of that round. A struct is always shown whole.
func viewsInRound(n *tree.Node, byKid [][]*view, round int, collection bool) []*view {
	views := []*view{{node: n, weight: 1}}
	for _, kidViews := range byKid {
		kid := kidViews[0]
		if round < len(kidViews) {
			kid = kidViews[round]
		} else if collection {
			continue
		}
		last := views[len(views)-1]
		if collection && (len(last.kids) == maxViewEntries || last.weight > maxViewWeight) {
			last = &view{node: n, weight: 1}
			views = append(views, last)
		}
		last.kids = append(last.kids, kid)
		last.weight += kid.weight
	}
	return views
}

func (v *view) syntax() ast.Expr {
	switch {
	case v.node.Unknown:
		return ast.NewIdent("_")
	case v.node.Kind == tree.ListNode:
		list := &ast.ListLit{}
		for _, kid := range v.kids {
			list.Elts = append(list.Elts, kid.syntax())
		}
		return list
	case v.node.Kind == tree.ObjectNode:
		lit := &ast.StructLit{}
		for _, kid := range v.kids {
			lit.Elts = append(lit.Elts, &ast.Field{Label: ast.NewString(kid.node.Key), Value: kid.syntax()})
		}
		return lit
	}
	return v.node.Scalar().Syntax()
}

// takeDefaults adds to the view's nodes what their value has beyond them. It fails where the schema leaves that open.
func (v *view) takeDefaults(value cue.Value) error {
	value, _ = value.Default()
	switch {
	case v.node.Kind < tree.ObjectNode:
		return nil
	case value.Kind() == cue.BottomKind:
		return value.Validate(cue.Concrete(true))
	case v.node.Kind == tree.ListNode:
		elements, err := value.List()
		for i := 0; err == nil && i < len(v.kids) && elements.Next(); i++ {
			err = v.kids[i].takeDefaults(elements.Value())
		}
		return err
	}
	shown := make(map[string]*view, len(v.kids))
	for _, kid := range v.kids {
		shown[norm.NFC.String(kid.node.Key)] = kid // as CUE spells a label
	}
	fields, err := value.Fields()
	for err == nil && fields.Next() {
		key := fields.Selector().Unquoted()
		switch kid := shown[key]; {
		case kid == nil:
			err = addDefault(v.node, key, fields.Value())
		case kid.node.Invalid: // a reference that was not read takes its default, if it has one
			if _, hasDefault := fields.Value().Default(); hasDefault {
				err = addDefault(v.node, key, fields.Value())
			}
		default:
			err = kid.takeDefaults(fields.Value())
		}
	}
	return err
}

func addDefault(parent *tree.Node, key string, value cue.Value) error {
	if parent.Get(key) != nil { // from an earlier view
		return nil
	}
	if err := value.Validate(cue.Concrete(true)); err != nil {
		return err
	}
	parent.Kids = slices.DeleteFunc(parent.Kids, func(kid *tree.Node) bool { return kid.Key == key })
	parent.Add(nodeOf(key, value))
	return nil
}

// nodeOf copies a concrete value.
func nodeOf(key string, value cue.Value) *tree.Node {
	value, _ = value.Default()
	n := &tree.Node{Key: key}
	switch value.Kind() {
	case cue.StructKind:
		n.Kind = tree.ObjectNode
		for fields, _ := value.Fields(); fields.Next(); {
			n.Add(nodeOf(fields.Selector().Unquoted(), fields.Value()))
		}
	case cue.ListKind:
		n.Kind = tree.ListNode
		for elements, _ := value.List(); elements.Next(); {
			n.Add(nodeOf("", elements.Value()))
		}
	case cue.StringKind:
		n.Kind = tree.StringNode
		n.Text, _ = value.String()
	case cue.IntKind, cue.FloatKind, cue.BoolKind:
		text, _ := value.MarshalJSON()
		n.Set(tree.ScalarOf(string(text)))
	}
	return n
}
