package policy

import (
	"slices"
	"strings"
)

// Visibility is how much of a column shows. The meet of two is the lower.
type Visibility uint8

const (
	Denied Visibility = iota
	Masked
	Visible
)

func (v Visibility) String() string { return [...]string{"none", "masked", "read"}[v] }

// Mask is the set of what may be learnt of a masked column. Two masks meet by intersection.
// A mask holds at most one of Hash, Last4, Domain and Year, and may hold Lookup.
type Mask uint8

// Redact is the mask that shows nothing.
const Redact Mask = 0

const (
	Hash Mask = 1 << iota
	Last4
	Domain
	Year
	Lookup
)

var maskWords = []string{"hash", "last4", "domain", "year", "lookup"}

// MaskOf reads the words of a mask. Any other word, such as redact, adds nothing.
func MaskOf(words []string) Mask {
	var mask Mask
	for i, word := range maskWords {
		if slices.Contains(words, word) {
			mask |= Hash << i
		}
	}
	return mask
}

// Has reports whether the mask lets all of want be learnt.
func (m Mask) Has(want Mask) bool { return m&want == want }

// Form is how a value under the mask shows: Redact, Hash, Last4, Domain or Year.
func (m Mask) Form() Mask { return m &^ Lookup }

// Words spells the mask as a config does.
func (m Mask) Words() []string {
	if m == Redact {
		return []string{"redact"}
	}
	var words []string
	for i, word := range maskWords {
		if m.Has(Hash << i) {
			words = append(words, word)
		}
	}
	return words
}

func (m Mask) String() string { return strings.Join(m.Words(), ", ") }

// Masks returns all that any mask of the policy lets be learnt.
func (p *Policy) Masks() Mask {
	var all Mask
	for _, layer := range p.Layers {
		all |= layer.summary.masks
	}
	return all
}
