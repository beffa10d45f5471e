// Package verify is a second reader of the text that is about to run. It parses that text afresh, shares no analysis
// with the stages that made it, and refuses it unless each table is allowed, each restricted one is read only
// as the policy permits, and no forbidden function is called. It never refuses what those stages make when they work.
package verify

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Input is the final text, and what the connector will do with it.
type Input struct {
	SQL splice.SQL
	// Values renders the policy's filters for this caller, to compare them with the text.
	Values splice.Renderer
	// Tested says that the first item of RETURNING decides whether the write commits, and is not shown.
	Tested bool
}

// reader holds what has been found so far.
type reader struct {
	text    *syntax.Text
	args    []schema.Scalar
	binder  *bind.Binder
	dialect *syntax.Dialect
	marks   marks

	met         map[int]bool // the first token of each table and CTE that is read
	tables      []*bind.Table
	calls       []*syntax.Expr
	inPlace     []mention             // tables with hidden columns that no stand-in replaces
	names       []*syntax.Expr        // every name and star outside the stand-ins
	lookups     map[*syntax.Expr]bool // those of the names that are only compared with constants, by = or IN
	readsShape  bool                  // something depends on which columns exist
	unbarriered bool                  // a filtered table has no barrier
	mayFail     bool                  // something outside the stand-ins is more than a test
}

// mention is a table under the name that the statement has for it.
type mention struct {
	*bind.Table
	name string
}

// Check reads a statement's final text under a policy.
func Check(binder *bind.Binder, in Input) (err error) {
	defer syntax.Catch(&err)
	r := &reader{binder: binder, dialect: binder.Catalog.Dialect, met: map[int]bool{}, lookups: map[*syntax.Expr]bool{}}
	text, err := r.dialect.Tokenize(in.SQL.Text)
	if err == nil {
		text, r.marks, err = markPolicy(binder, text, in)
	}
	var tree *syntax.Statement
	if err == nil {
		tree, err = r.dialect.ParseText(text)
	}
	require(err == nil, "it cannot be read")
	r.text, r.args = text, in.SQL.Args
	if tree.Write != nil {
		r.write(tree.Write, in.Tested)
	} else {
		r.query(tree.Query)
	}
	r.requireTablesMet(in.Tested)
	r.requireNoForbiddenCall()
	require(!r.unbarriered || !r.mayFail, "something that can fail may run on filtered-out rows")
	for _, m := range r.inPlace {
		require(!r.readsShape, "a table with hidden columns is read whole")
		r.requireOutOfReach(m, r.names)
	}
	return nil
}

// require refuses the statement. Its words never name anything, since the text holds the policy's filters.
func require(holds bool, otherwise string) {
	if !holds {
		syntax.Abort(syntax.Refusal("The statement is refused, because the gateway could not confirm that its rewrite is safe: %s. "+
			"Write it in a plainer way, and report this.", otherwise))
	}
}

// table returns the table that a name leads to, which must be allowed.
func (r *reader) table(ref *syntax.TableRef) *bind.Table {
	r.meet(ref)
	require(ref.Schema != "" && ref.Database == "", "a table is not named in full")
	found := r.binder.Catalog.Lookup(ref.Schema, ref.Name)
	require(found != nil, "a table is unknown")
	t := r.binder.Bind(found)
	require(t.Access > policy.None, "a table is hidden")
	r.tables = append(r.tables, t)
	return t
}

func (r *reader) meet(ref *syntax.TableRef) { r.met[r.text.Index(ref.Span.Start)] = true }

// requireOutOfReach checks that none of some names could mean a hidden column of a table, or its whole row.
func (r *reader) requireOutOfReach(m mention, names []*syntax.Expr) {
	for _, e := range names {
		ours := strings.EqualFold(e.Table, m.name)
		if e.Kind == syntax.Star {
			require(!ours, "a table with hidden columns is read whole")
			continue
		}
		if (e.Table != "" && !ours) || shows(m.Table, e.Name) || (r.lookups[e] && mayLookUp(m.Table, e.Name)) {
			continue
		}
		for i := range m.Shown {
			require(m.Shown[i].ShowsAsStored() || !r.dialect.MayMean(e.Name, m.Shown[i].Name), "a hidden column is read")
		}
		isRow := e.Table == "" && e.Name == m.name && e.Kind == syntax.ColumnOf
		isCall := ours && r.binder.Catalog.Callee("", e.Name).Unary
		require(!r.dialect.RowsAreValues || (!isRow && !isCall), "a table with hidden columns is read whole")
	}
}

func shows(t *bind.Table, name string) bool {
	return slices.ContainsFunc(t.Shown, func(c bind.Column) bool { return c.Name == name && c.ShowsAsStored() })
}

func mayLookUp(t *bind.Table, name string) bool {
	return slices.ContainsFunc(t.Shown, func(c bind.Column) bool {
		return strings.EqualFold(c.Name, name) && c.Visibility == policy.Masked && c.Mask.Has(policy.Lookup)
	})
}

// lookedUpIn returns the column of column = constant, of column = ANY (constant) or of column IN (constants). For anything else it is nil.
func lookedUpIn(e *syntax.Expr) *syntax.Expr {
	if e.Kind != syntax.Compare || e.Negated || (e.Name != "=" && e.Name != "IN" && e.Name != "= ANY") {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(e.Args), func(arg *syntax.Expr) bool { return !arg.Contains(readsRows) })
	if len(rest) != 1 || rest[0].Kind != syntax.ColumnOf {
		return nil
	}
	return rest[0]
}
