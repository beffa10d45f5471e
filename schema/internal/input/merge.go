package input

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// merge unifies two inputs' values for one key into the first. They are concrete by now, so two
// scalars or lists must be equal, except where the schema says that they meet or are appended.
func (r *Reader) merge(into, from *tree.Node, s *language.Shape, attrs language.Attributes) {
	switch {
	case into.Kind == tree.ObjectNode && from.Kind == tree.ObjectNode && !s.IsDocument():
		present := into.Index()
		for _, kid := range from.Kids {
			if first := present[kid.Key]; first == nil {
				into.Add(kid)
			} else {
				kidShape, kidAttrs := s.Child(kid.Key)
				kidAttrs.Meet = kidAttrs.Meet || attrs.Meet
				r.merge(first, kid, kidShape, kidAttrs)
			}
		}
	case into.Invalid || from.Invalid || into.Equal(from):
	case attrs.Append && into.Kind == tree.ListNode && from.Kind == tree.ListNode:
		for _, kid := range from.Kids {
			into.Add(kid)
		}
	case attrs.Meet:
		from.Parent = into.Parent
		into.Also = append(into.Also, from)
	default:
		into.Secret, from.Secret = attrs.Secret, attrs.Secret
		if first, second := into.Describe(), from.Describe(); first != second {
			r.Errorf(from, "%s conflicts with %s at %s; keep one", second, first, into.Origin())
		} else {
			r.Errorf(from, "conflicts with a different value at %s; keep one", into.Origin())
		}
	}
}

// keyByID turns the list form of sources or agents into the map form.
func (r *Reader) keyByID(n *tree.Node) {
	if n == nil {
		return
	}
	if n.Kind == tree.ListNode {
		for _, kid := range n.Kids {
			id := kid.Find("id")
			switch kid.Key = id.String(); {
			case kid.Kind != tree.ObjectNode:
				r.Reject(kid, "must be a map with an id, not %s", kid.Describe())
			case id == nil:
				r.Reject(kid, `"id" is missing; add it, or write %s as a map by id`, n.Key)
			case id.Kind != tree.StringNode:
				kid.Invalid = true
				r.Errorf(id, "must be a name, not %s; put it in quotes", id.Describe())
			}
		}
		n.Kind, n.Kids = tree.ObjectNode, n.Items()
		r.dropRepeatedKeys(n)
	}
	for _, kid := range n.Kids {
		id := kid.Find("id")
		if id != nil && id.Text != kid.Key {
			r.Errorf(id, "differs from its key %q; remove it", kid.Key)
		}
		kid.Kids = slices.DeleteFunc(kid.Kids, func(other *tree.Node) bool { return other == id })
	}
}

func (r *Reader) dropRepeatedKeys(n *tree.Node) {
	if len(n.Kids) < 2 {
		return
	}
	seen := make(map[string]*tree.Node, len(n.Kids))
	n.Kids = slices.DeleteFunc(n.Kids, func(kid *tree.Node) bool {
		first := seen[kid.Key]
		if first == nil {
			seen[kid.Key] = kid
		} else {
			r.Errorf(kid, "duplicate: it is already written at %s; keep one", first.Origin())
		}
		return first != nil
	})
}

// upgrade accepts the keys that only release 0.1.0 of the TypeScript tool had.
func (r *Reader) upgrade(root *tree.Node) {
	for _, source := range root.Get("sources").Items() {
		if ignored := source.Find("perEntityTools"); ignored != nil {
			r.Warnf(ignored, "this key never had an effect; remove it")
			source.Kids = slices.DeleteFunc(source.Kids, func(kid *tree.Node) bool { return kid == ignored })
		}
	}
	if mode := root.Get("security", "wrapMode"); mode.String() == "minimal" {
		r.Warnf(mode, `"minimal" is served as "strict"; write that`)
		mode.Text = "strict"
	}
}
