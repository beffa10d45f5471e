package inspect

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A View answers for one class of grants about the tables that an audit log names.
// It keeps only what the policy's keys do not hide, so a fleet's views stay small.
type View struct {
	grant  *schema.Grant
	all    map[string]*connectors.Resource // under the source's own grant; nil if the schema is unknown
	opened map[string]*connectors.Resource
}

// View returns the view of a grant's class.
func (in *Inspector) View(ctx context.Context, g *schema.Grant) (*View, error) {
	s := in.sources[g.Source]
	if known := s.views[ClassOf(g)]; known != nil {
		return known, nil
	}
	v := &View{grant: g, opened: map[string]*connectors.Resource{}}
	if s.basis != Unknown {
		seen, err := in.Inspect(ctx, g)
		if err != nil {
			return nil, err
		}
		for r := range seen.All() {
			if rule, _ := g.Policy.Access(r.Name); rule.Access > policy.None || r.Access > policy.None {
				v.opened[r.Name.String()] = new(*r)
			}
		}
		if v.all, err = in.everything(ctx, g.Source); err != nil {
			return nil, err
		}
	}
	if s.views == nil {
		s.views = map[Class]*View{}
	}
	s.views[ClassOf(g)] = v
	return v, nil
}

func (in *Inspector) everything(ctx context.Context, src *schema.Source) (map[string]*connectors.Resource, error) {
	s := in.sources[src]
	if s.byName != nil {
		return s.byName, nil
	}
	own, err := in.Inspect(ctx, src.Grant)
	if err != nil {
		return nil, err
	}
	s.byName = map[string]*connectors.Resource{}
	for r := range own.All() {
		s.byName[r.Name.String()] = r
	}
	return s.byName, nil
}

// KnowsSchema is false for a view that has only the policy's keys to go by.
func (v *View) KnowsSchema() bool { return v.all != nil }

// Table is a table as a View shows it.
type Table struct {
	connectors.Resource
	// Known says that the schema has it. If not, it is judged by the policy's keys.
	Known  bool
	policy *policy.Policy
}

// Table takes a name as the audit log spells it.
func (v *View) Table(logged string) Table {
	p := v.grant.Policy
	if r := v.opened[logged]; r != nil {
		return Table{*r, true, p}
	}
	if r := v.all[logged]; r != nil {
		return Table{connectors.Resource{Name: r.Name, Kind: r.Kind}, true, p}
	}
	return Table{byKeys(p, connectors.Resource{Name: spelledName(v.grant.Source, logged, p)}), false, p}
}

// Reread judges a table that the schema does not place as if its bare name led to it, as it does on some search paths.
func (t Table) Reread() Table {
	name := t.Name
	name.Elsewhere = false
	return Table{byKeys(t.policy, connectors.Resource{Name: name}), false, t.policy}
}

// Why names the rule behind the table's access.
func (t Table) Why() string { return Why(t.policy, &t.Resource) }

// Column returns the rule on a column, and whether the schema lists that column.
func (t Table) Column(name string) (policy.ColumnRule, bool) {
	if i := slices.IndexFunc(t.Fields, func(f connectors.Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return t.Fields[i].ColumnRule, true
	}
	rule, _ := t.policy.Column(t.Name, name)
	return rule, false
}
