// Package redact replaces secrets and personal data in text.
package redact

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A finder returns the first match that starts at or after from, or -1.
type finder func(text []byte, from int) (start, end int)

// Clues are what one scan learns of a text. A built-in runs only on text that has all of its clues.
const (
	clueDigit = 1 << iota
	clueAt
	clueDot
	clueHyphen
	clueUnderscore
	clueUpperJ
	clueUpperI
)

var clueOf = [256]uint8{
	'0': clueDigit, '1': clueDigit, '2': clueDigit, '3': clueDigit, '4': clueDigit,
	'5': clueDigit, '6': clueDigit, '7': clueDigit, '8': clueDigit, '9': clueDigit,
	'@': clueAt, '.': clueDot, '-': clueHyphen, '_': clueUnderscore, 'J': clueUpperJ, 'I': clueUpperI,
}

type builtin struct {
	name              string
	find              finder
	clues             uint8
	minLen, minDigits int
}

var builtins = []builtin{
	{"email", findEmail, clueAt | clueDot, 6, 0},
	{"jwt", findJWT, clueUpperJ | clueDot, 8, 0},
	{"aws-access-key", findAWSKey, clueUpperI, 20, 0},
	{"github-token", findGitHubToken, clueUnderscore, 40, 0},
	{"us-ssn", findSSN, clueHyphen, 11, 9},
	{"credit-card", findCard, clueDigit, 13, 13},
}

// Rules are one source's redactions. They implement connectors.Redactor.
type Rules struct {
	builtins []builtin
	patterns []schema.Pattern
	keys     []string // in lower case
}

// New makes the rules of a source.
func New(config schema.Redact) *Rules {
	r := &Rules{patterns: config.Patterns}
	for _, b := range builtins {
		if slices.Contains(config.Builtins, b.name) {
			r.builtins = append(r.builtins, b)
		}
	}
	for _, key := range config.Keys {
		r.keys = append(r.keys, strings.ToLower(key))
	}
	return r
}

// DropsKey reports whether members of JSON values with this name are removed.
func (r *Rules) DropsKey(name []byte) bool {
	return slices.ContainsFunc(r.keys, func(key string) bool { return policy.SameName(key, string(name)) })
}

// Redact appends text to dst with each match replaced, and counts them. With no match it returns dst as it was.
// Each rule sees the text as the rules before it left it.
func (r *Rules) Redact(dst, text []byte) (redacted []byte, matches int) {
	var clues uint8
	digits := 0
	for _, c := range text {
		clue := clueOf[c]
		clues |= clue
		digits += int(clue & clueDigit)
	}
	if clues == 0 && len(r.patterns) == 0 {
		return dst, 0
	}
	w := rewriter{out: dst, base: len(dst), text: text}
	for i := range r.builtins {
		b := &r.builtins[i]
		if clues&b.clues != b.clues || len(text) < b.minLen || digits < b.minDigits {
			continue
		}
		for start, end := b.find(w.text, 0); start >= 0; start, end = b.find(w.text, end) {
			w.replace(start, end, "[REDACTED:", b.name, "]")
		}
		w.endPass()
	}
	for _, p := range r.patterns {
		for _, match := range p.Regexp.FindAllIndex(w.text, -1) {
			if match[0] < match[1] {
				w.replace(match[0], match[1], p.Replacement)
			}
		}
		w.endPass()
	}
	return w.out, w.matches
}

// String returns text with each match replaced.
func (r *Rules) String(text string) string {
	if redacted, matches := r.Redact(nil, []byte(text)); matches > 0 {
		return string(redacted)
	}
	return text
}

// rewriter builds each pass's output behind the last one's, in one buffer.
type rewriter struct {
	out, text []byte
	base      int // where our part of out starts
	passStart int // where this pass's output starts
	copied    int // how much of text this pass has consumed
	matches   int
}

func (w *rewriter) replace(start, end int, replacement ...string) {
	if w.copied == 0 {
		w.passStart = len(w.out)
	}
	w.out = append(w.out, w.text[w.copied:start]...)
	for _, part := range replacement {
		w.out = append(w.out, part...)
	}
	w.copied = end
	w.matches++
}

func (w *rewriter) endPass() {
	if w.copied > 0 {
		w.out = append(w.out, w.text[w.copied:]...)
		w.out = append(w.out[:w.base], w.out[w.passStart:]...)
		w.text, w.copied = w.out[w.base:], 0
	}
}
