package mongo

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var (
	twinSeed  = flag.Uint64("twin.seed", 1, "the seed of the twin test")
	twinCalls = flag.Int("twin.calls", 350, "the calls that the twin test makes under each policy")
)

// A twinPolicy is what a source and an agent hide between them.
type twinPolicy struct {
	name           string
	denied, masked []string
	filtered       bool
	// written holds other keys of the source's policy that deny just the same fields.
	written map[string]any
}

var twinPolicies = []twinPolicy{
	{"paths", []string{"users.ssn", "users.card.number", "users.profile.ssn", "orders.cost"}, []string{"users.phone", "users.card.pin"}, true, nil},
	{"wildcards", []string{"*.ssn", "*.card.number", "*.cost"}, []string{"*.phone", "*.pin"}, true, nil},
	{"fields", []string{"*.ssn", "users.card.number"}, []string{"orders.cost"}, false, nil},
	{"rows", nil, nil, true, nil},
	{"patterns", []string{"*.ssn", "users.card.number", "orders.cost"}, nil, false,
		map[string]any{"denyColumns": []string{"us*.s*n", "*.*->ssn", "users.card->num*", "o*.c*st"}}},
	{"allowed", []string{"users.ssn", "users.card.number", "orders.cost"}, nil, true, map[string]any{"allowColumns": map[string]any{
		"users":  strings.Fields("_id tenant name age status code phone boss profile card.kind card.p* user total j x"),
		"orders": strings.Fields("_id tenant user total code status profile name age boss card j x"),
	}}},
}

func (p twinPolicy) agent() map[string]any {
	policy := map[string]any{"maskColumns": append([]string{}, p.masked...)}
	if p.filtered {
		policy["rowFilters"] = map[string]any{"*": map[string]any{"tenant": ":tenant"}}
	}
	return policy
}

func ruleMatches(rules []string, path string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		return rule == path || rule[0] == '*' && strings.HasSuffix(path, rule[1:])
	})
}

// rewrite replaces each hidden field of v by what change gives, or drops it for nil. It shares no code with the guard.
func (p twinPolicy) rewrite(v any, path string, change func(masked bool) any) any {
	switch v := v.(type) {
	case bson.A:
		out := bson.A{}
		for _, element := range v {
			out = append(out, p.rewrite(element, path, change))
		}
		return out
	case bson.D:
		out := bson.D{}
		for _, e := range v {
			below := path + "." + strings.ToLower(e.Key)
			if denied := ruleMatches(p.denied, below); denied || ruleMatches(p.masked, below) {
				e.Value = change(!denied)
			} else {
				e.Value = p.rewrite(e.Value, below, change)
			}
			if e.Value != nil {
				out = append(out, e)
			}
		}
		return out
	}
	return v
}

// A served is a database behind the connector.
type served struct {
	db        *testdb.DB
	connector *connector
	tools     []*connectors.Tool
}

func serve(t *testing.T, db *testdb.DB, source, agent map[string]any) *served {
	config, _ := json.Marshal(map[string]any{
		"sources": map[string]any{"db": map[string]any{"kind": "mongo", "url": db.URL, "policy": source,
			"limits": map[string]any{"rowCap": 5000, "maxBytes": 8 << 20, "timeoutMs": 60000}}},
		"agents": map[string]any{"a": map[string]any{"attributes": map[string]any{"tenant": 1},
			"tokens":  []any{map[string]any{"hash": strings.Repeat("a", 64)}},
			"sources": map[string]any{"db": map[string]any{"policy": agent}}}},
	})
	resolved, err := schema.LoadBytes("twin.json", config, schema.Options{})
	must(t, err)
	c, err := New(resolved.Sources[0], zerolog.Nop())
	must(t, err)
	t.Cleanup(c.Close)
	return &served{db, c.(*connector), c.Tools(resolved.Agents[0].Grants[0])}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *served) call(t *testing.T, verb, raw string) (reply string, ok bool) {
	tool := s.tools[slices.IndexFunc(s.tools, func(tool *connectors.Tool) bool { return tool.Verb == verb })]
	args, err := connectors.ParseArgs(tool.Params, []byte(raw))
	must(t, err)
	call := &connectors.Call{Args: args, Out: new(connectors.Writer), Attributes: map[string]schema.Scalar{"tenant": {Kind: schema.Number, Text: "1"}}}
	call.Out.Reset(8<<20, nil)
	if err := tool.Run(t.Context(), call); err != nil {
		return strings.ReplaceAll(err.Error(), s.db.Name, "db"), false
	}
	return string(call.Out.Payload()), true
}

// twins are two databases that differ only in what a policy hides, and a third from which that is really gone.
type twins struct{ a, b, bare *served }

