package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A masked column's value is not there to compute with. A use is allowed only if the mask gives it the right answer.

// MaxLookedUp is how many real values one call may look rows up by.
const MaxLookedUp = 20

// Lookup is a condition that finds rows by the real values of a masked column.
type Lookup struct {
	Expr   *syntax.Expr
	Column *Reference
}

func refuseMasks(columns []Column) {
	for _, c := range columns {
		if c.Masked() {
			refuseHidden(c.Hidden)
		}
	}
}

// form returns how a masked column shows. In a row filter, where the mask is not computed, it shows nothing.
func (w *walker) form(c *Column) policy.Mask {
	if w.inFilter {
		return policy.Redact
	}
	return c.Hidden.Mask.Form()
}

// checkKeys refuses to group, sort or count by a mask that shows nothing.
func (w *walker) checkKeys(columns ...*Column) {
	for _, c := range columns {
		if c.Masked() && w.form(c) == policy.Redact {
			refuseHidden(c.Hidden)
		}
	}
}

// checkMaskedOperands refuses an operation on a masked column, unless its mask allows it.
func (w *walker) checkMaskedOperands(e *syntax.Expr, args []value) {
	for i, arg := range args {
		counted := strings.EqualFold(e.Name, "count") && (e.Kind == syntax.Call || e.Kind == syntax.Builtin) && !w.Calls.RunsUserCode(e)
		switch {
		case !arg.Masked():
		case counted, i >= len(args)-e.Keys, e.Kind == syntax.Is && e.Name == "NULL":
			w.checkKeys(arg.Column)
		case isEquality(e) && !w.inFilter:
			w.checkMaskedEquality(e, args, i)
			return
		default:
			refuseHidden(arg.Hidden)
		}
	}
}

func isEquality(e *syntax.Expr) bool {
	compares := e.Kind == syntax.Compare || (e.Kind == syntax.InQuery && len(e.Args) == 1)
	return compares && e.Schema == "" && (e.Name == "=" || e.Name == "<>" || e.Name == "IN" || e.Name == "= ANY")
}

// checkMaskedEquality allows a join of two pseudonyms, a comparison with values of the mask's form, and a lookup.
func (w *walker) checkMaskedEquality(e *syntax.Expr, args []value, masked int) {
	hidden := args[masked].Hidden
	if !slices.ContainsFunc(args, func(v value) bool { return !v.Masked() || w.form(v.Column) != policy.Hash }) {
		return
	}
	if e.Kind != syntax.Compare || (masked > 0 && e.Name == "IN") {
		refuseHidden(hidden)
	}
	var compared []string
	others := slices.Delete(slices.Clone(e.Args), masked, masked+1)
	for _, other := range others {
		values, ok := w.comparedValues(e, other)
		if !ok {
			refuseHidden(hidden)
		}
		compared = append(compared, values...)
	}
	real := slices.DeleteFunc(slices.Clone(compared), func(text string) bool { return mask.HasForm(hidden.Mask, text) })
	nullsOnly := !slices.ContainsFunc(others, func(other *syntax.Expr) bool { return !w.isNull(withoutPlainCast(other)) })
	if len(real) == 0 || (nullsOnly && hidden.Mask.Form() != policy.Redact) {
		return
	}
	ref := w.Reference(e.Args[masked])
	direct := ref != nil && ref.OfTable() && !ref.Unsure && !ref.Shadowed
	if !hidden.Mask.Has(policy.Lookup) || !direct || e.Negated || e.Name == "<>" || len(real) < len(compared) {
		refuseHidden(hidden)
	}
	w.Lookups = append(w.Lookups, Lookup{e, ref})
	w.LookedUp = append(w.LookedUp, real...)
	w.ReadValues = true
	CheckLookedUp(w.LookedUp)
}

// CheckLookedUp refuses too many values, wherever in a call they stand.
func CheckLookedUp(values []string) {
	if distinct := slices.Compact(slices.Sorted(slices.Values(values))); len(distinct) > MaxLookedUp {
		refuse("A call may look rows up by at most %d values of masked columns. Ask only for those that you need.", MaxLookedUp)
	}
}

// checkLookups refuses a lookup that does anything but find rows. Under NOT, or as a value, it would tell NULL from false.
func (w *walker) checkLookups() {
	if w.Lookups == nil {
		return
	}
	finds := map[*syntax.Expr]bool{}
	var mark func(e *syntax.Expr)
	mark = func(e *syntax.Expr) {
		finds[e] = true
		if e.Kind == syntax.And || e.Kind == syntax.Or {
			for _, arg := range e.Args {
				mark(arg)
			}
		}
	}
	for _, block := range w.Blocks {
		for _, c := range block.Conditions {
			mark(c.Expr)
		}
	}
	for _, lookup := range w.Lookups {
		if !finds[lookup.Expr] {
			refuseHidden(lookup.Column.Hidden)
		}
	}
}

// IsLookup reports whether a condition is one of Lookups.
func (s *Statement) IsLookup(e *syntax.Expr) bool {
	return slices.ContainsFunc(s.Lookups, func(lookup Lookup) bool { return lookup.Expr == e })
}

// uniteMasks returns the rule on a column that comes from two others. Unless both have one form, it can only pass to the reply.
func uniteMasks(a, b *bind.Column) *bind.Column {
	either := cmp.Or(a, b)
	if either == nil || (a != nil && b != nil && a.Mask.Form() == b.Mask.Form()) {
		return either
	}
	mixed := *either
	mixed.Mask = policy.Redact
	return &mixed
}

// usesOfMask words what a statement may do with a masked column.
func usesOfMask(m policy.Mask) string {
	uses := "be selected as it is"
	if m.Form() != policy.Redact {
		uses = "be selected, grouped, counted, sorted, tested for NULL, and compared by =, <> or IN with a value like '" + mask.Example(m) + "'"
	}
	if m.Has(policy.Hash) {
		uses += " or with another hashed column"
	}
	if m.Has(policy.Lookup) {
		uses += ", or find rows of its own table by = or IN with real values, in WHERE"
	}
	return uses
}
