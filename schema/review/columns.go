package review

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Column rules only restrict. So a rule is compared on the most general name that it matches, which
// is its own key with the stars left in: whatever covers that name covers all that the rule matches.

// unnamed is a name that only a * matches.
const unnamed = "\x00"

func (c *comparison) keysIn(part func(*policy.Layer) []string) []string {
	var keys []string
	for _, layer := range c.bothLayers() {
		keys = append(keys, part(layer)...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *comparison) columns() {
	for _, key := range c.keysIn(func(l *policy.Layer) []string { return keysOf(l.Columns) }) {
		c.column(key)
	}
	c.jsonKeys(Widened, c.old, c.now)
	c.jsonKeys(Narrowed, c.now, c.old)
}

// column compares one rule's field under each reading of the rule, since only the database knows which are real.
func (c *comparison) column(key string) {
	source := c.now.Source
	likeliest, _, _ := source.SplitColumn(key, c.now.Policy)
	said := map[Direction]bool{}
	for _, reading := range source.Kind.Readings(key) {
		name := source.Names(reading.Table, nil)[0]
		old, _ := c.old.Policy.Column(name, reading.Column)
		now, _ := c.now.Policy.Column(name, reading.Column)
		direction, holder := Widened, old.Layer
		if now.Within(old) {
			direction, holder = Narrowed, now.Layer
		}
		if old.Shows() == now.Shows() || said[direction] {
			continue
		}
		var note string
		if reading.Table != likeliest {
			if direction == Narrowed || !c.mayReach(name) {
				continue
			}
			note = "if " + reading.Table + " is the whole name of a collection or operation"
		} else if !c.mattersOn(reading.Table, direction, holder) {
			continue
		}
		said[direction] = true
		change := c.add(direction, "column", key, old.Shows(), now.Shows())
		change.At, change.Note, change.Guess = now.Origin.String(), note, note != ""
	}
}

func (c *comparison) mayReach(name policy.Name) bool {
	return policy.IsPattern(name.Table) || accessOf(c.now, name).Access > policy.None
}

// jsonKeys reports the keys inside JSON values that one side removes and the other does not.
func (c *comparison) jsonKeys(direction Direction, removes, other *schema.Grant) {
	said := map[string]bool{}
	for _, layer := range removes.Policy.Layers {
		for _, key := range keysOf(layer.JSONKeys) {
			rule := layer.JSONKeys[key]
			if said[key] || isRedactedKey(removes.Source, rule) {
				continue
			}
			columnKey, _, _ := strings.Cut(key, policy.Arrow)
			shows := func(at schema.ColumnOf) bool {
				return !hidesKey(other, other.Source.Names(at.Table, nil)[0], at.Column, rule.JSONKey()) && c.mattersOn(at.Table, direction, layer)
			}
			if !slices.ContainsFunc(removes.Source.Kind.Readings(columnKey), shows) {
				continue
			}
			said[key] = true
			if direction == Widened {
				c.add(direction, "column", key, "none", "read")
			} else {
				c.add(direction, "column", key, "read", "none").At = rule.Origin.String()
			}
		}
	}
}

// isRedactedKey reports whether the rule comes from redact.columns, which is compared and shown by itself.
func isRedactedKey(source *schema.Source, rule policy.ColumnRule) bool {
	return rule.Optional && slices.Contains(source.Redact.Keys, rule.JSONKey())
}

func hidesKey(g *schema.Grant, table policy.Name, column, key string) bool {
	whole, _ := g.Policy.Column(table, column)
	return whole.Or(g.Policy.JSONKey(table, column, key)).Within(policy.ColumnRule{Visibility: policy.Masked})
}
