package schema

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The settings of a grant, by their keys.
const (
	defaultAccess     = "defaultAccess"
	MaxRows           = "maxRows"
	StatementTimeout  = "statementTimeoutMs"
	MaxBytes          = "maxBytes"
	MaxWritesPerCall  = "maxWritesPerCall"
	IdempotencyWindow = "idempotencyWindowMinutes"
)

// A lowering turns one written policy into a Layer.
type lowering struct {
	*loader
	source *Source
	layer  *Layer
	policy *node
	// shared marks the guardrails of all sources, where a key may be meant for another kind.
	shared bool
}

func (l *loader) newLowering(source *Source, level Level, name string, policy *node) *lowering {
	layer := &Layer{Level: level, Name: name, bounds: make(bounds, len(policy.get("tables").items())+4)}
	return &lowering{loader: l, source: source, layer: layer, policy: policy}
}

// lower meets what all files wrote for the policy, and then applies the defaults, if it takes them.
// functions are those that the source allows.
func (w *lowering) lower(defaults *node, functions []string) *Layer {
	w.lowerSettings(defaults)
	w.lowerTables()
	w.lowerColumns(w.policy.get("denyColumns"), Denied, false)
	w.lowerColumns(w.policy.get("maskColumns"), Masked, false)
	w.lowerFilters()
	for _, list := range w.part("functions", w.source.Kind.SQL()).writings() {
		allowed := lowerAll(list.strings())
		w.lattice.narrow(w.layer.bounds, allowList(functionPart, functions, list, w.layer, func(name string) bool {
			return slices.Contains(allowed, name) || slices.Contains(allowed, lastSegment(name))
		}))
	}
	w.readLayer()
	return w.layer
}

// part returns a key of the policy, and refuses it on a kind of source where it would protect nothing.
func (w *lowering) part(name string, applies bool) *node {
	n := w.policy.get(name)
	if applies || n == nil {
		return n
	}
	if !w.shared {
		instead := map[string]string{"tables": `use "operations"`, "operations": `use "tables"`}[name]
		if instead == "" {
			instead = "remove it"
		}
		w.errorf(n, "this key does not apply to the %s source %q; %s", w.source.Kind, w.source.ID, instead)
	}
	return nil
}

func (w *lowering) bind(part part, name string, limit int64, at *node, written string) {
	w.lattice.bind(w.layer.bounds, key{part, name}, &bound{limit: limit, written: written, origin: at.origin(), layer: w.layer})
}

func (w *lowering) lowerSettings(defaults *node) {
	for _, name := range []string{defaultAccess, MaxRows, StatementTimeout, MaxWritesPerCall, IdempotencyWindow} {
		for _, n := range w.policy.get(name).writings() {
			w.bind(settingPart, name, limitOf(name, n), n, name)
		}
		if fallback := defaults.get(name); fallback != nil && w.policy.get(name) == nil {
			w.bind(settingPart, name, limitOf(name, fallback), w.policy, "")
		}
	}
}

// limitOf reads a setting. Times are in nanoseconds.
func limitOf(name string, n *node) int64 {
	switch name {
	case defaultAccess:
		return int64(accessOf(n.text))
	case StatementTimeout:
		return int64(durationOf(n, time.Millisecond))
	case IdempotencyWindow:
		return int64(durationOf(n, time.Minute))
	}
	return int64(n.int())
}

func durationOf(n *node, unit time.Duration) time.Duration {
	const longest = 200 * 365 * 24 * time.Hour
	count, _ := strconv.ParseFloat(n.string(), 64)
	return time.Duration(max(1, min(math.Round(count*float64(unit)), float64(longest))))
}

func accessOf(word string) Access {
	switch word {
	case Write.String():
		return Write
	case Read.String():
		return Read
	}
	return None
}

func (w *lowering) lowerTables() {
	isAPI := w.source.Kind == OpenAPI
	for _, rules := range []*node{w.part("tables", !isAPI), w.part("operations", isAPI)} {
		for _, rule := range rules.items() {
			for _, n := range rule.writings() {
				w.warnOfOddName(n, n.key)
				w.bind(tablePart, w.source.Kind.tableKey(n.key), int64(accessOf(n.text)), n, n.key)
			}
		}
	}
}

// tableKey is the spelling under which a table's rules are kept. SQLite's one schema has no name there.
func (k Kind) tableKey(written string) string {
	name := strings.ToLower(written)
	if k == SQLite {
		return strings.TrimPrefix(name, "main.")
	}
	return name
}

// columnKey is the spelling under which a column's rule is kept.
func (k Kind) columnKey(written string) string {
	name := strings.ToLower(written)
	switch dots := strings.Count(name, "."); {
	case dots == 0:
		return "*." + name
	case dots > 1 && k.SQL():
		return k.tableKey(strings.TrimPrefix(name, "*."))
	}
	return name
}

func (w *lowering) lowerColumns(lists *node, visibility Visibility, optional bool) {
	for _, list := range lists.writings() {
		for _, n := range list.items() {
			w.warnOfOddName(n, n.text)
			b := &bound{limit: int64(visibility), written: n.text, origin: n.origin(), layer: w.layer, optional: optional}
			w.lattice.bind(w.layer.bounds, key{columnPart, w.source.Kind.columnKey(n.text)}, b)
		}
	}
}

