package review

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Two patterns can overlap in tables that neither key stands for: pub_* and *_secret, say. A change
// may then open such a table although each key's own name has the access that it had. No table
// opens unless some layer by itself gives more, so where patterns may overlap, that counts as widening.

// mayOverlap reports whether a key is a pattern other than a whole schema, under which each key is compared.
func (c *comparison) mayOverlap(key string) bool {
	if kind := c.now.Source.Kind; kind.SQL() && kind != schema.SQLite {
		key = strings.TrimSuffix(key, ".*")
	}
	return key != "*" && policy.IsPattern(key)
}

func (c *comparison) overlaps() {
	opensByPattern := slices.ContainsFunc(c.now.Policy.Layers, func(layer *policy.Layer) bool {
		for key, rule := range layer.Tables {
			if rule.Access > policy.None && c.mayOverlap(key) {
				return true
			}
		}
		return false
	})
	for _, key := range c.keys {
		if !opensByPattern && !c.mayOverlap(key) {
			continue
		}
		for _, name := range c.names[key] {
			if old, now, rises := c.risesInALayer(name); rises {
				change := c.add(Widened, c.tablePart(), c.label(key), old.String(), now.String())
				change.Note, change.Guess = "in its own layer, which may open a name that other keys match too", true
				return
			}
		}
	}
}

// risesInALayer reports whether the layers of some level give a name more than they did, by key or by default.
func (c *comparison) risesInALayer(name policy.Name) (old, now policy.Access, rises bool) {
	ceiling := c.now.Policy.Keyed(name).Access
	for level := policy.Guardrails; level <= policy.AgentLevel; level++ {
		for _, rule := range []func(*policy.Layer, policy.Name) policy.TableRule{(*policy.Layer).Keyed, (*policy.Layer).Access} {
			given := func(g *schema.Grant) policy.Access {
				lowest := policy.Write
				for _, layer := range g.Policy.Layers {
					if layer.Level == level {
						lowest = min(lowest, rule(layer, name).Access)
					}
				}
				return lowest
			}
			old, now = given(c.old), min(given(c.now), ceiling)
			if !c.now.Policy.MayWrite() {
				now = min(now, policy.Read)
			}
			if now > old {
				return old, now, true
			}
		}
	}
	return old, now, false
}
