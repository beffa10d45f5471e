package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Reach is what a view's definition, or a table's row security, reads, whatever the policy.
type Reach struct {
	Tables    []*catalog.Table
	Columns   map[*catalog.Column]bool // nil: any of them
	Functions []Call                   // those that are not pure
	Gates     []Gate                   // what decides its rows
	KeepsRows bool                     // it has one table and no condition, so whatever it reads, it shows
	Inlines   bool                     // it reads a user-defined table function, whose conditions become its own
	Unseen    bool                     // it may read columns that the database account cannot see
	Opaque    bool                     // the definition is unknown or unreadable, so it could read anything
	Turns     Turns
}

// Turns says what a view makes of the order in which it meets its rows.
type Turns struct {
	Told      bool // it calls a function whose values tell the order of its calls
	Draws     bool // it draws from the session's random series
	ShowOrder bool // its values may depend on that order, so sorting them is no help
	Sorted    bool // it has an ORDER BY, which sorting its rows again would undo
}

// Call is a function that some SQL may run.
type Call struct {
	Schema, Name string
	Kind         catalog.FunctionKind
}

const maxViewDepth = 64

type layerAndView struct {
	layer *policy.Layer
	view  *catalog.Table
}

// A reached is something that a layer restricts. The zero value is nothing.
type reached struct {
	what   string // for the operator: it reads users.ssn
	origin policy.Origin
	doubt  string // why the reach is not known, in words that name nothing hidden
}

func (g *Binder) restrictView(b *Table) {
	reaches := func(layer *policy.Layer) bool { return g.reach(layer, b.Table, 0).what != "" }
	b.Opened = slices.ContainsFunc(g.Policy.Layers, reaches)
	sources := g.WithSources(nil, b.Table)
	opensSomeRows := b.Opened && slices.ContainsFunc(sources, g.maySelectRows)
	b.selectsRows = !b.Virtual() && (opensSomeRows || (slices.ContainsFunc(sources, g.inlinesFunction) && g.HidesAnything()))
	layer := g.Policy.ViewHiddenBy(b.Name, reaches)
	if layer == nil {
		return
	}
	found := g.reach(layer, b.Table, 0)
	b.hide(cause{layer: layer, origin: found.origin,
		advice: " It is a view that may reach restricted data, so the policy must list it by name." + found.doubt,
		reason: fmt.Sprintf("it is a view that may reach what %s restricts, as %s; list it by name there to open it", layer.Name, found.what)})
}

func (g *Binder) maySelectRows(t *catalog.Table) bool { return t.View && !g.reader.Reach(t).KeepsRows }

func (g *Binder) inlinesFunction(t *catalog.Table) bool { return t.View && g.reader.Reach(t).Inlines }

// reach finds something that a view reads, at any depth, and that the layer restricts.
func (g *Binder) reach(layer *policy.Layer, view *catalog.Table, depth int) reached {
	if known, ok := g.reaches.Load(layerAndView{layer, view}); ok {
		return known.(reached)
	}
	found := g.unknownReach(layer, view, depth)
	if found.what == "" && depth <= maxViewDepth {
		found = g.knownReach(layer, g.reader.Reach(view), depth)
	}
	g.reaches.Store(layerAndView{layer, view}, found)
	return found
}

func (g *Binder) knownReach(layer *policy.Layer, reads *Reach, depth int) reached {
	for _, t := range reads.Tables {
		found := g.restriction(layer, t, reads.Columns)
		if found.what == "" && t.View {
			found = g.reach(layer, t, depth+1)
		}
		if found.what != "" {
			return found
		}
	}
	return reached{}
}

