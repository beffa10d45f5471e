// Package draft builds a config, with its order and comments, and writes it as CUE or YAML.
package draft

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Format is a syntax that a draft can be written in.
type Format string

const (
	CUE  Format = "cue"
	YAML Format = "yaml"
)

// Shape tells a scalar from the two kinds of collection.
type Shape uint8

const (
	Scalar Shape = iota
	Map
	List
)

// Node is a value, with its key when it stands in a map.
type Node struct {
	Key      string
	Shape    Shape
	Value    schema.Scalar
	Children []*Node
	Comments []string // the lines above it
	Remark   string   // the comment at the end of its line
	Origin   policy.Origin
}

// NewMap returns a map of these fields.
func NewMap(key string, fields ...*Node) *Node {
	return &Node{Key: key, Shape: Map, Children: fields}
}

// NewList returns a list of these items.
func NewList(key string, items ...*Node) *Node {
	return &Node{Key: key, Shape: List, Children: items}
}

// NewString returns a string.
func NewString(key, text string) *Node {
	return &Node{Key: key, Value: schema.Scalar{Kind: schema.String, Text: text}}
}

// NewInt returns an integer.
func NewInt(key string, n int) *Node {
	return &Node{Key: key, Value: schema.Scalar{Kind: schema.Number, Text: strconv.Itoa(n)}}
}

// NewStrings returns a list of strings.
func NewStrings(key string, texts ...string) *Node {
	list := NewList(key)
	for _, text := range texts {
		list.Add(NewString("", text))
	}
	return list
}

// Add appends children.
func (n *Node) Add(children ...*Node) { n.Children = append(n.Children, children...) }

// Commented puts lines above n, and returns it.
func (n *Node) Commented(lines ...string) *Node {
	n.Comments = append(n.Comments, lines...)
	return n
}

// Get follows keys down from n. It returns nil when one is missing; n may be nil.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := slices.IndexFunc(n.Items(), func(child *Node) bool { return child.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

// Remove takes a field out of n, and returns it or nil.
func (n *Node) Remove(key string) *Node {
	field := n.Get(key)
	if field != nil {
		n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return child == field })
	}
	return field
}

// Items returns the children of n, which may be nil.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Text returns the text of a scalar, and "" for nil or a collection.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.Value.Text
}

// Walk visits n and all below it, in the order written.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Write returns the map n as a whole file.
func (n *Node) Write(format Format) ([]byte, error) {
	if format == CUE {
		return n.formattedCUE()
	}
	return n.yaml()
}

// fitsOneLine reports whether n reads best as one line: a scalar, or a short list of them.
func (n *Node) fitsOneLine() bool {
	if n.Shape == Map {
		return len(n.Children) == 0
	}
	width := 0
	for _, item := range n.Children {
		if item.Shape != Scalar || len(item.Comments) > 0 || item.Remark != "" {
			return false
		}
		width += len(item.Value.Text) + 2
	}
	return width <= 60
}

// comment returns text as a comment. A line break in it would turn the rest into config.
func comment(marker, text string) string {
	printable := strings.Map(func(r rune) rune {
		if strconv.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
	return strings.TrimRight(marker+" "+printable, " ")
}
