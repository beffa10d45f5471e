// Package resolve works out what each name in a statement means, and refuses the tables, columns and
// functions that the policy does not give. Where it is unsure it says so, and the later stages do more, never less.
package resolve

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Statement is a statement whose names are resolved.
type Statement struct {
	Binder *bind.Binder
	Text   *syntax.Text
	Tree   *syntax.Statement

	// Tables holds every mention of a table or view.
	Tables []*Relation
	// Refused is the table that could not be used, if that ended the work.
	Refused *syntax.TableRef
	// Target is the table that a write changes, or the row that a filter tests.
	Target *Relation
	// Top is the outermost block, and Blocks holds them all.
	Top     *Block
	Blocks  []*Block
	Outputs Result

	// References holds every use of a column, those through a star too.
	References []*Reference
	Stars      []Star
	// Returned holds the entries of RETURNING that show a target's columns, where some are hidden.
	Returned []Star
	CTEUses  []*syntax.From
	// Names holds every name that the statement spells where a column could stand, found or not.
	Names []*syntax.Expr
	// DoubtfulNames holds those that are not sure to be a column of some part of FROM. The database may take one for any column so named.
	DoubtfulNames []*syntax.Expr
	// MergedNames holds the aliases of USING clauses.
	MergedNames []string
	// FunctionColumns holds the bare names in a filter that stand for a column of a table function.
	FunctionColumns []FunctionColumn
	// Operations holds every expression that is made of others.
	Operations []*syntax.Expr
	Calls      Calls
	Lookups    []Lookup
	// Converted names the columns of USING whose two sides may differ in type, so that the merged one is computed.
	Converted []string
	// LookedUp holds the real values that the lookups name.
	LookedUp []string
	// ReadValues says that the work depended on what a literal or a parameter holds.
	ReadValues bool
	// Times holds the parameters, and the literals with a zone, that stand for a time, where the database drops zones.
	Times []*syntax.Expr
	// ParamClasses gives, by a parameter's index, the class of what it is compared with.
	ParamClasses map[int]syntax.Class
	Doubts

	byExpr  map[*syntax.Expr]*Reference
	byQuery map[*syntax.Query]*Block
}

// Doubts are the ways in which a statement may read more than the columns that it names.
type Doubts struct {
	Expands    bool // a star, a natural join or column aliases depend on which columns exist
	WholeRows  bool
	Unresolved bool // some name was left to the database
	// UnknownColumn is one such name, which no table of the catalog could have.
	UnknownColumn string
}

// DependsOnShape reports whether the statement may read columns that it does not name.
func (d Doubts) DependsOnShape() bool { return d.Expands || d.WholeRows || d.Unresolved }

// IsCorrelated reports whether a subquery may read a column of a query around it.
func (s *Statement) IsCorrelated() bool {
	return (s.Unresolved && len(s.Blocks) > 1) || slices.ContainsFunc(s.References, func(ref *Reference) bool { return ref.Outer })
}

// Dialect returns the dialect that the statement is written in.
func (s *Statement) Dialect() *syntax.Dialect { return s.Binder.Catalog.Dialect }

// Reference returns the column that an expression names, or nil.
func (s *Statement) Reference(e *syntax.Expr) *Reference { return s.byExpr[e] }

// Block returns what is known of a query's own clauses.
func (s *Statement) Block(q *syntax.Query) *Block { return s.byQuery[q] }

// TargetName returns the quoted name that a write has, at some offset, for its target's row.
func (s *Statement) TargetName(pos int) string {
	inReturning := s.Text.Index(pos) > s.Text.Find(0, "returning")
	if inReturning && s.Dialect().ReturningSeesOnlyTarget {
		return s.Dialect().Quote(s.Target.Table.Name.Table)
	}
	return s.Dialect().Quote(s.Target.Name)
}

// GivesSet reports whether an expression has a call, even one written as a field, that may make several rows of one, or none.
func (s *Statement) GivesSet(e *syntax.Expr) bool {
	return e.Contains(func(part *syntax.Expr) bool {
		mayBeCall := part.Kind == syntax.Call || part.Kind == syntax.Field || (part.Kind == syntax.ColumnOf && s.Reference(part) == nil)
		return mayBeCall && slices.ContainsFunc(s.Binder.Catalog.Functions[part.Name], func(fn catalog.Function) bool { return fn.ReturnsSet })
	})
}

// MayInsertSeveral reports whether a write is an INSERT of anything but one row.
func (s *Statement) MayInsertSeveral() bool {
	q := s.Tree.Write.Rows
	return q != nil && (len(q.Rows) != 1 || slices.ContainsFunc(q.Rows[0], s.GivesSet))
}

