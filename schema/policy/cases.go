package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cases returns every character that a rule on a key takes for r, as SameName does.
func Cases(r rune) []rune {
	lower := unicode.ToLower(r)
	all := []rune{lower}
	for c := unicode.SimpleFold(lower); c != lower; c = unicode.SimpleFold(c) {
		all = append(all, c)
	}
	if lower == 'i' {
		all = append(all, 'İ')
	}
	return all
}

// FoldKey gives one spelling for all the keys that differ only by Cases.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			r = slices.Min(Cases(r))
		}
		return unicode.ToLower(r)
	}, key)
}
