package sqlsource

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A constraint is a key all of whose columns show.
type constraint struct {
	name, kind string
	columns    []string
	key        *catalog.ForeignKey // of a FOREIGN KEY
}

// primaryKeyOf returns the columns of the primary key in its order, or nil if one of them is denied.
func primaryKeyOf(b *bind.Table) []string {
	var columns []string
	for i, c := range b.Columns {
		if !c.PrimaryKey || c.Pseudo {
			continue
		}
		if b.Visibility(i) == policy.Denied {
			return nil
		}
		columns = append(columns, c.Name)
	}
	for _, index := range b.Indexes {
		if index.Unique && !index.Partial && sameColumns(index.Columns, columns) {
			return index.Columns
		}
	}
	return columns
}

func sameColumns(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// constraintsOf names the keys as Postgres would by default. The catalog has no names for foreign ones, and a join needs some.
func (s shownSchema) constraintsOf(b *bind.Table) []constraint {
	var all []constraint
	primary := primaryKeyOf(b)
	if primary != nil {
		name := b.Name.Table + "_pkey"
		if s.Catalog.Dialect.SchemasAreDatabases { // where queries ask for it by this name
			name = "PRIMARY"
		}
		all = append(all, constraint{name, "PRIMARY KEY", primary, nil})
	}
	for _, index := range shownIndexes(b) {
		isKey := index.Unique && !index.Partial && !slices.Contains(index.Columns, "")
		if isKey && !sameColumns(index.Columns, primary) {
			all = append(all, constraint{index.Name, "UNIQUE", index.Columns, nil})
		}
	}
	for _, key := range visibleKeys(s.Guard, b.Keys) {
		name := b.Name.Table + "_" + strings.Join(key.Columns, "_") + "_fkey"
		if slices.ContainsFunc(all, func(c constraint) bool { return c.name == name }) {
			name += strconv.Itoa(len(all))
		}
		all = append(all, constraint{name, "FOREIGN KEY", key.Columns, key})
	}
	return all
}

// eachConstraint yields the rows that each key gives. newRow starts one.
func (s shownSchema) eachConstraint(rowsOf func(c constraint, newRow func() viewRow) []viewRow) iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) (rows []viewRow) {
		for _, c := range s.constraintsOf(b) {
			rows = append(rows, rowsOf(c, func() viewRow {
				row := s.rowOf(b.Table)
				row["constraint_name"], row["constraint_type"] = c.name, c.kind
				if c.key != nil {
					row.set("referenced_table_schema unique_constraint_schema", s.schemaOf(c.key.Target))
					row["referenced_table_name"] = c.key.Target.Name.Table
				}
				return row
			})...)
		}
		return rows
	})
}

func (s shownSchema) constraintRows() iter.Seq[viewRow] {
	keys := s.eachConstraint(func(_ constraint, newRow func() viewRow) []viewRow { return []viewRow{newRow()} })
	return inTurn(keys, s.each(s.checkRows))
}

// checkRows numbers the checks that read only visible columns. The catalog has no names for them.
func (s shownSchema) checkRows(b *bind.Table) (rows []viewRow) {
	for _, names := range b.Checks {
		if b.Shows(names...) {
			row := s.rowOf(b.Table)
			row["constraint_name"], row["constraint_type"] = b.Name.Table+"_check"+strconv.Itoa(len(rows)+1), "CHECK"
			rows = append(rows, row)
		}
	}
	return rows
}

func inTurn(first, second iter.Seq[viewRow]) iter.Seq[viewRow] {
	return func(yield func(viewRow) bool) {
		for _, rows := range []iter.Seq[viewRow]{first, second} {
			for row := range rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// keyOf returns what MySQL says of the keys that a column leads: PRI, UNI, MUL or nothing.
func keyOf(column string, primary []string, indexes []catalog.Index) string {
	if slices.Contains(primary, column) {
		return "PRI"
	}
	key := ""
	for _, index := range indexes {
		switch {
		case len(index.Columns) == 0 || index.Columns[0] != column:
		case index.Unique && !index.Partial && len(index.Columns) == 1:
			return "UNI"
		default:
			key = "MUL"
		}
	}
	return key
}

// referenced returns the key that a foreign key refers to. Its name is empty if that does not show.
func (s shownSchema) referenced(key *catalog.ForeignKey) constraint {
	for _, c := range s.constraintsOf(s.Bind(key.Target)) {
		if c.key == nil && sameColumns(c.columns, key.TargetColumns) {
			return c
		}
	}
	return constraint{columns: key.TargetColumns}
}

func (s shownSchema) referenceRows() iter.Seq[viewRow] {
	return s.eachConstraint(func(c constraint, newRow func() viewRow) []viewRow {
		if c.key == nil {
			return nil
		}
		row := newRow()
		row.setIf("unique_constraint_name", s.referenced(c.key).name)
		return []viewRow{row}
	})
}

func (s shownSchema) keyColumnRows() iter.Seq[viewRow] {
	return s.eachConstraint(func(c constraint, newRow func() viewRow) (rows []viewRow) {
		for i, column := range c.columns {
			row := newRow()
			row["column_name"], row["ordinal_position"] = column, strconv.Itoa(i+1)
			if c.key != nil && i < len(c.key.TargetColumns) {
				row["referenced_column_name"] = c.key.TargetColumns[i]
				row["position_in_unique_constraint"] = strconv.Itoa(slices.Index(s.referenced(c.key).columns, c.key.TargetColumns[i]) + 1)
			}
			rows = append(rows, row)
		}
		return rows
	})
}

// usedColumnRows gives a foreign key's target, as constraint_column_usage does.
func (s shownSchema) usedColumnRows() iter.Seq[viewRow] {
	return s.eachConstraint(func(c constraint, newRow func() viewRow) (rows []viewRow) {
		columns := c.columns
		if c.key != nil {
			columns = c.key.TargetColumns
		}
		for _, column := range columns {
			row := newRow()
			row["column_name"] = column
			if c.key != nil {
				row["table_schema"], row["table_name"] = row["referenced_table_schema"], row["referenced_table_name"]
			}
			rows = append(rows, row)
		}
		return rows
	})
}

func (s shownSchema) foreignKeyRows() iter.Seq[viewRow] {
	return s.each(func(b *bind.Table) (rows []viewRow) {
		for id, key := range visibleKeys(s.Guard, b.Keys) {
			for i := range min(len(key.Columns), len(key.TargetColumns)) {
				rows = append(rows, viewRow{"id": strconv.Itoa(id), "seq": strconv.Itoa(i), argumentColumn: b.Name.Table,
					"table": s.Catalog.ShortName(key.Target), "from": key.Columns[i], "to": key.TargetColumns[i]})
			}
		}
		return rows
	})
}
