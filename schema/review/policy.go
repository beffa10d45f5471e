package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A policy treats alike all names that match the same keys. So two policies are compared on
// one name for each key that either has, one that no key matches, and the ways each could resolve.
type comparison struct {
	*differ
	old, now *schema.Grant // old is nil for a source that the caller did not have
	keys     []string      // "" first, for the tables that no key names
	names    map[string][]schema.Name
	spelling map[string]string
}

func (d *differ) policy(old, now *schema.Grant) {
	if old != nil && slices.EqualFunc(old.Policy.Layers, now.Policy.Layers, (*schema.Layer).SameAs) {
		return
	}
	c := &comparison{differ: d, old: old, now: now, names: map[string][]schema.Name{}, spelling: map[string]string{"": ""}}
	c.collectNames()
	first := len(d.changes)
	c.tables()
	if old != nil {
		c.columns()
		c.filters()
		if now.Source.Kind != schema.OpenAPI {
			c.views(d.changes[first:].Count(Widened) > 0)
		}
	}
}

func (c *comparison) bothLayers() []*schema.Layer {
	if c.old == nil {
		return c.now.Policy.Layers
	}
	return slices.Concat(c.old.Policy.Layers, c.now.Policy.Layers)
}

// playing returns a test for the table keys that are worth comparing. When a role or agent lists its tables on both
// sides, the source's other tables are hidden from it either way, and what changes for them is said of the source.
func (c *comparison) playing() func(layer *schema.Layer, key string) bool {
	listed := map[string]bool{}
	for _, g := range []*schema.Grant{c.old, c.now} {
		if g == nil {
			continue
		}
		own := g.Policy.Layers[len(g.Policy.Layers)-1]
		if !listsItsTables(own) {
			return func(*schema.Layer, string) bool { return true }
		}
		for key := range own.Tables {
			listed[tableOf(key)] = true
		}
	}
	return func(layer *schema.Layer, key string) bool {
		return layer.Level > schema.SourceLevel || listed[tableOf(key)] || tableOf(key) == "*" || layer.Tables[key].Access == schema.None
	}
}

