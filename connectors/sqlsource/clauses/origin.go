package clauses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Origin is where the value that a write gives a column comes from.
type Origin uint8

const (
	// Bound is any value that is not proved to vary between two runs. An approval holds only while it is the same.
	Bound Origin = iota
	// Filled is a value that the database may make anew at each run: an id, a default, or what a trigger sets.
	Filled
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

// Origins returns the origin of each column's new values. The write must have passed Confirm.
func (w *Write) Origins(table *catalog.Table, params Params) map[*catalog.Column]Origin {
	values, query := w.newValues(table), w.parsed.Rows
	fromQuery := query != nil && (query.Rows == nil || query.Limit != nil || query.Offset != nil)
	j := originJudge{Write: w, table: table, params: params}
	j.triggers = slices.ContainsFunc(table.Family(), func(member *catalog.Table) bool { return member.Triggers })
	j.skipsRows = w.parsed.SkipsConflicts || table.Ignores
	j.readsOtherRows = fromQuery || params.UserCode || len(w.parsed.From) > 0 || slices.ContainsFunc(values, newValue.mayQuery)
	j.speltOut = !j.readsOtherRows && !j.skipsRows && !w.Upsert

	byColumn := map[*catalog.Column][]newValue{}
	for _, v := range values {
		byColumn[v.column] = append(byColumn[v.column], v)
	}
	origins := map[*catalog.Column]Origin{}
	for _, column := range table.Columns {
		origins[column] = j.originOf(column, byColumn[column])
	}
	return origins
}

// originOf judges all the values that a column is given.
func (j originJudge) originOf(column *catalog.Column, values []newValue) Origin {
	some := func(test func(newValue) bool) bool { return slices.ContainsFunc(values, test) }
	hasOwnValues := column.Fresh || column.Generated || column.Stamped || column.Computed() || column.Default != "" || column.BaseType != ""
	mayBeFilled := hasOwnValues || j.triggers || !j.dialect.Returning // MySQL lists triggers only to some accounts
	switch {
	case len(values) == 0 && mayBeFilled:
		return Filled
	case len(values) == 0, some(j.bringsOtherData), j.tellsRowsApart(column, values):
		return Bound
	case some(j.isFreshValue):
		return Fresh
	case some(isComputed):
		return Bound
	case j.triggers, mayBeFilled && some(j.leavesToDatabase): // a trigger may replace even a constant
		return Filled
	}
	return Bound
}

func isComputed(v newValue) bool {
	return v.expr.Kind != syntax.Literal && v.expr.Kind != syntax.Param && v.expr.Kind != syntax.Default
}

// bringsOtherData reports whether other rows could change a value, unseen under the cover of a part that varies.
func (j originJudge) bringsOtherData(v newValue) bool {
	return v.mayQuery() || v.expr.Contains(func(e *syntax.Expr) bool { return !j.seesOnlyOwnRow(e, v) })
}

// tellsRowsApart reports whether only this column may show which rows were written, or which of them got which values.
func (j originJudge) tellsRowsApart(column *catalog.Column, values []newValue) bool {
	inKey := slices.ContainsFunc(j.table.UniqueKeys(), func(key *catalog.Index) bool { return catalog.HasName(key.Names(), column.Name) })
	switch {
	case j.Verb == "update":
		return j.skipsRows && inKey
	case j.speltOut, j.Upsert && !inKey: // an upsert's rows are known by their keys
		return false
	}
	listed := slices.DeleteFunc(slices.Clone(values), func(v newValue) bool { return v.assigned })
	return slices.ContainsFunc(listed, func(v newValue) bool { return !j.areAlike(v, listed[0]) })
}

// areAlike reports whether two rows of an INSERT give a column the same.
func (j originJudge) areAlike(a, b newValue) bool {
	if a.expr == b.expr || (j.leavesToDatabase(a) && j.leavesToDatabase(b)) {
		return true
	}
	return !a.tokens.empty() && slices.Equal(j.spelling(a.tokens), j.spelling(b.tokens))
}

// spelling returns the tokens of a value, with what each placeholder holds.
func (j originJudge) spelling(value span) (parts []schema.Scalar) {
	for i := value.first; i < value.end; i++ {
		token := j.text.Tokens[i]
		part := schema.Scalar{Text: j.text.Slice(token.Span)}
		if token.Kind == syntax.ParamToken && int(token.Param) < len(j.params.Values) {
			part = j.params.Values[token.Param]
		}
		parts = append(parts, part)
	}
	return parts
}

// newValue is what a write gives a column.
type newValue struct {
	expr     *syntax.Expr // nil unless the tree has it as one expression, for the whole column
	column   *catalog.Column
	tokens   span // empty unless it stands in VALUES
	assigned bool // by SET, so it sees the row that it changes
}

func (v newValue) mayQuery() bool {
	return v.expr == nil || v.expr.HasSubquery()
}

func (w *Write) newValues(table *catalog.Table) (values []newValue) {
	add := func(names []string, row []*syntax.Expr, places []span, assigned bool) {
		aligned := len(row) == len(names) && !slices.ContainsFunc(row, spreads)
		for i, name := range names {
			v := newValue{column: table.Column(name), assigned: assigned}
			if v.column == nil {
				continue
			}
			if aligned && !catalog.HasName(w.parsed.SetInPart, name) {
				v.expr = row[i]
			}
			if aligned && len(places) == len(row) {
				v.tokens = places[i]
			}
			values = append(values, v)
			if v.column.Pseudo { // rowid is another name for the key
				for _, input := range v.column.Inputs {
					values = append(values, newValue{v.expr, table.Column(input), v.tokens, assigned})
				}
			}
		}
	}
	for _, a := range w.parsed.Set {
		row := []*syntax.Expr{a.Value}
		if len(a.Columns) > 1 && a.Value.Kind == syntax.Opaque {
			row = a.Value.Args
		}
		add(a.Columns, row, nil, true)
	}
	rows := rowsOf(w.parsed.Rows)
	for i, row := range rows {
		var places []span
		if len(w.rows) == len(rows) {
			places = w.rows[i]
		}
		add(w.filledBy(row, table), row, places, false)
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
	triggers       bool
	readsOtherRows bool
	skipsRows      bool // that meet a conflict
	speltOut       bool // no data decides which rows an INSERT writes, or their values
}

func (j originJudge) isFreshValue(v newValue) bool {
	isText := !isComputed(v) && v.column.Class != syntax.Time && v.expr.Class != syntax.Time
	return v.expr.Contains(j.isFresh) || (!isText && v.expr.Contains(j.namesTheTime))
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
	value, _ := j.constant(e)
	return strings.EqualFold(value.Text, "now") || strings.EqualFold(value.Text, "today")
}

// constant returns the value of a parameter, NULL, a string or a number. The tree lacks that of other literals, such as 0x03.
func (j originJudge) constant(e *syntax.Expr) (value schema.Scalar, ok bool) {
	switch {
	case e.Kind == syntax.Param && j.text.ParamAt(e.Pos) < len(j.params.Values):
		return j.params.Values[j.text.ParamAt(e.Pos)], true
	case e.Kind != syntax.Literal:
		return value, false
	case e.Class == syntax.NullClass:
		return schema.Scalar{Kind: schema.Null}, true
	case e.Class.Numeric():
		return schema.Scalar{Kind: schema.Number, Text: e.Name}, true
	}
	return schema.Scalar{Kind: schema.String, Text: e.Name}, e.Name != "" || e.Class == syntax.Untyped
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
		isSetColumn := j.dialect.Fold(e.Name) == j.dialect.Fold(v.column.Name)
		return v.assigned && isSetColumn && e.Schema == "" && slices.Contains(ownNames, e.Table) && j.parsed.InsertedColumns == nil
	}
	return false
}

// leavesToDatabase reports whether a value is DEFAULT, or the NULL or 0 that asks for a generated id.
func (j originJudge) leavesToDatabase(v newValue) bool {
	value, isConstant := j.constant(v.expr)
	asksForID := isConstant && (value.Kind == schema.Null || value.Text == "0")
	return v.expr.Kind == syntax.Default || (v.column.Generated && asksForID)
}
