package clauses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Origin is where the value that a write gives a column comes from.
type Origin uint8

const (
	// Fixed is a value that the parser shows to be spelt out in the call, or to be left to the database.
	Fixed Origin = iota
	// Computed is any value that is not proved to be one of the others. It may depend on data.
	Computed
	// Fresh is a value that is new at each run: it uses the time, a random UUID, or an id that the call generated.
	Fresh
)

// Params are the values of a write's placeholders, and which of them hold an id that the call generated.
type Params struct {
	Values []schema.Scalar
	IDs    []IDUse
	// UserCode says that a call may run a user-defined function, which may read tables.
	UserCode bool
}

var freshWords = syntax.Set(`now current_timestamp current_date current_time localtime localtimestamp transaction_timestamp
	statement_timestamp clock_timestamp utc_timestamp utc_date utc_time curdate curtime sysdate
	current_timestamp_n current_time_n localtime_n localtimestamp_n
	gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 uuid`)

// freshWithoutArguments are functions that give the present time unless they are given another.
var freshWithoutArguments = syntax.Set("unix_timestamp unixepoch datetime date time julianday")

// scalarFunctions are those that commonly stand around a time or an id. They see nothing but their arguments.
var scalarFunctions = syntax.Set(`cast coalesce ifnull nullif greatest least concat replace lower upper round floor values
	extract date_part date_trunc date_add date_sub date_format make_interval timezone convert_tz to_char
	strftime datetime date time julianday unixepoch unix_timestamp uuid_to_bin`)

// Origins returns the origin of the new values of each column that the write sets. It must have passed Confirm.
func (w *Write) Origins(table *catalog.Table, params Params) map[*catalog.Column]Origin {
	values, query := w.newValues(table), w.parsed.Rows
	fromQuery := query != nil && (query.Rows == nil || query.Limit != nil || query.Offset != nil)
	// The data may decide which rows are given, skipped or updated. Then it matters even what is spelt out for those that are written.
	severalRows := len(rowsOf(query)) > 1
	dataChooses := fromQuery || (severalRows && (w.Upsert || w.parsed.SkipsConflicts))

	j := originJudge{Write: w, table: table, params: params}
	j.readsOtherRows = fromQuery || params.UserCode || len(w.parsed.From) > 0 || slices.ContainsFunc(values, newValue.mayQuery)

	origins := map[*catalog.Column]Origin{}
	foreign := map[*catalog.Column]bool{}
	filledIn := map[*catalog.Column]bool{}
	for _, v := range values {
		switch {
		case v.mayQuery(), fromQuery && severalRows, v.expr.Contains(func(e *syntax.Expr) bool { return !j.seesOnlyOwnRow(e, v) }):
			foreign[v.column], origins[v.column] = true, Computed
		case j.leavesToDatabase(v):
			filledIn[v.column] = true
		default:
			origins[v.column] = max(origins[v.column], j.originOf(v))
		}
	}
	for column, origin := range origins {
		// Other rows could change unseen under the cover of a fresh value.
		if foreign[column] || (origin == Fixed && dataChooses && !filledIn[column]) {
			origins[column] = Computed
		}
	}
	return origins
}

// newValue is what a write gives a column.
type newValue struct {
	expr     *syntax.Expr // nil unless the tree has it as one expression, for the whole column
	column   *catalog.Column
	assigned bool // by SET, so it sees the row that it changes
}

func (v newValue) mayQuery() bool {
	return v.expr == nil || v.expr.Contains(func(e *syntax.Expr) bool { return e.Query != nil })
}

func (w *Write) newValues(table *catalog.Table) (values []newValue) {
	add := func(names []string, row []*syntax.Expr, assigned bool) {
		aligned := len(row) == len(names) && !slices.ContainsFunc(row, spreads)
		for i, name := range names {
			v := newValue{column: table.Column(name), assigned: assigned}
			if v.column == nil {
				continue
			}
			if aligned && !catalog.HasName(w.parsed.SetInPart, name) {
				v.expr = row[i]
			}
			values = append(values, v)
			if v.column.Pseudo { // rowid is another name for the key
				for _, input := range v.column.Inputs {
					values = append(values, newValue{v.expr, table.Column(input), assigned})
				}
			}
		}
	}
	for _, a := range w.parsed.Set {
		row := []*syntax.Expr{a.Value}
		if len(a.Columns) > 1 && a.Value.Kind == syntax.Opaque {
			row = a.Value.Args
		}
		add(a.Columns, row, true)
	}
	for _, row := range rowsOf(w.parsed.Rows) {
		add(w.filledBy(row, table), row, false)
	}
	return values
}

// spreads reports whether an expression is * or (x).*, which stand for any number of values.
func spreads(e *syntax.Expr) bool {
	return e.Kind == syntax.Star || (e.Kind == syntax.Field && e.Name == "")
}

