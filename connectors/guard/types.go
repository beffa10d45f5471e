package guard

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// In Postgres every table is also a type, so types are a second way to the names of tables and columns.

// checkCast refuses the row type of a restricted table, and in the same words a type that does not exist.
func (r *resolver) checkCast(e *syntax.Expr) {
	if r.family != syntax.Postgres || e.Class != syntax.Other || e.Schema == "pg_catalog" || r.Policy == nil {
		return
	}
	usable, hidden := r.Catalog.Types[e.Name], false
	for _, name := range []string{e.Name, strings.TrimPrefix(e.Name, "_")} {
		if t := r.Catalog.Lookup(e.Schema, name); t != nil {
			b := r.Bind(t)
			usable, hidden = true, hidden || b.Access == schema.None || b.HidesColumns
		}
	}
	if hidden || !usable {
		syntax.Abort(syntax.Refusal("The type %q does not exist or is not accessible. Check its spelling in this dialect, or name the columns that you need.", e.Name))
	}
}

// checkFieldCast checks x.name, which is a cast if x is text. Of a table's types, only its array, _name, can be reached so.
func (r *resolver) checkFieldCast(name string) {
	if syntax.RefuseLookupType(name); strings.HasPrefix(name, "_") && r.Policy != nil {
		syntax.Abort(syntax.Refusal("After a dot, %q could be read as a cast. Select it in FROM, and write it with no qualifier.", name))
	}
}

// typeAsText converts the result of pg_typeof, which would lend its lookup type to any literal beside it.
func (r *resolver) typeAsText(e *syntax.Expr) {
	if e.Pos < 0 {
		syntax.Abort(syntax.Refusal("Write pg_typeof as a call: pg_typeof(x)."))
	}
	opener := r.text.NameEnd(r.text.Index(e.Pos)) + 1
	end := r.text.Range(opener, r.text.Closer(opener)).End
	r.replace(syntax.Span{Start: end, End: end}, "::pg_catalog.text ")
}
