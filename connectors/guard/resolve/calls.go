package resolve

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Calls is what a statement's functions, operators and casts may run.
type Calls struct {
	// Impure holds the code that does more than compute, or is user-defined.
	Impure []bind.Call
	// Pinned holds the bare calls that must name their schema, so that no other overload can answer.
	Pinned []Pin
	// Inlinable holds the user-defined table functions whose conditions the statement's own could run ahead of.
	Inlinable []*Relation
	// Guessed says that x.name was taken for a field, since no function has that name.
	Guessed bool

	userCode map[*syntax.Expr]bool
}

// Pin is a call, and the schema of the function that was judged.
type Pin struct {
	Expr   *syntax.Expr
	Schema string
}

// RunsUserCode reports whether a call, operator or cast may run a function that the policy lists, or an extension's operator.
func (c *Calls) RunsUserCode(e *syntax.Expr) bool { return c.userCode[e] }

func (c *Calls) markUserCode(e *syntax.Expr) {
	if c.userCode == nil {
		c.userCode = map[*syntax.Expr]bool{}
	}
	c.userCode[e] = true
}

// checkName checks the function or type that an expression names.
func (c *Calls) checkName(s *Statement, e *syntax.Expr) {
	switch e.Kind {
	case syntax.Call:
		c.checkFunction(s, e)
	case syntax.Cast:
		checkCast(s.Binder, e)
	case syntax.Builtin:
		// An older server, whose grammar lacks it, would call a user-defined function of the same name.
		if callee := s.Binder.Catalog.Callee("", e.Name); callee.Kind == catalog.UserFunction || callee.Rivals != nil {
			c.checkFunction(s, e)
		}
	}
}

// checkFunction refuses a function that does more than compute, unless the policy lists it.
func (c *Calls) checkFunction(s *Statement, e *syntax.Expr) {
	checkNotReserved(e.Name)
	callee := s.Binder.Catalog.Callee(e.Schema, e.Name)
	if callee.Kind == catalog.UnknownFunction && isCastCall(s.Binder.Catalog, e) && !holdsHiddenRow(s.Binder, e.Name) {
		refuseLatent(latentOf(s.Binder, e.Name, syntax.Other))
		return
	}
	if mayReadVariable(s.Dialect(), e) {
		callee.Kind = catalog.BlockedFunction
		if s.Binder.Policy != nil {
			refuse("The path of %s could read a variable of the session. Write it as a string with no $.", e.Name)
		}
	}
	if callee.Kind != catalog.PureFunction {
		c.Impure = append(c.Impure, bind.Call{Schema: callee.Schema, Name: e.Name, Kind: callee.Kind})
		c.markUserCode(e)
	}
	var unlisted []string
	for _, rival := range callee.Rivals {
		c.Impure = append(c.Impure, bind.Call{Schema: rival, Name: e.Name, Kind: catalog.UserFunction})
		if s.Binder.AllowsFunction(rival, e.Name) {
			c.markUserCode(e)
		} else {
			unlisted = append(unlisted, rival)
		}
	}
	if s.Binder.Policy == nil {
		return
	}
	pinnable := s.Dialect().BuiltinSchema != "" && e.Pos >= 0 && s.Text.At(s.Text.Index(e.Pos)+1) == "("
	rivalRemains := slices.Contains(unlisted, callee.Schema) || (unlisted != nil && !pinnable)
	checkAllowed(s, e, callee, rivalRemains)
	alone := callee.Rivals == nil && !callee.Shared
	if pinnable && e.Schema == "" && (alone || unlisted != nil) {
		c.Pinned = append(c.Pinned, Pin{e, callee.Schema})
	}
	if e.Name == TypeOf && e.Pos < 0 {
		refuse("Write %s as a call: %[1]s(x).", TypeOf)
	}
}

func mayReadVariable(d *syntax.Dialect, e *syntax.Expr) bool {
	if !d.PathFunctions[strings.ToLower(e.Name)] || len(e.Args) < 2 {
		return false
	}
	path := e.Args[1]
	return path.Kind != syntax.Literal || path.Class != syntax.Untyped || strings.Contains(path.Name, "$")
}

func checkAllowed(s *Statement, e *syntax.Expr, callee catalog.Callee, rivalRemains bool) {
	name := strings.ToLower(policy.Name{Schema: e.Schema, Table: e.Name}.String())
	listed := callee.Kind == catalog.UserFunction && s.Binder.AllowsFunction(callee.Schema, e.Name)
	switch {
	case (callee.Kind == catalog.PureFunction || listed) && !rivalRemains:
	case callee.Kind == catalog.BlockedFunction, callee.Kind == catalog.UnknownFunction && notorious(strings.ToLower(e.Name)):
		s.Tables = nil // none is at fault
		refuse("The function %s is always blocked: it runs SQL, reads the server's state or has effects.", name)
	default:
		refuse("The function %s is not a built-in one that only computes, and policy.functions does not list it. "+
			"Check its spelling in this dialect, or do without it.", name)
	}
}

var notoriousNames = syntax.Set("set_config load_file sleep benchmark load_extension readfile writefile edit fsdir")

// notorious only chooses the words of a refusal: listing one of these functions would be no cure.
func notorious(name string) bool {
	prefixes := []string{"pg_", "lo_", "dblink", "sys_"}
	return notoriousNames[name] || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
