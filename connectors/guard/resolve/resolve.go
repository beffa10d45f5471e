package resolve

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// walker goes through a statement once, and fills in what it finds.
type walker struct {
	*Statement
	catalog *catalog.Catalog
	dialect *syntax.Dialect
	params  []schema.Scalar
	budget  syntax.Budget
	// protected is a write's target, while the part being read can see its rows.
	protected *target
	// inFilter is set for a row filter, whose names must all be certain.
	inFilter bool
	// inReturning is set once the walk has reached a write's RETURNING.
	inReturning bool
	// relations and joinAliases hold all those of every FROM clause.
	relations   []*Relation
	joinAliases []string
}

func newWalker(binder *bind.Binder, text *syntax.Text, tree *syntax.Statement) *walker {
	s := &Statement{
		Binder: binder, Text: text, Tree: tree, ParamClasses: map[int]syntax.Class{},
		byExpr: map[*syntax.Expr]*Reference{}, byQuery: map[*syntax.Query]*Block{},
	}
	return &walker{Statement: s, catalog: binder.Catalog, dialect: binder.Catalog.Dialect}
}

// Resolve resolves a statement under a policy. After a refusal, only Tables, Target and Refused are of use.
func Resolve(binder *bind.Binder, text *syntax.Text, tree *syntax.Statement, params []schema.Scalar) (s *Statement, err error) {
	w := newWalker(binder, text, tree)
	s, w.params = w.Statement, params
	defer syntax.Catch(&err)
	refuseReservedNames(text)
	if tree.Write != nil {
		s.Outputs = w.write(tree.Write)
	} else {
		s.Outputs = w.query(tree.Query, nil)
		s.Top = s.Block(tree.Query)
		w.markPassing(s.Top)
	}
	w.noteDoubtfulNames()
	w.checkSpelling()
	w.checkNamesakes()
	w.checkLookups()
	w.checkStorageFunctions()
	w.checkCursorUses()
	w.checkDefaults()
	return s, nil
}

// Filter resolves a condition on the rows of a table. It is the only item of the tree's query, and calls the row by name.
func Filter(binder *bind.Binder, t *catalog.Table, name string, text *syntax.Text, tree *syntax.Statement) (s *Statement, err error) {
	defer syntax.Catch(&err)
	w := newWalker(binder, text, tree)
	w.inFilter = true
	row := w.newScope(nil, nil)
	w.Top = row.block
	w.Target = &Relation{Name: name, Table: binder.Bind(t)}
	w.Target.Columns = w.columnsOf(w.Target.Table)
	row.add(w.Target)
	w.condition(tree.Query.Items[0].Expr, row, row.relations, true)
	w.checkNamesakes()
	return w.Statement, nil
}

func refuseReservedNames(text *syntax.Text) {
	for i := range text.Tokens {
		checkNotReserved(text.Name(i))
	}
}

// checkNotReserved is also called on the parser's names, since a name may be written with escapes or as a string.
func checkNotReserved(name string) {
	const length = len(syntax.ReservedPrefix)
	if len(name) >= length && strings.EqualFold(name[:length], syntax.ReservedPrefix) {
		refuse("Aliases that start with %s are reserved. Choose another.", syntax.ReservedPrefix)
	}
}

func (w *walker) noteDoubtfulNames() {
	for _, e := range w.Names {
		if ref := w.Reference(e); ref == nil || ref.Relation == nil || ref.Unsure {
			w.DoubtfulNames = append(w.DoubtfulNames, e)
		}
	}
}

// markPassing finds the references that are plain items of the outermost select list, and nothing else.
func (w *walker) markPassing(top *Block) {
	if top.Query.Distinct {
		return
	}
	items := map[*syntax.Expr]bool{}
	for _, item := range top.Query.Items {
		items[item.Expr] = true
	}
	keys := slices.Concat(top.GroupKeys, top.SortKeys, top.SetKeys)
	for _, ref := range w.References {
		w.budget.Spend(len(keys))
		ref.Passes = items[ref.Expr] && !slices.Contains(keys, ref.Field)
	}
}
