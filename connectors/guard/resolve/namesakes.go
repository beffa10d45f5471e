package resolve

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The rewrite writes table.column where the statement has a column: in a mask, and in a test inside a barrier. If the database
// took that name for a relation of the caller's, a mask would hash the caller's text, and a barrier would hold what can fail.
// Engines differ in where a relation can be seen from, so this goes by every name in the statement, whatever its scope.

func (w *walker) checkNamesakes() {
	w.renameNamesakes()
	for _, ref := range w.References {
		canBeCaptured := ref.Outer || ref.Expr.Schema != "" || (ref.Substitute && len(w.Tree.Write.From) > 0)
		if !canBeCaptured || ref.Relation == nil || !w.hasNamesake(ref.Relation) {
			continue
		}
		ref.Shadowed = true
		if ref.Substitute {
			refuse("%q has hidden parts, and another part of the statement could go by its table's name. Give each an alias of its own.", ref.Name)
		}
	}
}

// renameNamesakes gives a restricted table a name of its own where its schema is needed, since a stand-in has none.
func (w *walker) renameNamesakes() {
	if !w.Binder.HidesAnything() {
		return
	}
	for i, rel := range w.Tables {
		mayBeReplaced := rel != w.Target && (rel.Table.Restricted() || rel.Table.HidesRows())
		if !mayBeReplaced || rel.From.Alias != "" || !w.needsSchema(rel) {
			continue
		}
		isInDoubt := func(use *Reference) bool { return use.Unsure && use.Expr.Table != "" }
		if w.Unresolved || rel.UsedWhole || slices.ContainsFunc(rel.Uses, isInDoubt) {
			RefuseNamesake(rel.Name)
		}
		rel.Name, rel.Renamed = syntax.ReservedPrefix+"table_"+strconv.Itoa(i+1), true
	}
}

// needsSchema reports whether a table shares its name with another, and stands beside it or is told from it by a schema.
func (w *walker) needsSchema(rel *Relation) bool {
	w.budget.Spend(len(rel.Block.Relations)/4 + len(w.References)/16)
	isBeside := func(other *Relation) bool {
		return other.Table != nil && other.Table != rel.Table && other.From != nil && other.From.Alias == "" && other.From.Table.Name == rel.Name
	}
	hasSchema := func(ref *Reference) bool { return ref.Expr.Schema != "" && w.dialect.MayMean(ref.Expr.Table, rel.Name) }
	return slices.ContainsFunc(rel.Block.Relations, isBeside) || (slices.ContainsFunc(w.References, hasSchema) && w.hasNamesake(rel))
}

// RefuseNamesake refuses a statement in which only a schema tells two relations apart.
func RefuseNamesake(name string) {
	refuse("Two parts of the statement go by the name %q. Give each an alias of its own.", name)
}

// hasNamesake reports whether anything but another mention of the same table may go by a relation's name.
func (w *walker) hasNamesake(rel *Relation) bool {
	names := []string{rel.Name}
	if rel == w.Target && w.dialect.ReturningSeesOnlyTarget { // there it has no alias
		names = append(names, rel.Table.Name.Table)
	}
	isItsName := func(name string) bool {
		return slices.ContainsFunc(names, func(own string) bool { return w.dialect.MayMean(name, own) })
	}
	isNamesake := func(other *Relation) bool {
		isSame := other == rel || (other.Table != nil && other.Table == rel.Table)
		return !isSame && (isItsName(other.Name) || other.nameIsGuessed)
	}
	w.budget.Spend(len(w.relations) / 4)
	return slices.ContainsFunc(w.relations, isNamesake) || slices.ContainsFunc(w.MergedNames, isItsName) || slices.ContainsFunc(w.joinAliases, isItsName)
}
