package guard

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// In Postgres every table is also a type, so types are a second way to the names of tables and columns.

// Their input and output functions look names up in the catalog, hidden ones too.
var lookupTypes = Set("regclass regtype regproc regprocedure regoper regoperator regnamespace regrole regcollation aclitem")

// RefuseLookupType aborts on a type whose values are names from the catalog.
func RefuseLookupType(name string) {
	if lookupTypes[strings.TrimPrefix(name, "_")] {
		Unsupported("The type "+name, "Use the describe_table tool to read the schema.")
	}
}

// checkCast refuses the row type of a restricted table, and in the same words a type that does not exist.
func (r *resolver) checkCast(e *Expr) {
	if r.family != Postgres || e.Class != Other || e.Schema == "pg_catalog" || r.policy == nil {
		return
	}
	usable, hidden := r.Catalog.Types[e.Name], false
	for _, name := range []string{e.Name, strings.TrimPrefix(e.Name, "_")} {
		if t := r.Catalog.Lookup(e.Schema, name); t != nil {
			b := r.Bind(t)
			usable, hidden = true, hidden || b.Access == schema.None || b.hidesColumns
		}
	}
	if hidden || !usable {
		Abort(refuse("The type %q does not exist or is not accessible. Check its spelling in this dialect, or name the columns that you need.", e.Name))
	}
}

// checkFieldCast checks x.name, which is a cast if x is text. Of a table's types, only its array, _name, can be reached so.
func (r *resolver) checkFieldCast(name string) {
	if RefuseLookupType(name); strings.HasPrefix(name, "_") && r.policy != nil {
		Abort(refuse("After a dot, %q could be read as a cast. Select it in FROM, and write it with no qualifier.", name))
	}
}

// typeAsText converts the result of pg_typeof, which would lend its lookup type to any literal beside it.
func (r *resolver) typeAsText(e *Expr) {
	if e.Pos < 0 {
		Abort(refuse("Write pg_typeof as a call: pg_typeof(x)."))
	}
	opener := r.text.NameEnd(r.text.Index(e.Pos)) + 1
	end := r.text.Range(opener, r.text.Closer(opener)).End
	r.replace(Span{end, end}, "::pg_catalog.text ")
}
