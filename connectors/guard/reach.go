package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Reach returns what a view's definition, or a table's row security, reads.
func (r reader) Reach(view *catalog.Table) *bind.Reach {
	known, ok := r.reaches.Load(view)
	if !ok {
		known, _ = r.reaches.LoadOrStore(view, r.read(view))
	}
	return known.(*bind.Reach)
}

func (r reader) read(view *catalog.Table) *bind.Reach {
	if view.RowSecurity && !view.View {
		return r.readRowSecurity(view)
	}
	reach := r.readView(view)
	reach.Turns = turnsOf(r.Catalog.Dialect, view.Definition)
	return reach
}

func unknownReach() *bind.Reach { return &bind.Reach{Opaque: true, Gates: []bind.Gate{{Table: nil}}} }

// resolveQuery returns nil for a definition that cannot be followed.
func (r reader) resolveQuery(sql string) *resolve.Statement {
	text, tree, err := parse(r.Catalog.Dialect, sql)
	if err != nil || tree.Query == nil {
		return nil
	}
	s, err := resolve.Resolve(r.open, text, tree, make([]schema.Scalar, text.Params))
	if err != nil {
		return nil
	}
	return s
}

func (r reader) readRowSecurity(t *catalog.Table) *bind.Reach {
	s := r.resolveQuery("SELECT 1 FROM " + r.open.Bind(t).QuotedName + " WHERE " + t.RowPolicies)
	if s == nil {
		return unknownReach()
	}
	return &bind.Reach{Gates: gatesOf(s, s.Top.Relations[0])}
}

func (r reader) readView(view *catalog.Table) *bind.Reach {
	s := r.resolveQuery(view.Definition)
	if s == nil {
		return unknownReach()
	}
	reach := &bind.Reach{Functions: s.Calls.Impure, Gates: gatesOf(s, nil), KeepsRows: keepsRows(s), Inlines: len(s.Calls.Inlinable) > 0}
	for _, rel := range s.Tables {
		reach.Tables = append(reach.Tables, rel.Table.Table)
	}
	rowTypes := rowTypesIn(s)
	reach.Tables = append(reach.Tables, rowTypes...)
	// Who has locked a row depends on every table that refers to it.
	for _, e := range s.Names {
		if s.Dialect().TracingColumns[e.Name] && s.Reference(e) == nil {
			reach.Functions = append(reach.Functions, bind.Call{Name: e.Name, Kind: catalog.BlockedFunction})
		}
	}
	reach.Functions = append(reach.Functions, unprintedCasts(s)...)
	reach.Unseen = mayReadUnseenColumns(s)
	measures := slices.ContainsFunc(s.Operations, func(e *syntax.Expr) bool { return s.Dialect().StorageFunctions[e.Name] })
	if s.Unresolved || s.WholeRows || measures || rowTypes != nil || slices.ContainsFunc(s.Tables, func(rel *resolve.Relation) bool { return !readsByName(rel) }) {
		return reach
	}
	reach.Columns = map[*catalog.Column]bool{}
	for _, ref := range s.References {
		if ref.Stored != nil {
			reach.Columns[ref.Stored.Column] = true
		}
	}
	doubtful := s.DoubtfulNames
	if mayPlaceNamesOtherwise(s) {
		doubtful = s.Names
	}
	addSpelledColumns(reach, doubtful)
	return reach
}

// rowTypesIn returns the tables whose columns a statement may spell out, by a cast to their type or to one that holds it.
func rowTypesIn(s *resolve.Statement) (tables []*catalog.Table) {
	all := s.Binder.Catalog
	for _, e := range s.Operations {
		if e.Kind != syntax.Cast || !s.Dialect().RowsAreValues {
			continue
		}
		if row, _ := all.LookupType(e.Schema, e.Name); row != nil {
			tables = append(tables, row)
		}
		tables = append(tables, all.HeldIn(e.Name)...)
	}
	return tables
}

// unprintedCasts returns the casts and checks that a view may run on its columns, and that its definition would not show.
func unprintedCasts(s *resolve.Statement) (calls []bind.Call) {
	hasConditions := slices.ContainsFunc(s.Blocks, func(b *resolve.Block) bool { return len(b.Conditions) > 0 || (b.Query != nil && b.Query.Having != nil) })
	if len(s.Operations) == 0 && !hasConditions {
		return nil
	}
	all := s.Binder.Catalog
	fillsRows := slices.ContainsFunc(s.Operations, func(e *syntax.Expr) bool { return strings.Contains(e.Name, "populate_record") })
	for _, rel := range s.Tables {
		for _, c := range rel.Table.Columns {
			isRead := func(ref *resolve.Reference) bool { return ref.Stored.Column == c }
			if c.ActiveType == "" || (!rel.UsedWhole && !slices.ContainsFunc(rel.Uses, isRead)) {
				continue
			}
			for _, o := range all.Overloads["::"+c.ActiveType] {
				if (o.Indirect || (o.Check && fillsRows)) && all.MayReadTables(o.Schema, o.Function) {
					calls = append(calls, bind.Call{Schema: o.Schema, Name: o.Function, Kind: catalog.UserFunction})
				}
			}
		}
	}
	return calls
}

// mayPlaceNamesOtherwise reports whether the database may find a name in a table that the resolver has not come to:
// from a CTE, around its use, or from a table function, later in FROM.
func mayPlaceNamesOtherwise(s *resolve.Statement) bool {
	hasFunction := slices.ContainsFunc(s.Blocks, func(b *resolve.Block) bool {
		return slices.ContainsFunc(b.Relations, func(rel *resolve.Relation) bool { return rel.From != nil && rel.From.Calls != nil })
	})
	return (s.Dialect().CTEsSeeTheirUse && len(s.CTEUses) > 0) || (s.Dialect().OnSeesLaterTables && hasFunction)
}

func addSpelledColumns(reach *bind.Reach, names []*syntax.Expr) {
	for _, t := range reach.Tables {
		for _, e := range names {
			if c := t.Column(e.Name); c != nil {
				reach.Columns[c] = true
			}
		}
	}
}

// mayReadUnseenColumns reports whether a view's definition may name a column that the database account has no privilege on.
func mayReadUnseenColumns(s *resolve.Statement) bool {
	isMissing := func(e *syntax.Expr) bool { return e.Table != "" && e.Name == s.UnknownColumn }
	return slices.ContainsFunc(s.Tables, func(rel *resolve.Relation) bool {
		if rel.Table.View {
			return s.UnknownColumn != "" && slices.ContainsFunc(s.Names, isMissing)
		}
		return rel.Table.Unreadable != "" && (s.Unresolved || !readsByName(rel))
	})
}

// keepsRows reports whether a view shows every row that it reads, so that the caller's conditions can meet no other.
func keepsRows(s *resolve.Statement) bool {
	q := s.Tree.Query
	readsOneTable := len(s.Blocks) == 1 && len(s.Top.Relations) <= 1 && q.Arms == nil
	isSampled := func(rel *resolve.Relation) bool { return rel.From.Table.Sampled }
	picksRows := len(q.DistinctOn) > 0 || q.Limit != nil || q.Offset != nil || slices.ContainsFunc(s.Tables, isSampled)
	return readsOneTable && q.Where == nil && q.Having == nil && !picksRows && !slices.ContainsFunc(q.Exprs(), s.GivesSet)
}
