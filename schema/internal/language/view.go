package language

import (
	"cuelang.org/go/cue/ast"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// A view is a value as CUE is shown it. Most configs are one view, which is the whole of them.
// There are more where several files write one key of a policy, since each writing must be valid.
//
// A config of over maxViewWeight values would cost CUE time and memory out of proportion. Its long maps
// and lists are shown in slices, and an entry such as `orders: read` only once for each place in the schema.
type view struct {
	node   *tree.Node
	kids   []*view
	weight int // its count of values
}

const (
	maxViewEntries = 2000
	maxViewWeight  = 10_000
)

type viewer struct {
	shown map[shownEntry]bool // nil if every entry is shown
}

type shownEntry struct {
	in    *Shape
	key   string
	value tree.Scalar
}

func newViewer(root *tree.Node) *viewer {
	if weightOf(root) <= maxViewWeight {
		return &viewer{}
	}
	return &viewer{map[shownEntry]bool{}}
}

func weightOf(n *tree.Node) int {
	weight := 1
	for _, kid := range n.Kids {
		weight += weightOf(kid)
	}
	return weight
}

// repeats reports whether an equal entry of such a map has been shown, and notes that this one is.
func (v *viewer) repeats(kid *tree.Node, in *Shape) bool {
	isPlain := kid.Kind < tree.ObjectNode && len(kid.Also) == 0 && !kid.Unknown
	if v.shown == nil || !isPlain || kid.Parent.Kind != tree.ObjectNode || !in.isCollection(kid.Parent) {
		return false
	}
	entry := shownEntry{in, kid.Key, kid.Scalar()}
	repeated := v.shown[entry]
	v.shown[entry] = true
	return repeated
}

func (v *viewer) viewsOf(n *tree.Node, s *Shape) []*view {
	var views []*view
	for _, writing := range n.Writings() {
		if len(writing.Kids) == 0 {
			views = append(views, &view{node: writing, weight: 1})
			continue
		}
		var byKid [][]*view
		rounds := 1
		for i, kid := range writing.Kids {
			if repeated := v.repeats(kid, s); repeated && i > 0 {
				continue
			}
			kidViews := v.viewsOf(kid, s.shapeOfKid(kid))
			byKid, rounds = append(byKid, kidViews), max(rounds, len(kidViews))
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
