package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A lowering turns what all files wrote for one policy into rules of the lattice. It meets nothing itself.
type lowering struct {
	*fleet
	source  *Source
	written *node
	layer   *policy.Layer
	rules   []rule
}

func (f *fleet) newLowering(source *Source, level policy.Level, name string, written *node) *lowering {
	layer := &policy.Layer{Level: level, Name: name, Documents: !source.Kind.SQL()}
	return &lowering{fleet: f, source: source, written: written, layer: layer}
}

func (w *lowering) lowerPolicy() {
	for _, n := range w.written.get("defaultAccess").writings() {
		w.addLimit(defaultKey, int64(accessOf(n.text)), n)
	}
	w.lowerCaps()
	w.lowerTables()
	w.lowerColumns()
	w.lowerFilters()
	w.lowerFunctions()
	w.lowerWrites()
}

// lowerDefaults adds #PolicyDefaults for the keys that no file writes.
func (w *lowering) lowerDefaults() {
	for _, fallback := range w.defaults.items() {
		switch {
		case w.written.get(fallback.key) != nil:
		case fallback.key != "defaultAccess":
			w.addLimit(capKey(fallback.key), limitOf(fallback.key, fallback), w.written)
		case w.source.Kind == OpenAPI && w.written.file == nil:
			// Until an API has a policy, allowMethods alone decides.
		default:
			w.addLimit(defaultKey, int64(accessOf(fallback.text)), w.written)
		}
	}
}

// lowerSource adds what a source bounds outside its policy.
func (w *lowering) lowerSource(source *node) {
	for _, limit := range []struct{ key, cap string }{{"rowCap", policy.MaxRows}, {"timeoutMs", policy.StatementTimeout}} {
		if n := source.get("limits", limit.key); n != nil {
			entry := lattice.Entry{Key: capKey(limit.cap), Bound: lattice.Bound{Limit: limitOf(limit.cap, n)}}
			w.rules = append(w.rules, rule{Entry: entry, reason: reasonAt(n, w.layer.Name), fromLimits: true})
		}
	}
	if !w.source.Kind.SQL() || w.written.get("functions") == nil {
		w.rules = append(w.rules, setRule(functionsKey, nil, w.written, w.layer))
	}
	w.lowerRedactedColumns(source.get("redact", "columns"))
}

// part returns a key of the policy, and refuses it on a kind of source where it would protect nothing.
func (w *lowering) part(name string, applies bool) *node {
	n := w.written.get(name)
	if applies || n == nil {
		w.refusePending(n, name)
		return n
	}
	if w.layer.EverySource {
		return nil
	}
	instead := "remove it"
	switch name {
	case "tables":
		instead = `use "operations"`
	case "operations":
		instead = `use "tables"`
	}
	w.errorf(n, "this key does not apply to the %s source %q; %s", w.source.Kind, w.source.ID, instead)
	return nil
}

// entries returns what each file wrote for each name of a map.
func (w *lowering) entries(byName *node) []*node {
	var all []*node
	for _, entry := range byName.items() {
		for _, n := range entry.writings() {
			w.warnOfOddName(n, n.key)
			all = append(all, n)
		}
	}
	return all
}

func (w *lowering) tableKey(part lattice.Part, n *node) lattice.Key {
	return lattice.Key{Part: part, Name: w.source.Kind.tableKey(n.key)}
}

func newRule(key lattice.Key, bound lattice.Bound, at *node, layer *policy.Layer) rule {
	return rule{Entry: lattice.Entry{Key: key, Bound: bound}, written: at.key, reason: policy.ReasonOf(layer, at.origin())}
}

func setRule(key lattice.Key, names []string, at *node, layer *policy.Layer) rule {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	return newRule(key, lattice.Bound{Names: sorted}, at, layer)
}

func (w *lowering) addLimit(key lattice.Key, limit int64, at *node) {
	w.rules = append(w.rules, newRule(key, lattice.Bound{Limit: limit}, at, w.layer))
}

func (w *lowering) lowerCaps() {
	for _, name := range []string{
		policy.MaxRows, policy.StatementTimeout, policy.MaxWritesPerCall, policy.IdempotencyWindow,
		policy.MaxWritesPerHour, policy.MaxApprovedWrites,
	} {
		onlySQL := name == policy.MaxWritesPerHour || name == policy.MaxApprovedWrites
		for _, n := range w.part(name, !onlySQL || w.source.Kind.SQL()).writings() {
			w.addLimit(capKey(name), limitOf(name, n), n)
		}
	}
}

// limitOf reads a cap. Times are in nanoseconds.
func limitOf(name string, n *node) int64 {
	switch name {
	case policy.StatementTimeout:
		return int64(durationOf(n, time.Millisecond))
	case policy.IdempotencyWindow:
		return int64(durationOf(n, time.Minute))
	}
	return int64(n.int())
}

func durationOf(n *node, unit time.Duration) time.Duration {
	const longest = 200 * 365 * 24 * time.Hour
	count, _ := strconv.ParseFloat(n.string(), 64)
	return time.Duration(max(1, min(math.Round(count*float64(unit)), float64(longest))))
}

func accessOf(word string) policy.Access {
	switch word {
	case policy.Write.String():
		return policy.Write
	case policy.Read.String():
		return policy.Read
	}
	return policy.None
}

func (w *lowering) lowerTables() {
	isAPI := w.source.Kind == OpenAPI
	for _, n := range slices.Concat(w.entries(w.part("tables", !isAPI)), w.entries(w.part("operations", isAPI))) {
		key := w.tableKey(lattice.Tables, n)
		w.addLimit(key, int64(accessOf(n.text)), n)
		if database, opens := w.source.otherDatabase(key.Name); opens && w.layer.Level == policy.SourceLevel {
			put(&w.layer.Databases, database, true)
		}
	}
}

func (w *lowering) lowerFunctions() {
	for _, list := range w.part("functions", w.source.Kind.SQL()).writings() {
		var names []string
		for _, n := range list.items() {
			name := strings.ToLower(n.text)
			if policy.IsPattern(name) {
				w.errorf(n, "a function is allowed only by its name; list each one")
			}
			names = append(names, name)
			// Only the source says in which schema a function is.
			if w.layer.Level != policy.SourceLevel && !strings.Contains(name, ".") {
				names = append(names, "*."+name)
			}
		}
		w.rules = append(w.rules, setRule(functionsKey, names, list, w.layer))
	}
}

func (w *lowering) lowerWrites() {
	for _, table := range w.entries(w.part("writes", w.source.Kind.SQL())) {
		for _, list := range table.get("verbs").writings() {
			w.addList(w.tableKey(lattice.Verbs, table), list.strings(), list, table.key)
		}
		for _, list := range table.get("columns").writings() {
			w.addList(w.tableKey(lattice.Settable, table), w.columnNames(list), list, table.key)
		}
	}
}

func (w *lowering) addList(key lattice.Key, names []string, list *node, written string) {
	r := setRule(key, names, list, w.layer)
	r.written = written
	w.rules = append(w.rules, r)
}
