package guard

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// The limits on one statement. Together they keep parsing and judging it under about 100 ms.
const (
	maxBytes     = 256 << 10
	maxTokens    = 50_000
	maxParams    = 20_000
	maxDepth     = 200
	maxParseCost = 100_000   // tokens, counted as often as a parser may read them
	maxSteps     = 5_000_000 // names compared and columns expanded
)

func tooComplex(what string) error {
	return connectors.Errorf(connectors.ForbiddenPolicy, unreadable+": %s. Split it, or name its parts in a WITH clause.", what)
}

// Read tokenizes one statement, drops its final semicolon, and checks it against the limits.
func (f Family) Read(sql string) (*Text, error) {
	if len(sql) > maxBytes {
		return nil, tooComplex("it is longer than the limit of 256 KiB")
	}
	t, err := f.Tokenize(sql)
	if err != nil {
		return nil, err
	}
	for t.At(len(t.Tokens)-1) == ";" {
		t.Tokens = t.Tokens[:len(t.Tokens)-1]
	}
	if len(t.Tokens) == 0 {
		return nil, refuse("Send exactly one statement; this text holds none.")
	}
	t.SQL = t.SQL[:t.Tokens[len(t.Tokens)-1].End]
	if len(t.Tokens) > maxTokens {
		return nil, tooComplex("it has more than the limit of 50,000 tokens")
	}
	return t, t.checkCost()
}

// checkCost bounds the parsers' backtracking, which cannot be cancelled. They may read a subquery again for
// each parenthesis that directly precedes it, and marino also retries after INTERVAL and JSON_VALUE.
// Such retries multiply when they nest; plain nesting costs nothing extra.
func (t *Text) checkCost() error {
	type group struct{ weight, intervals int }
	var buffer [16]group
	open := append(buffer[:0], group{weight: 1})
	cost, run := 0, 0
	for i := range t.Tokens {
		top := &open[len(open)-1]
		weight := top.weight << (2 * top.intervals)
		switch text := t.At(i); {
		case text == ";":
			return refuse("Send exactly one statement in each call.")
		case text == "(" || text == "[":
			run++
			cost += run * weight / 8
			if t.Is(i+1, "select", "with", "values", "table") && t.family != SQLite {
				weight *= run
			} else if t.family == MySQL && t.Is(i-1, "json_value") {
				weight *= 2
			}
			if open = append(open, group{weight: weight}); len(open) > maxDepth {
				return tooComplex("its parentheses nest deeper than the limit of 200")
			}
		case (text == ")" || text == "]") && len(open) > 1:
			open = open[:len(open)-1]
		case t.family != MySQL:
		case t.Is(i, "interval"):
			top.intervals++
		case top.intervals > 0 && t.endsInterval(i):
			top.intervals--
		}
		if t.At(i) != "(" {
			run = 0
		}
		if cost += weight; cost > maxParseCost {
			return tooComplex("its subqueries or intervals nest in a way that is past the limit on parsing work")
		}
	}
	return nil
}

// endsInterval reports whether token i is the unit of INTERVAL n UNIT, and not a column named like one.
func (t *Text) endsInterval(i int) bool {
	unit, _, _ := strings.Cut(t.At(i), "_")
	if t.kind(i) != WordToken || !timeUnits[strings.ToLower(unit)] {
		return false
	}
	switch t.kind(i - 1) {
	case SignToken:
		return t.At(i-1) == ")"
	case WordToken:
		return t.Is(i-2, "interval", ".", "+", "-", "*", "/") && !t.Is(i-1, "not", "binary", "case", "interval") || t.Is(i-1, "end")
	}
	return true
}

var timeUnits = Set("microsecond second minute hour day week month quarter year")

// Set makes a set of the words in a text.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
