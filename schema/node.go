package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds the nesting of a config.
const maxDepth = 64

// A node is one value of a config and where it was written, whatever the file's format.
// Its readers accept a nil node, which stands for a key that is absent.
type node struct {
	kind   nodeKind
	key    string // in its parent object
	text   string // of a scalar; a number is in JSON's syntax
	kids   []*node
	parent *node
	// also holds what other files wrote for the same part of a policy.
	also []*node

	file         *file // nil for a default
	line, column int32
	written      string // the text before its secret references were replaced; empty if it had none
	unknown      bool   // it holds a reference that was not read
	secret       bool
	invalid      bool // a problem with it has been reported
}

type nodeKind uint8

const (
	nullNode   = nodeKind(Null)
	stringNode = nodeKind(String)
	numberNode = nodeKind(Number)
	boolNode   = nodeKind(Bool)
	objectNode = boolNode + 1
	listNode   = boolNode + 2
)

func (n *node) add(kid *node) {
	kid.parent = n
	n.kids = append(n.kids, kid)
}

// find returns the value of a key, even if it is invalid.
func (n *node) find(key string) *node {
	if n != nil && n.kind == objectNode {
		for _, kid := range n.kids {
			if kid.key == key {
				return kid
			}
		}
	}
	return nil
}

// get follows keys to a valid value.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		if n = n.find(key); n == nil || n.invalid {
			return nil
		}
	}
	return n
}

// items returns the valid values of an object or list.
func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	invalid := func(kid *node) bool { return kid.invalid }
	if slices.ContainsFunc(n.kids, invalid) {
		return slices.DeleteFunc(slices.Clone(n.kids), invalid)
	}
	return n.kids
}

// index returns an object's values by key.
func (n *node) index() map[string]*node {
	if n == nil || n.kind != objectNode {
		return nil
	}
	byKey := make(map[string]*node, len(n.kids))
	for _, kid := range n.kids {
		byKey[kid.key] = kid
	}
	return byKey
}

func (n *node) keys() []string {
	var keys []string
	for _, kid := range n.items() {
		keys = append(keys, kid.key)
	}
	return keys
}

// writings returns each file's value for a part of a policy.
func (n *node) writings() []*node {
	if n == nil {
		return nil
	}
	return append([]*node{n}, n.also...)
}

func (n *node) string() string {
	if n == nil {
		return ""
	}
	return n.text
}

// asWritten returns the text with its secret references still in it.
func (n *node) asWritten() string {
	if n == nil {
		return ""
	}
	return cmp.Or(n.written, n.text)
}

func (n *node) strings() []string {
	var texts []string
	for _, kid := range n.items() {
		texts = append(texts, kid.text)
	}
	return texts
}

func (n *node) bool() bool { return n.string() == "true" }

func (n *node) int() int {
	value, _ := strconv.Atoi(n.string())
	return value
}

func (n *node) scalar() Scalar { return Scalar{ScalarKind(n.kind), n.text} }

// datum is scalar for a value that is compared with data, where 7.0 is 7.
func (n *node) datum() Scalar {
	if n.kind == numberNode {
		return Scalar{Number, wholeNumber(n.text)}
	}
	return n.scalar()
}

func (n *node) origin() Origin {
	for ; n != nil; n = n.parent {
		if n.file != nil {
			return Origin{File: n.file.name, Line: int(n.line)}
		}
	}
	return Origin{}
}

var plainKey = regexp.MustCompile(`^[\pL\pN_$-]+$`)

// KeyPath spells a path into the config as messages do.
func KeyPath(keys ...string) string {
	spelt := make([]string, len(keys))
	for i, key := range keys {
		if spelt[i] = key; strings.Contains(key, "://") && strings.Contains(key, "@") {
			spelt[i] = "(a URL)" // a missing space makes a key of a whole line
		} else if !plainKey.MatchString(key) {
			spelt[i] = strconv.Quote(shorten(key))
		}
	}
	return strings.Join(spelt, ".")
}

func (n *node) path() string {
	switch {
	case n == nil || n.parent == nil:
		return ""
	case n.parent.kind == listNode:
		return fmt.Sprintf("%s[%d]", n.parent.path(), slices.Index(n.parent.kids, n))
	case n.parent.parent == nil:
		return KeyPath(n.key)
	}
	return n.parent.path() + "." + KeyPath(n.key)
}

// describe words the value for a message. It never gives away a secret.
func (n *node) describe() string {
	switch {
	case n.kind == objectNode:
		return "a map"
	case n.kind == listNode:
		return "a list"
	case n.kind == nullNode:
		return "nothing"
	case n.written != "":
		return "what its reference holds"
	case n.text == "":
		return `""`
	case n.secret || strings.Contains(n.text, "@") || strings.Contains(n.text, "://"):
		return "the value given"
	case n.kind == stringNode:
		return strconv.Quote(shorten(n.text))
	}
	return shorten(n.text)
}

func shorten(text string) string {
	const most = 80
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// equal reports whether two values say the same.
func (n *node) equal(other *node) bool {
	switch {
	case n.kind != other.kind || len(n.kids) != len(other.kids):
		return false
	case n.kind == numberNode:
		return wholeNumber(n.text) == wholeNumber(other.text)
	case n.kind == objectNode:
		others := other.index()
		return !slices.ContainsFunc(n.kids, func(kid *node) bool { return others[kid.key] == nil || !kid.equal(others[kid.key]) })
	}
	return n.text == other.text && slices.EqualFunc(n.kids, other.kids, (*node).equal)
}

// wholeNumber respells 200.0 and 2e2 as 200, and leaves any other number as it is.
func wholeNumber(text string) string {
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

// appendJSON writes the value as compact JSON, each scalar spelt by text.
func (n *node) appendJSON(out []byte, text func(*node) string) []byte {
	switch n.kind {
	case nullNode:
		return append(out, "null"...)
	case stringNode:
		out, _ = jsontext.AppendQuote(out, text(n)) // invalid UTF-8 is refused when a file is read
		return out
	case numberNode, boolNode:
		return append(out, text(n)...)
	}
	brackets := "[]"
	if n.kind == objectNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, kid := range n.kids {
		for j, writing := range kid.writings() {
			if i+j > 0 {
				out = append(out, ',')
			}
			if n.kind == objectNode {
				out, _ = jsontext.AppendQuote(out, kid.key)
				out = append(out, ':')
			}
			out = writing.appendJSON(out, text)
		}
	}
	return append(out, brackets[1])
}

func (n *node) json() string { return string(n.appendJSON(nil, (*node).string)) }