func newTwins(t *testing.T, p twinPolicy, seed uint64) twins {
	var dbs [3]*testdb.DB
	for i := range dbs {
		db, visible, hidden, isBare := testdb.MongoDB.New(t), newGenerator(seed), newGenerator(seed+uint64(i)+1), i == 2
		change := func(masked bool) any {
			switch {
			case masked && isBare:
				return connectors.Mask
			case isBare || !masked && hidden.IntN(3) == 0:
				return nil
			}
			return hidden.secret()
		}
		for _, name := range []string{"users", "orders"} {
			next := map[string]func(generator, int) bson.D{"users": generator.user, "orders": generator.order}[name]
			var documents []any
			for id := range 30 {
				d := next(visible, id)
				if !p.filtered || get(d, "tenant") == 1 {
					documents = append(documents, p.rewrite(d, name, change))
				} else if !isBare && hidden.IntN(4) > 0 {
					documents = append(documents, with(with(next(hidden, id), "tenant", 2), "code", fmt.Sprint("hidden", hidden.Int())))
				}
			}
			_, err := db.Mongo.Collection(name).InsertMany(t.Context(), documents)
			must(t, err)
		}
		if !isBare {
			_, err := db.Mongo.Collection("secrets").InsertOne(t.Context(), doc("_id", 1, "tenant", 1, "name", hidden.Int()))
			must(t, err)
			must(t, db.Mongo.CreateView(t.Context(), "renamed", "users", bson.A{op("$project", doc("tenant", op("$literal", 1), "name", "$ssn"))}))
			must(t, db.Mongo.CreateView(t.Context(), "over_renamed", "orders", bson.A{op("$unionWith", "renamed")}))
			// Where two indexes compete, the choice between them leaves the order open. So each collection has one.
			for name, keys := range map[string]bson.D{"users": doc("status", 1, "ssn", 1), "orders": doc("status", 1, "profile", 1)} {
				_, err := db.Mongo.Collection(name).Indexes().CreateOne(t.Context(), driver.IndexModel{Keys: keys})
				must(t, err)
			}
		}
		dbs[i] = db
	}
	source := map[string]any{"tables": map[string]any{"secrets": "none"}, "denyColumns": append([]string{}, p.denied...)}
	if p.written != nil {
		delete(source, "denyColumns")
		maps.Copy(source, p.written)
	}
	return twins{serve(t, dbs[0], source, p.agent()), serve(t, dbs[1], source, p.agent()), serve(t, dbs[2], map[string]any{}, map[string]any{})}
}

// unordered is a reply with each array sorted.
func unordered(reply string) string {
	var canonical func(v any) string
	canonical = func(v any) string {
		var parts []string
		switch v := v.(type) {
		case []any:
			for _, element := range v {
				parts = append(parts, canonical(element))
			}
		case map[string]any:
			for key, member := range v {
				parts = append(parts, key+":"+canonical(member))
			}
		default:
			return fmt.Sprintf("%#v", v)
		}
		slices.Sort(parts)
		return fmt.Sprintf("%T%v", v, parts)
	}
	var decoded any
	_ = json.Unmarshal([]byte(reply), &decoded)
	return canonical(decoded)
}

// compare makes calls until the twins disagree, and describes how. It also counts the answers.
func (w twins) compare(t *testing.T, seed uint64, calls int) (difference string, answered int) {
	g := newGenerator(seed)
	for range calls {
		verb, args := g.call()
		a, ok := w.a.call(t, verb, args)
		if b, _ := w.b.call(t, verb, args); a != b {
			return fmt.Sprintf("the twins differ on %s %s\n%.1500s\n%.1500s", verb, args, a, b), answered
		}
		if !ok {
			continue
		}
		answered++
		// Which documents a limit keeps depends on an order that the query may leave open.
		if strings.Contains(args, "limit") || strings.Contains(args, "$skip") || strings.Contains(args, "$shift") || strings.Contains(a, `"masked":true`) {
			continue
		}
		if bare, ok := w.bare.call(t, verb, args); ok && unordered(a) != unordered(bare) {
			return fmt.Sprintf("the answer to %s %s is not that of the bare database\n%.1500s\n%.1500s", verb, args, a, bare), answered
		}
	}
	return "", answered
}

func TestNoReplyDependsOnHiddenData(t *testing.T) {
	for i, policy := range twinPolicies {
		t.Run(policy.name, func(t *testing.T) {
			seed := *twinSeed*100 + uint64(i)*10
			difference, answered := newTwins(t, policy, seed).compare(t, seed, *twinCalls)
			if difference != "" {
				t.Fatal(difference)
			}
			if t.Logf("%d of %d calls were answered", answered, *twinCalls); answered < *twinCalls/2 {
				t.Error("too few calls were answered for the test to mean much")
			}
		})
	}
}

func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

func TestTheTwinsCatchABrokenGuard(t *testing.T) {
	for _, c := range []struct {
		name     string
		policy   twinPolicy
		sabotage func(*testing.T, twins)
	}{
		{"no barrier", twinPolicies[3], func(t *testing.T, _ twins) { replace(t, &barrier, op("$match", bson.D{})) }},
		{"documents compared as stored", twinPolicies[1], func(t *testing.T, _ twins) {
			everything := maps.Clone(blind)
			maps.Copy(everything, comparisons)
			replace(t, &blind, everything)
			replace(t, &comparisons, nil)
		}},
		{"indexes ignored", twinPolicies[0], func(_ *testing.T, w twins) {
			for _, s := range []*served{w.a, w.b} {
				s.connector.indexLists.entry("users").latest.Store(&fact[indexes]{expires: time.Now().Add(time.Hour)})
			}
		}},
		{"nothing concealed", twinPolicies[2], func(t *testing.T, w twins) {
			w.a.call(t, "aggregate", `{"collection":"users","pipeline":[{"$set":{"x":1}}]}`)
			unchanged, _ := bson.Marshal(op("$ifNull", bson.A{"$$e.v", nil}))
			for _, key := range concealments.Keys() {
				if key.depth == firstDepth {
					concealments.Add(key, unchanged)
				}
			}
			t.Cleanup(concealments.Purge)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newTwins(t, c.policy, 7)
			c.sabotage(t, w)
			difference, _ := w.compare(t, 7, 2000)
			if t.Logf("%.300s", difference); difference == "" {
				t.Error("the test did not notice")
			}
		})
	}
}
