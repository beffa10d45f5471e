// Package tree holds a config's values with their places, whatever the format of its files.
package tree

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// MaxDepth bounds the nesting of a config.
const MaxDepth = 64

// Node is one value of a config and where it was written, whatever the file's format.
// Its readers accept a nil node, which stands for a key that is absent.
type Node struct {
	Kind   NodeKind
	Key    string // in its parent object
	Text   string // of a scalar; a number is in JSON's syntax
	Kids   []*Node
	Parent *Node
	// Also holds what other files wrote for the same part of a policy.
	Also []*Node

	File         *File // nil for a default
	Line, Column int32
	Written      string // the text before its secret references were replaced; empty if it had none
	Unknown      bool   // it holds a reference that was not read
	Secret       bool
	Invalid      bool // a problem with it has been reported
}

type NodeKind uint8

const (
	NullNode   = NodeKind(Null)
	StringNode = NodeKind(String)
	NumberNode = NodeKind(Number)
	BoolNode   = NodeKind(Bool)
	ObjectNode = BoolNode + 1
	ListNode   = BoolNode + 2
)

func (n *Node) Add(kid *Node) {
	kid.Parent = n
	n.Kids = append(n.Kids, kid)
}

// Find returns the value of a key, even if it is invalid.
func (n *Node) Find(key string) *Node {
	if n != nil && n.Kind == ObjectNode {
		for _, kid := range n.Kids {
			if kid.Key == key {
				return kid
			}
		}
	}
	return nil
}

// Get follows keys to a valid value.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n = n.Find(key); n == nil || n.Invalid {
			return nil
		}
	}
	return n
}

// Items returns the valid values of an object or list.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	invalid := func(kid *Node) bool { return kid.Invalid }
	if slices.ContainsFunc(n.Kids, invalid) {
		return slices.DeleteFunc(slices.Clone(n.Kids), invalid)
	}
	return n.Kids
}

// Index returns an object's values by key.
func (n *Node) Index() map[string]*Node {
	if n == nil || n.Kind != ObjectNode {
		return nil
	}
	byKey := make(map[string]*Node, len(n.Kids))
	for _, kid := range n.Kids {
		byKey[kid.Key] = kid
	}
	return byKey
}

func (n *Node) Keys() []string {
	var keys []string
	for _, kid := range n.Items() {
		keys = append(keys, kid.Key)
	}
	return keys
}

// Writings returns each file's value for a part of a policy.
func (n *Node) Writings() []*Node {
	if n == nil {
		return nil
	}
	return append([]*Node{n}, n.Also...)
}

func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// AsWritten returns the text with its secret references still in it.
func (n *Node) AsWritten() string {
	if n == nil {
		return ""
	}
	return cmp.Or(n.Written, n.Text)
}

func (n *Node) Strings() []string {
	var texts []string
	for _, kid := range n.Items() {
		texts = append(texts, kid.Text)
	}
	return texts
}

func (n *Node) Bool() bool { return n.String() == "true" }

func (n *Node) Int() int {
	value, _ := strconv.Atoi(n.String())
	return value
}

// Set makes the node a scalar.
func (n *Node) Set(value Scalar) { n.Kind, n.Text = NodeKind(value.Kind), value.Text }

func (n *Node) Scalar() Scalar { return Scalar{ScalarKind(n.Kind), n.Text} }

// Datum is scalar for a value that is compared with data, where 7.0 is 7.
func (n *Node) Datum() Scalar {
	if n.Kind == NumberNode {
		return Scalar{Number, WholeNumber(n.Text)}
	}
	return n.Scalar()
}

func (n *Node) Origin() policy.Origin {
	for ; n != nil; n = n.Parent {
		if n.File != nil {
			return policy.Origin{File: n.File.Name, Line: int(n.Line)}
		}
	}
	return policy.Origin{}
}

var plainKey = lazy.Regexp(`^[\pL\pN_$-]+$`)

// KeyPath spells a path into the config as messages do.
func KeyPath(keys ...string) string {
	spelt := make([]string, len(keys))
	for i, key := range keys {
		if spelt[i] = key; strings.Contains(key, "://") && strings.Contains(key, "@") {
			spelt[i] = "(a URL)" // a missing space makes a key of a whole line
		} else if !plainKey().MatchString(key) {
			spelt[i] = strconv.Quote(Shorten(key))
		}
	}
	return strings.Join(spelt, ".")
}

func (n *Node) Path() string {
	switch {
	case n == nil || n.Parent == nil:
		return ""
	case n.Parent.Kind == ListNode:
		return fmt.Sprintf("%s[%d]", n.Parent.Path(), slices.Index(n.Parent.Kids, n))
	case n.Parent.Parent == nil:
		return KeyPath(n.Key)
	}
	return n.Parent.Path() + "." + KeyPath(n.Key)
}

// Describe words the value for a message. It never gives away a secret.
func (n *Node) Describe() string {
	switch {
	case n.Kind == ObjectNode:
		return "a map"
	case n.Kind == ListNode:
		return "a list"
	case n.Kind == NullNode:
		return "nothing"
	case n.Written != "":
		return "what its reference holds"
	case n.Text == "":
		return `""`
	case n.Secret || strings.Contains(n.Text, "@") || strings.Contains(n.Text, "://"):
		return "the value given"
	case n.Kind == StringNode:
		return strconv.Quote(Shorten(n.Text))
	}
	return Shorten(n.Text)
}

func Shorten(text string) string {
	const most = 80
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// Equal reports whether two values say the same.
func (n *Node) Equal(other *Node) bool {
	switch {
	case n.Kind != other.Kind || len(n.Kids) != len(other.Kids):
		return false
	case n.Kind == NumberNode:
		return WholeNumber(n.Text) == WholeNumber(other.Text)
	case n.Kind == ObjectNode:
		others := other.Index()
		return !slices.ContainsFunc(n.Kids, func(kid *Node) bool { return others[kid.Key] == nil || !kid.Equal(others[kid.Key]) })
	}
	return n.Text == other.Text && slices.EqualFunc(n.Kids, other.Kids, (*Node).Equal)
}

// WholeNumber respells 200.0 and 2e2 as 200, and leaves any other number as it is.
func WholeNumber(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	if rough, err := strconv.ParseFloat(text, 64); err != nil || rough > -1 && rough < 1 && strings.ContainsAny(text, "eE") {
		return text
	}
	if exact, ok := new(big.Rat).SetString(text); ok && exact.IsInt() {
		return exact.Num().String()
	}
	return text
}

// AppendJSON writes the value as compact JSON, each scalar spelt by text.
func (n *Node) AppendJSON(out []byte, text func(*Node) string) []byte {
	switch n.Kind {
	case NullNode:
		return append(out, "null"...)
	case StringNode:
		out, _ = jsontext.AppendQuote(out, text(n)) // invalid UTF-8 is refused when a file is read
		return out
	case NumberNode, BoolNode:
		return append(out, text(n)...)
	}
	brackets := "[]"
	if n.Kind == ObjectNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, kid := range n.Kids {
		for j, writing := range kid.Writings() {
			if i+j > 0 {
				out = append(out, ',')
			}
			if n.Kind == ObjectNode {
				out, _ = jsontext.AppendQuote(out, kid.Key)
				out = append(out, ':')
			}
			out = writing.AppendJSON(out, text)
		}
	}
	return append(out, brackets[1])
}

func (n *Node) JSON() string { return string(n.AppendJSON(nil, (*Node).String)) }
