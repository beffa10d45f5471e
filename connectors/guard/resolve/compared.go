package resolve

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// comparedValues returns the values that one operand of a comparison stands for, if they are known.
func (w *walker) comparedValues(comparison, operand *syntax.Expr) (values []string, ok bool) {
	operand = withoutPlainCast(operand)
	text, ok := w.constantText(operand)
	if !ok || comparison.Name != "= ANY" || w.isNull(operand) {
		return []string{text}, ok
	}
	return elementsOf(text)
}

// withoutPlainCast returns the parameter of a cast to text, a time or a key such as uuid, and any other expression unchanged.
func withoutPlainCast(e *syntax.Expr) *syntax.Expr {
	isPlain := e.Name == "text" || e.Name == "varchar" || e.Class == syntax.Time || e.Class == syntax.Key
	if e.Kind == syntax.Cast && e.SQL != "" && isPlain && e.Args[0].Kind == syntax.Param {
		return e.Args[0]
	}
	return e
}

const elementPattern = `"(?:[^"\\]|\\.)*"|[^"\\{},\s]+`

var (
	arrayElement = lazy.Regexp(`(?s)` + elementPattern)
	flatArray    = lazy.Regexp(`(?s)^\{(?: *(?:` + elementPattern + `) *(?:, *(?:` + elementPattern + `) *)*)?\}$`)
	escapedSign  = lazy.Regexp(`(?s)\\(.)`)
)

// elementsOf reads an array of one dimension, such as {a,"b c"}. No other spelling is sure to be counted as the database counts it.
func elementsOf(array string) (elements []string, ok bool) {
	if !flatArray().MatchString(array) {
		return nil, false
	}
	for _, element := range arrayElement().FindAllString(array, -1) {
		if strings.HasPrefix(element, `"`) {
			element = escapedSign().ReplaceAllString(element[1:len(element)-1], "$1")
		}
		elements = append(elements, element)
	}
	return elements, true
}

// constantText returns what a plain literal or a parameter holds.
func (w *walker) constantText(e *syntax.Expr) (text string, ok bool) {
	if e.Kind == syntax.Param {
		w.ReadValues = true
		return w.params[w.Text.ParamAt(e.Pos)].Text, true
	}
	return e.Name, e.Kind == syntax.Literal && (e.Name != "" || e.Class == syntax.Untyped || e.Class == syntax.NullClass)
}

func (w *walker) isNull(e *syntax.Expr) bool {
	if e.Kind == syntax.Param {
		return w.params[w.Text.ParamAt(e.Pos)].Kind == schema.Null
	}
	return e.Class == syntax.NullClass
}
