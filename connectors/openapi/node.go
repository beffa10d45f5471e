package openapi

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// A node is a valid JSON value that is taken apart only when it is looked into, so most of a
// large spec stays text. A nil node is an absent value. It is safe for concurrent use.
type node struct {
	name string // its key in its parent
	raw  jsontext.Value

	once     sync.Once
	children []*node
	byName   map[string]*node
}

func newNode(raw jsontext.Value) *node {
	if len(raw) == 0 {
		return nil
	}
	return &node{raw: raw}
}

var lenient = jsontext.AllowDuplicateNames(true)

func (n *node) kind() jsontext.Kind {
	if n == nil {
		return 0
	}
	return n.raw.Kind()
}

// all returns an object's members or an array's elements.
func (n *node) all() []*node {
	if kind := n.kind(); kind != '{' && kind != '[' {
		return nil
	}
	n.once.Do(n.split)
	return n.children
}

func (n *node) split() {
	d := jsontext.NewDecoder(bytes.NewBuffer(n.raw), lenient)
	for _, err := d.ReadToken(); err == nil && d.PeekKind() != '}' && d.PeekKind() != ']'; {
		child := new(node)
		if n.kind() == '{' {
			key, _ := d.ReadToken()
			child.name = key.String()
		}
		child.raw, err = d.ReadValue()
		n.children = append(n.children, child)
	}
	if n.kind() == '{' && len(n.children) > 16 {
		n.byName = make(map[string]*node, len(n.children))
		for _, child := range n.children {
			n.byName[child.name] = child
		}
	}
}

func (n *node) get(name string) (found *node) {
	if n.kind() != '{' {
		return nil
	}
	if n.all(); n.byName != nil {
		return n.byName[name]
	}
	for _, child := range n.children {
		if child.name == name {
			found = child
		}
	}
	return found
}

// text returns a scalar as text: a string without its quotes, and null as nothing.
func (n *node) text() string {
	if n == nil {
		return ""
	}
	return connectors.ScalarOf(n.raw).Text
}

func (n *node) isTrue() bool { return n.kind() == 't' }

func (n *node) isScalar() bool { return n.kind() != '{' && n.kind() != '[' }
