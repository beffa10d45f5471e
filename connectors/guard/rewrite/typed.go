package rewrite

import "github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"

// A typed literal, such as DATE '1984-05-05', has no position in the tree. So it is found from the column that it is compared with.

// longestTypedLiteral counts the tokens of CAST('…' AS timestamp with time zone).
const longestTypedLiteral = 9

func isTypedLiteral(e *syntax.Expr) bool { return e.Kind == syntax.Literal && e.SQL != "" }

// spanBesideTypedLiteral returns the text of an equality of a column and a typed literal, in either order.
func (r *rewriter) spanBesideTypedLiteral(left, right *syntax.Expr) (span syntax.Span, ok bool) {
	t := r.Text
	if isTypedLiteral(right) {
		first, columnEnd, isPlaced := r.operandTokens(left)
		last, isLiteral := typedLiteralEnd(t, columnEnd+2)
		if !isPlaced || !isLiteral {
			return span, false
		}
		return t.Range(first, last), t.Is(columnEnd+1, "=")
	}
	column, last, isPlaced := r.operandTokens(right)
	sign := column - 1
	if !isPlaced || !t.Is(sign, "=") {
		return span, false
	}
	for first := max(sign-longestTypedLiteral, 0); first < sign; first++ {
		if end, isLiteral := typedLiteralEnd(t, first); isLiteral && end == sign-1 {
			return t.Range(first, last), true
		}
	}
	return span, false
}

// typedLiteralEnd returns the last token of type '…', '…'::type or CAST('…' AS type).
func typedLiteralEnd(t *syntax.Text, first int) (last int, ok bool) {
	switch {
	case t.Is(first, "cast") && t.Is(first+1, "("):
		return t.Closer(first + 1), t.Kind(first+2) == syntax.StringToken
	case t.Kind(first) == syntax.StringToken:
		return typeEnd(t, first+3), t.Is(first+1, ":")
	}
	last = typeEnd(t, first) + 1
	return last, t.Name(first) != "" && t.Kind(last) == syntax.StringToken
}

// typeEnd returns the last token of a type's name, which may be several words.
func typeEnd(t *syntax.Text, first int) int {
	last := t.NameEnd(first)
	switch {
	case t.Is(last+1, "with", "without") && t.Is(last+3, "zone"):
		return last + 3
	case t.Is(last+1, "varying", "precision"):
		return last + 1
	}
	return last
}
