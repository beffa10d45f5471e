package write

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/plain"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// cellOf describes a value that the statement gives a column. text is where it stands, if that is known.
func (p *planner) cellOf(column string, e *syntax.Expr, text tokenRange) cell {
	c := p.table.Column(column)
	if catalog.HasName(p.write.SetInPart, column) {
		return cell{given: true}
	}
	if e.Kind == syntax.Default {
		return p.defaultCell(c)
	}
	if v, ok := p.analysis.Constant(e); ok {
		return p.constantCell(c, v)
	}
	if bytes, ok := p.hexLiteral(e); ok {
		return cell{sql: splice.Text("x'" + bytes + "'"), text: syntax.ReservedPrefix + bytes, exact: holdsBytes(c, len(bytes)/2, p.dialect), given: true}
	}
	if p.write.Verb == syntax.Insert && e.Contains(p.mayReadNewRow) {
		return cell{given: true}
	}
	return cell{sql: p.tokens(text.first, text.end), given: true}
}

// mayReadNewRow reports whether a part of an INSERT's value may read the row itself. A name there can mean nothing else,
// and so may one that a subquery's own tables lack.
func (p *planner) mayReadNewRow(e *syntax.Expr) bool {
	return e.Kind == syntax.ColumnOf || (e.Query != nil && p.leavesNameToRow)
}

func (p *planner) mayLeaveNameToRow() bool {
	return p.write.Verb == syntax.Insert && p.dialect.AssignsInOrder && slices.ContainsFunc(p.Names, func(name *syntax.Expr) bool {
		ref := p.Reference(name)
		return p.table.Column(name.Name) != nil && name.Pos >= 0 && (ref == nil || ref.Relation == nil || ref.Relation == p.target)
	})
}

func (p *planner) constantCell(c *catalog.Column, v plain.Value) cell {
	scalar := p.scalarOf(v)
	null := v.Class == syntax.NullClass || (v.Param() > 0 && scalar.Kind == schema.Null)
	asksCounter := (c.Generated && scalar.Text == "0") || (c.Fresh && c.Default == "" && null)
	if asksCounter {
		return p.defaultCell(c)
	}
	if c.Generated && p.dialect.CountersFollowValues && !null && !nonZeroInteger().MatchString(scalar.Text) { // it may be stored as 0
		return cell{given: true}
	}
	if null && !c.Nullable && p.skipsConflicts() { // IGNORE may put a zero in its place
		return cell{given: true}
	}
	exact := null || p.dialect.CastsAsStored || (IsStoredAsGiven(c, scalar, p.dialect) && p.comparesAsStored(c))
	return cell{sql: v.SQL, text: identity(c, v, scalar), exact: exact, given: true, null: null}
}

var nonZeroInteger = lazy.Regexp(`^-?[1-9][0-9]*$`)

// comparesAsStored reports whether the filters surely take a predicted value as they will take the column that holds it.
func (p *planner) comparesAsStored(c *catalog.Column) bool {
	if p.dialect.CastsAsStored || p.dialect.KeepsType(c.Type, c.Class) {
		return true
	}
	return !slices.ContainsFunc(p.table.Filters, func(f *bind.Filter) bool { return slices.Contains(f.ByType, c) })
}

// identity returns a text that two constants share only if a column stores them alike, as it may not 1e2 and '1e2'.
func identity(c *catalog.Column, v plain.Value, scalar schema.Scalar) string {
	switch {
	case scalar.Text == "" || (c.Class == syntax.Integer && splice.IntegerText().MatchString(scalar.Text)):
		return scalar.Text
	case scalar.Kind == schema.String:
		return "text " + scalar.Text
	case v.Param() > 0:
		return "parameter " + scalar.Text
	}
	return "literal " + scalar.Text
}

var hexText = lazy.Regexp(`^(?i)(?:x'((?:[0-9a-f]{2})*)'|0x((?:[0-9a-f]{2})+)\b)`)

// hexLiteral returns the digits of a string of bytes. Where values have fixed types, x'ab' is bits.
func (p *planner) hexLiteral(e *syntax.Expr) (digits string, ok bool) {
	if e.Kind != syntax.Literal || e.Class != syntax.Other || e.Pos < 0 || p.dialect.CastsAsStored {
		return "", false
	}
	found := hexText().FindStringSubmatch(p.Text.SQL[e.Pos:])
	if found == nil {
		return "", false
	}
	return strings.ToLower(found[1] + found[2]), true
}

