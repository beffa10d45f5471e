package schema

import "slices"

// merge unifies two inputs' values for one key into the first. They are concrete by now, so two
// scalars or lists must be equal, except where the schema says that they meet or are appended.
func (l *loader) merge(into, from *node, s *shape, attrs attributes) {
	switch {
	case into.kind == objectNode && from.kind == objectNode && (s == nil || !s.document):
		present := into.index()
		for _, kid := range from.kids {
			if first := present[kid.key]; first == nil {
				into.add(kid)
			} else {
				kidShape, kidAttrs := s.child(kid.key)
				kidAttrs.meet = kidAttrs.meet || attrs.meet
				l.merge(first, kid, kidShape, kidAttrs)
			}
		}
	case into.invalid || from.invalid || into.equal(from):
	case attrs.append && into.kind == listNode && from.kind == listNode:
		for _, kid := range from.kids {
			into.add(kid)
		}
	case attrs.meet:
		from.parent = into.parent
		into.also = append(into.also, from)
	default:
		into.secret, from.secret = attrs.secret, attrs.secret
		if first, second := into.describe(), from.describe(); first != second {
			l.errorf(from, "%s conflicts with %s at %s; keep one", second, first, into.origin())
		} else {
			l.errorf(from, "conflicts with a different value at %s; keep one", into.origin())
		}
	}
}

// keyByID turns the list form of sources or agents into the map form.
func (l *loader) keyByID(n *node) {
	if n == nil {
		return
	}
	if n.kind == listNode {
		for _, kid := range n.kids {
			id := kid.find("id")
			switch kid.key = id.string(); {
			case kid.kind != objectNode:
				l.reject(kid, "must be a map with an id, not %s", kid.describe())
			case id == nil:
				l.reject(kid, `"id" is missing; add it, or write %s as a map by id`, n.key)
			case id.kind != stringNode:
				kid.invalid = true
				l.errorf(id, "must be a name, not %s; put it in quotes", id.describe())
			}
		}
		n.kind, n.kids = objectNode, n.items()
		l.dropRepeatedKeys(n)
	}
	for _, kid := range n.kids {
		id := kid.find("id")
		if id != nil && id.text != kid.key {
			l.errorf(id, "differs from its key %q; remove it", kid.key)
		}
		kid.kids = slices.DeleteFunc(kid.kids, func(other *node) bool { return other == id })
	}
}

func (l *loader) dropRepeatedKeys(n *node) {
	if len(n.kids) < 2 {
		return
	}
	seen := make(map[string]*node, len(n.kids))
	n.kids = slices.DeleteFunc(n.kids, func(kid *node) bool {
		first := seen[kid.key]
		if first == nil {
			seen[kid.key] = kid
		} else {
			l.errorf(kid, "duplicate: it is already written at %s; keep one", first.origin())
		}
		return first != nil
	})
}

// upgrade accepts the keys that only release 0.1.0 of the TypeScript tool had.
func (l *loader) upgrade(root *node) {
	for _, source := range root.get("sources").items() {
		if ignored := source.find("perEntityTools"); ignored != nil {
			l.warnf(ignored, "this key never had an effect; remove it")
			source.kids = slices.DeleteFunc(source.kids, func(kid *node) bool { return kid == ignored })
		}
	}
	if mode := root.get("security", "wrapMode"); mode.string() == "minimal" {
		l.warnf(mode, `"minimal" is served as %q; write that`, WrapStrict)
		mode.text = string(WrapStrict)
	}
}
