package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A view over something restricted is hidden unless every layer that restricts it lists the view
// by name. Without the database any name may be such a view, so listing one, or moving a
// restriction to a layer that lists one, may open it even though no table's access changes.

func (c *comparison) views(alreadyWidened bool) {
	for _, side := range []struct {
		direction Direction
		from, to  *schema.Grant
		old, now  string
	}{{Widened, c.old, c.now, "hidden", "open"}, {Narrowed, c.now, c.old, "open", "hidden"}} {
		// A restriction that comes or goes takes views with it, which needs no line of its own.
		names := c.openedViews(side.from, side.to, side.direction == Widened && !alreadyWidened)
		if len(names) == 0 {
			continue
		}
		const mostShown = 10
		name := strings.Join(names[:min(len(names), mostShown)], ", ")
		if len(names) > mostShown {
			name += fmt.Sprintf(" and %d more", len(names)-mostShown)
		}
		change := c.add(side.direction, "view", name, side.old, side.now)
		change.Note, change.Guess = "if it is a view over restricted data, which only a listing by name opens", true
	}
}

// openedViews returns the readable names which, if they are views, `from` may hide while `to` shows them.
func (c *comparison) openedViews(from, to *schema.Grant, withMovedRestrictions bool) []string {
	type question struct {
		hider    *policy.Layer
		unlisted uint // which layers of `to` do not list the view, a bit for each
	}
	answers := map[question]bool{}
	var opened []string
	for _, key := range c.keys {
		opens := func(view policy.Name) bool {
			if accessOf(from, view).Access == policy.None || accessOf(to, view).Access == policy.None {
				return false
			}
			var unlisted []*policy.Layer
			var which uint
			for i, layer := range to.Policy.Layers {
				if !layer.Lists(view) {
					unlisted, which = append(unlisted, layer), which|1<<i
				}
			}
			if len(unlisted) == len(to.Policy.Layers) {
				return false
			}
			return slices.ContainsFunc(from.Policy.Layers, func(hider *policy.Layer) bool {
				sameLevel := func(l *policy.Layer) bool { return l.Level == hider.Level }
				lists := func(l *policy.Layer) bool { return sameLevel(l) && l.Lists(view) }
				if hider.Lists(view) || !withMovedRestrictions && !slices.ContainsFunc(to.Policy.Layers, lists) {
					return false
				}
				// A source always restricts something: system tables, and the functions that it does not list.
				if hider.Level == policy.SourceLevel && !slices.ContainsFunc(unlisted, sameLevel) {
					return true
				}
				q := question{hider, which}
				if _, known := answers[q]; !known {
					answers[q] = c.escapes(hider, to.Policy.Layers, unlisted)
				}
				return answers[q]
			})
		}
		if key != "" && slices.ContainsFunc(c.names[key], opens) {
			opened = append(opened, c.label(key))
		}
	}
	return opened
}

// escapes reports whether hider restricts something that all still restricts, but not through the unlisted layers.
func (c *comparison) escapes(hider *policy.Layer, all, unlisted []*policy.Layer) bool {
	if slices.ContainsFunc(unlisted, func(l *policy.Layer) bool { return hider.SameAs(l) }) {
		return false
	}
	escaped := func(restricts func(*policy.Layer) bool) bool {
		return restricts(hider) && slices.ContainsFunc(all, restricts) && !slices.ContainsFunc(unlisted, restricts)
	}
	kind := c.now.Source.Kind
	var names []policy.Name
	for _, key := range c.keys {
		names = append(names, c.names[key]...)
	}
	var columns []string
	if len(hider.Allowed) > 0 {
		columns = append(columns, unnamed)
		for _, layer := range unlisted {
			for _, list := range layer.Allowed {
				columns = append(columns, list.Names...)
			}
		}
	}
	for _, key := range keysOf(hider.Columns, hider.JSONKeys) {
		columnKey, jsonKey, inside := strings.Cut(key, policy.Arrow)
		for i, reading := range kind.Readings(columnKey) {
			if inside && !kind.SQL() {
				reading.Column += "." + jsonKey
			}
			columns = append(columns, reading.Column)
			if i > 0 {
				names = append(names, c.now.Source.Names(reading.Table, nil)...)
			}
		}
	}
	for _, name := range names {
		wholeRows := func(l *policy.Layer) bool { return l.HidesRows(name) }
		if escaped(wholeRows) {
			return true
		}
		for _, column := range columns {
			if escaped(func(l *policy.Layer) bool { return wholeRows(l) || l.HidesPartOf(name, column) }) {
				return true
			}
		}
	}
	return false
}
