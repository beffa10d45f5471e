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

// validNode returns nil unless text is JSON.
func validNode(text string) *node {
	if raw := jsontext.Value(text); raw.IsValid() {
		return newNode(raw)
	}
	return nil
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

// split keeps the last value of a repeated key, which published specs do have.
func (n *node) split() {
	d, isObject := jsontext.NewDecoder(bytes.NewBuffer(n.raw), lenient), n.kind() == '{'
	for _, err := d.ReadToken(); err == nil && d.PeekKind() != '}' && d.PeekKind() != ']'; {
		var child *node
		if isObject {
			key, _ := d.ReadToken()
			child = n.member(key.String())
		} else {
			child = new(node)
			n.children = append(n.children, child)
		}
		child.raw, err = d.ReadValue()
	}
}

// member returns the member with this name, which it adds if need be.
func (n *node) member(name string) *node {
	if child := n.find(name); child != nil {
		return child
	}
	child := &node{name: name}
	n.children = append(n.children, child)
	if len(n.children) > 16 {
		if n.byName == nil {
			n.byName = map[string]*node{}
		}
		for _, unindexed := range n.children[len(n.byName):] {
			n.byName[unindexed.name] = unindexed
		}
	}
	return child
}

func (n *node) find(name string) *node {
	if n.byName != nil {
		return n.byName[name]
	}
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (n *node) get(name string) *node {
	if n.kind() != '{' {
		return nil
	}
	n.once.Do(n.split)
	return n.find(name)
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
