package sqlsource

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// indexRows gives a row for each index that shows.
func (s shownSchema) indexRows() iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) (rows []viewRow) {
		for i, index := range shownIndexes(b) {
			row := s.rowOf(b.Table)
			row.set("name indexname", index.Name)
			row["seq"], row["origin"] = strconv.Itoa(i), originOf(b, index)
			row["unique"], row["partial"] = digitOf(index.Unique), digitOf(index.Partial)
			row["indexdef"] = s.indexDefinition(b, index)
			rows = append(rows, row)
		}
		return rows
	})
}

// indexColumnRows gives a row for each of their keys.
func (s shownSchema) indexColumnRows() iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) (rows []viewRow) {
		for _, index := range shownIndexes(b) {
			for i, column := range index.Columns {
				row := s.rowOf(b.Table)
				row.set("Key_name index_name "+argumentColumn, index.Name)
				row.set("Non_unique non_unique", digitOf(!index.Unique))
				row.set("Seq_in_index seq_in_index", strconv.Itoa(i+1))
				row["seqno"], row["cid"] = strconv.Itoa(i), strconv.Itoa(positionOf(b, column))
				delete(row, "name")
				row.setIf("Column_name column_name name", column)
				rows = append(rows, row)
			}
		}
		return rows
	})
}

func digitOf(truth bool) string {
	if truth {
		return "1"
	}
	return "0"
}

// positionOf counts from 0 among the columns that show. An expression is at -2, as SQLite has it.
func positionOf(b *bind.Table, column string) int {
	if column == "" {
		return -2
	}
	return slices.IndexFunc(shownColumns(b), func(i int) bool { return b.Columns[i].Name == column })
}

// originOf says, as SQLite does, what made an index: the primary key, a UNIQUE constraint, or CREATE INDEX.
func originOf(b *bind.Table, index catalog.Index) string {
	switch {
	case index.Unique && !index.Partial && sameColumns(index.Columns, primaryKeyOf(b)):
		return "pk"
	case automaticIndex().MatchString(index.Name):
		return "u"
	}
	return "c"
}

// indexDefinition spells out what describe_table says of an index.
func (s shownSchema) indexDefinition(b *bind.Table, index catalog.Index) string {
	quote := s.Catalog.Dialect.QuoteIfNeeded
	keys := make([]string, len(index.Columns))
	for i, column := range index.Columns {
		keys[i] = expressionKey
		if column != "" {
			keys[i] = quote(column)
		}
	}
	text := "CREATE INDEX "
	if index.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	text += quote(index.Name) + " ON " + quote(b.Name.Table) + " (" + strings.Join(keys, ", ") + ")"
	if index.Partial {
		detailed := detailedTable{b, s.Guard, s.details[b.Table]}
		text += " WHERE " + cmp.Or(detailed.conditionOf(index), notShown)
	}
	return text
}