// holdsBytes reports whether a column stores so many bytes as they are, with no padding.
func holdsBytes(c *catalog.Column, count int, d *syntax.Dialect) bool {
	if d.ComparesAnything {
		return c.Class == syntax.Other
	}
	size := declaredSizeOf(c)
	return (strings.HasPrefix(c.Type, "binary(") && count == size) || (strings.HasPrefix(c.Type, "varbinary(") && count <= size)
}

// scalarOf returns what a plain literal or a parameter holds. For any other value it is null.
func (p *planner) scalarOf(v plain.Value) schema.Scalar {
	if n := v.Param(); n > 0 {
		return p.values.Params[n-1]
	}
	literal := v.Literal()
	switch {
	case literal == nil:
		return schema.Scalar{}
	case v.Class.Numeric() && literal.Scalar.Kind == schema.Null:
		return schema.Scalar{Kind: schema.Number, Text: literal.Literal}
	}
	return literal.Scalar
}

func (p *planner) omittedCell(name string) cell {
	if slices.Contains(p.filled, name) {
		return cell{sql: p.table.Pin(name), text: syntax.ReservedPrefix + name, exact: true}
	}
	return p.defaultCell(p.table.Column(name))
}

func (p *planner) defaultCell(c *catalog.Column) cell {
	switch {
	case c.Computed(): // the caller gives it a value through its inputs
		others := slices.DeleteFunc(slices.Clone(p.inserted), func(name string) bool { return p.table.Column(name) == c })
		return cell{given: catalog.HasName(p.table.ChangedWith(others), c.Name)}
	case c.Fresh || c.Default != "" || !c.Nullable:
		return cell{}
	case p.table.Triggers && catalog.HasName(p.table.FilterColumns(), c.Name): // one may fill it in
		return cell{}
	}
	return cell{sql: splice.Text("NULL"), exact: true, null: true}
}

var (
	declaredSize = lazy.Regexp(`\((\d+)`)
	// storableUUID leaves out the pairs of version and variant that a database may reject.
	storableUUID = lazy.Regexp(`^(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?([0-7][0-9a-f]{3}-?[0-9a-f]{4}|[0-9a-f]{4}-?(8[1-9a-f]|[9a-f][0-9a-f])[0-9a-f]{2})-?[0-9a-f]{12}$`)
	integerBits  = map[string]int{"tin": 8, "sma": 16, "med": 24, "int": 32, "big": 64}
)

// IsStoredAsGiven reports whether a column holds a constant with no rounding, trimming or other conversion.
func IsStoredAsGiven(c *catalog.Column, v schema.Scalar, d *syntax.Dialect) bool {
	switch {
	case v.Kind == schema.Null:
		return false
	case c.Class == syntax.Integer:
		return v.Kind == schema.Bool || (splice.IntegerText().MatchString(v.Text) && fitsInteger(c, v.Text, d))
	case d.ComparesAnything: // and stores anything, converting only what looks like a number
		return v.Kind == schema.String && (c.Class == syntax.String || !splice.LooksNumeric(v.Text))
	case v.Kind != schema.String:
		return false
	case c.Enum != nil:
		return slices.Contains(c.Enum, v.Text)
	case c.Class == syntax.Key:
		return d.CastsAsStored || storableUUID().MatchString(v.Text)
	}
	return c.Class == syntax.String && c.Collation != "" && utf8.RuneCountInString(v.Text) <= declaredSizeOf(c) && !strings.HasSuffix(v.Text, " ")
}

// declaredSizeOf returns the 20 of varchar(20), or else the least that a type of text holds.
func declaredSizeOf(c *catalog.Column) int {
	size := 255
	if declared := declaredSize().FindStringSubmatch(c.Type); declared != nil {
		size, _ = strconv.Atoi(declared[1])
	}
	return size
}

func fitsInteger(c *catalog.Column, text string, d *syntax.Dialect) bool {
	bits := integerBits[c.Type[:min(3, len(c.Type))]]
	if d.ComparesAnything {
		bits = 64
	}
	_, err := strconv.ParseInt(text, 10, bits)
	if strings.Contains(c.Type, "unsigned") {
		_, err = strconv.ParseUint(text, 10, min(bits, 63))
	}
	return err == nil
}
