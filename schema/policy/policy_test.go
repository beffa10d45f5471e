package policy_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	text := func(letters string) string {
		chosen := make([]byte, r.IntN(7))
		for i := range chosen {
			chosen[i] = letters[r.IntN(len(letters))]
		}
		return string(chosen)
	}
	for range 3000 {
		pattern, name := text("ab**"), text("ab")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if policy.Match(pattern, name) != want {
			t.Fatalf("%q on %q: want %v", pattern, name, want)
		}
	}
}

func TestEqualPoliciesAreOne(t *testing.T) {
	config, err := schema.LoadBytes("c.yaml", []byte(`sources: {db: {kind: postgres, url: u}, other: {kind: postgres, url: u}}
agents:
  a: {claims: {}, sources: {db: {policy: {tables: {t: none, u: read}, denyColumns: ["*.c"]}}}}
  reordered: {claims: {}, sources: {db: {policy: {denyColumns: ["*.c"], tables: {u: read, t: none}}}}}
  bare: {claims: {}, sources: {db: {policy: {tables: {t: none, u: read}, denyColumns: [c]}}}}
  wider: {claims: {}, sources: {db: {policy: {tables: {t: read, u: read}, denyColumns: ["*.c"]}}}}
  elsewhere: {claims: {}, sources: {other: {policy: {tables: {t: none, u: read}, denyColumns: ["*.c"]}}}}`), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	of := func(id string) *policy.Policy { return config.Agent(id).Grants[0].Policy }
	for id, want := range map[string]bool{"reordered": true, "bare": false, "wider": false, "elsewhere": false} {
		if got := of(id).Shared() == of("a").Shared(); got != want {
			t.Errorf("%s shares a's policy: %v", id, got)
		}
	}
	if of("a").Digest() != of("reordered").Digest() || of("a").Digest() == of("wider").Digest() {
		t.Error("the digest does not follow the meaning")
	}
	// Each keeps its own line for the operator, and what callers are told names neither.
	own, _ := of("reordered").Access(policy.Name{Table: "t"})
	shared, _ := of("reordered").Shared().Access(policy.Name{Table: "t"})
	if own.Origin.Line != 4 || own.Layer.Name != `agent "reordered"` || shared.Access != policy.None || strings.Contains(shared.Layer.Name, `"`) {
		t.Errorf("got %v at %v, and shared %v", own, own.Origin, shared)
	}
}

func TestWhatAPatternOpens(t *testing.T) {
	config, err := schema.LoadBytes("c.yaml", []byte(`sources: {db: {kind: postgres, url: u, policy: {defaultAccess: none,
  tables: {"pub_*": read, "*_secret": none, "*.log": read, "t_*.users": read, "pg_catalog.*": read}}}}`), schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	source := config.Sources[0]
	for table, want := range map[string]policy.Access{
		"PUB_a": policy.Read, "pub_a_secret": policy.None, "hr.pub_a": policy.None, "pub_x.t": policy.None,
		"hr.log": policy.Read, "log": policy.Read, "catalog": policy.None, "t_1.users": policy.Read, "users": policy.None, "pg_class": policy.None,
	} {
		if got, _ := source.Grant.Policy.Access(source.NameOf(table, source.Grant.Policy)); got.Access != want {
			t.Errorf("%s: %v", table, got)
		}
	}
}
