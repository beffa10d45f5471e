package guard

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// value is what is known of an expression.
type value struct {
	field    // set when it is a column, unchanged
	class    syntax.Class
	outer    bool      // the column belongs to an enclosing query
	row      *relation // set when it is a whole row
	constant bool
	known    bool // text holds the constant
	text     string
	settled  bool // it is computed from an aggregate, and so after every row filter
}

func (r *resolver) fail() { r.failures++; r.exposed++ }

// early resolves a part that the planner might run before a row filter.
func (r *resolver) early(resolve func()) {
	before := r.exposed
	resolve()
	r.exposedEarly = r.exposedEarly || r.exposed > before
}

// use resolves an expression whose value matters, which a masked column's must not.
func (r *resolver) use(e *syntax.Expr, s *scope) value { return r.unmasked(r.pass(e, s)) }

func (r *resolver) unmasked(v value) value {
	if v.column != nil && v.visibility == schema.Masked {
		syntax.Abort(maskedColumn(v.rule))
	}
	return v
}

func (r *resolver) useAll(exprs []*syntax.Expr, s *scope) []value {
	values := make([]value, len(exprs))
	for i, e := range exprs {
		values[i] = r.use(e, s)
	}
	return values
}

// pass resolves an expression whose value may go straight to the reply.
func (r *resolver) pass(e *syntax.Expr, s *scope) value {
	switch e.Kind {
	case syntax.ColumnOf:
		return r.columnValue(e, s)
	case syntax.Star:
		r.protectTarget(e)
		if rel, _ := r.findRelation(s, e.Schema, e.Table); rel != nil {
			return r.wholeRow(rel)
		}
		r.unresolved = true
		return value{}
	case syntax.Literal:
		return value{class: e.Class, constant: true, known: true, text: e.Name}
	case syntax.Param:
		return r.paramValue(e)
	case syntax.Subquery, syntax.Exists, syntax.InQuery:
		return r.subquery(e, s)
	case syntax.Field:
		return r.fieldOf(e, s)
	case syntax.Call:
		r.checkCall(e)
	case syntax.Builtin:
		// An older server, whose grammar lacks it, would call a user-defined function of the same name.
		if fn := r.Catalog.Callee("", e.Name); fn.Kind == catalog.UserFunction || fn.Rivals != nil {
			r.checkCall(e)
		}
	case syntax.Cast:
		r.checkCast(e)
	}
	if _, ok := r.constant(e); ok {
		return value{class: syntax.Integer, constant: true}
	}
	exposed := r.exposed
	return r.apply(e, r.useAll(e.Args, s), s, exposed)
}

// apply works out an operation on resolved arguments. exposed is the count from before they were resolved.
func (r *resolver) apply(e *syntax.Expr, args []value, s *scope, exposed int) value {
	r.checkOverloads(e, args)
	if e.Kind == syntax.Search && slices.ContainsFunc(args, r.isFiltered) {
		syntax.Abort(syntax.Refusal("A full-text score depends on all rows, hidden ones too. On this table, use MATCH only as a condition of WHERE, with no query expansion."))
	}
	if r.filter != nil && e.Kind == syntax.Compare {
		r.filter.compared(r, e, args)
	}
	if class, ok := aggregateClass(e, args); ok && s.grouped && !s.correlates() {
		r.failures++
		r.exposed, r.aggregates, s.aggregates = exposed, true, true
		return value{class: class, settled: true}
	}
	class, total := r.classOf(e, args)
	settled := slices.ContainsFunc(args, func(v value) bool { return v.settled })
	if !total {
		if r.failures++; !settled {
			r.exposed++
		}
		r.noteMatch(e)
	}
	typedParam := total && e.Kind == syntax.Cast && r.family == syntax.Postgres
	return value{class: class, constant: typedParam, settled: settled && e.Kind != syntax.And && e.Kind != syntax.Logic}
}

var matchOperators = syntax.Set("~~ ~~* !~~ !~~* @? @@")

// noteMatch notes the operators, and the functions behind LIKE, that Postgres tries on its statistics and
// that fail only on some values, as LIKE does with a pattern that ends in a backslash.
func (r *resolver) noteMatch(e *syntax.Expr) {
	matches := matchOperators[e.Name] || e.Kind == syntax.Call && strings.HasSuffix(e.Name, "like")
	r.triedOnStatistics = r.triedOnStatistics || r.family == syntax.Postgres && matches
}

