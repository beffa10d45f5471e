package lock

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is a JSON value whose members keep their order.
type node struct {
	key      string // quoted; empty in an array
	scalar   string
	kind     jsontext.Kind
	children []*node
}

func parse(text jsontext.Value) (*node, error) {
	return readNode(jsontext.NewDecoder(bytes.NewBuffer(text)))
}

func readNode(d *jsontext.Decoder) (*node, error) {
	n := &node{kind: d.PeekKind()}
	if n.kind != '{' && n.kind != '[' {
		value, err := d.ReadValue()
		n.scalar = string(value)
		return n, err
	}
	if _, err := d.ReadToken(); err != nil {
		return nil, err
	}
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		var key string
		if n.kind == '{' {
			quoted, err := d.ReadValue()
			if err != nil {
				return nil, err
			}
			key = string(quoted)
		}
		child, err := readNode(d)
		if err != nil {
			return nil, err
		}
		child.key = key
		if !child.saysNothing() {
			n.children = append(n.children, child)
		}
	}
	_, err := d.ReadToken()
	return n, err
}

func (n *node) saysNothing() bool { return n.key != "" && n.kind == '[' && len(n.children) == 0 }

// layOut gives each column, index and key a line of its own, so that a migration reads as a few changed lines.
func layOut(compact jsontext.Value) ([]byte, error) {
	root, err := parse(compact)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	root.write(&out, 0)
	out.WriteByte('\n')
	return out.Bytes(), nil
}

func (n *node) fitsOneLine() bool {
	if n.key == `"definition"` { // a view's text, by line
		return false
	}
	return !slices.ContainsFunc(n.children, func(child *node) bool {
		listInList := child.kind == '[' && n.kind == '['
		return child.kind == '{' || listInList || !child.fitsOneLine()
	})
}

func (n *node) write(out *bytes.Buffer, depth int) {
	if n.scalar != "" {
		out.WriteString(n.scalar)
		return
	}
	first, between, last := "", ", ", ""
	if !n.fitsOneLine() {
		last = "\n" + strings.Repeat("  ", depth)
		first = last + "  "
		between = "," + first
	}
	out.WriteString(n.kind.String() + first)
	for i, child := range n.children {
		if i > 0 {
			out.WriteString(between)
		}
		if child.key != "" {
			out.WriteString(child.key + ": ")
		}
		child.write(out, depth+1)
	}
	out.WriteString(last)
	if n.kind == '{' {
		out.WriteByte('}')
	} else {
		out.WriteByte(']')
	}
}
