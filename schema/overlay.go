package schema

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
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
func (l *loader) readBeside(p *cuePackage, others *node) *node {
	withKeys := p.value.Unify(l.cue.BuildExpr(l.overlay(others, p.value, nil)))
	lent := map[*node]bool{}
	root := l.readPackage(p, p.value.Unify(l.cue.BuildExpr(l.overlay(others, withKeys, lent))))
	if root != nil {
		takeBack(root, others, lent)
	}
	return root
}

// overlay spells the other inputs for unifying with a package. With a nil lent it gives only
// their keys. Otherwise it also gives the values that the package leaves open, and notes them.
func (l *loader) overlay(data *node, pkg cue.Value, lent map[*node]bool) ast.Expr {
	if data.kind != objectNode {
		if _, hasDefault := pkg.Default(); lent != nil && (hasDefault || !settled(pkg)) {
			lent[data] = true
			return syntaxOfNode(data)
		}
		return ast.NewIdent("_")
	}
	if pkg.Exists() && pkg.IncompleteKind()&cue.StructKind == 0 && pkg.Err() == nil {
		if isOpenList(pkg) && lent == nil {
			at := &node{key: data.key, parent: &node{kind: objectNode}}
			l.place(at, pkg.Pos())
			l.errorf(at, "a constraint on a list does not reach other files, which are unified by id; write it as %s: [string]: {...}", data.key)
		}
		return ast.NewIdent("_")
	}
	lit := &ast.StructLit{}
	for _, kid := range data.kids {
		within := pkg.LookupPath(cue.MakePath(cue.Str(kid.key)))
		lit.Elts = append(lit.Elts, &ast.Field{Label: ast.NewString(kid.key), Value: l.overlay(kid, within, lent)})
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
func takeBack(own, others *node, lent map[*node]bool) {
	byKey := others.index()
	own.kids = slices.DeleteFunc(own.kids, func(kid *node) bool {
		other := byKey[kid.key]
		if lent[other] && !other.equal(kid) { // the package filled in keys of a list's elements
			other.kids = nil
			for _, element := range kid.kids {
				other.add(element)
			}
		}
		if other == nil || lent[other] || kid.kind != objectNode {
			return lent[other]
		}
		takeBack(kid, other, lent)
		return len(kid.kids) == 0 && other.kind == objectNode
	})
}

func syntaxOfNode(n *node) ast.Expr {
	switch n.kind {
	case listNode:
		list := &ast.ListLit{}
		for _, kid := range n.kids {
			list.Elts = append(list.Elts, syntaxOfNode(kid))
		}
		return list
	case objectNode:
		lit := &ast.StructLit{}
		for _, kid := range n.kids {
			lit.Elts = append(lit.Elts, &ast.Field{Label: ast.NewString(kid.key), Value: syntaxOfNode(kid)})
		}
		return lit
	}
	return syntaxOf(n.scalar())
}

// union returns the keys of all inputs, with the first value written for each.
func union(inputs []*node) *node {
	first := inputs[0]
	if first.kind != objectNode || len(inputs) == 1 {
		return first
	}
	var keys []string
	byKey := map[string][]*node{}
	for _, input := range inputs {
		for _, kid := range input.items() {
			if input.kind != objectNode {
				break
			}
			if byKey[kid.key] == nil {
				keys = append(keys, kid.key)
			}
			byKey[kid.key] = append(byKey[kid.key], kid)
		}
	}
	all := &node{kind: objectNode, key: first.key}
	for _, key := range keys {
		all.kids = append(all.kids, union(byKey[key]))
	}
	return all
}