// rowsOf returns the expressions of an INSERT's rows. A row is nil where they cannot be told.
func rowsOf(q *syntax.Query) [][]*syntax.Expr {
	switch {
	case q == nil:
		return nil
	case q.Rows != nil:
		return q.Rows
	case len(q.Arms) == 1:
		return rowsOf(q.Arms[0])
	}
	var row []*syntax.Expr
	for _, item := range q.Items {
		row = append(row, item.Expr)
	}
	return [][]*syntax.Expr{row}
}

// filledBy returns the columns that a row of an INSERT goes to. With no list of them, Postgres lets it end early,
// and SQLite passes over the computed ones.
func (w *Write) filledBy(row []*syntax.Expr, table *catalog.Table) (names []string) {
	all := w.Inserted(table)
	if w.listed != nil || row == nil || len(row) >= len(all) || slices.ContainsFunc(row, spreads) {
		return all
	}
	for _, name := range all {
		if len(names) < len(row) && (!table.Column(name).Computed() || row[len(names)].Kind == syntax.Default) {
			names = append(names, name)
		}
	}
	return names
}

// originJudge works out where the values of one write come from.
type originJudge struct {
	*Write
	table          *catalog.Table
	params         Params
	readsOtherRows bool
}

func (j originJudge) originOf(v newValue) Origin {
	isConstant := v.expr.Kind == syntax.Literal || v.expr.Kind == syntax.Param
	isText := isConstant && v.column.Class != syntax.Time && v.expr.Class != syntax.Time
	switch {
	case v.expr.Contains(j.isFresh), !isText && v.expr.Contains(j.namesTheTime):
		return Fresh
	case isConstant:
		return Fixed
	}
	return Computed
}

func (j originJudge) isFresh(e *syntax.Expr) bool {
	name := strings.ToLower(e.Name)
	switch e.Kind {
	case syntax.Param:
		return slices.ContainsFunc(j.params.IDs, func(use IDUse) bool { return use.Param == j.text.ParamAt(e.Pos) })
	case syntax.Call, syntax.Builtin:
		return freshWords[name] || (freshWithoutArguments[name] && len(e.Args) == 0)
	}
	return e.Kind == syntax.Literal && e.Class == syntax.Other && freshWords[name] // SQLite's CURRENT_TIMESTAMP
}

func (j originJudge) namesTheTime(e *syntax.Expr) bool {
	text, _ := j.constant(e)
	return strings.EqualFold(text, "now") || strings.EqualFold(text, "today")
}

// constant returns the text of a literal or a parameter. That of NULL is empty.
func (j originJudge) constant(e *syntax.Expr) (text string, ok bool) {
	switch {
	case e.Kind == syntax.Param && j.text.ParamAt(e.Pos) < len(j.params.Values):
		return j.params.Values[j.text.ParamAt(e.Pos)].Text, true
	case e.Kind == syntax.Literal && e.Class == syntax.NullClass:
		return "", true
	case e.Kind == syntax.Literal:
		return e.Name, true
	}
	return "", false
}

// seesOnlyOwnRow reports whether one node of a value brings in nothing but what the approver is shown of the changed row.
func (j originJudge) seesOnlyOwnRow(e *syntax.Expr, v newValue) bool {
	switch e.Kind {
	case syntax.Literal, syntax.Param, syntax.Default, syntax.Inserted, syntax.Cast, syntax.Operator, syntax.Opaque,
		syntax.And, syntax.Or, syntax.Not, syntax.Is, syntax.Compare, syntax.Like, syntax.Case:
		return true
	case syntax.Call, syntax.Builtin:
		isScalar := scalarFunctions[strings.ToLower(e.Name)] || j.isFresh(e)
		return !j.readsOtherRows || (isScalar && !e.Decorated)
	case syntax.ColumnOf:
		column, target := j.table.Column(e.Name), j.parsed.Target
		if !j.readsOtherRows {
			return column == nil || !column.Implicit
		}
		ownNames := []string{"", cmp.Or(target.Alias, target.Table.Name), j.parsed.InsertedName}
		return v.assigned && column == v.column && e.Schema == "" && slices.Contains(ownNames, e.Table) && j.parsed.InsertedColumns == nil
	}
	return false
}

// leavesToDatabase reports whether a value is DEFAULT, or the NULL or 0 that asks for a generated id.
func (j originJudge) leavesToDatabase(v newValue) bool {
	text, isConstant := j.constant(v.expr)
	number, err := strconv.ParseFloat(text, 64)
	asksForID := isConstant && (text == "" || (err == nil && number == 0))
	return v.expr.Kind == syntax.Default || (v.column.Generated && asksForID)
}
