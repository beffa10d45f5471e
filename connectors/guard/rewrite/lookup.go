package rewrite

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A lookup compares a masked column's real value, which never leaves the stand-in. So the comparison moves inside.
// Its result is never NULL, which a sort or the next operand of AND would tell from false.

// moveLookups takes each lookup out of the statement, and returns the spans where they stood.
func (r *rewriter) moveLookups(standIns map[*resolve.Relation]*standIn) []syntax.Span {
	var moved []syntax.Span
	for i, lookup := range r.Lookups {
		rel, test := lookup.Column.Relation, r.analysis.Test(lookup.Expr)
		span, plainlyWritten := r.lookupSpan(lookup.Expr)
		if test == nil || !plainlyWritten {
			syntax.Abort(syntax.Refusal("Write a lookup by %q as column = value, or column IN (values), with literals, or parameters that stand nowhere else.", lookup.Column.Name))
		}
		if rel == r.Target {
			if !isRequired(lookup.Expr, rel) {
				r.Edits.Insert(span.Start, splice.Text(" coalesce("))
				r.Edits.Insert(span.End, splice.Text(", 1 = 0) "))
			}
			continue
		}
		moved = append(moved, span)
		if isRequired(lookup.Expr, rel) { // so it is among the stand-in's conditions
			r.Edits.ReplaceText(span, " 1 = 1 ")
			continue
		}
		if rel.UsedWhole {
			syntax.Abort(syntax.Refusal("Name the columns of %q instead of its whole row, or join the lookup to the other conditions with AND.", rel.Name))
		}
		name := lookupName(i)
		standIns[rel].found = append(standIns[rel].found, splice.Format("coalesce(%s, 1 = 0) AS "+name, test.SQL))
		r.mustSpellStars(rel, "a lookup within OR")
		r.Edits.ReplaceText(span, " "+r.dialect.Quote(rel.Name)+"."+name+" ")
	}
	return moved
}

// lookupName names the column of a stand-in that says whether a lookup finds the row.
func lookupName(i int) string { return syntax.ReservedPrefix + "lookup" + strconv.Itoa(i) }

// lookupSpan returns the text of a comparison, if no part of it stands in brackets of its own.
func (r *rewriter) lookupSpan(e *syntax.Expr) (span syntax.Span, ok bool) {
	t := r.Text
	if e.Name == "=" && slices.ContainsFunc(e.Args, isTypedLiteral) {
		return r.spanBesideTypedLiteral(e.Args[0], e.Args[1])
	}
	first, last, ok := r.operandTokens(e.Args[0])
	if !ok {
		return span, false
	}
	sign := last + 1
	switch e.Name {
	case "IN":
		return t.Range(first, t.Closer(sign+1)), t.Is(sign, "in")
	case "= ANY":
		if !t.Is(sign, "=") || !t.Is(sign+1, "any", "some") {
			return span, false
		}
		return t.Range(first, t.Closer(sign+2)), true
	}
	next, last, ok := r.operandTokens(e.Args[1])
	if !ok {
		return span, false
	}
	return t.Range(first, last), t.Is(sign, "=") && next == sign+1
}

// operandTokens returns the first and the last token of a name, a literal, or a parameter with or without a cast.
func (r *rewriter) operandTokens(e *syntax.Expr) (first, last int, ok bool) {
	t := r.Text
	if e.Kind == syntax.Cast {
		param := t.Index(e.Args[0].Pos)
		if t.Is(param-2, "cast") && t.Is(param+1, "as") {
			return param - 2, t.Closer(param - 1), true
		}
		last = t.NameEnd(param + 3)
		return param, last, t.Is(param+1, ":") && t.Is(last, e.Name)
	}
	if e.Pos < 0 {
		return 0, 0, false
	}
	first = t.Index(e.Pos)
	if t.At(first) == "-" {
		return first, first + 1, true
	}
	return first, t.NameEnd(first), true
}

// confined returns the masked columns whose values the caller has given, in every row that is read of a table.
func (known facts) confined(rel *resolve.Relation) []string {
	var names []string
	for _, f := range known[rel] {
		if f.test != nil && f.test.LooksUp != nil {
			names = append(names, f.test.LooksUp.Name)
		}
	}
	return names
}

// maskTargetColumns puts, in place of each name of a write's target that is masked or has hidden keys, what the caller gets of it.
func (r *rewriter) maskTargetColumns() {
	if r.Tree.Write == nil {
		return
	}
	for _, use := range r.Target.Uses {
		looksUp := slices.ContainsFunc(r.Lookups, func(lookup resolve.Lookup) bool { return lookup.Column == use })
		if !use.Substitute || looksUp {
			continue
		}
		shown := use.Stored.SQL(r.dialect).Named(r.TargetName(use.Expr.Pos))
		r.replaceColumn(r.Text.NameSpan(use.Expr.Pos), shown)
	}
}

// replaceColumn puts an expression where a column stands, and spells out an arrow that cannot follow one.
func (r *rewriter) replaceColumn(column syntax.Span, with splice.Fragment) {
	t := r.Text
	next := t.Index(column.End)
	if !r.dialect.ArrowsNeedColumn || !t.Is(next, "-") || !t.Is(next+1, ">") {
		r.Edits.Replace(column, splice.Format(" %s ", with))
		return
	}
	format, path := " JSON_EXTRACT(%s, %s) ", next+2
	if t.Is(path, ">") {
		format, path = " JSON_UNQUOTE(JSON_EXTRACT(%s, %s)) ", path+1
	}
	r.Edits.Replace(syntax.Span{Start: column.Start, End: t.Tokens[path].End}, splice.Format(format, with, splice.Text(t.At(path))))
}
