package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// checkOverloads refuses an operator or cast that may run a user-defined function which the policy does not list.
func (c *Calls) checkOverloads(binder *bind.Binder, e *syntax.Expr, args []value) {
	if len(binder.Catalog.Overloads) == 0 {
		return
	}
	for _, name := range overloadNames(binder.Catalog, e) {
		for _, o := range binder.Catalog.Overloads[name] {
			if !mayRun(o, e, args) {
				continue
			}
			c.markUserCode(e)
			if o.Extension || (o.Indirect && !binder.Catalog.MayReadTables(o.Schema, o.Function)) {
				continue
			}
			if !binder.AllowsFunction(o.Schema, o.Function) {
				refuse("Here %s may run a user-defined function that policy.functions does not list. Cast its operands to built-in types.", name)
			}
			c.Impure = append(c.Impure, bind.Call{Schema: o.Schema, Name: o.Function, Kind: catalog.UserFunction})
		}
	}
}

var (
	comparisons   = slices.Sorted(maps.Keys(syntax.Mirrored))
	likeOperators = map[string][]string{"LIKE": {"~~", "!~~"}, "ILIKE": {"~~*", "!~~*"}}
)

// overloadNames returns the keys of Catalog.Overloads that an expression may run.
func overloadNames(c *catalog.Catalog, e *syntax.Expr) []string {
	switch {
	case e.Kind == syntax.Cast && strings.HasPrefix(e.Name, "_"): // the name of an array's type
		return []string{"::" + e.Name, "::" + e.Name[1:]}
	case e.Kind == syntax.Cast, isCastCall(c, e):
		return []string{"::" + e.Name}
	case e.Kind == syntax.Operator, e.Kind == syntax.InQuery, e.Kind == syntax.Compare && syntax.Mirrored[e.Name] != "":
		return []string{e.Name}
	case e.Kind == syntax.Compare, e.Kind == syntax.Builtin && e.Name == "nullif":
		return comparisons
	case e.Kind == syntax.Like:
		return likeOperators[e.Name]
	}
	return nil
}

// mayRun reports whether the operands' types leave an overload possible.
func mayRun(o catalog.Overload, e *syntax.Expr, args []value) bool {
	switch {
	case len(args) == 0:
		return false
	case o.Indirect: // a quoted literal is read, not cast, and the result is latent
		return e.Kind != syntax.Cast || e.Args[0].Kind != syntax.Literal || args[0].class < syntax.NullClass
	case len(o.Operands) == 1:
		byElement := e.Kind == syntax.Cast && e.Class == syntax.Other && args[0].class == syntax.Other
		return len(args) == 1 && (byElement || isOf(o.Operands[0], args[0]) || convertsTo(o.Operands[0], args[0]))
	}
	return slices.ContainsFunc(args[1:], func(right value) bool {
		left := args[0]
		// A quoted literal takes the type of what it is compared with, if that is sure to have the operator.
		if e.Kind == syntax.Compare && right.class == syntax.Untyped && (hasOwnOperators(left) || o.Extension) {
			right = left
		}
		// An extension's operator is only kept out of the plain language. And like values are compared as they are.
		unconverted := o.Extension || (e.Kind == syntax.Compare && left.class == right.class && left.class != syntax.Other)
		fits := func(operand catalog.Operand, v value) bool {
			return isOf(operand, v) || (!unconverted && convertsTo(operand, v))
		}
		return fits(o.Operands[0], left) && fits(o.Operands[1], right)
	})
}

var ownOperatorTypes = syntax.Set("uuid inet citext jsonb bytea")

// hasOwnOperators reports whether a value's type is sure to have comparisons for just itself. An enum has only those for any enum.
func hasOwnOperators(v value) bool {
	return (v.class.Ordered() && v.class != syntax.Key) || (isStored(v) && ownOperatorTypes[v.Stored.Type])
}

// isOf reports whether a value may be of an operand's type.
func isOf(operand catalog.Operand, v value) bool {
	switch {
	case operand.Polymorphic, v.class >= syntax.NullClass:
		return true
	case v.class == syntax.Other:
		return operand.Class == syntax.Other || !isStored(v)
	case v.class == syntax.Key && operand.Class == syntax.String: // text with a collation of its own
		return !isStored(v) || v.Stored.Collation != ""
	}
	return v.class == operand.Class || (v.class.Numeric() && operand.Class.Numeric())
}

// convertsTo reports whether the database may convert a value to an operand's type unasked.
// That is ruled out where both are of simple built-in types, and for an array, which becomes nothing but an array.
func convertsTo(operand catalog.Operand, v value) bool {
	isMixed := func(class syntax.Class) bool { return class == syntax.Other || class == syntax.Key }
	isArray := isStored(v) && strings.HasSuffix(v.Stored.Type, "[]")
	return operand.Implicit && !isArray && (isMixed(operand.Class) || isMixed(v.class))
}

func isStored(v value) bool { return v.Column != nil && v.Stored != nil }
