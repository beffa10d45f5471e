package schema

import (
	"slices"
	"strings"
	"time"
)

// Policy is the meet of a grant's layers: guardrails & source & role & agent.
type Policy struct {
	// Layers holds the layers, outermost first. The source's is always there.
	// Views and row filters are judged layer by layer, so the meet keeps them.
	Layers []*Layer

	MaxRows           int           // 0: unset
	StatementTimeout  time.Duration // 0: unset
	MaxWritesPerCall  int
	IdempotencyWindow time.Duration
	Functions         []string // user-defined functions that may be called: lower case, bare or qualified

	outer *Policy // the meet of all layers but the last
	met   bounds  // the last layer's keys on which outer decides
}

// Above returns the meet of the layers that stand above one of p's, or nil if none does.
func (p *Policy) Above(layer *Layer) *Policy {
	for p.Layers[len(p.Layers)-1] != layer {
		p = p.outer
	}
	return p.outer
}

// Layer is one written policy with its defaults applied.
type Layer struct {
	Level Level
	Name  string // for messages: `source "shop"`
	// Default is the access to a table that no key matches. Write means unbounded.
	Default       Access
	DefaultOrigin Origin
	// Tables maps a lower-case key (table, schema.table or schema.*) to its rule.
	// For an OpenAPI source it holds policy.operations.
	Tables map[string]TableRule
	// Columns holds denied and masked columns.
	Columns []ColumnRule
	// Filters maps a lower-case key (table, schema.table or *) to filters that must all hold.
	Filters map[string][]Filter
	// Unfiltered holds the lower-case keys that are exempt from this layer's * filter.
	Unfiltered map[string]bool

	bounds     bounds
	functions  []string            // those that a source's policy lists
	schemas    map[string][]string // of each table that a qualified key names
	attributes map[string]Origin   // those that the filters bind
}

// Level is a layer's place in the meet.
type Level uint8

const (
	Guardrails Level = iota
	SourceLevel
	RoleLevel
	AgentLevel
)

// Access is ordered: the meet of two is the lower.
type Access uint8

const (
	None Access = iota
	Read
	Write
)

func (a Access) String() string { return [...]string{"none", "read", "write"}[a] }

// Visibility is how much of a column shows. The meet of two is the lower.
type Visibility uint8

const (
	Denied Visibility = iota
	Masked
	Visible
)

func (v Visibility) String() string { return [...]string{"none", "masked", "read"}[v] }

// Origin is where a rule was written.
type Origin struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// TableRule is one key of policy.tables.
type TableRule struct {
	Key    string // as written; empty when the layer's default decided
	Access Access
	Origin Origin
}

// ColumnRule is one entry of denyColumns, maskColumns or redact.columns.
type ColumnRule struct {
	// Key is lower case. On SQL sources it is table.column, schema.table.column or *.column;
	// on the others, a collection, an operation or *, and then a field path.
	Key        string
	Visibility Visibility
	// Optional marks redact.columns, whose entries may name JSON keys and so match no column.
	Optional bool
	Origin   Origin
}

// Filter is one value of rowFilters: a SQL expression, or for Mongo a query document as JSON.
type Filter struct {
	Key    string
	Text   string
	Origin Origin
}

