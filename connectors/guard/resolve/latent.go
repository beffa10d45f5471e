package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A value lends its type to a literal beside it, and is converted where another type is wanted, with no cast written.
// For some types that looks a name up in the catalog, or runs a function that may read a hidden table.
// A value of such a type is latent. It may go to the reply and into the operations of keepsLatent, and nowhere else.

// latentType describes the type of a latent value.
type latentType struct {
	name string
	// scalar says that it looks no name up, and compares as a simple type does.
	scalar bool
	// onlyChecked says that all it runs is a domain's check, which making a value of it does and using one does not.
	onlyChecked bool
}

// latentOf returns what is latent in a type of Catalog.Overloads or Catalog.LookupTypes, or nil.
func latentOf(binder *bind.Binder, name string, class syntax.Class) *latentType {
	if name == "" || binder.Policy == nil {
		return nil
	}
	if binder.Catalog.LookupTypes[name] {
		return &latentType{name: name}
	}
	var found *latentType
	for _, o := range binder.Catalog.Overloads["::"+name] {
		if (o.Check || o.Indirect) && mayReadHidden(binder, o) {
			onlyChecked := o.Check && (found == nil || found.onlyChecked)
			found = &latentType{name: name, scalar: class != syntax.Other, onlyChecked: onlyChecked}
		}
	}
	return found
}

// latentResult returns what is latent in the type that a cast or a user-defined function gives, or nil.
func (w *walker) latentResult(e *syntax.Expr) *latentType {
	if e.Kind == syntax.Cast && e.Class == syntax.Other {
		return latentOf(w.Binder, e.Name, syntax.Other)
	}
	if e.Kind != syntax.Call || !w.Calls.RunsUserCode(e) {
		return nil
	}
	for _, name := range w.catalog.ActiveResults[e.Name] {
		if t := latentOf(w.Binder, name, syntax.Other); t != nil {
			return t
		}
	}
	return nil
}

// onlySelects reports whether the statement does no more than select the columns of one part of FROM.
func (w *walker) onlySelects(from *syntax.From) bool {
	q := w.Tree.Query
	computes := func(e *syntax.Expr) bool {
		return e.Kind != syntax.Star && e.Kind != syntax.ColumnOf && e.Kind != syntax.Literal
	}
	return !w.inFilter && q != nil && len(q.From) == 1 && q.From[0] == from && !slices.ContainsFunc(q.Exprs(), computes)
}

func mayReadHidden(binder *bind.Binder, o catalog.Overload) bool {
	return binder.Catalog.MayReadTables(o.Schema, o.Function) && !binder.AllowsFunction(o.Schema, o.Function)
}

func latentIn(columns []Column) *latentType {
	for _, c := range columns {
		if c.latent != nil {
			return c.latent
		}
	}
	return nil
}

// latentType returns what is latent in a value, or nil.
func (v value) latentType() *latentType {
	if v.Column != nil {
		return v.latent
	}
	if v.row == nil {
		return nil
	}
	if inner := cmp.Or(latentIn(v.row.Columns), v.row.latent); inner != nil {
		return &latentType{name: inner.name}
	}
	return nil
}

func refuseLatent(t *latentType) {
	if t != nil {
		refuse("Converting a value to or from the type %s looks names up in the catalog, or runs a function that policy.functions does not list. "+
			"Select the column as it is, or cast it to text first.", t.name)
	}
}

// checkLatentOperands refuses an operation that could convert to or from a latent value's type.
func (w *walker) checkLatentOperands(e *syntax.Expr, args []value) {
	for _, arg := range args {
		if t := arg.latentType(); t != nil && !w.keepsLatent(e, t, args) {
			refuseLatent(t)
		}
	}
}

// takesAnyType lists the functions that take a value of any type as it is, and give one of their own.
var takesAnyType = syntax.Set("count concat cardinality")

// jsonMakers do so too, unless the type has a cast to json.
var jsonMakers = syntax.Set("to_json to_jsonb row_to_json json_agg jsonb_agg json_build_object jsonb_build_object json_build_array jsonb_build_array")

// keepsLatent reports whether an operation neither converts to or from a latent type, nor gives a value of it.
func (w *walker) keepsLatent(e *syntax.Expr, t *latentType, args []value) bool {
	w.budget.Spend(len(args))
	asBaseType := t.scalar && t.onlyChecked
	switch e.Kind {
	case syntax.Is:
		return e.Name == "NULL" || asBaseType
	case syntax.Cast: // checkOverloads has seen to its function
		return e.Class != syntax.Other || asBaseType
	case syntax.Operator, syntax.Like, syntax.InQuery:
		return asBaseType
	case syntax.Compare:
		ofOtherType := func(v value) bool { return v.latentType() == nil || v.latentType().name != t.name }
		converts := func(v value) bool { return ofOtherType(v) && (!t.scalar || v.class < syntax.NullClass) }
		return asBaseType || !slices.ContainsFunc(args, converts)
	case syntax.Call:
		name := strings.ToLower(e.Name)
		mayCast := slices.ContainsFunc(w.catalog.Overloads["::json"], func(o catalog.Overload) bool { return mayReadHidden(w.Binder, o) })
		return !w.Calls.RunsUserCode(e) && (takesAnyType[name] || (jsonMakers[name] && !mayCast) || (asBaseType && (givesText[name] || givesInteger[name])))
	}
	return false
}

// refuseConverting is for the places where a value is converted as for an assignment.
// A domain's check is then one of the table's own.
func refuseConverting(t *latentType) {
	if t != nil && !t.onlyChecked {
		refuseLatent(t)
	}
}

// checkLatentTargets refuses a write to a column whose new value would be looked up in the catalog, or cast by such a function.
func (w *walker) checkLatentTargets(write *syntax.Write) {
	t := w.Target.Table
	for _, name := range slices.Concat(InsertedColumns(write, t), write.SetColumns()) {
		c := t.Column(name)
		refuseConverting(latentOf(w.Binder, c.ActiveType, c.Class))
	}
}
