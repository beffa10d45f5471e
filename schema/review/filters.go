package review

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A condition is a row filter, told apart from others by what it lets through.
type condition struct {
	policy.Filter
	layer *policy.Layer
}

var subquery = lazy.Regexp(`(?i)\b(?:select|table)\b|\bin\s*[^\s(]`)

// conditions returns the filters on a table. A role's or agent's subquery sees only the rows that
// the layers above let through, and under NOT IN fewer of those mean more; so theirs count as part of it.
func conditions(g *schema.Grant, n policy.Name) map[string]condition {
	found := map[string]condition{}
	for i, layer := range g.Policy.Layers {
		for _, filter := range layer.RowFilters(n) {
			identity := strings.TrimSpace(filter.Text)
			if layer.Level > policy.SourceLevel && g.Source.Kind.SQL() && subquery().MatchString(identity) {
				for _, above := range g.Policy.Layers[:i] {
					for _, key := range keysOf(above.Filters) {
						for _, other := range above.Filters[key] {
							identity += "\x00" + key + "\x00" + strings.TrimSpace(other.Text) + "\x00" + strings.Join(keysOf(above.Unfiltered), "\x00")
						}
					}
				}
			}
			found[identity] = condition{filter, layer}
		}
	}
	return found
}

func (c *comparison) filters() {
	if !slices.ContainsFunc(c.bothLayers(), func(l *policy.Layer) bool { return len(l.Filters) > 0 }) {
		return
	}
	type sides [2]map[string]condition // lost and gained
	byLabel := map[string]sides{}
	for _, key := range c.keys {
		for _, name := range c.names[key] {
			on := sides{conditions(c.old, name), conditions(c.now, name)}
			mayRead := func(g *schema.Grant) bool {
				return key == "" || accessOf(g, name).Access > policy.None || (c.overlapping && c.reaches(g, key))
			}
			before, now := mayRead(c.old), mayRead(c.now)
			for side, direction := range []Direction{Widened, Narrowed} {
				for identity, filter := range on[side] {
					if _, kept := on[1-side][identity]; kept || !c.matters(direction, before, now, filter.layer) {
						continue
					}
					// A filter that changed on all that its own key matches is reported once, under that key.
					label := c.label(key)
					other := []*schema.Grant{c.now, c.old}[side]
					if _, elsewhere := conditions(other, c.now.Source.Names(strings.ToLower(filter.Key), nil)[0])[identity]; !elsewhere {
						label = strings.ToLower(filter.Key)
					}
					if byLabel[label][0] == nil {
						byLabel[label] = sides{{}, {}}
					}
					byLabel[label][side][identity] = filter
				}
			}
		}
	}
	for _, label := range keysOf(byLabel) {
		var texts [2][]string
		var at policy.Origin
		for side, filters := range byLabel[label] {
			for _, identity := range keysOf(filters) {
				if texts[side] = append(texts[side], strings.TrimSpace(filters[identity].Text)); side == 1 {
					at = filters[identity].Origin
				}
			}
		}
		change := c.add(widenedIf(len(texts[0]) > 0), "filter", label, strings.Join(texts[0], " AND "), strings.Join(texts[1], " AND "))
		if change.At = at.String(); change.Old == change.New {
			change.Note = "its subquery reads rows that another layer now filters differently"
		}
	}
}
