// Package spelling finds what a misspelt name may have meant.
package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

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

// Slips returns the paths for which wanted looks like a mistake: it differs by one letter or in the order
// of its letters, it leaves out the start, or it is the path with stray marks or a second name beside it.
func Slips(wanted string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !isSlip(wanted, path) })
}

// SlipsAnywhere is Slips for a name that may stand at any depth of a path.
func SlipsAnywhere(wanted string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !isSlip(wanted, path[strings.LastIndexByte(path, '.')+1:])
	})
}

func isSlip(wanted, path string) bool {
	wanted, path = strings.ToLower(wanted), strings.ToLower(path)
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	if strings.HasSuffix(path, "."+wanted) || levenshtein.Distance(path, wanted, nil) == 1 || slices.Equal(letters(path), letters(wanted)) {
		return true
	}
	stray := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`%,"'`, r) }
	return strings.ContainsFunc(wanted, stray) &&
		slices.ContainsFunc(strings.FieldsFunc(wanted, stray), func(word string) bool { return strings.Contains(path, word) })
}
