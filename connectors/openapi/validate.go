package openapi

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// A validator has jsonschema-go check a request's values.
//
// Given a whole body, the library takes time that doubles with each level of a recursive oneOf, and its errors
// do not say where in the body they are. So it gets one level at a time: an object or array whose members
// are replaced by marks that say which of their schemas they pass. No value meets the same schema twice.
type validator struct {
	spec *spec
	// asText says that the value is sent as text, where 7 and "7" are the same.
	asText   bool
	verdicts map[visit]verdict
	wording  map[visit]bool
	steps    int
}

type visit struct{ schema, value *node }

type verdict struct {
	problem string // it follows the value's place: "[0].name is required"
	unsure  bool   // some part was left to the API
}

// maxValidationSteps bounds the work on one value. What lies beyond it is left to the API.
const maxValidationSteps = 500_000

// check returns what is wrong with the value at a place, or "".
func (v *validator) check(schema, value *node, at string) string {
	v.verdicts, v.wording = map[visit]verdict{}, map[visit]bool{}
	if problem := v.judge(schema, value).problem; problem != "" {
		return at + problem
	}
	return ""
}

func (v *validator) judge(schema, value *node) verdict {
	v.steps++
	if schema == nil || v.steps > maxValidationSteps {
		return verdict{unsure: schema != nil}
	}
	if value.isScalar() {
		return v.judgeScalar(schema, value)
	}
	known, ok := v.verdicts[visit{schema, value}]
	if !ok {
		known = v.judgeContainer(schema, value)
		v.verdicts[visit{schema, value}] = known
	}
	return known
}

func (v *validator) judgeScalar(schema, value *node) verdict {
	instance, exact := scalarOf(value.raw)
	result, mistyped := v.run(schema, value, instance, v.asText || !exact, nil)
	if result.problem == "" || !v.asText {
		return result
	}
	// As text, the value can be read in one more way.
	other := any(value.text())
	if value.kind() == '"' {
		spelt := jsontext.Value(value.text())
		if kind := spelt.Kind(); !spelt.IsValid() || (kind != '0' && kind != 't' && kind != 'f') {
			return result
		}
		other, _ = scalarOf(spelt)
	}
	if second, _ := v.run(schema, value, other, true, nil); second.problem == "" || mistyped {
		return second
	}
	return result
}

// scalarOf returns a scalar as the library takes it, and whether its arithmetic on that is exact.
func scalarOf(raw jsontext.Value) (instance any, exact bool) {
	text := connectors.ScalarOf(raw).Text
	switch raw.Kind() {
	case '"':
		return text, true
	case 't', 'f':
		return raw.Kind() == 't', true
	case '0':
		rough, _ := strconv.ParseFloat(text, 64)
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return whole, math.Abs(rough) < maxExactFloat
		}
		return max(-math.MaxFloat64, min(rough, math.MaxFloat64)), math.Abs(rough) < maxExactFloat
	}
	return nil, true
}

const maxExactFloat = 1 << 53

func (v *validator) judgeContainer(schema, value *node) verdict {
	level := v.spec.levelOf(schema, false)
	object, array := map[string]any{}, []any{}
	failures := map[int]string{} // the first of each slot
	unsure := false
	for i, member := range value.all() {
		mark := ","
		for _, slot := range level.slotsOf(value, member, i) {
			below := v.judge(slot.schema, member)
			unsure = unsure || below.unsure
			if below.problem == "" {
				mark += strconv.Itoa(slot.id) + ","
			} else if failures[slot.id] == "" {
				failures[slot.id] = placeOf(value, member, i) + below.problem
			}
		}
		if level.comparesItems {
			mark += "|" + string(compact(member.raw))
		}
		if value.kind() == '{' {
			object[member.name] = mark
		} else {
			array = append(array, mark)
		}
	}
	instance := any(array)
	if value.kind() == '{' {
		instance = object
	}
	result, _ := v.run(schema, value, instance, unsure || v.asText, failures)
	return result
}

func placeOf(container, member *node, index int) string {
	if container.kind() == '{' {
		return "." + member.name
	}
	return "[" + strconv.Itoa(index) + "]"
}

