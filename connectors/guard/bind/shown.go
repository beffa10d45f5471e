package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// ShowsAsStored reports whether the caller gets the column's own value, whole.
func (c *Column) ShowsAsStored() bool {
	return c.Visibility == policy.Visible && len(c.HiddenKeys) == 0
}

// KeyPatterns returns the JSON keys that are removed from the column.
func (c *Column) KeyPatterns() []string {
	var keys []string
	for _, rule := range c.HiddenKeys {
		keys = append(keys, rule.JSONKey())
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A dialect builds a mask as text. These stand in it for what is no text, and no name or key can hold them.
const (
	hole       = "\x00"
	columnHole = hole + "column" + hole
	innerHole  = hole + "inner" + hole
	outerHole  = hole + "outer" + hole
)

// SQL returns what the caller gets of the column of a row.
func (c *Column) SQL(d *syntax.Dialect) splice.Fragment {
	column := splice.Column(d.Quote(c.Name))
	var text string
	switch {
	case c.ShowsAsStored():
		return column
	case c.Visibility == policy.Visible:
		text = d.WithoutKeys(columnHole, cmp.Or(c.BaseType, c.Type), c.Class, c.KeyPatterns())
	case c.Mask.Form() == policy.Redact:
		text = "'" + connectors.Mask + "'" + d.TextCast
	default:
		masked := syntax.Masked{Column: columnHole, Type: cmp.Or(c.BaseType, c.Type), Collation: c.Collation, Class: c.Class, Inner: innerHole, Outer: outerHole}
		text = d.Mask(c.Mask.Form(), masked)
	}
	var sql splice.Fragment
	for i, part := range strings.Split(text, hole) {
		switch {
		case i%2 == 0:
			sql = append(sql, splice.Piece{Text: part})
		case part == "column":
			sql = append(sql, column...)
		case part == "inner":
			sql = append(sql, splice.Piece{Value: &splice.Value{Pad: splice.InnerPad}})
		default:
			sql = append(sql, splice.Piece{Value: &splice.Value{Pad: splice.OuterPad}})
		}
	}
	return sql
}

// settleKeys masks a column whose hidden keys cannot be removed: its type is none that the database reads as JSON,
// or a mask would be computed from all of it.
func (c *Column) settleKeys(d *syntax.Dialect) {
	removable := c.Visibility == policy.Visible && d.WithoutKeys(columnHole, c.Type, c.Class, nil) != ""
	if len(c.HiddenKeys) == 0 || removable {
		return
	}
	if c.Visibility == policy.Visible {
		rule := c.HiddenKeys[0]
		c.Rule, c.Why = rule.Key, policy.ReasonOf(rule.Layer, rule.Origin)
	}
	c.Visibility, c.Mask = policy.Masked, policy.Redact
}
