package syntax

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// The limits on one statement. Together they keep parsing and judging it to about a second.
const (
	maxBytes     = 256 << 10
	maxTokens    = 50_000
	maxParams    = 20_000
	maxDepth     = 200
	maxParseCost = 100_000   // tokens, counted as often as a parser may read them
	maxSteps     = 5_000_000 // names compared and columns expanded
)

// TooComplex refuses a statement that is past a limit.
func TooComplex(what string) error {
	return connectors.Errorf(connectors.ForbiddenPolicy, unreadable+": %s. Split it, or name its parts in a WITH clause.", what)
}

// A Budget bounds the work of one stage on one statement.
type Budget struct{ spent int }

// Spend aborts once too many steps have been taken.
func (b *Budget) Spend(steps int) {
	b.spent += steps
	if b.spent > maxSteps {
		Abort(TooComplex("it names more tables and columns than the limit allows"))
	}
}

// Read tokenizes one statement, drops its final semicolon, and checks it against the limits.
func (d *Dialect) Read(sql string) (*Text, error) {
	if len(sql) > maxBytes {
		return nil, TooComplex("it is longer than the limit of 256 KiB")
	}
	t, err := d.Tokenize(sql)
	if err != nil {
		return nil, err
	}
	for t.At(len(t.Tokens)-1) == ";" {
		t.Tokens = t.Tokens[:len(t.Tokens)-1]
	}
	if len(t.Tokens) == 0 {
		return nil, Refusal("Send exactly one statement; this text holds none.")
	}
	t.SQL = t.SQL[:t.Tokens[len(t.Tokens)-1].End]
	if len(t.Tokens) > maxTokens {
		return nil, TooComplex("it has more than the limit of 50,000 tokens")
	}
	return t, t.checkCost()
}

// checkCost bounds the parsers' backtracking, which cannot be cancelled. They may read a subquery again for
// each parenthesis that directly precedes it, and some also retry after INTERVAL and JSON_VALUE.
// Such retries multiply when they nest; plain nesting costs nothing extra.
func (t *Text) checkCost() error {
	type group struct{ weight, intervals int }
	var buffer [16]group
	open := append(buffer[:0], group{weight: 1})
	cost, openers := 0, 0
	for i := range t.Tokens {
		top := &open[len(open)-1]
		weight := top.weight << (2 * top.intervals)
		switch text := t.At(i); {
		case text == ";":
			return Refusal("Send exactly one statement in each call.")
		case text == "(" || text == "[":
			openers++
			cost += openers * weight / 8
			weight *= t.readings(i, openers)
			open = append(open, group{weight: weight})
		case (text == ")" || text == "]") && len(open) > 1:
			open = open[:len(open)-1]
		case t.dialect.RereadsIntervals && t.Is(i, "interval"):
			top.intervals++
		case top.intervals > 0 && t.endsInterval(i):
			top.intervals--
		}
		if t.At(i) != "(" {
			openers = 0
		}
		cost += weight
		if len(open) > maxDepth {
			return TooComplex("its parentheses nest deeper than the limit of 200")
		}
		if cost > maxParseCost {
			return TooComplex("its subqueries or intervals nest in a way that is past the limit on parsing work")
		}
	}
	return nil
}

// readings returns how often a parser may read what the parenthesis at token i holds. It is the last of a run of openers.
func (t *Text) readings(i, openers int) int {
	switch {
	case t.dialect.RereadsSubqueries && t.Is(i+1, "select", "with", "values", "table"):
		return openers
	case t.dialect.RereadsIntervals && t.Is(i-1, "json_value"):
		return 2
	}
	return 1
}

// endsInterval reports whether token i is the unit of INTERVAL n UNIT, and not a column named like one.
func (t *Text) endsInterval(i int) bool {
	unit, _, _ := strings.Cut(t.At(i), "_")
	if t.Kind(i) != WordToken || !timeUnits[strings.ToLower(unit)] {
		return false
	}
	switch t.Kind(i - 1) {
	case SignToken:
		return t.At(i-1) == ")"
	case WordToken:
		afterOperand := t.Is(i-2, "interval", ".", "+", "-", "*", "/") && !t.Is(i-1, "not", "binary", "case", "interval")
		return afterOperand || t.Is(i-1, "end")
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
