package draft

import (
	"bytes"
	"strings"

	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/literal"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Source returns the map n as CUE for the loader: one value a line, with the origin of each line.
func (n *Node) Source() ([]byte, []policy.Origin) {
	var w cueWriter
	for _, field := range n.Children {
		w.node(field, Map)
	}
	return w.text.Bytes(), w.origins
}

func (n *Node) formattedCUE() ([]byte, error) {
	w := cueWriter{forPeople: true}
	w.comments(n)
	for _, field := range n.Children {
		w.line(field, "")
		w.node(field, Map)
	}
	return format.Source(w.text.Bytes())
}

type cueWriter struct {
	forPeople bool
	text      bytes.Buffer
	origins   []policy.Origin
}

func (w *cueWriter) line(n *Node, text string) {
	w.text.WriteString(text + "\n")
	w.origins = append(w.origins, n.Origin)
}

func (w *cueWriter) comments(n *Node) {
	for _, text := range n.Comments {
		w.line(n, comment("//", text))
	}
}

func (w *cueWriter) node(n *Node, parent Shape) {
	label, end, remark := "", ",", ""
	if parent == Map {
		label, end = cueLabel(n.Key)+": ", ""
	}
	if n.Shape == Scalar || w.forPeople && n.fitsOneLine() {
		if n.Remark != "" {
			remark = " " + comment("//", n.Remark)
		}
		w.comments(n)
		w.line(n, label+cueValue(n)+end+remark)
		return
	}
	w.comments(n)
	if n.Remark != "" {
		w.line(n, comment("//", n.Remark))
	}
	opening, closing := "{", "}"
	if n.Shape == List {
		opening, closing = "[", "]"
	}
	w.line(n, label+opening)
	for _, child := range n.Children {
		w.node(child, n.Shape)
	}
	w.line(n, closing+end)
}

var (
	plainLabel = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_]*$`)
	keyword    = lazy.Regexp(`^(package|import|for|in|if|else|let|try|func|fallback|otherwise|true|false|null)$`)
)

func cueLabel(key string) string {
	if plainLabel().MatchString(key) && !keyword().MatchString(key) {
		return key
	}
	return literal.Label.Quote(key)
}

// cueValue writes a node that fits one line.
func cueValue(n *Node) string {
	switch {
	case n.Shape == Map:
		return "{}"
	case n.Shape == List:
		items := make([]string, len(n.Children))
		for i, item := range n.Children {
			items[i] = cueValue(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case n.Value.Kind == schema.String:
		return literal.String.Quote(n.Value.Text)
	}
	return n.Value.Text
}
