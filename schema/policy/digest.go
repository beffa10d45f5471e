package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Digest identifies what the policy says, in any process. Names of layers, lines and the order of keys are no part of it.
func (p *Policy) Digest() string {
	sum := sha256.New()
	for _, layer := range p.Layers {
		sum.Write(layer.digest())
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// SameAs reports whether two layers say the same at the same level.
func (l *Layer) SameAs(other *Layer) bool { return slices.Equal(l.digest(), other.digest()) }

func (l *Layer) takeDigest() []byte {
	sum := sha256.New()
	fmt.Fprintln(sum, l.Level, l.Default)
	column := func(r ColumnRule) any { return r.Shows() }
	set := func(r *SetRule) any { return r.Names }
	writeSorted(sum, l.Tables, func(r TableRule) any { return r.Access })
	writeSorted(sum, l.Columns, column)
	writeSorted(sum, l.JSONKeys, column)
	writeSorted(sum, l.Allowed, set)
	writeSorted(sum, l.Verbs, set)
	writeSorted(sum, l.Settable, set)
	writeSorted(sum, l.Caps, func(r CapRule) any { return fmt.Sprint(r.Limit) })
	writeSorted(sum, l.Unfiltered, func(bool) any { return "" })
	writeSorted(sum, l.Filters, func(filters []Filter) any {
		var texts []string
		for _, filter := range filters {
			texts = append(texts, filter.Text)
		}
		slices.Sort(texts)
		return texts
	})
	if l.Functions != nil {
		fmt.Fprintf(sum, "%q", l.Functions.Names)
	}
	return sum.Sum(nil)
}

func writeSorted[Rule any](out io.Writer, rules map[string]Rule, meaning func(Rule) any) {
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		fmt.Fprintf(out, "%q %q ", key, meaning(rules[key]))
	}
	fmt.Fprintln(out)
}
