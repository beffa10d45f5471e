package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A lowering turns what all files wrote for one policy into rules of the lattice. It meets nothing itself.
type lowering struct {
	*fleet
	source  *Source
	written *tree.Node
	layer   *policy.Layer
	rules   []rule
}

func (f *fleet) newLowering(source *Source, level policy.Level, name string, written *tree.Node) *lowering {
	layer := &policy.Layer{Level: level, Name: name, Documents: !source.Kind.SQL()}
	return &lowering{fleet: f, source: source, written: written, layer: layer}
}

func (w *lowering) lowerPolicy() {
	for _, n := range w.written.Get("defaultAccess").Writings() {
		w.addLimit(defaultKey, int64(accessOf(n.Text)), n)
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
	for _, fallback := range w.defaults.Items() {
		switch {
		case w.written.Get(fallback.Key) != nil:
		case fallback.Key != "defaultAccess":
			w.addLimit(capKey(fallback.Key), limitOf(fallback.Key, fallback), w.written)
		case w.source.Kind == OpenAPI && w.written.File == nil:
			// Until an API has a policy, allowMethods alone decides.
		default:
			w.addLimit(defaultKey, int64(accessOf(fallback.Text)), w.written)
		}
	}
}

// lowerSource adds what a source bounds outside its policy.
func (w *lowering) lowerSource(source *tree.Node) {
	for _, limit := range []struct{ key, cap string }{{"rowCap", policy.MaxRows}, {"timeoutMs", policy.StatementTimeout}} {
		if n := source.Get("limits", limit.key); n != nil {
			entry := lattice.Entry{Key: capKey(limit.cap), Bound: lattice.Bound{Limit: limitOf(limit.cap, n)}}
			w.rules = append(w.rules, rule{Entry: entry, reason: reasonAt(n, w.layer.Name), fromLimits: true})
		}
	}
	if !w.source.Kind.SQL() || w.written.Get("functions") == nil {
		w.rules = append(w.rules, setRule(functionsKey, nil, w.written, w.layer))
	}
	w.lowerRedactedColumns(source.Get("redact", "columns"))
}

// part returns a key of the policy, and refuses it on a kind of source where it would protect nothing.
func (w *lowering) part(name string, applies bool) *tree.Node {
	n := w.written.Get(name)
	if applies || n == nil {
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
	w.Errorf(n, "this key does not apply to the %s source %q; %s", w.source.Kind, w.source.ID, instead)
	return nil
}

// entries returns what each file wrote for each name of a map.
func (w *lowering) entries(byName *tree.Node) []*tree.Node {
	var all []*tree.Node
	for _, entry := range byName.Items() {
		for _, n := range entry.Writings() {
			w.warnOfOddName(n, n.Key)
			all = append(all, n)
		}
	}
	return all
}

func (w *lowering) tableKey(part lattice.Part, n *tree.Node) lattice.Key {
	return lattice.Key{Part: part, Name: w.source.Kind.tableKey(n.Key)}
}

func newRule(key lattice.Key, bound lattice.Bound, at *tree.Node, layer *policy.Layer) rule {
	return rule{Entry: lattice.Entry{Key: key, Bound: bound}, written: at.Key, reason: policy.ReasonOf(layer, at.Origin())}
}

func setRule(key lattice.Key, names []string, at *tree.Node, layer *policy.Layer) rule {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	return newRule(key, lattice.Bound{Names: sorted}, at, layer)
}

func (w *lowering) addLimit(key lattice.Key, limit int64, at *tree.Node) {
	w.rules = append(w.rules, newRule(key, lattice.Bound{Limit: limit}, at, w.layer))
}

func (w *lowering) lowerCaps() {
	for _, name := range []string{
		policy.MaxRows, policy.StatementTimeout, policy.MaxWritesPerCall, policy.IdempotencyWindow,
		policy.MaxWritesPerHour, policy.MaxApprovedWrites,
	} {
		countsWrites := name == policy.MaxWritesPerHour || name == policy.MaxApprovedWrites
		for _, n := range w.part(name, !countsWrites || w.source.Kind != Mongo).Writings() {
			w.addLimit(capKey(name), limitOf(name, n), n)
		}
	}
}

// limitOf reads a cap. Times are in nanoseconds.
func limitOf(name string, n *tree.Node) int64 {
	switch name {
	case policy.StatementTimeout:
		return int64(durationOf(n, time.Millisecond))
	case policy.IdempotencyWindow:
		return int64(durationOf(n, time.Minute))
	}
	return int64(n.Int())
}

func durationOf(n *tree.Node, unit time.Duration) time.Duration {
	const longest = 200 * 365 * 24 * time.Hour
	count, _ := strconv.ParseFloat(n.String(), 64)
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
		w.addLimit(key, int64(accessOf(n.Text)), n)
		if database, opens := w.source.otherDatabase(key.Name); opens && w.layer.Level == policy.SourceLevel {
			put(&w.layer.Databases, database, true)
		}
	}
}

func (w *lowering) lowerFunctions() {
	for _, list := range w.part("functions", w.source.Kind.SQL()).Writings() {
		var names []string
		for _, n := range list.Items() {
			name := strings.ToLower(n.Text)
			if policy.IsPattern(name) {
				w.Errorf(n, "a function is allowed only by its name; list each one")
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
		for _, list := range table.Get("verbs").Writings() {
			w.addList(w.tableKey(lattice.Verbs, table), list.Strings(), list, table.Key)
		}
		for _, list := range table.Get("columns").Writings() {
			w.addList(w.tableKey(lattice.Settable, table), w.columnNames(list), list, table.Key)
		}
	}
}

func (w *lowering) addList(key lattice.Key, names []string, list *tree.Node, written string) {
	r := setRule(key, names, list, w.layer)
	r.written = written
	w.rules = append(w.rules, r)
}