// Dependencies returns every table whose definition the statement's meaning, or its filters', relies on.
func (s *Statement) Dependencies() []*catalog.Table {
	var tables []*catalog.Table
	for _, rel := range s.Tables {
		tables = s.Binder.WithSources(tables, rel.Table.Table)
		for _, filter := range rel.Table.Filters {
			for _, t := range filter.Tables {
				tables = s.Binder.WithSources(tables, t)
			}
		}
	}
	return tables
}

// Column is a column of a table, or of a query's result.
type Column struct {
	Name  string
	Class syntax.Class
	// Stored is the table's column whose values it shows, unchanged or masked. It is nil for any other.
	Stored *bind.Column
	// Hidden is the column whose rule denies or masks this one, or nil.
	Hidden *bind.Column
	// Relabelled says that the database would name it after text that the rewrite may change.
	Relabelled bool

	key string // Name, folded
	// nameInDoubt says that the database may name it after a column within its expression.
	nameInDoubt bool
	latent      *latentType
}

// Denied reports whether the column does not exist for the caller.
func (c *Column) Denied() bool { return c.Hidden != nil && c.Hidden.Visibility == policy.Denied }

// Masked reports whether the caller gets a mask in place of the value.
func (c *Column) Masked() bool { return c != nil && c.Hidden != nil && !c.Denied() }

// InStar reports whether * gives the column.
func (c *Column) InStar() bool { return !c.Denied() && (c.Stored == nil || !c.Stored.Implicit) }

// Result is the columns of a query or relation.
type Result struct {
	Columns []Column
	Open    bool // it has columns whose names are unknown
	// Uncounted says that a star stands for an unknown number of them, so that no position is sure.
	Uncounted bool
}

// Relation is one entry of a FROM clause.
type Relation struct {
	Result
	Name  string
	From  *syntax.From // nil for another name of a write's target, and for a filter's row
	Table *bind.Table  // nil unless it is a table or view
	Block *Block
	// Nullable says that an outer join may give nulls in place of its row.
	Nullable bool
	// FeedsFunction says that a table function after it may read its columns.
	FeedsFunction bool
	UsedWhole     bool
	// TakenWhole holds the calls whose first argument is its whole row.
	TakenWhole []*syntax.Expr
	// Uses holds the references to its columns.
	Uses []*Reference
	// Renamed says that Name is the guard's own, since only a schema told the table from another relation.
	Renamed bool

	latent *latentType // of its whole row
	// nameIsGuessed marks a table function with no alias, which the database may name otherwise.
	nameIsGuessed bool
}

// Field is a column as an expression finds it.
type Field struct {
	*Column
	Relation *Relation // nil for an output's alias or a merged join column
}

// OfTable reports whether the field is a table's own column, and no subquery's.
func (f Field) OfTable() bool { return f.Relation != nil && f.Relation.Table != nil && f.Stored != nil }

// Reference is one use of a column.
type Reference struct {
	Field
	Expr *syntax.Expr // the name, or the star
	// Outer says that the column belongs to an enclosing query.
	Outer bool
	// Unsure says that the database may mean another: a nearer relation has unknown columns, or an output has this name.
	Unsure bool
	// Shadowed says that a nearer relation goes by the name of the column's own.
	Shadowed bool
	// Grouped says that it is read after its query has grouped its rows.
	Grouped bool
	// Substitute marks a column of a write's target that does not show as it is stored.
	Substitute bool
	// Passes says that the value only goes to the reply.
	Passes bool
}

// Block is one SELECT, or the clauses of a write.
type Block struct {
	Query *syntax.Query // nil for a write or a filter
	// Expr is the subquery expression that the block is, if any.
	Expr       *syntax.Expr
	Result     Result
	Relations  []*Relation
	Conditions []Condition
	// Selected, GroupKeys and SortKeys give the column that each entry plainly names, or an empty Field.
	Selected, GroupKeys, SortKeys []Field
	// GroupKeyExprs are the keys that every group has, and SetKeys the columns that only some grouping sets have.
	GroupKeyExprs []*syntax.Expr
	SetKeys       []Field
}

// Condition is one conjunct of a WHERE or ON clause, or one column of USING.
type Condition struct {
	Expr *syntax.Expr
	// Narrows holds the relations whose rows matter only if they pass it.
	Narrows []*Relation
	Where   bool
}

// Star is a star in a select list, or a name in RETURNING.
type Star struct {
	Expr   *syntax.Expr
	Fields []Field
	// Inexact says that Fields may not be just what the database gives.
	Inexact bool
}
