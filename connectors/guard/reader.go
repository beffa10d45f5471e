package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/rewrite"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// reader gives bind the later stages, to read views and row filters with.
type reader struct{ *Database }

func parse(d *syntax.Dialect, sql string) (*syntax.Text, *syntax.Statement, error) {
	text, err := d.Read(sql)
	if err != nil {
		return nil, nil, err
	}
	tree, err := d.ParseText(text)
	return text, tree, err
}

// mayVary reports whether a filter reads a clock or chance: itself, or through a view, another filter or a computed column.
func mayVary(s *resolve.Statement) bool {
	isComputed := func(ref *resolve.Reference) bool { return ref.Stored != nil && ref.Stored.Computed() }
	return slices.ContainsFunc(s.Operations, (*syntax.Expr).MayVaryByCall) || slices.ContainsFunc(s.Bound(), (*bind.Table).RowsMayVary) ||
		(s.Dialect().ComputesColumnsEarly && slices.ContainsFunc(s.References, isComputed))
}

// Filter reads a filter as one expression on t's rows, and guards it as it would a statement.
func (r reader) Filter(above *bind.Binder, t *catalog.Table, written policy.Filter) (filter *bind.Filter, err error) {
	defer syntax.Catch(&err)
	d := r.Catalog.Dialect
	var attributes []string
	sql := syntax.Must(d.ReadTemplate(written.Text)).Fill(func(p syntax.Placeholder) int {
		attributes = append(attributes, p.Name)
		return 1
	})
	text, tree, err := parse(d, "SELECT ("+sql+")")
	if err != nil {
		return nil, err
	}
	last := len(text.Tokens) - 1
	if text.Closer(1) != last || tree.Query == nil || len(tree.Query.Items) != 1 {
		return nil, syntax.Refusal("A row filter must be one expression.")
	}
	s := syntax.Must(resolve.Filter(above, t, writtenFor(t, written), text, tree))
	analysis := plain.Analyse(s, nil)
	edits := syntax.Must(rewrite.Rewrite(s, analysis, rewrite.Options{})).Edits

	filter = &bind.Filter{Filter: written}
	noteColumns(&filter.Compiled, s, edits)
	asAttributes := attributeBinder(s, attributes)
	filter.Condition = asAttributes(edits.Apply(text.Range(1, last)))
	filter.MayBeFolded = d.Unfolded != "" && !survivesPropagation(s, analysis)
	filter.OnlyTests = !slices.ContainsFunc(s.Top.Conditions, func(c resolve.Condition) bool { return analysis.Tests[c.Expr] == nil })
	filter.Tables, filter.MayFail, filter.SpellsClock = s.Dependencies(), !analysis.Plain, spellsClock(s)
	filter.HasSubquery = slices.ContainsFunc(s.Blocks, func(b *resolve.Block) bool { return b.Query != nil })
	filter.MayVary = mayVary(s)
	filter.Gates = gatesOf(s, s.Target)
	filter.ByType = readByType(s)
	for _, c := range s.Top.Conditions {
		filter.Ties = append(filter.Ties, columnsIn(s, c.Expr))
		if test := analysis.Tests[c.Expr]; test != nil && test.Pin != nil && isFixed(test.Pin) {
			filter.Pins = append(filter.Pins, bind.Pin{Column: test.Column.Column, Value: asAttributes(test.Pin), FindsOneValue: test.FindsOneValue})
		}
	}
	return filter, nil
}

// writtenFor returns the name of the table that a filter was written for: t, or one that it is a partition or child of.
func writtenFor(t *catalog.Table, filter policy.Filter) string {
	for _, member := range t.Lineage() {
		if strings.EqualFold(filter.Key, member.Name.Table) || strings.EqualFold(filter.Key, member.Name.String()) {
			return member.Name.Table
		}
	}
	return t.Name.Table
}

// columnsIn returns the columns of a filter's row that a part of it may read.
func columnsIn(s *resolve.Statement, part *syntax.Expr) []string {
	hasSubquery := part.HasSubquery()
	var names []string
	for _, ref := range s.Target.Uses {
		if (hasSubquery && ref.Outer) || part.Contains(func(e *syntax.Expr) bool { return e == ref.Expr }) {
			names = append(names, ref.Stored.Name)
		}
	}
	return names
}

// isFixed reports whether a value is the same from one call to the next, as the time is not.
func isFixed(value splice.Fragment) bool {
	return !slices.ContainsFunc(value, func(piece splice.Piece) bool {
		return strings.Contains(piece.Text, "(") || strings.HasPrefix(piece.Text, "current_") || piece.Text == "localtimestamp"
	})
}

// noteColumns records what a filter reads. It qualifies each column of the tested row, so that no name of the caller's can stand in for it.
func noteColumns(filter *bind.Compiled, s *resolve.Statement, edits *splice.Edits) {
	for _, ref := range s.References {
		if ref.Relation != s.Target {
			if ref.Stored != nil {
				filter.Others = append(filter.Others, ref.Stored.Column)
			}
			continue
		}
		filter.Columns = append(filter.Columns, ref.Stored.Column)
		e := ref.Expr
		if e.Pos < 0 || s.Text.Name(s.Text.Index(e.Pos)) == "" {
			syntax.Abort(syntax.Refusal("The column %q cannot be used in this place.", e.Name))
		}
		// A nearer table function may have a column of this name. Then only the database can tell which is meant.
		if !ref.Unsure || e.Table != "" || !ref.Stored.ShowsAsStored() {
			edits.Replace(s.Text.NameSpan(e.Pos), splice.Format(" %s ", ref.Stored.SQL(s.Dialect())))
		}
		if ref.Outer {
			filter.Captures = aliases(s)
		}
	}
	for _, c := range s.FunctionColumns {
		edits.ReplaceText(s.Text.NameSpan(c.Expr.Pos), " "+s.Dialect().Quote(c.Relation)+"."+s.Dialect().Quote(c.Column)+" ")
	}
}

func aliases(s *resolve.Statement) []string {
	var names []string
	for _, block := range s.Blocks {
		for _, rel := range block.Relations {
			if rel != s.Target {
				names = append(names, rel.Name)
			}
		}
	}
	return append(names, s.MergedNames...)
}

// attributeBinder returns a function that turns a filter's placeholders into attributes, and its literals into text.
func attributeBinder(s *resolve.Statement, attributes []string) func(splice.Fragment) splice.Fragment {
	inList := map[int]bool{}
	for _, e := range s.Operations {
		for i, arg := range e.Args {
			if e.Kind == syntax.Compare && e.Name == "IN" && i > 0 && arg.Kind == syntax.Param {
				inList[s.Text.ParamAt(arg.Pos)] = true
			}
		}
	}
	return func(f splice.Fragment) splice.Fragment {
		f = slices.Clone(f)
		for i, piece := range f {
			switch v := piece.Value; {
			case v == nil:
			case v.Param > 0:
				index := v.Param - 1
				f[i].Value = &splice.Value{Attribute: attributes[index], Class: s.ParamClasses[index], InList: inList[index]}
			case v.Literal != "":
				f[i] = splice.Piece{Text: v.Literal}
			}
		}
		return f
	}
}