// isFiltered reports whether v is a column of a table that has a row filter.
func (r *resolver) isFiltered(v value) bool {
	return v.column != nil && slices.ContainsFunc(r.tables, func(rel *relation) bool {
		return len(rel.binding.Filters) > 0 && slices.Contains(rel.binding.Columns, v.base)
	})
}

func (r *resolver) paramValue(e *syntax.Expr) value {
	r.rewrites++
	v := value{class: syntax.Untyped, constant: true}
	i := r.text.Index(e.Pos)
	if r.text.Kind(i) != syntax.ParamToken {
		syntax.Abort(syntax.Unreadable(r.text.SQL, e.Pos, "placeholders are written "+r.Catalog.Dialect.Placeholders()))
	}
	if n := int(r.text.Tokens[i].Param); n < len(r.params) {
		v.text, v.known = r.params[n].Text, true
		if kind := r.params[n].Kind; kind == schema.Null {
			v.class = syntax.NullClass
		} else if kind != schema.String && r.family != syntax.Postgres {
			v.class = syntax.Decimal
		}
	}
	return v
}

func (r *resolver) subquery(e *syntax.Expr, s *scope) value {
	r.rewrites++
	args := r.useAll(e.Args, s)
	before := r.failures
	res := r.query(e.Query, s)
	if r.failures > before {
		r.fail()
	}
	switch e.Kind {
	case syntax.Subquery:
		r.fail() // it may give more than one row
		r.oneRowPart = r.oneRowPart || len(e.Query.From) > 0 && !s.grouped
		if i := slices.IndexFunc(res.columns, func(c column) bool { return c.visibility == schema.Masked }); i >= 0 {
			return value{field: field{column: &column{visibility: schema.Masked, rule: res.columns[i].rule}}}
		}
		if len(res.columns) == 1 {
			return value{class: res.columns[0].class}
		}
		return value{}
	case syntax.InQuery:
		// The planner may turn this into a condition on the subquery's own tables.
		refuseMasks(res)
		safe := len(args) == 1 && len(res.columns) == 1 && mirrored[e.Name] != "" && r.failures == before
		if len(res.columns) > 0 {
			args = append(args, value{field: field{column: &res.columns[0]}, class: res.columns[0].class})
		}
		if !safe || !r.comparable(args[0], args[1]) {
			r.fail()
			r.noteMatch(e)
			r.exposedEarly = true
		}
		if r.checkOverloads(e, args); r.filter != nil {
			r.filter.compared(r, e, args)
		}
	}
	return value{class: syntax.Boolean}
}

// fieldOf resolves (x).name.
func (r *resolver) fieldOf(e *syntax.Expr, s *scope) value {
	r.names = append(r.names, e.Name)
	v := r.use(e.Args[0], s)
	if v.row != nil {
		if c := r.findIn(v.row.columns, e.Name); c != nil && c.visibility == schema.Denied {
			syntax.Abort(deniedColumn(c.rule))
		} else if c != nil {
			return value{field: field{column: c}}
		}
	}
	if v.row == nil || v.row.mayBeScalar() {
		r.checkFieldCast(e.Name)
	}
	r.fieldOrFunction(e.Name)
	r.fail()
	return value{}
}

// fieldOrFunction checks a name that Postgres takes for a function of one argument if it is no field.
func (r *resolver) fieldOrFunction(name string) {
	r.guessed = true
	if fn := r.Catalog.Callee("", name); fn.Kind != catalog.UnknownFunction && fn.Unary {
		r.checkCall(syntax.Node(syntax.Call, name))
	}
}

