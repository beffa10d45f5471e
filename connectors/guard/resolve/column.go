package resolve

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// column resolves a name that stands where a column could.
func (w *walker) column(e *syntax.Expr, s *scope) value {
	checkNotReserved(e.Table)
	checkNotReserved(e.Name)
	w.Names = append(w.Names, e)
	m := w.findColumn(s, e)
	substitute := w.maySubstitute(e, m, s)
	if !substitute {
		w.protected.check(e)
	}
	if m.Column == nil {
		return w.unknownColumn(e, s, m)
	}
	if m.scope != s {
		refuseUnnamed(m.unnamed)
	}
	w.checkSystemNamesake(e, m.scope)
	ref := w.refer(e, m.Field, m.scope)
	ref.Outer, ref.Unsure, ref.Substitute = m.scope.block != s.block, m.unsure, substitute
	if ref.Outer && e.Table == "" {
		w.passOverTables(e)
	}
	if ref.Outer && ref.Relation != nil {
		nearest, _ := w.findRelation(s, "", ref.Relation.Name)
		ref.Shadowed = nearest != ref.Relation
	}
	if e.Table == "" && s.grouped && w.dialect.AliasesInExpressions {
		w.checkAlias(ref, s)
	}
	if w.mayBePassedOver(e, m) {
		ref.Unsure = true
		w.referPast(e, m.scope.parent)
	}
	if e.Table != "" && w.dialect.RowsAreValues && !w.isSurelyColumn(e, m) {
		w.fieldOrCall(e, m.Relation.mayBeScalar())
	}
	w.byExpr[e] = ref
	return value{Field: m.Field, class: m.Class}
}

// mayBePassedOver reports whether the database may not see what a name was found in: an output, or a subquery that is given a schema.
func (w *walker) mayBePassedOver(e *syntax.Expr, m match) bool {
	if e.Table == "" {
		return w.dialect.AliasesInExpressions && m.Relation == nil
	}
	return e.Schema != "" && m.Relation.Table == nil
}

// referPast notes the columns of enclosing queries that such a name would then mean.
func (w *walker) referPast(e *syntax.Expr, outer *scope) {
	m := w.findColumn(outer, e)
	if m.Column == nil {
		return
	}
	ref := w.refer(e, m.Field, m.scope)
	ref.Outer, ref.Unsure = true, true
	if w.mayBePassedOver(e, m) {
		w.referPast(e, m.scope.parent)
	}
}

// maySubstitute reports whether a name is surely a column of a write's target, and the rewrite can put what shows of it in its place.
func (w *walker) maySubstitute(e *syntax.Expr, m match, s *scope) bool {
	if w.protected == nil || m.Relation != w.Target || m.unsure || e.Pos < 0 || m.Stored.ShowsAsStored() {
		return false
	}
	nearest, _ := w.findRelation(s, "", w.Target.Name)
	return nearest == w.Target && (m.Hidden == nil || m.Hidden.Mask != policy.Redact)
}

// checkAlias handles a name that is both a column's and an output's, where the database may take either.
func (w *walker) checkAlias(ref *Reference, s *scope) {
	for i := range s.outputs {
		alias := &s.outputs[i]
		if alias.key != ref.key || s.block.Selected[i] == ref.Field {
			continue
		}
		ref.Unsure = true
		if alias.Masked() && w.dialect.AliasesWinAfterGrouping {
			refuseHidden(alias.Hidden)
		}
	}
	w.budget.Spend(len(s.outputs))
}

// refer records a use of a column of the scope home.
func (w *walker) refer(e *syntax.Expr, f Field, home *scope) *Reference {
	ref := &Reference{Field: f, Expr: e, Grouped: home.grouped}
	w.References = append(w.References, ref)
	if f.Relation != nil {
		f.Relation.Uses = append(f.Relation.Uses, ref)
	}
	return ref
}

// IsBoolean reports whether an expression is the name true or false, where no column has taken it.
func (s *Statement) IsBoolean(e *syntax.Expr) bool {
	named := e.Kind == syntax.ColumnOf && e.Table == "" && catalog.HasName([]string{"true", "false"}, e.Name)
	return named && s.Dialect().BooleansAreNames && s.Reference(e) == nil
}

