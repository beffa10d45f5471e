package resolve

import (
	"cmp"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// scope is one level of names.
type scope struct {
	parent    *scope
	block     *Block
	ctes      []*cte
	relations []*Relation
	fields    []Field // what * gives, in order
	outputs   []Column
	// pendingOn holds the ON clauses that wait for the end of FROM, where they see all of it.
	pendingOn []Condition
	merges    bool // a join merges columns, so * is no plain list of them
	grouped   bool // the clause being read runs after grouping
	// inFrom and inArguments say that FROM is being read, and a table function in it.
	inFrom, inArguments bool
	floats              bool // what lies around it depends on where it is used
}

func (w *walker) newScope(parent *scope, q *syntax.Query) *scope {
	block := &Block{Query: q}
	w.Blocks = append(w.Blocks, block)
	if q != nil {
		w.byQuery[q] = block
	}
	return &scope{parent: parent, block: block}
}

func (s *scope) add(rel *Relation) {
	rel.Block = s.block
	s.block.Relations = append(s.block.Relations, rel)
	s.relations = append(s.relations, rel)
	s.fields = append(s.fields, rel.starFields()...)
}

func (rel *Relation) starFields() []Field {
	fields := make([]Field, 0, len(rel.Columns))
	for i := range rel.Columns {
		if c := &rel.Columns[i]; c.InStar() {
			fields = append(fields, Field{c, rel})
		}
	}
	return fields
}

// unnamedMask returns the rule on a masked column whose name is unknown, or nil.
func (rel *Relation) unnamedMask() *bind.Column {
	for i := range rel.Columns {
		if c := &rel.Columns[i]; c.Name == "" && c.Masked() {
			return c.Hidden
		}
	}
	return nil
}

func refuseUnnamed(masked *bind.Column) {
	if masked != nil {
		refuseHidden(masked)
	}
}

// mayBeScalar reports whether it is a lone function with no column definitions, whose row may be a plain value.
func (rel *Relation) mayBeScalar() bool { return rel.From != nil && len(rel.From.Calls) == 1 }

func anyOpen(relations []*Relation) bool {
	return slices.ContainsFunc(relations, func(rel *Relation) bool { return rel.Open })
}

func (w *walker) newColumn(name string) Column { return Column{Name: name, key: w.dialect.Fold(name)} }

// answersTo reports whether a qualifier may name the relation.
func (w *walker) answersTo(rel *Relation, schemaName, name string) bool {
	if !w.catalog.SameAlias(rel.Name, name) {
		return false
	}
	hasAlias := rel.Table == nil || (rel.From != nil && rel.From.Alias != "")
	if schemaName != "" && hasAlias && w.dialect.RowsAreValues { // the search would go on, to another of that name
		refuse("%q is an alias here, so it has no schema. Leave the schema out, or choose another alias.", name)
	}
	return schemaName == "" || rel.Table == nil || w.catalog.SameAlias(rel.Table.Name.Schema, w.catalog.SchemaOf(schemaName))
}

// findRelation returns the relation that a qualifier names, and its scope.
func (w *walker) findRelation(from *scope, schemaName, name string) (*Relation, *scope) {
	for s := from; s != nil; s = s.parent {
		w.budget.Spend(len(s.relations) + 1)
		for _, rel := range s.relations {
			if w.answersTo(rel, schemaName, name) && (schemaName == "" || rel.Table != nil) {
				refuseGuessedBetween(from, s, name)
				return rel, s
			}
		}
	}
	return nil, nil
}

// refuseGuessedBetween is for a relation that is found in an enclosing scope. The database may have given its name to a nearer one.
func refuseGuessedBetween(from, found *scope, name string) {
	for s := from; s != found; s = s.parent {
		if slices.ContainsFunc(s.relations, func(rel *Relation) bool { return rel.nameIsGuessed }) {
			refuse("A function in FROM has no alias, and could go by the name %q. Give it one.", name)
		}
	}
}

func (w *walker) findIn(columns []Column, key string) *Column {
	w.budget.Spend(len(columns))
	for i := range columns {
		if columns[i].key == key {
			return &columns[i]
		}
	}
	return nil
}

func (w *walker) findField(fields []Field, key string) int {
	w.budget.Spend(len(fields) + 1)
	return slices.IndexFunc(fields, func(f Field) bool { return f.key == key })
}

// match is the outcome of looking a column up.
type match struct {
	Field
	scope  *scope
	denied *Column // a denied column of that name was passed over
	unsure bool    // a nearer relation has unknown columns, or may stand where a CTE is used
	// unnamed is the rule on a masked one among those, which may be the one that is meant.
	unnamed *bind.Column
}

// findColumn looks a name up as the database would if denied columns did not exist.
func (w *walker) findColumn(from *scope, e *syntax.Expr) match {
	var m match
	floats := false
	for s := from; s != nil; s = s.parent {
		decided := w.findInScope(s, e, &m)
		if decided && e.Table != "" {
			refuseGuessedBetween(from, s, e.Table)
		}
		if decided {
			m.scope, m.unsure = s, m.unsure || floats
			break
		}
		floats = floats || s.floats || w.mayFindLater(s, e)
	}
	return m
}

// mayFindLater reports whether the database could find a name in a part of a scope that is yet to be read: an output, or a later table.
func (w *walker) mayFindLater(s *scope, e *syntax.Expr) bool {
	if !s.inFrom || !w.dialect.OnSeesLaterTables {
		return false
	}
	q := s.block.Query
	w.budget.Spend(len(q.Items))
	isOutput := func(item syntax.Item) bool { return e.Table == "" && w.dialect.MayMean(e.Name, item.Name) }
	return slices.ContainsFunc(q.Items, isOutput) || (s.inArguments && q.From[0].Left != nil)
}

// findInScope adds what one scope has of a name to m, and reports whether the search ends there.
func (w *walker) findInScope(s *scope, e *syntax.Expr, m *match) bool {
	key, bare := w.dialect.Fold(e.Name), e.Table == ""
	if bare {
		if i := w.findField(s.fields, key); i >= 0 {
			m.Field = s.fields[i]
			return true
		}
	}
	w.budget.Spend(len(s.relations))
	for _, rel := range s.relations {
		if !bare && !w.answersTo(rel, e.Schema, e.Table) {
			continue
		}
		switch c := w.findIn(rel.Columns, key); {
		case c == nil:
			m.unsure = m.unsure || rel.Open
			m.unnamed = cmp.Or(m.unnamed, rel.unnamedMask())
		case c.Denied():
			m.denied = c
		default:
			m.Field = Field{c, rel}
			return true
		}
		if !bare && w.dialect.NearestQualifierDecides {
			return true
		}
	}
	if bare && w.dialect.AliasesInExpressions {
		m.Column = w.findIn(s.outputs, key)
	}
	return m.Column != nil
}
