package policy

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

// Rules are kept in lower case, and each way of matching one must still find the key that its author wrote.
func TestEveryWayOfMatchingAKeyKnowsTheSameCases(t *testing.T) {
	for r := range rune(0x20000) {
		rule, cases := strings.ToLower(string(r)), Cases(unicode.ToLower(r))
		if !slices.Contains(cases, r) {
			t.Errorf("%U is not among the cases of its lower case", r)
		}
		for _, c := range cases {
			if FoldKey(string(c)) != FoldKey(rule) || !SameName(rule, string(c)) {
				t.Errorf("the rule %U misses %U", r, c)
			}
		}
	}
}