func tableOf(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

func (c *comparison) collectNames() {
	inPlay := c.playing()
	note := func(key string) {
		if _, ok := c.spelling[key]; !ok && key != "*" {
			c.spelling[key] = key
		}
	}
	for _, layer := range c.bothLayers() {
		for key, rule := range layer.Tables {
			if key != "*" && inPlay(layer, key) {
				c.spelling[key] = rule.Key
			}
		}
		for _, key := range slices.Concat(keysOf(layer.Filters), keysOf(layer.Unfiltered)) {
			note(key)
		}
		for _, rule := range layer.Columns {
			table, _, _ := c.now.Source.SplitColumn(rule.Key, c.now.Policy)
			note(table)
		}
	}
	c.keys = keysOf(c.spelling)
	var wholeSchemas []string
	for _, key := range c.keys {
		if name, ok := strings.CutSuffix(key, ".*"); ok {
			wholeSchemas = append(wholeSchemas, name)
		}
	}
	for _, key := range c.keys {
		c.names[key] = c.now.Source.Names(key, wholeSchemas)
	}
}

func accessOf(g *schema.Grant, n schema.Name) schema.TableRule {
	if g == nil {
		return schema.TableRule{}
	}
	rule, _ := g.Policy.Access(n)
	return rule
}

func (c *comparison) label(key string) string { return cmp.Or(c.spelling[key], "(any other)") }

func (c *comparison) tables() {
	part := cmp.Or(map[schema.Kind]string{schema.OpenAPI: "operation", schema.Mongo: "collection"}[c.now.Source.Kind], "table")
	type step struct{ old, now schema.Access }
	general := map[step]bool{} // what is already said of whole groups of tables
	isGroup := func(key string) bool { return key == "" || strings.HasSuffix(key, ".*") }
	for _, groups := range []bool{true, false} {
		for _, key := range c.keys {
			if isGroup(key) != groups {
				continue
			}
			said := map[Direction]bool{}
			for i, name := range c.names[key] {
				old, now := accessOf(c.old, name), accessOf(c.now, name)
				direction, s := widenedIf(now.Access > old.Access), step{old.Access, now.Access}
				if old.Access == now.Access || said[direction] || i > 0 && general[s] {
					continue
				}
				said[direction], general[s] = true, general[s] || groups
				change := c.add(direction, part, c.label(key), old.Access.String(), now.Access.String())
				if change.At = now.Origin.String(); i > 0 {
					change.Note = "where it is in a schema that its bare name does not lead to"
					if !name.Elsewhere {
						change.Note = "in schema " + name.Schema
					}
				}
			}
			if len(said) == 0 && !groups {
				c.liftedKey(part, key)
			}
		}
	}
}

// liftedKey flags a key that went although it seemed to say nothing. On a partition, a child
// table or a shadow table it did: without the key, such a table has its parent's access.
func (c *comparison) liftedKey(part, key string) {
	kind := c.now.Source.Kind
	if c.old == nil || kind != schema.Postgres && kind != schema.SQLite {
		return
	}
	name := c.names[key][0]
	old, now := c.keyedAccess(c.old, name), c.keyedAccess(c.now, name)
	higher := func(other string) bool { return accessOf(c.now, c.names[other][0]).Access > old }
	if now > old && slices.ContainsFunc(c.keys, higher) {
		change := c.add(Widened, part, c.label(key), old.String()+" by its own key", accessOf(c.now, name).Access.String()+" by default")
		change.Note = "if it is a partition or child table, it now has its parent's access"
	}
}

// keyedAccess is the lowest key that matches a table, whatever the defaults.
func (c *comparison) keyedAccess(g *schema.Grant, n schema.Name) schema.Access {
	lowest := schema.Write
	for _, layer := range g.Policy.Layers {
		if rule := layer.Access(n); rule.Key != "" {
			lowest = min(lowest, rule.Access)
		}
	}
	return lowest
}

// reaches reports whether the caller can read any table that a key matches.
func (c *comparison) reaches(g *schema.Grant, key string) bool {
	if key == "" || strings.HasSuffix(key, "*") {
		return true
	}
	readable := func(n schema.Name) bool { return accessOf(g, n).Access > schema.None }
	return slices.ContainsFunc(c.names[key], readable) || slices.ContainsFunc(c.keys, func(other string) bool {
		return strings.HasSuffix(other, "."+key) && slices.ContainsFunc(c.names[other], readable)
	})
}

// matters reports whether a rule that changed on a table makes a difference to this caller. On a table that the
// caller never saw it makes none, unless that is a partition; so it is said once, for the layer that holds the rule.
func (c *comparison) matters(direction Direction, visibleBefore, visibleNow bool, holder *schema.Layer) bool {
	own := schema.Guardrails
	if c.subject.Role != "" {
		own = schema.RoleLevel
	} else if c.subject.Agent != "" {
		own = schema.AgentLevel
	}
	return visibleNow && (visibleBefore || direction == Widened) || !visibleBefore && !visibleNow && holder.Level >= own
}

func (c *comparison) columns() {
	keys := map[string]bool{}
	for _, layer := range c.bothLayers() {
		for _, rule := range layer.Columns {
			keys[rule.Key] = true
		}
	}
	for _, key := range keysOf(keys) {
		c.column(key)
	}
}

// column compares one rule's field under each reading of the rule, since only the database knows which are real.
func (c *comparison) column(key string) {
	source := c.now.Source
	likeliest, _, _ := source.SplitColumn(key, c.now.Policy)
	said := map[Direction]bool{}
	for _, reading := range source.Kind.Readings(key) {
		name := source.Names(reading.Table, nil)[0]
		old, oldLayer := c.old.Visibility(name, reading.Column)
		now, nowLayer := c.now.Visibility(name, reading.Column)
		direction, holder := Widened, oldLayer
		if now.Visibility < old.Visibility {
			direction, holder = Narrowed, nowLayer
		}
		if old.Visibility == now.Visibility || said[direction] {
			continue
		}
		var note string
		if reading.Table != likeliest {
			if direction == Narrowed || accessOf(c.now, name).Access == schema.None {
				continue
			}
			note = "if " + reading.Table + " is the whole name of a collection or operation"
		} else if !c.matters(direction, c.reaches(c.old, reading.Table), c.reaches(c.now, reading.Table), holder) {
			continue
		}
		said[direction] = true
		change := c.add(direction, "column", key, old.Visibility.String(), now.Visibility.String())
		change.At, change.Note = now.Origin.String(), note
	}
}
