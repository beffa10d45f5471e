package language

import (
	"slices"

	"cuelang.org/go/cue"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// judge unifies a value with a definition. If it is valid, it gains the defaults.
func (l *Language) judge(root *tree.Node, name string) error {
	for _, view := range newViewer(root).viewsOf(root, l.outline.shapes[name]) {
		value := l.unify(name, view.syntax())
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
