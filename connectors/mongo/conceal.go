package mongo

import (
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// barrier keeps the optimizer from moving a later $match in among the row filters, where its
// error could quote a document that they exclude. No filter can cross a limit.
var barrier = op("$limit", int64(1)<<62)

// A tripwire stops a pipeline whose plan does not suit the documents. It is an error that names itself.
type tripwire string

const (
	orderedByDocument tripwire = "mcpolyglot:ordered-by-document"
	joinedByDocument  tripwire = "mcpolyglot:joined-by-document"
	nestedTooDeep     tripwire = "mcpolyglot:nested-too-deep"
)

// when is an expression that trips if the condition holds, and else is 0.
func (t tripwire) when(condition any) bson.D {
	return op("$toInt", op("$cond", bson.A{condition, string(t), 0}))
}

// stage trips at the first document for which a condition holds.
func (t tripwire) stage(conditions ...any) bson.D {
	return op("$redact", op("$cond", bson.A{t.when(op("$or", bson.A(conditions))), "$$PRUNE", "$$KEEP"}))
}

func isContainer(v any) bson.D {
	return op("$in", bson.A{op("$type", bson.A{v}), bson.A{"object", "array"}})
}

// holdsDocument tests whether v is a document or has one within so many levels of arrays. Deeper arrays count as one.
func holdsDocument(v any, levels int) bson.D {
	if levels == 0 {
		return isContainer(v)
	}
	inElements := op("$anyElementTrue", bson.A{op("$map", doc("input", v, "in", holdsDocument("$$this", levels-1)))})
	return op("$cond", bson.A{op("$isArray", bson.A{v}), inElements, isContainer(v)})
}

// pathHoldsDocument is holdsDocument for a field, each step of whose path may be an array.
func pathHoldsDocument(path string) bson.D {
	return holdsDocument("$"+path, min(strings.Count(path, ".")+2, 6))
}

// The language has no recursion, so concealment is written out level by level. A plan starts with few
// levels, which the server parses quickly, and is run again with more. Its limit on nesting sets the most.
const firstDepth, maxDepth = 4, 19

// A concealment is rules as patterns over paths such as ".card.number". Patterns ignore case,
// as rules do, and do not depend on the collection's collation.
type concealment struct {
	denied, masked string
	leading        string // the paths below which a rule can match; empty means all
	depth          int
}

var concealments, _ = lru.New[concealment, bson.Raw](256)

// conceal is an expression for the document v without what the rules hide.
func conceal(v any, rules policy.FieldRules, depth int) bson.D {
	var denied, masked, leading []string
	anywhere := false
	for _, rule := range rules {
		pattern := "^"
		if rule.Anywhere {
			pattern, anywhere = "", true
		}
		for _, step := range rule.Path {
			if step.AnyDepth {
				pattern += `(?:\.[^.]*)*`
			}
			leading = append(leading, pattern+`\z`)
			pattern += stepPattern(step)
		}
		if pattern += `(?:\.|\z)`; rule.Denies() {
			denied = append(denied, pattern)
		} else {
			masked = append(masked, pattern)
		}
	}
	if anywhere {
		leading = nil
	}
	c := concealment{strings.Join(denied, "|"), strings.Join(masked, "|"), strings.Join(leading, "|"), depth}
	body, ok := concealments.Get(c)
	if !ok {
		body, _ = bson.Marshal(c.level(depth))
		concealments.Add(c, body)
	}
	return op("$let", doc("vars", op("e", doc("v", v, "p", "")), "in", body))
}

// stepPattern is policy.Step.Matches as the server's regular expression, with the dot before the name.
func stepPattern(step policy.Step) string {
	glob := func(name string) string { return strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, `[^.]*`) }
	pattern := `\.`
	for _, name := range step.Except {
		pattern += `(?!` + glob(name) + `(?:\.|\z))`
	}
	return pattern + strings.ReplaceAll(glob(step.Name), "i", "[iİ]")
}

// level rebuilds the value $$e.v, whose path is $$e.p.
func (c concealment) level(remaining int) bson.D {
	matches := func(path, pattern string) bson.D {
		return op("$regexMatch", doc("input", path, "regex", bson.Regex{Pattern: pattern, Options: "i"}))
	}
	not := func(v any) bson.D { return op("$not", bson.A{v}) }

	isLeaf, leaf := bson.A{not(isContainer("$$e.v"))}, any("$$e.v")
	if c.masked != "" {
		isLeaf, leaf = append(isLeaf, matches("$$e.p", c.masked)), op("$cond", bson.A{matches("$$e.p", c.masked), connectors.Mask, leaf})
	}
	if c.leading != "" {
		isLeaf = append(isLeaf, not(matches("$$e.p", c.leading)))
	}
	unlessLeaf := func(v bson.D) bson.D { return op("$cond", bson.A{op("$or", isLeaf), leaf, v}) }
	if remaining == 0 {
		return unlessLeaf(nestedTooDeep.when(isContainer("$$e.v")))
	}

	isArray := op("$isArray", "$$e.v")
	ofArray := op("$map", doc("input", "$$e.v", "in", doc("v", "$$this", "p", "$$e.p")))
	ofObject := op("$map", doc("input", op("$objectToArray", "$$e.v"),
		"in", doc("k", "$$this.k", "v", "$$this.v", "p", op("$concat", bson.A{"$$e.p", ".", "$$this.k"}))))
	if c.denied != "" {
		ofObject = op("$filter", doc("input", ofObject, "cond", not(matches("$$this.p", c.denied))))
	}
	rebuilt := op("$map", doc("input", op("$cond", bson.A{isArray, ofArray, ofObject}), "as", "e",
		"in", doc("k", "$$e.k", "v", c.level(remaining-1))))
	// A $reduce of one step names the result. With $let, the server's time to plan would double at each level.
	return unlessLeaf(op("$reduce", doc("input", bson.A{0}, "initialValue", rebuilt,
		"in", op("$cond", bson.A{isArray, "$$value.v", op("$arrayToObject", "$$value")}))))
}
