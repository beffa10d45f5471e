package draft

import (
	"bytes"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

func (n *Node) yaml() ([]byte, error) {
	var w yamlWriter
	w.comments(n, "")
	for _, field := range n.Children {
		if w.text.Len() > 0 {
			w.text.WriteByte('\n')
		}
		w.node(field, Map, "")
	}
	return w.text.Bytes(), w.err
}

// yamlWriter lays out blocks and comments itself, since the library's encoder misplaces
// comments and has no blank lines. The library quotes the values.
type yamlWriter struct {
	text bytes.Buffer
	err  error
}

func (w *yamlWriter) comments(n *Node, indent string) {
	for _, text := range n.Comments {
		w.text.WriteString(indent + comment("#", text) + "\n")
	}
}

func (w *yamlWriter) node(n *Node, parent Shape, indent string) {
	w.comments(n, indent)
	line := indent + "-"
	if parent == Map {
		line = indent + w.inline(NewString("", n.Key)) + ":"
	}
	children := n.Children
	if n.fitsOneLine() {
		line, children = line+" "+w.inline(n), nil
	}
	if n.Remark != "" {
		line += " " + comment("#", n.Remark)
	}
	// A map in a list starts on the dash's line.
	if parent == List && len(children) > 0 && n.Remark == "" && len(children[0].Comments) == 0 {
		dash := w.text.Len() + len(indent)
		defer func() { w.text.Bytes()[dash] = '-' }()
	} else {
		w.text.WriteString(line + "\n")
	}
	for _, child := range children {
		w.node(child, n.Shape, indent+"  ")
	}
}

func (w *yamlWriter) inline(n *Node) string {
	text, err := yaml.Marshal(flowNode(n))
	if err != nil {
		w.err = err
	}
	return strings.TrimSuffix(string(text), "\n")
}

// ambiguous matches the strings that some YAML readers take for a boolean, a number or a merge.
var ambiguous = lazy.Regexp(`(?i)^(y|n|yes|no|on|off|<<|[-+.0-9][0-9a-fox_:.]*)$`)

func flowNode(n *Node) *yaml.Node {
	switch n.Shape {
	case Map:
		return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	case List:
		list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range n.Children {
			list.Content = append(list.Content, flowNode(item))
		}
		return list
	}
	scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Value.Text}
	if n.Value.Kind == schema.String {
		scalar.Tag = "!!str"
		if ambiguous().MatchString(scalar.Value) || strings.ContainsFunc(scalar.Value, func(r rune) bool { return !strconv.IsPrint(r) }) {
			scalar.Style = yaml.DoubleQuotedStyle
		}
	}
	return scalar
}
