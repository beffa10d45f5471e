package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns up to three candidates that a misspelt name may have meant, best first.
func Nearest(name string, candidates []string) []string {
	type match struct {
		name     string
		distance int
	}
	if len(name) > 200 {
		return nil
	}
	name = strings.ToLower(name)
	var matches []match
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.Distance(name, lower, nil)
		related := min(len(name), len(lower)) >= 3 && (strings.Contains(lower, name) || strings.Contains(name, lower))
		if related || distance <= max(2, len(name)/3) && distance < len(name) {
			matches = append(matches, match{candidate, distance})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})
	var names []string
	for _, m := range slices.Compact(matches) {
		if len(names) < 3 {
			names = append(names, m.name)
		}
	}
	return names
}
