package language

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/errors"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

var quotedText = lazy.Regexp(`"(?:\\.|[^"\\])*"`)

// WithoutTexts takes the quoted texts, which may be secrets, out of a message of CUE's.
func WithoutTexts(message string) string { return quotedText().ReplaceAllString(message, `"…"`) }

// Unquoted returns the key that a step of CUE's path stands for.
func Unquoted(label string) string {
	if key, err := strconv.Unquote(label); err == nil {
		return key
	}
	return label
}

// reportVerdict passes on CUE's own words, for a rule of the schema that the outline does not know.
func reportVerdict(root *tree.Node, verdict error, report *problem.Report) {
	all := errors.Errors(errors.Sanitize(errors.Promote(verdict, "")))
	// The outline has found each tag, key and kind of container to be right, so such errors come from other alternatives.
	causes := slices.DeleteFunc(slices.Clone(all), func(e errors.Error) bool {
		format, _ := e.Msg()
		n, _ := nodeAt(root, e.Path())
		isTag := n.Key == "kind" || n.Key == "type"
		isMistyped := n.Kind >= tree.ObjectNode && strings.Contains(format, "mismatched types")
		return strings.Contains(format, "empty disjunction") || strings.HasPrefix(format, "field not allowed") || isTag || isMistyped
	})
	if len(causes) == 0 {
		causes = all
	}
	for _, cause := range causes {
		n, rest := nodeAt(root, cause.Path())
		message := errors.StringWithConfig(cause, &errors.Config{OmitPath: true})
		switch {
		case len(rest) > 0:
			message = strings.Join(rest, ".") + ": " + message
		case n.Written != "":
			message = "what its reference holds breaks a rule of the schema"
		case n.Kind >= tree.ObjectNode || !strings.Contains(n.Describe(), n.Text):
			message = WithoutTexts(message)
		}
		report.Errorf(n, "%s", message)
	}
}

// nodeAt returns the deepest value on a path of CUE's, and the rest of the path.
func nodeAt(n *tree.Node, path []string) (*tree.Node, []string) {
	if len(path) > 0 && strings.HasPrefix(path[0], "#") {
		path = path[1:]
	}
	for len(path) > 0 {
		kid := n.Find(Unquoted(path[0]))
		if i, err := strconv.Atoi(path[0]); err == nil && n.Kind == tree.ListNode && i < len(n.Kids) {
			kid = n.Kids[i]
		}
		if kid == nil {
			break
		}
		n, path = kid, path[1:]
	}
	return n, path
}