// Name is what a table, view, collection or operation resolves to.
type Name struct {
	Schema, Table string
	// Elsewhere marks a table that its bare name does not lead to. A bare key restricts it, but never opens it.
	Elsewhere bool
	// System marks a table that only a qualified key of the source opens:
	// a system table, or one in another MySQL database.
	System bool
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// keys returns the lower-case spellings that can match n.
func (n Name) keys() (bare, qualified, wildcard string) {
	bare, schema := strings.ToLower(n.Table), strings.ToLower(n.Schema)
	if schema == "" {
		return bare, bare, "*"
	}
	return bare, schema + "." + bare, schema + ".*"
}

// Access returns the effective access to n, and the layer and rule that decided it.
func (p *Policy) Access(n Name) (TableRule, *Layer) { return accessIn(p.lookup, p.Layers, n) }

// Access returns the lowest key that matches n, else the layer's default.
func (l *Layer) Access(n Name) TableRule {
	rule, _ := accessIn(l.bounds.lookup, []*Layer{l}, n)
	return rule
}

// accessIn reads a table's access out of a meet: the lowest key that matches
// it, unless a layer that does not list the table has a lower default.
func accessIn(lookup func(key) (*bound, bool), layers []*Layer, n Name) (TableRule, *Layer) {
	bare, qualified, wildcard := n.keys()
	var lowest TableRule
	var decider *Layer
	consider := func(rule TableRule, layer *Layer) {
		if decider == nil || rule.Access < lowest.Access || rule.Access == lowest.Access && layer.Level < decider.Level {
			lowest, decider = rule, layer
		}
	}
	for _, name := range [...]string{qualified, wildcard, bare} {
		if b, ok := lookup(key{tablePart, name}); ok {
			consider(b.tableRule(), b.layer)
		}
	}
	for i := len(layers) - 1; i >= 0; i-- {
		l := layers[i]
		switch {
		case l.has(qualified) || l.Default == Write && decider != nil && l.Level != SourceLevel:
		case n.System && l.Level == SourceLevel:
			consider(TableRule{Access: None, Origin: l.DefaultOrigin}, l)
		case !l.has(wildcard) && (n.Elsewhere || !l.has(bare)):
			consider(TableRule{Access: l.Default, Origin: l.DefaultOrigin}, l)
		}
	}
	return lowest, decider
}

func (l *Layer) has(tableKey string) bool {
	_, ok := l.Tables[tableKey]
	return ok
}

func (b *bound) tableRule() TableRule { return TableRule{b.written, Access(b.limit), b.origin} }

func (b *bound) columnRule(name string) ColumnRule {
	return ColumnRule{name, Visibility(b.limit), b.optional, b.origin}
}

// Lists reports whether the layer opens n by name, as a view over restricted data needs.
func (l *Layer) Lists(n Name) bool {
	bare, qualified, _ := n.keys()
	return l.Tables[qualified].Access > None || !n.Elsewhere && l.Tables[bare].Access > None
}

// Column returns the strictest rule for a column of a SQL table; Visible when there is none.
func (p *Policy) Column(n Name, column string) (ColumnRule, *Layer) {
	return columnIn(p.lookup, columnKeys(n, column))
}

// Column returns the layer's strictest rule for a column of a SQL table.
func (l *Layer) Column(n Name, column string) ColumnRule {
	if len(l.Columns) == 0 {
		return ColumnRule{Visibility: Visible}
	}
	rule, _ := columnIn(l.bounds.lookup, columnKeys(n, column))
	return rule
}

// Visibility is Policy.Column for any kind of source. In a document or an API's reply the column
// is a dotted path: a rule on a field covers all that is below it, and *.name matches at any depth.
func (g *Grant) Visibility(n Name, column string) (ColumnRule, *Layer) {
	return columnIn(g.Policy.lookup, fieldKeys(g.Source.Kind, n, column))
}

// Restricts reports whether the layer denies or masks a column, on any kind of source.
func (l *Layer) Restricts(kind Kind, n Name, column string) bool {
	_, decider := columnIn(l.bounds.lookup, fieldKeys(kind, n, column))
	return decider != nil
}

func fieldKeys(kind Kind, n Name, column string) []string {
	if kind.SQL() {
		return columnKeys(n, column)
	}
	var keys []string
	path := strings.Split(strings.ToLower(column), ".")
	for end := 1; end <= len(path); end++ {
		keys = append(keys, strings.ToLower(n.Table)+"."+strings.Join(path[:end], "."))
		for start := range end {
			keys = append(keys, "*."+strings.Join(path[start:end], "."))
		}
	}
	return keys
}

func columnKeys(n Name, column string) []string {
	bare, qualified, wildcard := n.keys()
	column = "." + strings.ToLower(column)
	return []string{qualified + column, bare + column, wildcard + column, "*" + column}
}

func columnIn(lookup func(key) (*bound, bool), keys []string) (ColumnRule, *Layer) {
	strictest, decider := ColumnRule{Visibility: Visible}, (*Layer)(nil)
	for _, name := range keys {
		if b, ok := lookup(key{columnPart, name}); ok && Visibility(b.limit) < strictest.Visibility {
			strictest, decider = b.columnRule(name), b.layer
		}
	}
	return strictest, decider
}

// Filtered reports whether any layer has a row filter on n.
func (p *Policy) Filtered(n Name) bool {
	return slices.ContainsFunc(p.Layers, func(l *Layer) bool { return len(l.RowFilters(n)) > 0 })
}

// Matches reports whether the rule names this column of a SQL table.
func (r ColumnRule) Matches(n Name, column string) bool {
	owner, ok := strings.CutSuffix(r.Key, strings.ToLower(column))
	if !ok || !strings.HasSuffix(owner, ".") {
		return false
	}
	owner = owner[:len(owner)-1]
	bare, qualified, wildcard := n.keys()
	return owner == "*" || owner == bare || owner == qualified || owner == wildcard
}

// RowFilters returns the layer's filters on n.
func (l *Layer) RowFilters(n Name) []Filter {
	if len(l.Filters) == 0 {
		return nil
	}
	bare, qualified, _ := n.keys()
	filters := append([]Filter(nil), l.Filters[bare]...)
	if qualified != bare {
		filters = append(filters, l.Filters[qualified]...)
	}
	if exempt := l.Unfiltered[qualified] || l.Unfiltered[bare] && !n.Elsewhere; !exempt {
		filters = append(filters, l.Filters["*"]...)
	}
	return filters
}
