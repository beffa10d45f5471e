package input

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// A CUE package may speak of what other inputs hold: its patterns and comprehensions apply to their
// keys, and its open fields take their values. So it is unified with them before it is read.
// What it settles by itself stays out of that, and is left for merge, where policies meet.

// standsAlone reports whether a package can say nothing of other inputs.
func (p *cuePackage) standsAlone() bool {
	alone := true
	for _, syntax := range p.syntax {
		ast.Walk(syntax, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.Comprehension, *ast.Ellipsis, *ast.ImportDecl, *ast.CallExpr, *ast.Interpolation, *ast.Alias:
				alone = false
			case *ast.UnaryExpr:
				alone = alone && n.Op != token.MUL
			case *ast.Field:
				_, isPattern := n.Label.(*ast.ListLit)
				alone = alone && !isPattern && n.Constraint == token.ILLEGAL
			}
			return alone
		}, nil)
	}
	return alone && p.value.Validate(cue.Concrete(true)) == nil
}

// readBeside returns what a package adds to the other inputs.
func (r *Reader) readBeside(p *cuePackage, others *tree.Node) *tree.Node {
	withKeys := p.value.Unify(r.cue.BuildExpr(r.overlay(others, p.value, nil)))
	lent := map[*tree.Node]bool{}
	root := r.readPackage(p, p.value.Unify(r.cue.BuildExpr(r.overlay(others, withKeys, lent))))
	if root != nil {
		takeBack(root, others, lent)
	}
	return root
}

// overlay spells the other inputs for unifying with a package. With a nil lent it gives only
// their keys. Otherwise it also gives the values that the package leaves open, and notes them.
func (r *Reader) overlay(data *tree.Node, pkg cue.Value, lent map[*tree.Node]bool) ast.Expr {
	if data.Kind != tree.ObjectNode {
		if _, hasDefault := pkg.Default(); lent != nil && (hasDefault || !settled(pkg)) {
			lent[data] = true
			return syntaxOfNode(data)
		}
		return ast.NewIdent("_")
	}
	if pkg.Exists() && pkg.IncompleteKind()&cue.StructKind == 0 && pkg.Err() == nil {
		if isOpenList(pkg) && lent == nil {
			at := &tree.Node{Key: data.Key, Parent: &tree.Node{Kind: tree.ObjectNode}}
			r.place(at, pkg.Pos())
			r.Errorf(at, "a constraint on a list does not reach other files, which are unified by id; write it as %s: [string]: {...}", data.Key)
		}
		return ast.NewIdent("_")
	}
	lit := &ast.StructLit{}
	for _, kid := range data.Kids {
		within := pkg.LookupPath(cue.MakePath(cue.Str(kid.Key)))
		lit.Elts = append(lit.Elts, &ast.Field{Label: ast.NewString(kid.Key), Value: r.overlay(kid, within, lent)})
	}
	return lit
}

func isOpenList(v cue.Value) bool {
	return v.IncompleteKind() == cue.ListKind && v.Allows(cue.AnyIndex)
}

// settled reports whether a value needs nothing from other inputs.
func settled(v cue.Value) bool {
	return v.Exists() && !isOpenList(v) && v.Validate(cue.Concrete(true)) == nil
}

// takeBack removes from a package's value what was only lent to it, so that each value keeps its own file.
func takeBack(own, others *tree.Node, lent map[*tree.Node]bool) {
	byKey := others.Index()
	own.Kids = slices.DeleteFunc(own.Kids, func(kid *tree.Node) bool {
		other := byKey[kid.Key]
		if lent[other] && !other.Equal(kid) { // the package filled in keys of a list's elements
			other.Kids = nil
			for _, element := range kid.Kids {
				other.Add(element)
			}
		}
		if other == nil || lent[other] || kid.Kind != tree.ObjectNode {
			return lent[other]
		}
		takeBack(kid, other, lent)
		return len(kid.Kids) == 0 && other.Kind == tree.ObjectNode
	})
}

func syntaxOfNode(n *tree.Node) ast.Expr {
	switch n.Kind {
	case tree.ListNode:
		list := &ast.ListLit{}
		for _, kid := range n.Kids {
			list.Elts = append(list.Elts, syntaxOfNode(kid))
		}
		return list
	case tree.ObjectNode:
		lit := &ast.StructLit{}
		for _, kid := range n.Kids {
			lit.Elts = append(lit.Elts, &ast.Field{Label: ast.NewString(kid.Key), Value: syntaxOfNode(kid)})
		}
		return lit
	}
	return n.Scalar().Syntax()
}

// union returns the keys of all inputs, with the first value written for each.
func union(inputs []*tree.Node) *tree.Node {
	first := inputs[0]
	if first.Kind != tree.ObjectNode || len(inputs) == 1 {
		return first
	}
	var keys []string
	byKey := map[string][]*tree.Node{}
	for _, input := range inputs {
		for _, kid := range input.Items() {
			if input.Kind != tree.ObjectNode {
				break
			}
			if byKey[kid.Key] == nil {
				keys = append(keys, kid.Key)
			}
			byKey[kid.Key] = append(byKey[kid.Key], kid)
		}
	}
	all := &tree.Node{Kind: tree.ObjectNode, Key: first.Key}
	for _, key := range keys {
		all.Kids = append(all.Kids, union(byKey[key]))
	}
	return all
}
