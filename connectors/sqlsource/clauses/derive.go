package clauses

import (
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Selection is what a derived SELECT gives of the write's table.
type Selection struct {
	Columns []string
	OrderBy []string
	Limit   int
}

// Keys names rows by their values in some columns.
type Keys struct {
	Columns []string
	Hex     []bool // for each column: its values are bytes, as hex digits
	Rows    [][]schema.Scalar
}

func (w *Write) builder() *builder { return newBuilder(w.text, w.dialect) }

func (w *Write) qualifier() string { return w.name + "." }

// HasReturning reports whether the caller asks for rows.
func (w *Write) HasReturning() bool { return w.returning < len(w.text.Tokens) }

// HasLimit reports whether an UPDATE or a DELETE has a LIMIT.
func (w *Write) HasLimit() bool { return !w.limit.empty() }

// AlsoReturning returns the write with more columns at the end of its RETURNING list.
func (w *Write) AlsoReturning(columns []string, qualified bool) Derived {
	b := w.builder()
	b.copy(span{0, len(w.text.Tokens)})
	if w.HasReturning() {
		b.write(", ")
	} else {
		b.write("RETURNING ")
	}
	if qualified {
		b.columns(w.qualifier(), columns)
	} else {
		b.columns("", columns)
	}
	return b.done()
}

// selecting starts a SELECT from the write's table, up to its WHERE.
func (w *Write) selecting(with span, s Selection) *builder {
	b := w.builder()
	b.copy(with)
	b.write("SELECT ")
	b.columns(w.qualifier(), s.Columns)
	w.from(b)
	b.write(" WHERE ")
	return b
}

func (w *Write) from(b *builder) {
	b.write(" FROM ")
	b.copy(span{w.target.first, w.table.first})
	b.write(w.fullName)
	b.copy(span{w.table.end, w.target.end})
	if w.alias {
		b.write(" AS ", w.name)
	}
}

// All selects the table's rows.
func (w *Write) All(s Selection) Derived {
	b := w.selecting(span{}, s)
	b.write("1 = 1")
	return w.finish(b, s, span{}, span{})
}

// Count counts the table's rows.
func (w *Write) Count() Derived {
	b := w.builder()
	b.write("SELECT count(*)")
	w.from(b)
	return b.done()
}

// finish ends a SELECT. The write's own order goes before the selection's, and its own limit stands in for the selection's.
func (w *Write) finish(b *builder, s Selection, order, limit span) Derived {
	opening := " ORDER BY "
	if !order.empty() {
		b.write(" ORDER BY")
		b.copy(order)
		opening = ", "
	}
	if len(s.OrderBy) > 0 {
		b.write(opening)
		b.columns(w.qualifier(), s.OrderBy)
	}
	b.write(" LIMIT ")
	if limit.empty() {
		b.write(strconv.Itoa(s.Limit))
	}
	b.copy(limit)
	return b.done()
}

// Met selects the rows that an UPDATE or a DELETE would change.
func (w *Write) Met(s Selection) Derived {
	b := w.selecting(w.with, s)
	if w.joined.empty() {
		b.copy(w.where)
	} else {
		b.write("EXISTS (SELECT 1 FROM")
		b.copy(w.joined)
		b.write("WHERE")
		b.copy(w.where)
		b.write(")")
	}
	return w.finish(b, s, w.order, w.limit)
}

// WithKeys selects rows of the write again, by their keys.
func (w *Write) WithKeys(s Selection, keys Keys) Derived {
	b := w.selecting(span{}, s)
	w.hasKey(b, keys)
	return w.finishOwn(b, s)
}

// finishOwn ends a SELECT that can find only rows of the write.
func (w *Write) finishOwn(b *builder, s Selection) Derived {
	query := w.finish(b, s, span{}, span{})
	query.OnlyOwnRows = true
	return query
}

// From selects the rows whose counter is at least the first value that the write took from it.
func (w *Write) From(s Selection, column string, value schema.Scalar) Derived {
	b := w.selecting(span{}, s)
	b.columns(w.qualifier(), []string{column})
	b.write(" >= ")
	b.bind(value)
	return w.finishOwn(b, s)
}

// OnlyKeys returns an UPDATE or a DELETE that can change no row but those with the keys.
func (w *Write) OnlyKeys(keys Keys) Derived {
	b := w.builder()
	b.copy(span{0, w.where.first})
	w.hasKey(b, keys)
	b.write(" AND (")
	b.copy(w.where)
	b.write(")")
	b.copy(span{w.where.end, len(w.text.Tokens)})
	return b.done()
}

func (w *Write) hasKey(b *builder, keys Keys) {
	if len(keys.Rows) == 0 {
		b.write("1 = 0")
		return
	}
	w.amongRows(b, keys.Columns, len(keys.Rows), func(row, column int) {
		if keys.Hex[column] {
			b.write("UNHEX(")
			defer b.write(")")
		}
		b.bind(keys.Rows[row][column])
	})
}

// amongRows writes a IN (1, 2), or (a, b) IN ((1, 2), (3, 4)).
func (w *Write) amongRows(b *builder, columns []string, rows int, value func(row, column int)) {
	open, shut := bracketsFor(columns)
	b.write(open)
	b.columns(w.qualifier(), columns)
	b.write(shut, " IN (")
	b.each(rows, ", ", func(row int) {
		b.write(open)
		b.each(len(columns), ", ", func(column int) { value(row, column) })
		b.write(shut)
	})
	b.write(")")
}

func bracketsFor(columns []string) (open, shut string) {
	if len(columns) == 1 {
		return "", ""
	}
	return "(", ")"
}

// Proposed selects the rows that agree with a row of an INSERT on one of the keys, as far as the INSERT gives their columns.
// It reports false if it gives none.
func (w *Write) Proposed(s Selection, table *catalog.Table, keys [][]string) (Derived, bool) {
	integers := w.integersAsText(table)
	inserted := w.Inserted(table)
	var given [][]string
	for _, key := range keys {
		key = slices.DeleteFunc(slices.Clone(key), func(column string) bool { return !w.gives(indexOfName(inserted, column)) })
		if len(key) > 0 {
			given = append(given, key)
		}
	}
	b := w.selecting(w.with, s)
	b.each(len(given), " OR ", func(k int) {
		key := given[k]
		if w.query.empty() {
			w.amongRows(b, key, len(w.rows), func(row, column int) {
				place := w.rows[row][indexOfName(inserted, key[column])]
				if digits, ok := integers[place]; ok {
					b.bind(schema.Scalar{Kind: schema.Number, Text: digits})
				} else {
					b.copy(place)
				}
			})
		} else {
			w.amongQuery(b, key, inserted)
		}
	})
	return w.finish(b, s, span{}, span{}), len(given) > 0
}

// integersAsText returns, by their places in an INSERT's rows, the strings that it gives for integer columns.
// An engine that converts loosely may compare those as floats, and so find a neighbour's row.
func (w *Write) integersAsText(table *catalog.Table) map[span]string {
	if w.dialect.CastsAsStored || w.dialect.ComparesAnything {
		return nil
	}
	if w.parsed == nil {
		w.Confirm()
	}
	if w.parsed == nil { // then nothing relies on finding only its own rows
		return nil
	}
	j, integers := originJudge{Write: w, params: Params{Values: w.Values}}, map[span]string{}
	for _, v := range w.newValues(table) {
		if v.expr == nil || v.column.Class != syntax.Integer {
			continue
		}
		value, isConstant := j.constant(v.expr)
		if isConstant && value.Kind == schema.String && splice.IntegerText().MatchString(value.Text) {
			integers[v.tokens] = value.Text
		}
	}
	return integers
}

// Gives reports whether an INSERT has a value of its own for a column, and does not leave it to the database.
func (w *Write) Gives(column string, table *catalog.Table) bool {
	return w.gives(indexOfName(w.Inserted(table), column))
}

// gives reports whether each row of an INSERT has a value of its own at this position.
func (w *Write) gives(position int) bool {
	if position < 0 || !w.query.empty() {
		return position >= 0
	}
	return !slices.ContainsFunc(w.rows, func(row []span) bool {
		return position >= len(row) || w.text.Is(row[position].first, "default", "null")
	})
}

func (w *Write) amongQuery(b *builder, key, inserted []string) {
	open, shut := bracketsFor(key)
	b.write(open)
	b.columns(w.qualifier(), key)
	b.write(shut, " IN (WITH proposed_rows (")
	b.each(len(inserted), ", ", func(i int) { b.write("c", strconv.Itoa(i)) })
	b.write(") AS (")
	b.copy(w.query)
	b.write(") SELECT ")
	b.each(len(key), ", ", func(i int) { b.write("c", strconv.Itoa(indexOfName(inserted, key[i]))) })
	b.write(" FROM proposed_rows)")
}
