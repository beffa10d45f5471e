package input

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

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// maxAliased bounds the values that a file's aliases expand to.
const maxAliased = 1_000_000

type yamlReader struct {
	*Reader
	file    *tree.File
	aliased int
	stopped bool
}

// readYAML returns one value for each document of the file.
func (r *Reader) readYAML(f *tree.File) []*tree.Node {
	y := &yamlReader{Reader: r, file: f}
	decoder := yaml.NewDecoder(bytes.NewReader(f.Data))
	var roots []*tree.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err == io.EOF {
			return roots
		} else if err != nil {
			y.syntaxError(err)
			return nil
		}
		root := &tree.Node{File: f, Line: int32(document.Content[0].Line)}
		if y.fill(root, document.Content[0], 0, false); y.stopped {
			return nil
		}
		if root.Kind != tree.NullNode {
			roots = append(roots, root)
		}
	}
}

var (
	yamlPlace = lazy.Regexp(`^yaml: (?:line (\d+): )?`)
	// yamlAnchor is left out of messages, as it may be a password that starts with *.
	yamlAnchor = lazy.Regexp(` '[\w-]{2,}'`)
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
	cause := yamlAnchor().ReplaceAllString(yamlPlace().ReplaceAllString(err.Error(), ""), "")
	p := problem.Problem{Origin: policy.Origin{File: r.file.Name}, Message: "not valid YAML: " + cause}
	if place := yamlPlace().FindStringSubmatch(err.Error()); place != nil {
		p.Line, _ = strconv.Atoi(place[1])
	}
	lines := strings.Split(string(r.file.Data), "\n")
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

func (r *yamlReader) stop(n *tree.Node, message string) {
	if !r.stopped {
		r.stopped = true
		r.unreadable(problem.Problem{Origin: n.Origin(), Message: message})
	}
}

func (r *yamlReader) fill(n *tree.Node, y *yaml.Node, depth int, aliased bool) {
	if aliased {
		if r.aliased++; r.aliased > maxAliased {
			r.stop(n, fmt.Sprintf("aliases expand to more than %d values; share a policy through a role instead", maxAliased))
		}
	}
	if depth > tree.MaxDepth {
		r.stop(n, tooDeep)
	}
	if r.stopped {
		return
	}
	switch y.Kind {
	case yaml.AliasNode:
		r.fill(n, y.Alias, depth+1, true)
	case yaml.SequenceNode:
		n.Kind = tree.ListNode
		for _, element := range y.Content {
			kid := r.nodeAt(element)
			n.Add(kid)
			r.fill(kid, element, depth+1, aliased)
		}
	case yaml.MappingNode:
		r.fillObject(n, y, depth, aliased)
	default:
		r.fillScalar(n, y)
	}
}

func (r *yamlReader) nodeAt(y *yaml.Node) *tree.Node {
	return &tree.Node{File: r.file, Line: int32(y.Line), Column: int32(y.Column)}
}

func (r *yamlReader) fillObject(n *tree.Node, y *yaml.Node, depth int, aliased bool) {
	n.Kind, n.Kids = tree.ObjectNode, make([]*tree.Node, 0, len(y.Content)/2)
	var bases []*tree.Node
	for i := 0; i < len(y.Content); i += 2 {
		key, kid := y.Content[i], r.nodeAt(y.Content[i])
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		kid.Key, kid.Parent = key.Value, n
		r.fill(kid, y.Content[i+1], depth+1, aliased)
		switch {
		case key.Kind != yaml.ScalarNode:
			r.Errorf(n, "a key must be text, not a map or a list")
		case key.Tag != "!!merge":
			n.Add(kid)
		case kid.Kind == tree.ListNode:
			bases = append(bases, kid.Kids...)
		default:
			bases = append(bases, kid)
		}
	}
	r.dropRepeatedKeys(n)
	for _, base := range bases {
		if base.Kind != tree.ObjectNode {
			r.Errorf(base, "<< takes a map or a list of maps")
			continue
		}
		own := n.Index()
		for _, kid := range base.Kids {
			if own[kid.Key] == nil {
				n.Add(kid)
			}
		}
	}
}

var leadingZero = lazy.Regexp(`^[-+]?0[0-9_]+$`)

func (r *yamlReader) fillScalar(n *tree.Node, y *yaml.Node) {
	switch y.ShortTag() {
	case "!!str", "!!timestamp":
		n.Kind, n.Text = tree.StringNode, y.Value
	case "!!null":
	case "!!bool":
		n.Kind, n.Text = tree.BoolNode, strings.ToLower(y.Value)
	case "!!int", "!!float":
		digits := strings.TrimPrefix(strings.ReplaceAll(y.Value, "_", ""), "+")
		n.Kind, n.Text = tree.NumberNode, digits
		if tree.ScalarOf(digits).Kind == tree.Number {
			return
		}
		if leadingZero().MatchString(y.Value) {
			r.Reject(n, "YAML readers disagree on a number with a leading zero; remove the zero, or put the value in quotes if it is text")
		} else if whole, ok := new(big.Int).SetString(digits, 0); ok {
			n.Text = whole.String()
		} else if value, err := strconv.ParseFloat(digits, 64); err == nil && tree.ScalarOf(fmt.Sprint(value)).Kind == tree.Number {
			n.Text = fmt.Sprint(value)
		} else {
			r.Reject(n, "this is no finite number; put it in quotes if it is text")
		}
	default:
		r.Reject(n, "YAML reads a value that starts with ! as a tag; put it in quotes")
	}
}