// unknownReach says why a view could read anything, if the layer restricts anything.
func (g *Binder) unknownReach(layer *policy.Layer, view *catalog.Table, depth int) reached {
	reads, name := g.reader.Reach(view), view.Name.Table
	restricts := layer.RestrictsAnything()
	var why, doubt string
	switch {
	case depth > maxViewDepth:
		why, restricts = "its views are nested too deep to follow", true
	case reads.Opaque && view.Definition != "":
		// The source always restricts the system tables, which are among the names that the catalog lacks.
		why = "the definition of " + name + " reads a system table, or has SQL that the gateway cannot follow"
		restricts = restricts || layer.Level == policy.SourceLevel
	case reads.Opaque:
		cause := cmp.Or(view.Unreadable, "it is a foreign table or a virtual one, or the account may not see it")
		why, doubt = "the definition of "+name+" is unknown ("+cause+")", " Its definition is unknown: "+cause+"."
	case reads.Unseen && (layer.HidesColumns() || len(layer.JSONKeys) > 0):
		why = name + " reads a column that the database account has no privilege on"
	default:
		unknown := func(c Call) bool { return c.Kind != catalog.UserFunction || !g.vouchesFor(layer, c.Schema, c.Name) }
		if i := slices.IndexFunc(reads.Functions, unknown); i >= 0 {
			why = name + " calls " + reads.Functions[i].Name + ", which may read any table"
			doubt = " It calls a function, which may read any table."
		}
	}
	if why == "" || !restricts {
		return reached{}
	}
	return reached{what: why, origin: layer.FirstRestriction(), doubt: doubt}
}

// restriction finds a rule by which the layer hides the table, any of its rows, or one of these columns (nil: any).
func (g *Binder) restriction(layer *policy.Layer, t *catalog.Table, columns map[*catalog.Column]bool) reached {
	reads := "it reads " + t.Name.Table
	if g.restrictsOwner(layer, t) {
		return reached{what: reads, origin: g.restriction(layer, t.Owner, nil).origin}
	}
	if rule, split := splitByHidden(layer, t); split {
		return reached{what: reads, origin: rule.Origin}
	}
	for _, member := range append(t.Descendants(), t) {
		if rule := inherited(member, layer.Access, layer.Keyed); rule.Access == policy.None {
			return reached{what: reads, origin: rule.Origin}
		}
		if filters := rowFilters(layer, member); len(filters) > 0 {
			return reached{what: reads, origin: filters[0].Origin}
		}
	}
	rules := layerColumns(layer, t.Kin())
	for _, c := range t.Columns {
		if columns != nil && !columns[c] {
			continue
		}
		if rule, hidden := rules.hiding(c); hidden {
			return reached{what: reads + "." + c.Name, origin: rule.Origin}
		}
	}
	return reached{}
}

// restrictsOwner reports whether t is the shadow table of one that the layer restricts in any way.
func (g *Binder) restrictsOwner(layer *policy.Layer, t *catalog.Table) bool {
	return t.Owner != nil && (g.restriction(layer, t.Owner, nil).what != "" || g.reach(layer, t.Owner, 0).what != "")
}

// MayReadUnseen reports whether t is a view that may read more than WithSources lists.
func (g *Binder) MayReadUnseen(t *catalog.Table) bool {
	if !t.View {
		return false
	}
	reads := g.reader.Reach(t)
	return reads.Opaque || slices.ContainsFunc(reads.Functions, func(c Call) bool { return g.Catalog.MayReadTables(c.Schema, c.Name) })
}

// Turns returns those of a view, and none for a table.
func (g *Binder) Turns(t *catalog.Table) Turns {
	if !t.View {
		return Turns{}
	}
	return g.reader.Reach(t).Turns
}

// WithSources appends t and, if it is a view, all that it reads.
func (g *Binder) WithSources(tables []*catalog.Table, t *catalog.Table) []*catalog.Table {
	if slices.Contains(tables, t) {
		return tables
	}
	tables = append(tables, t)
	if t.View {
		for _, source := range g.reader.Reach(t).Tables {
			tables = g.WithSources(tables, source)
		}
	}
	return tables
}
