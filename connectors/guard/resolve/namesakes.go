package resolve

import "slices"

// The rewrite writes table.column where the statement has a column: in a mask, and in a test inside a barrier. If the database
// took that name for a relation of the caller's, a mask would hash the caller's text, and a barrier would hold what can fail.
// Engines differ in where a relation can be seen from, so this goes by every name in the statement, whatever its scope.

func (w *walker) checkNamesakes() {
	for _, ref := range w.References {
		canBeCaptured := ref.Outer || (ref.Substitute && len(w.Tree.Write.From) > 0)
		if !canBeCaptured || ref.Relation == nil || !w.hasNamesake(ref.Relation) {
			continue
		}
		ref.Shadowed = true
		if ref.Substitute {
			refuse("%q has hidden parts, and another part of the statement could go by its table's name. Give each an alias of its own.", ref.Name)
		}
	}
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
