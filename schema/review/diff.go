package review

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Direction is where a change goes in the lattice's order.
type Direction string

const (
	// Widened is any change that is not provably one of the other two.
	Widened  Direction = "widened"
	Narrowed Direction = "narrowed"
	// Neutral has no bearing on who can do what.
	Neutral Direction = "neutral"
)

// Change is one difference between two configs. It holds no secret.
type Change struct {
	Direction Direction `json:"direction"`
	// At most one of Agent and Role is set. With neither, the change concerns the
	// source itself and the callers who are no agent, or without a Source, the gateway.
	Agent  string `json:"agent,omitempty"`
	Role   string `json:"role,omitempty"`
	Source string `json:"source,omitempty"`
	Part   string `json:"part"` // table, view, column, filter, scope, cap, token, ...
	Name   string `json:"name,omitempty"`
	Old    string `json:"old"`
	New    string `json:"new"`
	Note   string `json:"note,omitempty"`
	At     string `json:"at,omitempty"` // the line that decides in the new config
	// Gain is what the caller can now do with Name, such as read. It is set only where the schema is known.
	Gain string `json:"gain,omitempty"`
	// Guess marks a change that holds only if the schema is as its Note says.
	Guess bool `json:"-"`
}

// Changes lists what a new config does differently: the gateway, then sources, roles and agents.
type Changes []Change

// Count returns how many changes go one way.
func (cs Changes) Count(direction Direction) int {
	count := 0
	for _, c := range cs {
		if c.Direction == direction {
			count++
		}
	}
	return count
}

// DiffOptions is how both sides of a Diff should be loaded.
var DiffOptions = schema.Options{SkipSecrets: true, AssumeWidest: true, SkipTests: true}

// Diff compares two configs by what they allow. Two that are the same policy have no changes.
func Diff(before, after *schema.Resolved) Changes {
	d := &differ{before: before, after: after}
	d.gateway()
	pairs(before.Sources, after.Sources, func(s *schema.Source) string { return s.ID }, d.source)
	byID := func(a *schema.Agent) string { return a.ID }
	pairs(before.Roles, after.Roles, byID, func(id string, old, now *schema.Agent) {
		d.subject = Change{Role: id}
		d.caller("role", old, now)
	})
	pairs(before.Agents, after.Agents, byID, func(id string, old, now *schema.Agent) {
		d.subject = Change{Agent: id}
		d.caller("agent", old, now)
	})
	return d.changes
}

type differ struct {
	before, after *schema.Resolved
	changes       Changes
	subject       Change // whom the next changes concern
}

const (
	absent  = "absent"
	present = "present"
)

// pairs calls visit with the old and the new item of each id. One of them may be the zero value.
func pairs[T any](old, now []T, id func(T) string, visit func(id string, old, now T)) {
	byID := map[string][2]T{}
	for side, items := range [][]T{old, now} {
		for _, item := range items {
			pair := byID[id(item)]
			pair[side] = item
			byID[id(item)] = pair
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byID)) {
		visit(key, byID[key][0], byID[key][1])
	}
}

func keysOf[V any](sides ...map[string]V) []string {
	var keys []string
	for _, side := range sides {
		keys = slices.AppendSeq(keys, maps.Keys(side))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (d *differ) add(direction Direction, part, name, old, now string) *Change {
	c := d.subject
	c.Direction, c.Part, c.Name, c.Old, c.New = direction, part, name, cmp.Or(old, absent), cmp.Or(now, absent)
	d.changes = append(d.changes, c)
	return &d.changes[len(d.changes)-1]
}

func widenedIf(wider bool) Direction {
	if wider {
		return Widened
	}
	return Narrowed
}

// text compares a value whose every change goes one way.
func (d *differ) text(direction Direction, part, name, old, now string) {
	if old != now {
		d.add(direction, part, name, old, now)
	}
}

// secret compares a value that must not be shown.
func (d *differ) secret(direction Direction, part, name string, old, now schema.Secret) {
	if old.Reveal() != now.Reveal() {
		d.hidden(direction, part, name, concealed(old.Reveal()), concealed(now.Reveal()))
	}
}

// hidden adds a change whose two sides may look the same.
func (d *differ) hidden(direction Direction, part, name, old, now string) {
	if c := d.add(direction, part, name, old, now); old == now {
		c.Note = "it differs in a part that is not shown"
	}
}

func concealed(written string) string {
	if bare, sole := schema.WithoutFallbacks(written); sole || written == "" {
		return bare
	}
	return "(not shown)"
}

// limit compares a cap, where 0 means none.
func (d *differ) limit(part, name string, old, now float64) {
	const unbounded = 1<<53 - 1
	spell := func(value float64) string {
		if value == unbounded {
			return "unbounded"
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	if old, now = cmp.Or(old, unbounded), cmp.Or(now, unbounded); old != now {
		d.add(widenedIf(now > old), part, name, spell(old), spell(now))
	}
}

// set compares two sets. Gaining a member widens if members allow, and narrows if they restrict.
func (d *differ) set(part string, allows bool, old, now []string) {
	pairs(old, now, func(name string) string { return name }, func(name, old, now string) {
		if old == "" {
			d.add(widenedIf(allows), part, name, absent, present)
		} else if now == "" {
			d.add(widenedIf(!allows), part, name, present, absent)
		}
	})
}

// assumptions compares the references that were not read, at or below a path that both configs have.
// What such a reference holds is unknown, so any change to one may widen.
func (d *differ) assumptions(under func(keys []string) bool) {
	var sides [2]map[string]string
	for side, config := range []*schema.Resolved{d.before, d.after} {
		sides[side] = map[string]string{}
		for _, a := range config.Assumed {
			if under(a.Keys) {
				sides[side][schema.KeyPath(a.Keys...)] = a.Written.Reveal()
			}
		}
	}
	spell := map[bool]string{true: "from a reference", false: "not from a reference"}
	for _, path := range keysOf(sides[0], sides[1]) {
		if old, now := sides[0][path], sides[1][path]; old != now {
			d.hidden(Widened, "reference", path, spell[old != ""], spell[now != ""])
		}
	}
}

func (d *differ) assumptionsOf(section, id string) {
	d.assumptions(func(keys []string) bool {
		// A source's own comparison reads these as they are written.
		asWritten := len(keys) == 3 && (keys[2] == "url" || keys[2] == "spec")
		return len(keys) > 2 && keys[0] == section && keys[1] == id && !asWritten
	})
}
