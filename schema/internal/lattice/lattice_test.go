package lattice

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomValue(r *rand.Rand) Value {
	// Among them are words of lattice.cue, and a letter in both of its Unicode forms.
	names := []string{"a", "ab", "read", "above", "s.a", `"\#%`, "é", "e\u0301"}
	var v Value
	for range r.IntN(12) {
		e := Entry{Key: Key{[]Part{Tables, Columns, Caps, AllowColumns}[r.IntN(4)], names[r.IntN(len(names))]}}
		switch e.Part {
		case Tables:
			e.Limit = r.Int64N(3)
		case Caps:
			e.Limit = r.Int64N(1 << r.IntN(62))
		case Columns:
			e.Names = [][]string{{"denied"}, {"redact"}, {"hash"}, {"hash", "lookup"}, {"last4", "lookup"}, {"lookup"}}[r.IntN(6)]
		default:
			e.Names = slices.DeleteFunc(slices.Clone(names), func(string) bool { return r.IntN(3) == 0 })
		}
		v = append(v, e)
	}
	return v
}

func sorted(v Value) string {
	return fmt.Sprint(slices.SortedFunc(slices.Values(v), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.Name, b.Name))
	}))
}

func TestTheMeetIsALatticesMeet(t *testing.T) {
	r, l := rand.New(rand.NewPCG(1, 2)), New()
	meet := func(a, b Value) Value {
		_, effective := l.Meet(a, b, "layer")
		return effective
	}
	for range 100 {
		a, b, c := randomValue(r), randomValue(r), randomValue(r)
		alone, _ := l.Meet(b, a, "layer")
		// The loader relies on the last law to leave out the keys that a layer does not name.
		named := func(e Entry) bool {
			return slices.ContainsFunc(b, func(other Entry) bool { return other.Key == e.Key })
		}
		spared := slices.DeleteFunc(slices.Clone(alone), named)
		met := slices.DeleteFunc(slices.Clone(alone), func(e Entry) bool { return !named(e) })
		for law, sides := range map[string][2]Value{
			"commutative": {meet(a, b), meet(b, a)},
			"associative": {meet(meet(a, b), c), meet(a, meet(b, c))},
			"idempotent":  {meet(a, a), alone},
			"key by key":  {meet(a, b), append(spared, meet(met, b)...)},
		} {
			if sorted(sides[0]) != sorted(sides[1]) {
				t.Fatalf("the meet is not %s for\n%s\n%s\n%s", law, a.spell(""), b.spell(""), c.spell(""))
			}
		}
	}
}

func TestMeets(t *testing.T) {
	l := New()
	names := func(names ...string) Bound { return Bound{Names: names} }
	for _, c := range []struct {
		part               Part
		above, layer, want Bound
	}{
		{Tables, Bound{Limit: 1}, Bound{Limit: 2}, Bound{Limit: 1}},
		{Caps, Bound{Limit: 50}, Bound{Limit: 0}, Bound{Limit: 0}},
		{Columns, names("hash"), names("last4"), names("denied", "redact")},
		{Columns, names("hash", "lookup"), names("year", "lookup"), names("denied", "lookup", "redact")},
		{Columns, names("hash"), names("denied"), names("denied")},
		{Verbs, names("insert", "update"), names("update", "delete"), names("update")},
		{Verbs, names(), names("update"), names()},
		{AllowColumns, names("addr_*", "id"), names("addr_city", "addr_z*", "i*d*x"), names("addr_city", "addr_z*")},
		{AllowColumns, names("*9"), names("é", "a9"), names("a9")},
		{AllowColumns, names("a.b"), names("axb"), names()},
	} {
		key := Key{c.part, "k"}
		if _, got := l.Meet(Value{{key, c.above}}, Value{{key, c.layer}}, "layer"); sorted(got) != sorted(Value{{key, c.want}}) {
			t.Errorf("%v & %v is %v, want %v", c.above, c.layer, got, c.want)
		}
	}
}
