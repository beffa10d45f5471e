package rewrite

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// moveSearches puts each full-text search of a table behind a barrier inside it, where the index is.
// It returns the spans that it has taken out of the statement.
func (r *rewriter) moveSearches(standIns map[*resolve.Relation]*standIn) []syntax.Span {
	var moved []syntax.Span
	for _, e := range r.Operations {
		if e.IsModuleSearch() {
			r.checkModuleSearch(e)
		}
		if e.Kind != syntax.Search {
			continue
		}
		r.checkSearchedColumns(e)
		rel := r.searched(e)
		if rel == nil {
			continue
		}
		if len(rel.Table.Filters) > 0 {
			r.checkSearch(e, rel)
		}
		if in := standIns[rel]; in != nil && in.barrier {
			moved = append(moved, r.moveSearch(e, in))
		}
	}
	return moved
}

// checkSearchedColumns refuses a column whose index holds more than the caller may read of it.
func (r *rewriter) checkSearchedColumns(e *syntax.Expr) {
	for _, column := range e.Args[1:] {
		if ref := r.Reference(column); ref != nil && ref.Stored != nil && !ref.Stored.ShowsAsStored() {
			syntax.Abort(syntax.Refusal("MATCH would search all of %q, hidden keys too. Search it with LIKE.", ref.Stored.Name))
		}
	}
}

var quotedPhrase = lazy.Regexp(`"[^"]*"`)

// checkModuleSearch refuses words that may name a column, since a hidden one and a missing one would get different replies.
func (r *rewriter) checkModuleSearch(e *syntax.Expr) {
	searched := r.Tables
	if ref := r.Reference(e.Args[1]); ref != nil && !ref.Unsure && ref.OfTable() {
		searched = []*resolve.Relation{ref.Relation}
	}
	if len(searched) == 1 && len(searched[0].Table.Filters) > 0 {
		syntax.Abort(syntax.Refusal("MATCH would search all of %q, hidden rows too. Search a visible column with LIKE.", searched[0].Table.Name.Table))
	}
	if !slices.ContainsFunc(searched, func(rel *resolve.Relation) bool { return rel.Table.Virtual() && rel.Table.HidesColumns }) {
		return
	}
	words, known := r.wordsOf(e.Args[0])
	if !known || strings.ContainsAny(quotedPhrase().ReplaceAllString(words, ""), ":{-") {
		syntax.Abort(syntax.Refusal("Beside hidden columns, the words of MATCH may not name a column. " +
			"Give a string or a parameter that has :, { and - only within double quotes."))
	}
}

// wordsOf returns the text of a part of a search's words, if it is a constant.
func (r *rewriter) wordsOf(e *syntax.Expr) (words string, known bool) {
	v, constant := r.analysis.Constant(e)
	if constant && e.Kind == syntax.Param {
		words, _ = r.analysis.TextOf(v)
		return words, true
	}
	return e.Name, constant && e.Kind == syntax.Literal
}

// checkSearch allows a search of a filtered table where each row's own words decide whether it is found.
func (r *rewriter) checkSearch(e *syntax.Expr, rel *resolve.Relation) {
	const cause = "A full-text score depends on all rows, hidden ones too. On this table, "
	if e.Name == syntax.WidenedSearch || !isRequired(e, rel) {
		syntax.Abort(syntax.Refusal(cause + "use MATCH only as a condition that WHERE joins to the others with AND, and with no query expansion."))
	}
	// The engines with no transactions ignore a word that half of the rows have.
	if e.Name != syntax.BooleanSearch && rel.Table.NoRollback {
		syntax.Abort(syntax.Refusal(cause + "search IN BOOLEAN MODE."))
	}
	if e.Name == syntax.BooleanSearch && e.Args[0].Contains(r.mayLowerScore) {
		syntax.Abort(syntax.Refusal(cause + "search for a string or a parameter that has no < or ~."))
	}
}

// mayLowerScore reports whether a part of a search's words may bring a score down to zero, which loses the row.
func (r *rewriter) mayLowerScore(e *syntax.Expr) bool {
	v, constant := r.analysis.Constant(e)
	words := e.Name
	if e.Kind == syntax.Param {
		words, _ = r.analysis.TextOf(v)
	}
	return !constant || strings.ContainsAny(words, "<~")
}

// comesByScore reports whether a search may give a table's rows by a score that hidden rows have a part in, or by a hidden column.
func (r *rewriter) comesByScore(rel *resolve.Relation) bool {
	tiesBySecret := rel.Table.Column(r.dialect.SearchOrder) != nil && !rel.Table.Shows(r.dialect.SearchOrder)
	if len(rel.Table.Filters) == 0 && !tiesBySecret {
		return false
	}
	r.budget.Spend(len(r.Operations) / 16)
	return slices.ContainsFunc(r.Operations, func(e *syntax.Expr) bool { return e.Kind == syntax.Search && r.searched(e) == rel })
}

// searched returns the table whose columns a search reads, or nil if that is unrestricted.
func (r *rewriter) searched(e *syntax.Expr) *resolve.Relation {
	var rel *resolve.Relation
	for _, column := range e.Args[1:] {
		ref := r.Reference(column)
		direct := ref != nil && !ref.Unsure && ref.OfTable() && (rel == nil || rel == ref.Relation)
		if direct {
			rel = ref.Relation
		} else if slices.ContainsFunc(r.Tables, func(t *resolve.Relation) bool { return len(t.Table.Filters) > 0 }) {
			syntax.Abort(syntax.Refusal("Beside a table with a row filter, MATCH must name the columns of one table itself, not those of a subquery."))
		}
	}
	return rel
}

// isRequired reports whether only the rows of a table that pass a condition matter.
func isRequired(e *syntax.Expr, rel *resolve.Relation) bool {
	return slices.ContainsFunc(rel.Block.Conditions, func(c resolve.Condition) bool {
		return c.Expr == e && slices.Contains(c.Narrows, rel) && !rel.Nullable
	})
}

func (r *rewriter) moveSearch(e *syntax.Expr, in *standIn) syntax.Span {
	t := r.Text
	match := t.Index(e.Pos)
	words, constant := r.analysis.Constant(e.Args[0])
	if !constant || !t.Is(match, "match") || !isRequired(e, in.Relation) {
		syntax.Abort(syntax.Refusal("On %q, use MATCH only as a condition of WHERE, against a string or a parameter.", in.Table.Name.Table))
	}
	var columns []splice.Fragment
	for _, column := range e.Args[1:] {
		columns = append(columns, r.columnOfRow(r.Reference(column).Stored))
	}
	search := splice.Format("MATCH (%s) AGAINST (%s "+e.Name+")", splice.Join(columns, ", "), words.SQL)
	in.conditions = append(in.conditions, search.Named(syntax.RowAlias))
	against := t.Closer(match+1) + 1
	span := t.Range(match, t.Closer(against+1))
	r.Edits.ReplaceText(span, " TRUE ")
	return span
}