// checkCall refuses a function that does more than compute, unless the policy lists it.
func (r *resolver) checkCall(e *syntax.Expr) {
	fn := r.Catalog.Callee(e.Schema, e.Name)
	i := r.text.Index(e.Pos)
	pinnable := e.Pos >= 0 && r.family == syntax.Postgres && r.text.At(i+1) == "(" && r.touched == nil
	var unlisted []string
	for _, rival := range fn.Rivals {
		if r.impure = append(r.impure, bind.Call{Schema: rival, Name: e.Name, Kind: catalog.UserFunction}); !r.AllowsFunction(rival, e.Name) {
			unlisted = append(unlisted, rival)
		}
	}
	if fn.Kind != catalog.PureFunction {
		r.impure = append(r.impure, bind.Call{Schema: fn.Schema, Name: e.Name, Kind: fn.Kind})
	}
	name := strings.ToLower(schema.Name{Schema: e.Schema, Table: e.Name}.String())
	switch {
	case r.Policy == nil:
		return
	case fn.Kind == catalog.BlockedFunction, fn.Kind == catalog.UnknownFunction && notorious(strings.ToLower(e.Name)):
		r.named = nil // no table is at fault
		syntax.Abort(syntax.Refusal("The function %s is always blocked: it runs SQL, reads the server's state or has effects.", name))
	case fn.Kind == catalog.UnknownFunction, fn.Kind == catalog.UserFunction && !r.AllowsFunction(fn.Schema, e.Name), unlisted != nil && !pinnable,
		slices.Contains(unlisted, fn.Schema):
		syntax.Abort(syntax.Refusal("The function %s is not a built-in one that only computes, and policy.functions does not list it. "+
			"Check its spelling in this dialect, or do without it.", name))
	}
	if e.Name == "pg_typeof" {
		r.typeAsText(e)
	}
	if pinnable && e.Schema == "" && (unlisted != nil || fn.Rivals == nil && !fn.Shared) {
		r.replace(syntax.Span{Start: e.Pos, End: e.Pos}, " "+r.Catalog.Dialect.Quote(fn.Schema)+".")
	}
}

var notoriousNames = syntax.Set("set_config load_file sleep benchmark load_extension readfile writefile edit fsdir")

// notorious reports whether a function is known to be dangerous wherever it exists, so that listing it would be no cure.
func notorious(name string) bool {
	return notoriousNames[name] || slices.ContainsFunc([]string{"pg_", "lo_", "dblink", "sys_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// checkOverloads refuses an operator or cast that may run a user-defined function which the policy does not list.
func (r *resolver) checkOverloads(e *syntax.Expr, args []value) {
	if len(r.Catalog.Overloads) == 0 {
		return
	}
	names := []string{e.Name}
	switch {
	case e.Kind == syntax.Cast:
		names[0] = "::" + e.Name
	case e.Kind == syntax.Compare && (e.Name == "" || e.Name == "between" || e.Name == "in" || e.Name == "any"), e.Kind == syntax.Builtin && e.Name == "nullif":
		names = []string{"=", "<>", "<", "<=", ">", ">="}
	case e.Kind != syntax.Compare && e.Kind != syntax.Operator && e.Kind != syntax.Like && e.Kind != syntax.InQuery:
		return
	}
	for _, name := range names {
		for _, o := range r.Catalog.Overloads[name] {
			if !mayTake(o, args, e.Kind == syntax.Compare) {
				continue
			}
			if r.impure = append(r.impure, bind.Call{Schema: o.Schema, Name: o.Function, Kind: catalog.UserFunction}); !r.AllowsFunction(o.Schema, o.Function) {
				syntax.Abort(syntax.Refusal("Here %s may run a user-defined function that policy.functions does not list. Cast its operands to built-in types.", name))
			}
			r.fail()
		}
	}
}

// mayTake reports whether the operands' types leave the overload possible.
func mayTake(o catalog.Overload, args []value, comparison bool) bool {
	fits := func(operand catalog.Operand, v value) bool {
		switch {
		case v.class == syntax.Other && v.column != nil && v.base != nil:
			return operand.Class == syntax.Other
		case v.class == syntax.Other || v.class >= syntax.NullClass || operand.Polymorphic:
			return true
		}
		return v.class == operand.Class || v.class.Numeric() && operand.Class.Numeric()
	}
	if len(o.Operands) == 1 || len(args) == 0 {
		return len(args) == 1 && fits(o.Operands[0], args[0])
	}
	return fits(o.Operands[0], args[0]) && slices.ContainsFunc(args[1:], func(v value) bool {
		// A quoted literal takes the type of the column that it is compared with.
		if comparison && v.class == syntax.Untyped {
			v = args[0]
		}
		return fits(o.Operands[1], v)
	})
}
