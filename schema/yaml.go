package schema

import (
	"bytes"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliased bounds the values that a file's aliases expand to.
const maxAliased = 1_000_000

type yamlReader struct {
	*loader
	file    *file
	aliased int
	stopped bool
}

// readYAML returns one value for each document of the file.
func (l *loader) readYAML(f *file) []*node {
	r := &yamlReader{loader: l, file: f}
	decoder := yaml.NewDecoder(bytes.NewReader(f.data))
	var roots []*node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err == io.EOF {
			return roots
		} else if err != nil {
			r.syntaxError(err)
			return nil
		}
		root := &node{file: f, line: int32(document.Content[0].Line)}
		if r.fill(root, document.Content[0], 0, false); r.stopped {
			return nil
		}
		if root.kind != nullNode {
			roots = append(roots, root)
		}
	}
}

var (
	yamlPlace = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// yamlAnchor is left out of messages, as it may be a password that starts with *.
	yamlAnchor = regexp.MustCompile(` '[\w-]{2,}'`)
	// yamlHints name the usual causes of a syntax error, by the look of a line.
	yamlHints = []struct{ line, advice string }{
		{`^ *\t`, "indent with spaces, not tabs"},
		{`[\[{,](?:[^"'#]*\s)?\$\{`, `inside { } or [ ], put a reference in quotes: "${env:NAME}"`},
		{`(?:^|[\[{,]|[-:] )\s*\*[.:\s,}]`, `put a name that starts with * in quotes, as in "*.ssn"`},
		{`(?::|^ *|^ *-)\x{A0}`, "the line has a no-break space; type an ordinary one"},
		{"^```", "remove the Markdown fence"},
		{`: +[*@%&]`, "put a value that starts with *, @, % or & in quotes"},
		{`^[^#"'{]+: [^#"'{]*: `, `put a value that holds ": " in quotes`},
	}
)

func (r *yamlReader) syntaxError(err error) {
	cause := yamlAnchor.ReplaceAllString(yamlPlace.ReplaceAllString(err.Error(), ""), "")
	p := Problem{Origin: Origin{File: r.file.name}, Message: "not valid YAML: " + cause}
	if place := yamlPlace.FindStringSubmatch(err.Error()); place != nil {
		p.Line, _ = strconv.Atoi(place[1])
	}
	lines := strings.Split(string(r.file.data), "\n")
	first, end := max(p.Line-1, 0), len(lines)
	if p.Line > 0 {
		// The parser names the line where the enclosing value began, which may be a little early.
		end = min(p.Line+3, end)
	}
	for _, hint := range yamlHints {
		if i := slices.IndexFunc(lines[min(first, end):end], regexp.MustCompile(hint.line).MatchString); i >= 0 {
			p.Line, p.Message = first+i+1, p.Message+"; "+hint.advice
			break
		}
	}
	r.unreadable(p)
}

func (r *yamlReader) stop(n *node, message string) {
	if !r.stopped {
		r.stopped = true
		r.unreadable(Problem{Origin: n.origin(), Message: message})
	}
}

func (r *yamlReader) fill(n *node, y *yaml.Node, depth int, aliased bool) {
	if aliased {
		if r.aliased++; r.aliased > maxAliased {
			r.stop(n, fmt.Sprintf("aliases expand to more than %d values; share a policy through a role instead", maxAliased))
		}
	}
	if depth > maxDepth {
		r.stop(n, tooDeep)
	}
	if r.stopped {
		return
	}
	switch y.Kind {
	case yaml.AliasNode:
		r.fill(n, y.Alias, depth+1, true)
	case yaml.SequenceNode:
		n.kind = listNode
		for _, element := range y.Content {
			kid := r.nodeAt(element)
			n.add(kid)
			r.fill(kid, element, depth+1, aliased)
		}
	case yaml.MappingNode:
		r.fillObject(n, y, depth, aliased)
	default:
		r.fillScalar(n, y)
	}
}

func (r *yamlReader) nodeAt(y *yaml.Node) *node {
	return &node{file: r.file, line: int32(y.Line), column: int32(y.Column)}
}

func (r *yamlReader) fillObject(n *node, y *yaml.Node, depth int, aliased bool) {
	n.kind, n.kids = objectNode, make([]*node, 0, len(y.Content)/2)
	var bases []*node
	for i := 0; i < len(y.Content); i += 2 {
		key, kid := y.Content[i], r.nodeAt(y.Content[i])
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		kid.key, kid.parent = key.Value, n
		r.fill(kid, y.Content[i+1], depth+1, aliased)
		switch {
		case key.Kind != yaml.ScalarNode:
			r.errorf(n, "a key must be text, not a map or a list")
		case key.Tag != "!!merge":
			n.add(kid)
		case kid.kind == listNode:
			bases = append(bases, kid.kids...)
		default:
			bases = append(bases, kid)
		}
	}
	r.dropRepeatedKeys(n)
	for _, base := range bases {
		if base.kind != objectNode {
			r.errorf(base, "<< takes a map or a list of maps")
			continue
		}
		own := n.index()
		for _, kid := range base.kids {
			if own[kid.key] == nil {
				n.add(kid)
			}
		}
	}
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

func (r *yamlReader) fillScalar(n *node, y *yaml.Node) {
	switch y.ShortTag() {
	case "!!str", "!!timestamp":
		n.kind, n.text = stringNode, y.Value
	case "!!null":
	case "!!bool":
		n.kind, n.text = boolNode, strings.ToLower(y.Value)
	case "!!int", "!!float":
		digits := strings.TrimPrefix(strings.ReplaceAll(y.Value, "_", ""), "+")
		n.kind, n.text = numberNode, digits
		if scalarOf(digits).Kind == Number {
			return
		}
		if leadingZero.MatchString(y.Value) {
			r.reject(n, "YAML readers disagree on a number with a leading zero; remove the zero, or put the value in quotes if it is text")
		} else if whole, ok := new(big.Int).SetString(digits, 0); ok {
			n.text = whole.String()
		} else if value, err := strconv.ParseFloat(digits, 64); err == nil && scalarOf(fmt.Sprint(value)).Kind == Number {
			n.text = fmt.Sprint(value)
		} else {
			r.reject(n, "this is no finite number; put it in quotes if it is text")
		}
	default:
		r.reject(n, "YAML reads a value that starts with ! as a tag; put it in quotes")
	}
}