// lowerFilters collects the row filters. Each stays with its layer, and all must hold.
func (w *lowering) lowerFilters() {
	layer, hasRows := w.layer, w.source.Kind != OpenAPI
	filters, exemptions := w.part("rowFilters", hasRows), w.part("unfiltered", hasRows).writings()
	layer.Filters, layer.Unfiltered, layer.attributes = map[string][]Filter{}, map[string]bool{}, map[string]Origin{}
	for _, rule := range filters.items() {
		for _, n := range rule.writings() {
			w.warnOfOddName(n, n.key)
			if text, ok := w.filterText(n); ok {
				name := w.source.Kind.tableKey(n.key)
				filter := Filter{n.key, text, n.origin()}
				layer.Filters[name] = append(layer.Filters[name], filter)
				for _, attribute := range filter.Attributes() {
					layer.attributes[attribute] = filter.Origin
				}
			}
		}
	}
	if len(exemptions) == 0 {
		return
	}
	everywhere := filters.get("*").writings()
	if len(everywhere) == 0 {
		w.warnf(exemptions[0], `has no effect: it exempts tables only from a "*" filter in the same policy`)
	}
	// One file's exemption must not lift another file's filter.
	for _, filter := range everywhere {
		if len(everywhere) > 1 && !slices.ContainsFunc(exemptions, func(list *node) bool { return list.file == filter.file }) {
			return
		}
	}
	keysOf := func(list *node) (keys []string) {
		for _, name := range list.strings() {
			keys = append(keys, w.source.Kind.tableKey(name))
		}
		return keys
	}
	names, met := keysOf(exemptions[0]), bounds{}
	for _, list := range exemptions {
		w.lattice.narrow(met, allowList(exemptionPart, names, list, layer, setOf(keysOf(list))))
	}
	for _, name := range allowed(met.lookup, exemptionPart, names) {
		layer.Unfiltered[name] = true
	}
}

func (w *lowering) filterText(n *node) (string, bool) {
	isDocument := n.kind == objectNode
	switch {
	case isDocument && w.source.Kind == Mongo:
		return n.json(), true
	case !isDocument && w.source.Kind.SQL():
		return n.text, true
	case w.shared && n.key != "*":
		w.warnf(n, "does not apply to the %s source %q; move it under guardrails.sources to say which source it bounds", w.source.Kind, w.source.ID)
	case w.shared:
		w.errorf(n, "cannot bound the %s source %q; write each source's filter under guardrails.sources", w.source.Kind, w.source.ID)
	case isDocument:
		w.errorf(n, `must be a SQL condition such as "tenant_id = :tenant", not a map`)
	default:
		w.errorf(n, `must be a query document such as {tenant: ":tenant"}, not text`)
	}
	return "", false
}

// allowList lowers a list of what is allowed to a bound for each name that could be.
func allowList(part part, names []string, list *node, layer *Layer, allows func(string) bool) bounds {
	bs := make(bounds, len(names))
	for _, name := range names {
		b := &bound{origin: list.origin(), layer: layer}
		if allows(name) {
			b.limit = 1
		}
		bs[key{part, name}] = b
	}
	return bs
}

// allowed returns the names that a meet of allow lists leaves.
func allowed(lookup func(key) (*bound, bool), part part, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		b, bounded := lookup(key{part, name})
		return bounded && b.limit == 0
	})
}

// readLayer fills in the layer's exported view of its bounds.
func (w *lowering) readLayer() {
	layer := w.layer
	layer.Default, layer.Tables = Write, make(map[string]TableRule, len(layer.bounds))
	layer.schemas = map[string][]string{}
	columns := map[string]ColumnRule{}
	for k, b := range layer.bounds {
		switch {
		case k.part == tablePart:
			layer.Tables[k.name] = b.tableRule()
			if schema, table, qualified := strings.Cut(k.name, "."); qualified && (layer.Level <= SourceLevel || w.source.home == "") {
				layer.schemas[table] = append(layer.schemas[table], schema)
				slices.Sort(layer.schemas[table])
			}
		case k.part == columnPart:
			columns[k.name] = b.columnRule(k.name)
		case k.part == functionPart && layer.Level == SourceLevel:
			layer.functions = append(layer.functions, k.name)
		case k.name == defaultAccess && k.part == settingPart:
			layer.Default, layer.DefaultOrigin = Access(b.limit), b.origin
		}
	}
	slices.Sort(layer.functions)
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		layer.Columns = append(layer.Columns, columns[name])
	}
}

// readSettings fills in the policy's exported view of the meet.
func (p *Policy) readSettings() {
	limit := func(name string) int64 {
		if b, ok := p.lookup(key{settingPart, name}); ok {
			return b.limit
		}
		return 0
	}
	p.MaxRows, p.MaxWritesPerCall = int(limit(MaxRows)), int(limit(MaxWritesPerCall))
	p.StatementTimeout, p.IdempotencyWindow = time.Duration(limit(StatementTimeout)), time.Duration(limit(IdempotencyWindow))
	for _, layer := range p.Layers {
		if layer.Level == SourceLevel {
			p.Functions = allowed(p.lookup, functionPart, layer.functions)
		}
	}
}

func lowerAll(names []string) []string {
	lowered := make([]string, len(names))
	for i, name := range names {
		lowered[i] = strings.ToLower(name)
	}
	return lowered
}

func setOf(names []string) func(string) bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return func(name string) bool { return set[name] }
}

func lastSegment(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