// unknownColumn handles a name that is no visible column. Unless a rule names it, the database decides.
func (w *walker) unknownColumn(e *syntax.Expr, s *scope, m match) value {
	// Where the name may be a table function's, a refusal would confirm a guess at what a list leaves out. The stand-in lacks it.
	if m.denied != nil && !(m.unsure && strings.HasPrefix(m.denied.Hidden.Rule, byAllowList)) {
		refuseHidden(m.denied.Hidden)
	}
	if w.IsBoolean(e) {
		return value{class: syntax.Integer}
	}
	if w.dialect.RowsAreValues && e.Table == "" {
		if rel, _ := w.findRelation(s, "", e.Name); rel != nil {
			return w.rowByName(e, rel, m.unsure)
		}
	}
	if !m.unsure {
		w.refuseDeniedAnywhere(e, s)
	}
	if w.dialect.RowsAreValues && e.Table != "" {
		rel, _ := w.findRelation(s, e.Schema, e.Table)
		w.fieldOrCall(e, rel == nil || rel.mayBeScalar())
		if w.catalog.Callee("", e.Name).Unary {
			refuseLatent(value{row: rel}.latentType())
			if rel != nil {
				rel.UsedWhole = true
			}
		}
		w.WholeRows = true
	}
	refuseUnnamed(m.unnamed)
	if w.protected != nil && !w.dialect.NearestQualifierDecides && !w.isGiven(e, s) { // whatever its qualifier, the search may go on to the target
		w.protected.checkColumn(e.Name)
	}
	// Where names are folded by the database's own tables, one that is not found may still be a column's.
	mayBeOfTable := w.dialect.ColumnNames == syntax.FoldsByCollation && w.mayNameTable(e, s)
	if mayBeOfTable && m.unsure && w.protected != nil && w.protected.Table.HidesColumns {
		refuse("There is no column %q in %q. If it is a table function's, write that alias before it.", e.Name, w.protected.Name)
	}
	w.refuseGuess(e, s, m)
	if w.inFilter {
		w.keepInFilter(e, s)
	}
	if !m.unsure {
		w.UnknownColumn = e.Name
	}
	w.checkTracingColumn(e)
	if !m.unsure || w.dialect.RowsAreValues || mayBeOfTable {
		w.Unresolved = true
	}
	return value{}
}

// mayNameTable reports whether a name is bare, or its qualifier may be a table's at any level.
func (w *walker) mayNameTable(e *syntax.Expr, s *scope) bool {
	for ; s != nil; s = s.parent {
		for _, rel := range s.relations {
			if !rel.Open && (e.Table == "" || w.dialect.MayMean(e.Table, rel.Name)) {
				return true
			}
		}
	}
	return false
}

func (w *walker) refuseDeniedAnywhere(e *syntax.Expr, s *scope) {
	for ; s != nil; s = s.parent {
		for _, rel := range s.relations {
			if e.Table == "" || w.catalog.SameAlias(rel.Name, e.Table) {
				w.refuseIfDenied(rel, e.Name)
			}
		}
	}
}

// A filter may leave these columns of a table function over JSON bare.
var jsonEachColumns = syntax.Set("key value")

// refuseGuess refuses an unknown name in the places that no subquery shields: a filter, and a restricted target.
func (w *walker) refuseGuess(e *syntax.Expr, s *scope, m match) {
	isShownInTarget := w.protected != nil && e.Table == w.protected.Name && w.protected.shows(e.Name)
	switch {
	case w.inFilter && !m.unsure:
		w.refuseMissingColumn(e.Name)
	case w.inFilter && e.Table == "" && !jsonEachColumns[w.dialect.Fold(e.Name)]:
		syntax.Abort(connectors.Errorf(connectors.NotFound, "There is no column %q. If it is a table function's, write that alias before it.", e.Name))
	case w.protected == nil || !w.protected.Table.Restricted():
	case w.dialect.OnSeesLaterTables && m.unsure && w.protected.Table.Table.Column(e.Name) != nil && !w.isGiven(e, s): // in a check, the target follows FROM
		refuse("This part of the statement cannot read the row of %q that is written. Move it into a subquery of SET or WHERE.", w.protected.Name)
	case m.unsure && !w.dialect.SystemColumns[e.Name]:
	case e.Name == w.dialect.LockColumn: // see checkTracingColumn
	case isShownInTarget && len(w.protected.Table.Filters) == 0:
	case isShownInTarget: // a function there would run on hidden rows too
		refuse("This part of the statement cannot read the row of %q that is written. Move it into a subquery of SET or WHERE.", e.Table)
	default:
		w.refuseMissingColumn(e.Name)
	}
}
