package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Access is ordered: the meet of two is the lower.
type Access uint8

const (
	None Access = iota
	Read
	Write
)

func (a Access) String() string { return [...]string{"none", "read", "write"}[a] }

// TableRule is one key of policy.tables, or a layer's default.
type TableRule struct {
	Key    string // as written; empty when the layer's default decided
	Access Access
	Origin Origin
	Layer  *Layer
}

// String words the rule for a message.
func (r TableRule) String() string {
	if r.Key == "" {
		return fmt.Sprintf("the default access of %s is %s", r.Layer.Name, r.Access)
	}
	return fmt.Sprintf("%q is %s in %s", r.Key, r.Access, r.Layer.Name)
}

// Or returns the lower of two rules. Of two that give the same, the outer one is the cause.
func (r TableRule) Or(other TableRule) TableRule {
	switch {
	case other.Layer == nil:
		return r
	case r.Layer == nil, other.Access < r.Access:
		return other
	case other.Access == r.Access && other.Layer.Level < r.Layer.Level:
		return other
	}
	return r
}

// Access returns the effective access to n, as the rule that decided it and that rule's layer.
func (p *Policy) Access(n Name) (TableRule, *Layer) {
	rule := p.rules.access(n, p.Layers)
	return rule, rule.Layer
}

// Access returns what the layer gives by itself: the lowest key that matches n, else its default.
func (l *Layer) Access(n Name) TableRule { return l.own.access(n, []*Layer{l}) }

// Keyed returns the lowest key that matches n, whatever the defaults. With no such key it gives Write and has no Layer.
func (p *Policy) Keyed(n Name) TableRule { return p.rules.lowestKey(n.lower()) }

// Keyed is Policy.Keyed for the layer by itself.
func (l *Layer) Keyed(n Name) TableRule { return l.own.lowestKey(n.lower()) }

func (x *index) lowestKey(name lowered) TableRule {
	lowest := TableRule{Access: Write}
	for _, rule := range x.tables.on(name) {
		lowest = lowest.Or(rule)
	}
	return lowest
}

// access is the met bound of the keys that match a table, under the default of each layer that does not list it.
func (x *index) access(n Name, layers []*Layer) TableRule {
	name := n.lower()
	decided := x.lowestKey(name)
	for _, layer := range slices.Backward(layers) {
		fallback := TableRule{Access: layer.Default, Origin: layer.DefaultOrigin, Layer: layer}
		boundsNothing := layer.Default == Write && decided.Layer != nil
		switch {
		case n.System && layer.Level == SourceLevel && !layer.opensSystem(name):
			fallback.Access = None
			decided = decided.Or(fallback)
		case !boundsNothing && !layer.covers(name):
			decided = decided.Or(fallback)
		}
	}
	return decided
}

// covers reports whether some key of the layer takes the place of its default.
func (l *Layer) covers(name lowered) bool {
	for key := range l.own.tables.on(name) {
		if name.opens(key) {
			return true
		}
	}
	return false
}

func (l *Layer) opensSystem(name lowered) bool {
	_, named := l.Tables[name.qualified]
	return named || (l.Databases[name.schema] && l.covers(name))
}

// WithheldFunctions returns the source's functions that another layer takes away.
func (p *Policy) WithheldFunctions() []Withheld {
	return p.rules.functions.Withheld(p.Source().Functions.Names)
}

// MayWrite reports whether some table or operation could be writable, whatever the source holds.
func (p *Policy) MayWrite() bool {
	// A layer with a default must give write by name, so the innermost such layer has the fewest candidates.
	for _, layer := range slices.Backward(p.Layers) {
		if layer.Default < Write {
			return slices.ContainsFunc(layer.summary.writable, p.mayWriteKey)
		}
	}
	return true
}

func (p *Policy) mayWriteKey(key string) bool {
	names := []Name{{Table: key}}
	if schema, table, qualified := strings.Cut(key, "."); qualified {
		names = append(names, Name{Schema: schema, Table: table})
	}
	// Another layer may spell the table with its schema.
	for _, layer := range p.Layers {
		for _, schema := range layer.SchemasOf(key) {
			names = append(names, Name{Schema: schema, Table: key})
		}
	}
	return slices.ContainsFunc(names, func(n Name) bool { return p.rules.access(n, p.Layers).Access == Write })
}

// SchemasOf returns the schemas under which the layer's keys name a table, sorted.
func (l *Layer) SchemasOf(table string) []string { return l.summary.schemas[table] }

// summary is what is often asked of a layer's rules as a whole.
type summary struct {
	hidesTable    bool
	patternAccess Access // the most that a pattern gives
	masks         Mask
	writable      []string
	schemas       map[string][]string
}

func summarize(layer *Layer) summary {
	s := summary{schemas: map[string][]string{}}
	for key, rule := range layer.Tables {
		switch rule.Access {
		case None:
			s.hidesTable = true
		case Write:
			s.writable = append(s.writable, key)
		}
		if IsPattern(key) {
			s.patternAccess = max(s.patternAccess, rule.Access)
		}
		if schema, table, qualified := strings.Cut(key, "."); qualified && !IsPattern(schema) {
			s.schemas[table] = append(s.schemas[table], schema)
		}
	}
	for _, rule := range layer.Columns {
		s.masks |= rule.Mask
	}
	for _, schemas := range s.schemas {
		slices.Sort(schemas)
	}
	return s
}
