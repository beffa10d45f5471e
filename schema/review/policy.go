package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A policy treats alike all names that match the same keys. So two policies are compared on
// one name for each key that either has, one that no key matches, and the ways each could resolve.
type comparison struct {
	*differ
	old, now    *schema.Grant // old is nil for a source that the caller did not have
	keys        []string      // "" first, for the tables that no key names
	names       map[string][]policy.Name
	spelling    map[string]string
	overlapping bool // some key may overlap others
}

func (d *differ) policy(old, now *schema.Grant) {
	if old != nil && slices.EqualFunc(old.Policy.Layers, now.Policy.Layers, (*policy.Layer).SameAs) {
		return
	}
	c := &comparison{differ: d, old: old, now: now, names: map[string][]policy.Name{}, spelling: map[string]string{"": ""}}
	c.collectNames()
	first := len(d.changes)
	c.tables()
	if old != nil {
		if d.changes[first:].Count(Widened) == 0 {
			c.overlaps()
		}
		c.columns()
		c.lists()
		c.filters()
		if now.Source.Kind != schema.OpenAPI {
			c.views(d.changes[first:].Count(Widened) > 0)
		}
	}
}

func (c *comparison) bothLayers() []*policy.Layer {
	if c.old == nil {
		return c.now.Policy.Layers
	}
	return slices.Concat(c.old.Policy.Layers, c.now.Policy.Layers)
}

// playing returns a test for the table keys that are worth comparing. When a role or agent lists its tables on both
// sides, the source's other tables are hidden from it either way, and what changes for them is said of the source.
func (c *comparison) playing() func(layer *policy.Layer, key string) bool {
	listed := map[string]bool{}
	for _, g := range []*schema.Grant{c.old, c.now} {
		if g == nil {
			continue
		}
		own := g.Policy.Layers[len(g.Policy.Layers)-1]
		if !listsItsTables(own) {
			return func(*policy.Layer, string) bool { return true }
		}
		for key := range own.Tables {
			listed[tableOf(key)] = true
		}
	}
	return func(layer *policy.Layer, key string) bool {
		return layer.Level > policy.SourceLevel || listed[tableOf(key)] || policy.IsPattern(key) || layer.Tables[key].Access == policy.None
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
		for _, key := range keysOf(layer.Allowed, layer.Verbs, layer.Settable) {
			note(key)
		}
		for _, key := range keysOf(layer.Columns, layer.JSONKeys) {
			column, _, _ := strings.Cut(key, policy.Arrow)
			table, _, _ := c.now.Source.SplitColumn(column, c.now.Policy)
			note(table)
		}
	}
	c.keys = keysOf(c.spelling)
	c.overlapping = slices.ContainsFunc(c.keys, c.mayOverlap)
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

func accessOf(g *schema.Grant, n policy.Name) policy.TableRule {
	if g == nil {
		return policy.TableRule{}
	}
	rule, _ := g.Policy.Access(n)
	return rule
}

func (c *comparison) label(key string) string { return cmp.Or(c.spelling[key], "(any other)") }

func (c *comparison) tablePart() string {
	switch c.now.Source.Kind {
	case schema.OpenAPI:
		return "operation"
	case schema.Mongo:
		return "collection"
	}
	return "table"
}

func (c *comparison) tables() {
	part := c.tablePart()
	type step struct{ old, now policy.Access }
	general := map[step]bool{} // what is already said of whole groups of tables
	isGroup := func(key string) bool { return key == "" || policy.IsPattern(key) }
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
				change.At, change.Guess = now.Origin.String(), i > 0
				if i > 0 {
					change.Note = "where it is in a schema that its bare name does not lead to"
					if !name.Elsewhere {
						change.Note = "in schema " + name.Schema
					}
				}
			}
			// On Postgres, even a key that gave read may have held back a parent's write.
			mayInherit := len(said) == 0 || (!said[Widened] && c.now.Source.Kind == schema.Postgres)
			if mayInherit && key != "" && !strings.HasSuffix(key, ".*") {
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
	old, now := c.old.Policy.Keyed(name).Access, c.now.Policy.Keyed(name).Access
	higher := func(other string) bool { return accessOf(c.now, c.names[other][0]).Access > old }
	if now > old && slices.ContainsFunc(c.keys, higher) {
		change := c.add(Widened, part, c.label(key), old.String()+" by its own key", accessOf(c.now, name).Access.String()+" by default")
		change.Note, change.Guess = "if it is a partition or child table, it now has its parent's access", true
	}
}

// reaches reports whether the caller can read any table that a key matches.
func (c *comparison) reaches(g *schema.Grant, key string) bool {
	if key == "" || policy.IsPattern(key) {
		return true
	}
	readable := func(n policy.Name) bool { return accessOf(g, n).Access > policy.None }
	if c.overlapping { // a pattern may open it in a schema that no key names
		return g.Policy.Keyed(c.now.Source.Names(key, nil)[0]).Access > policy.None
	}
	return slices.ContainsFunc(c.names[key], readable) || slices.ContainsFunc(c.keys, func(other string) bool {
		return strings.HasSuffix(other, "."+key) && slices.ContainsFunc(c.names[other], readable)
	})
}

// matters reports whether a rule that changed on a table makes a difference to this caller. On a table that the
// caller never saw it makes none, unless that is a partition; so it is said once, for the layer that holds the rule.
func (c *comparison) matters(direction Direction, visibleBefore, visibleNow bool, holder *policy.Layer) bool {
	own := policy.Guardrails
	if c.subject.Role != "" {
		own = policy.RoleLevel
	} else if c.subject.Agent != "" {
		own = policy.AgentLevel
	}
	return visibleNow && (visibleBefore || direction == Widened) || !visibleBefore && !visibleNow && holder.Level >= own
}

// mattersOn is matters for a rule under a table key.
func (c *comparison) mattersOn(key string, direction Direction, holder *policy.Layer) bool {
	return c.matters(direction, c.reaches(c.old, key), c.reaches(c.now, key), holder)
}
