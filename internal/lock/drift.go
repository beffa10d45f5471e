package lock

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Drift says how a fresh snapshot differs from the lock, in a line for each difference.
func Drift(locked, fresh *Lock) ([]string, error) {
	var lines drift
	for _, id := range slices.Sorted(maps.Keys(locked.Sources)) {
		if _, kept := fresh.Sources[id]; !kept {
			lines.add(id, "removed")
		}
	}
	for _, id := range slices.Sorted(maps.Keys(fresh.Sources)) {
		old, now := locked.Sources[id], fresh.Sources[id]
		if old.Kind != now.Kind {
			lines.add(id, "added")
			continue
		}
		before, err := parse(old.Schema)
		if err != nil {
			return nil, err
		}
		after, err := parse(now.Schema)
		if err != nil {
			return nil, err
		}
		lines.compare(id, before, after)
	}
	return lines, nil
}

type drift []string

func (d *drift) add(path, what string) { *d = append(*d, path+": "+what) }

func (d *drift) compare(path string, old, now *node) {
	if old.equal(now) {
		return
	}
	before, after := old.byName(), now.byName()
	if before == nil || after == nil {
		d.add(path, "changed")
		return
	}
	found := len(*d)
	for _, child := range old.children {
		if after[child.name()] == nil {
			d.add(path+" > "+child.name(), "removed")
		}
	}
	for _, child := range now.children {
		if earlier := before[child.name()]; earlier == nil {
			d.add(path+" > "+child.name(), "added")
		} else {
			d.compare(path+" > "+child.name(), earlier, child)
		}
	}
	if len(*d) == found && now.kind == '[' {
		d.add(path, "reordered")
	}
}

func (n *node) equal(other *node) bool {
	same := n.key == other.key && n.kind == other.kind && n.scalar == other.scalar
	return same && slices.EqualFunc(n.children, other.children, (*node).equal)
}

// byName indexes a value's parts, or returns nil if they have no names.
func (n *node) byName() map[string]*node {
	if n.scalar != "" {
		return nil
	}
	parts := map[string]*node{}
	for _, child := range n.children {
		if child.name() == "" {
			return nil
		}
		parts[child.name()] = child
	}
	return parts
}

// name is a member's key, or the name of a table, column or the like in a list.
func (n *node) name() string {
	if n.key != "" || n.kind != '{' || len(n.children) == 0 || n.children[0].key != `"name"` {
		return strings.Trim(n.key, `"`)
	}
	var parts []string
	for _, part := range n.children[0].children {
		parts = append(parts, strings.Trim(part.scalar, `"`))
	}
	return cmp.Or(strings.Join(parts, "."), strings.Trim(n.children[0].scalar, `"`))
}
