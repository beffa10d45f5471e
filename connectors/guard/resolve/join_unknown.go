package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// USING and NATURAL may merge a known column with one that is not, such as a table function's.

// mergeUnknownName is for a name of USING that one side is not known to have.
func (w *walker) mergeUnknownName(name string, kind syntax.JoinKind, left, right side, s *scope) {
	w.Names = append(w.Names, syntax.Node(syntax.ColumnOf, name))
	key := w.dialect.Fold(name)
	for _, rel := range slices.Concat(left.relations, right.relations) {
		w.refuseIfDenied(rel, name)
		if c := w.findIn(rel.Columns, key); c != nil && !c.InStar() {
			w.compareWithUnknown(Field{c, rel}, s)
		}
	}
	isNamed := func(f Field) bool { return f.key == key }
	w.mergeWithUnknown(kind, left, right, isNamed, isNamed, s)
}

// mergeUnknownNames is for the columns that NATURAL has left, once the known ones are merged.
func (w *walker) mergeUnknownNames(kind syntax.JoinKind, left, right side, s *scope) {
	inLeft, inRight := left.mayHaveOtherNames(), right.mayHaveOtherNames()
	if inLeft || inRight {
		w.mergeWithUnknown(kind, left, right, func(Field) bool { return inRight }, func(Field) bool { return inLeft }, s)
	}
}

func (of side) mayHaveOtherNames() bool {
	return anyOpen(of.relations) || slices.ContainsFunc(of.fields, func(f Field) bool { return f.nameInDoubt })
}

// mergeWithUnknown takes note of the fields of each side that may be merged so. Their bare names may then mean the other side's.
func (w *walker) mergeWithUnknown(kind syntax.JoinKind, left, right side, ofLeft, ofRight func(Field) bool, s *scope) {
	w.Unresolved = true
	for _, rel := range slices.Concat(left.relations, right.relations) {
		refuseUnnamed(rel.unnamedMask())
		refuseLatent(latentIn(rel.Columns))
	}
	w.Calls.checkOverloads(w.Binder, syntax.Node(syntax.Compare, "="), []value{{}, {}})
	for i, f := range left.fields {
		switch {
		case !ofLeft(f):
		case kind == syntax.InnerJoin || kind == syntax.LeftJoin: // it stays the left one, perhaps in another type
			w.compareWithUnknown(f, s)
			w.Converted = append(w.Converted, f.key)
		default:
			left.fields[i] = w.compareWithUnknown(f, s)
		}
	}
	for i, f := range right.fields {
		if ofRight(f) {
			right.fields[i] = w.compareWithUnknown(f, s)
		}
	}
}

// compareWithUnknown notes that use of a field, and returns one that may be either.
func (w *walker) compareWithUnknown(f Field, s *scope) Field {
	if f.Masked() {
		refuseHidden(f.Hidden)
	}
	w.refer(syntax.Node(syntax.ColumnOf, f.Name), f, s)
	return mergedField(syntax.FullJoin, f, f)
}
