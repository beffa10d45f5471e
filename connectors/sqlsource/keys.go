package sqlsource

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource/clauses"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Only keys that the caller can read in full are used to tell rows apart, so the outcome depends on nothing hidden.

// shownColumns are those of SELECT *, and any other that the statement sets.
func (o *observer) shownColumns() (names []string) {
	set := slices.Concat(o.clauses.Assigned(), o.clauses.Inserted(o.table.Table))
	for _, c := range o.table.Shown {
		isAlias := c.Pseudo && len(c.Inputs) > 0
		if c.InStar() || (catalog.HasName(set, c.Name) && !isAlias) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (o *observer) declaredKey() (names []string) {
	for _, c := range o.table.Columns {
		if c.PrimaryKey && !c.Pseudo {
			names = append(names, c.Name)
		}
	}
	return names
}

// canRead reports whether there are names, and each is of a column whose whole value shows.
func (o *observer) canRead(names []string) bool {
	for _, name := range names {
		shows := func(c bind.Column) bool {
			return strings.EqualFold(c.Name, name) && c.InStar() && c.Visibility == policy.Visible && len(c.HiddenKeys) == 0
		}
		if !slices.ContainsFunc(o.table.Shown, shows) {
			return false
		}
	}
	return len(names) > 0
}

// primaryKey is empty unless the caller can read it.
func (o *observer) primaryKey() []string {
	if key := o.declaredKey(); o.canRead(key) {
		return key
	}
	return nil
}

// uniqueKeys starts with the primary key.
func (o *observer) uniqueKeys() (keys [][]string) {
	primary := o.primaryKey()
	if primary != nil {
		keys = append(keys, primary)
	}
	for _, index := range o.table.Indexes {
		if index.Unique && o.table.ShowsIndex(index) && o.canRead(index.Columns) && !slices.Equal(index.Columns, primary) {
			keys = append(keys, index.Columns)
		}
	}
	return keys
}

// pinnedKey returns the integer in WHERE id = 7, if id is the primary key and is all that is wanted of the row.
func (o *observer) pinnedKey() string {
	if o.a.detail != keysOnly || len(o.columns) != 1 || o.table.Column(o.columns[0]).Class != syntax.Integer {
		return ""
	}
	token, ok := o.clauses.Pinned(o.columns[0])
	if !ok || catalog.HasName(o.table.ChangedWith(o.clauses.Assigned()), o.columns[0]) {
		return ""
	}
	text := o.request.Slice(token.Span)
	if token.Kind == syntax.ParamToken {
		text = o.request.Params[token.Param].Text
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

// hasUnreadableKey reports whether the table has a unique key that uniqueKeys leaves out.
func (o *observer) hasUnreadableKey() bool {
	return slices.ContainsFunc(o.table.Indexes, func(index *catalog.Index) bool { return index.Unique && !o.canRead(index.Columns) })
}

// counter returns the column that the database counts up, if it is among those that are read.
func (o *observer) counter() string {
	for _, name := range o.columns {
		if o.table.Column(name).Generated && o.canRead([]string{name}) {
			return name
		}
	}
	return ""
}

// steadyKey returns a key that is unique among all the rows that the table shows, and that the statement does not change.
func (o *observer) steadyKey() []string {
	if o.table.HasHeirs() {
		return nil
	}
	changed := o.table.ChangedWith(o.clauses.Assigned())
	for _, key := range o.uniqueKeys() {
		mayBeNull := slices.ContainsFunc(key, func(name string) bool { return o.table.Column(name).Nullable && !o.table.Column(name).PrimaryKey })
		isWhole := slices.Equal(key, o.primaryKey()) || slices.ContainsFunc(o.table.Indexes, func(index *catalog.Index) bool {
			return index.Unique && !index.Partial && !index.Unusable && slices.Equal(index.Columns, key)
		})
		if isWhole && !mayBeNull && !catalog.ShareName(key, changed) {
			return key
		}
	}
	return nil
}

// readBefore reads the rows that the write will meet. The key is dropped unless it tells them apart:
// SQLite lets a primary key be NULL, and a deferred one may repeat until the commit.
func (o *observer) readBefore(derived clauses.Derived) (err error) {
	o.before, err = o.read(derived)
	key, seen := o.positions(o.key), map[string]bool{}
	for _, r := range o.before {
		if r.hasNull(key) || seen[r.text(key)] {
			o.key = nil
		}
		seen[r.text(key)] = true
	}
	return err
}

// positions finds columns among those that are read of each row.
func (o *observer) positions(names []string) (positions []int) {
	for _, name := range names {
		if column := o.table.Column(name); column != nil {
			positions = append(positions, slices.Index(o.columns, column.Name))
		}
	}
	slices.Sort(positions)
	return slices.DeleteFunc(slices.Compact(positions), func(i int) bool { return i < 0 })
}

// keysOf turns the rows' keys into values to bind.
func (o *observer) keysOf(rows []row) (keys clauses.Keys, ok bool) {
	positions := o.positions(o.key)
	for _, i := range positions {
		keys.Columns = append(keys.Columns, o.columns[i])
		keys.Hex = append(keys.Hex, holdsBytes(o.table.Column(o.columns[i])))
	}
	for _, r := range rows {
		var values []schema.Scalar
		for _, i := range positions {
			values = append(values, valueOf(r.cells[i], o.table.Column(o.columns[i])))
		}
		keys.Rows = append(keys.Rows, values)
	}
	return keys, len(positions) > 0
}

// hasPlainKey reports whether the key's values can be sent back just as a reply spells them.
func (o *observer) hasPlainKey() bool {
	return o.key != nil && !slices.ContainsFunc(o.key, func(name string) bool {
		c := o.table.Column(name)
		return holdsBytes(c) || !slices.Contains([]syntax.Class{syntax.Integer, syntax.String, syntax.Key}, c.Class)
	})
}

func holdsBytes(c *catalog.Column) bool {
	name := strings.ToLower(c.Type)
	return strings.Contains(name, "binary") || strings.Contains(name, "blob") || name == "bytea"
}

// valueOf undoes a reply's encoding of a cell. Bytes become hex digits.
func valueOf(cell jsontext.Value, c *catalog.Column) schema.Scalar {
	value := connectors.ScalarOf(cell)
	if value.Kind != schema.String {
		return value
	}
	_, isNumber := connectors.ExactNumber(value.Text)
	switch {
	case isNumber && (c.Class == syntax.Integer || c.Class == syntax.Decimal):
		value.Kind = schema.Number
	case holdsBytes(c):
		data, _ := base64.StdEncoding.DecodeString(value.Text)
		value.Text = hex.EncodeToString(data)
	}
	return value
}

// leavesKeyOut reports whether an INSERT leaves the making of its key to the database.
func (o *observer) leavesKeyOut() bool {
	key := o.declaredKey()
	return len(key) == 1 && !o.clauses.Gives(key[0], o.table.Table)
}

// insertedID returns the primary key of the one row that an INSERT wrote.
func (o *observer) insertedID() (id schema.Scalar, kind ParamType, ok bool) {
	key := o.positions(o.primaryKey())
	if len(key) != 1 || len(o.after) != 1 || o.unshown != "" {
		return id, kind, false
	}
	column, cell, draft := o.table.Column(o.columns[key[0]]), o.after[0].cells[key[0]], o.after[0].draft
	id = valueOf(cell, column)
	if draft.IsLongInteger(cell) { // whatever its column's type, on SQLite
		id.Kind = schema.Number
	}
	if column.Class == syntax.Integer {
		kind = Int64
	}
	return id, kind, !holdsBytes(column) && !draft.IsBytes(cell) && o.foundOwnRow()
}

// foundOwnRow reports whether the one row that was read after an INSERT is surely the one that it wrote.
func (o *observer) foundOwnRow() bool {
	if !o.clauses.Upsert || o.hasReturning() {
		return true
	}
	return o.clauses.Confirm() && o.clauses.FindsNoOtherRow(o.table.Table, o.uniqueKeys(), o.clauseParams())
}

// changedKeys lists the primary keys of the changed rows, for the audit line.
func (a *attempt) changedKeys() (tables []connectors.ChangedRows) {
	for _, o := range a.done {
		key, rows := o.positions(o.primaryKey()), o.after
		if len(rows) == 0 {
			rows = o.before
		}
		if len(key) == 0 || len(rows) == 0 || o.unshown == unsteady {
			continue
		}
		name := o.table.Name.String()
		i := slices.IndexFunc(tables, func(t connectors.ChangedRows) bool { return t.Table == name })
		if i < 0 {
			i, tables = len(tables), append(tables, connectors.ChangedRows{Table: name})
		}
		sortRows(rows, key)
		for _, r := range rows[:min(len(rows), connectors.MaxAuditedKeys-len(tables[i].Keys))] {
			tables[i].Keys = append(tables[i].Keys, o.keyObject(r, key))
		}
	}
	return tables
}

func (o *observer) keyObject(r row, key []int) jsontext.Value {
	members := make([]string, len(key))
	for n, i := range key {
		members[n] = string(connectors.JSONOf(textOf(o.columns[i]))) + ":" + r.draft.Published(r.cells[i])
	}
	return jsontext.Value("{" + strings.Join(members, ",") + "}")
}