// run asks the library about one level. Where anything is unsure, a pass proves nothing, so what turns on one is left out.
func (v *validator) run(schema, value *node, instance any, unsure bool, failures map[int]string) (result verdict, mistyped bool) {
	level := v.spec.levelOf(schema, false)
	result.unsure = unsure || level.partial
	if result.unsure {
		level = v.spec.levelOf(schema, true)
	}
	err := level.resolved.Validate(instance)
	if err == nil {
		result.problem = v.checkDivisors(level.divisors, value)
		return result, false
	}
	failed, keyword := level.culprit(err)
	result.problem = failures[failed.slot]
	if result.problem == "" {
		result.problem = v.word(failed, keyword, value)
	}
	return result, keyword == "type"
}

func (v *validator) checkDivisors(divisors []*node, value *node) string {
	for _, written := range divisors {
		n, divisor := v.number(value), v.number(written)
		if n != nil && divisor != nil && divisor.Sign() != 0 && !new(big.Rat).Quo(n, divisor).IsInt() {
			return " must be a multiple of " + written.text()
		}
	}
	return ""
}

// culprit reads the schema and the keyword out of an error, whose last links are "validating ID: " and "keyword: ".
func (l *level) culprit(err error) (origin, string) {
	outer := err
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		outer, err = err, inner
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(outer.Error(), "validating "), ": ")
	keyword, _, _ := strings.Cut(err.Error(), ":")
	keyword, _, _ = strings.Cut(keyword, "[")
	if strings.HasPrefix(err.Error(), "oneOf: validated against both") {
		keyword = ambiguous
	}
	return l.origins[id], keyword
}

const ambiguous = "oneOf twice"

var demands = map[string]string{
	"enum": "be one of %s", "const": "be %s", "not": "not match %s", "pattern": "match the pattern %s",
	"minimum": "be at least %s", "maximum": "be at most %s", "exclusiveMinimum": "be greater than %s", "exclusiveMaximum": "be less than %s",
	"minLength": "have at least %s characters", "maxLength": "have at most %s characters",
	"minItems": "have at least %s items", "maxItems": "have at most %s items",
	"minProperties": "have at least %s properties", "maxProperties": "have at most %s properties",
	"contains": "have an item that matches %s", "dependentRequired": "have the properties that belong together: %s",
}

func (v *validator) word(failed origin, keyword string, value *node) string {
	operand := failed.schema.get(keyword)
	switch {
	case failed.schema.kind() == 'f':
		return " is not allowed"
	case keyword == "type":
		return " must be of type " + strings.Join(typesOf(failed.schema), " or ")
	case keyword == "uniqueItems":
		return " must not repeat an item"
	case keyword == ambiguous:
		return " matches more than one of its alternatives, and must match just one"
	case keyword == "anyOf" || keyword == "oneOf":
		return fmt.Sprintf(" matches none of its alternatives (%.400s)", v.objections(failed.alternatives, value))
	case keyword == "required":
		for _, name := range failed.required {
			if value.get(name) == nil {
				return "." + name + " is required"
			}
		}
	case operand.isTrue(): // OpenAPI 3.0's exclusive bound
		operand = failed.schema.get(strings.ToLower(strings.TrimPrefix(keyword, "exclusive")))
	}
	if demands[keyword] == "" || operand == nil {
		return " does not satisfy its schema's " + keyword
	}
	spelt := string(compact(operand.raw))
	if keyword == "pattern" {
		spelt = operand.text()
	}
	return " must " + fmt.Sprintf(demands[keyword], fmt.Sprintf("%.400s", spelt))
}

func (v *validator) objections(alternatives []*node, value *node) string {
	var objections []string
	for _, alternative := range alternatives {
		// An alternative may lead back here, so each is worded once.
		if !v.wording[visit{alternative, value}] {
			v.wording[visit{alternative, value}] = true
			objections = append(objections, "it"+v.judge(alternative, value).problem)
		}
	}
	return strings.Join(objections, "; ")
}

// number returns the value as a number, or nil.
func (v *validator) number(value *node) *big.Rat {
	digits := jsontext.Value(value.text())
	if digits.Kind() != '0' || !digits.IsValid() || (value.kind() != '0' && !v.asText) {
		return nil
	}
	n, _ := connectors.ExactNumber(value.text())
	return n
}

func compact(raw jsontext.Value) jsontext.Value {
	raw = raw.Clone()
	_ = raw.Compact() // it is valid
	return raw
}

var patterns, _ = lru.New[string, *regexp.Regexp](1024)

// compiled returns nil for a pattern that Go cannot compile.
func compiled(pattern string) *regexp.Regexp {
	re, ok := patterns.Get(pattern)
	if !ok {
		re, _ = regexp.Compile(pattern)
		patterns.Add(pattern, re)
	}
	return re
}
