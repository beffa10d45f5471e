package openapi

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// A validator checks a request's values against schemas of either OpenAPI dialect, with exact numbers.
// What it cannot judge, such as a remote $ref or a pattern that Go cannot compile, it leaves to the API.
type validator struct {
	spec *spec
	// asText says that the value is sent as text, where 7 and "7" are the same.
	asText bool
	steps  int
	active []visit
}

type visit struct{ schema, value *node }

const maxValidationSteps = 2_000_000

// check returns what is wrong with the value at a place, or "".
func (v *validator) check(schema, value *node, at string) string {
	if schema.kind() == 'f' {
		return at + " is not allowed"
	}
	if v.steps++; schema.kind() != '{' || v.steps > maxValidationSteps || slices.Contains(v.active, visit{schema, value}) {
		return ""
	}
	if value.kind() == 'n' && schema.get("nullable").isTrue() {
		return ""
	}
	v.active = append(v.active, visit{schema, value})
	defer func() { v.active = v.active[:len(v.active)-1] }()
	if types := typesOf(schema); len(types) > 0 && !slices.ContainsFunc(types, func(t string) bool { return v.is(t, value) }) {
		return at + " must be of type " + strings.Join(types, " or ")
	}
	for _, keyword := range schema.all() {
		if problem := v.keyword(schema, keyword, value, at); problem != "" {
			return problem
		}
	}
	return ""
}

func (v *validator) is(typeName string, value *node) bool {
	switch kind := value.kind(); typeName {
	case "string":
		return kind == '"' || v.asText && (kind == '0' || kind == 't' || kind == 'f')
	case "integer":
		n := v.number(value)
		return n != nil && n.IsInt()
	case "number":
		return v.number(value) != nil
	case "boolean":
		return kind == 't' || kind == 'f' || v.asText && (value.text() == "true" || value.text() == "false")
	case "object":
		return kind == '{'
	case "array":
		return kind == '['
	case "null":
		return kind == 'n'
	}
	return true
}

func (v *validator) number(value *node) *big.Rat {
	digits := jsontext.Value(value.text())
	if value.kind() != '0' && !(v.asText && digits.Kind() == '0' && digits.IsValid()) {
		return nil
	}
	n, _ := connectors.ExactNumber(string(digits))
	return n
}

func (v *validator) keyword(schema, keyword, value *node, at string) string {
	// What was left to the API passes, so a test that turns on passing must know whether it is sure.
	passes := func(part *node) (passed, sure bool) {
		passed = v.check(part, value, at) == ""
		return passed, !passed || v.steps <= maxValidationSteps && isJudged(part)
	}
	switch keyword.name {
	case "$ref":
		target, _ := v.spec.target(keyword.text())
		return v.check(target, value, at)
	case "allOf":
		for _, part := range keyword.all() {
			if problem := v.check(part, value, at); problem != "" {
				return problem
			}
		}
	case "anyOf", "oneOf": // the choices of a oneOf overlap in many specs, so one match is enough
		var problems []string
		for _, part := range keyword.all() {
			problem := v.check(part, value, at)
			if problem == "" {
				return ""
			}
			problems = append(problems, problem)
		}
		if problems != nil {
			return fmt.Sprintf("%s matches none of its alternatives (%.400s)", at, strings.Join(problems, "; "))
		}
	case "not":
		if passed, sure := passes(keyword); passed && sure {
			return fmt.Sprintf("%s must not match %.200s", at, keyword.raw)
		}
	case "if":
		if passed, sure := passes(keyword); !sure {
			return ""
		} else if passed {
			return v.check(schema.get("then"), value, at)
		}
		return v.check(schema.get("else"), value, at)
	case "enum":
		v.steps += len(keyword.all())
		if !slices.ContainsFunc(keyword.all(), func(allowed *node) bool { return v.equal(allowed, value) }) {
			return fmt.Sprintf("%s must be one of %.400s", at, compact(keyword.raw))
		}
	case "const":
		if !v.equal(keyword, value) {
			return fmt.Sprintf("%s must be %.400s", at, compact(keyword.raw))
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return v.bound(schema, keyword, value, at)
	default:
		switch value.kind() {
		case '{':
			return v.object(schema, keyword, value, at)
		case '[':
			return v.array(schema, keyword, value, at)
		}
		if v.is("string", value) {
			return checkString(keyword, value.text(), at)
		}
	}
	return ""
}

// isJudged reports whether the validator judges all of a schema exactly.
func isJudged(schema *node) bool {
	return !slices.ContainsFunc(schema.all(), func(keyword *node) bool {
		switch keyword.name {
		case "type", "enum", "const", "required", "title", "description", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
			"multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
			return false
		case "pattern":
			return compiled(keyword.text()) == nil
		case "not", "items":
			return !isJudged(keyword)
		case "properties", "allOf", "anyOf":
			return slices.ContainsFunc(keyword.all(), func(part *node) bool { return !isJudged(part) })
		}
		return true
	})
}

func compact(raw jsontext.Value) jsontext.Value {
	raw = raw.Clone()
	_ = raw.Compact() // it is valid
	return raw
}

func (v *validator) equal(a, b *node) bool {
	if x, y := v.number(a), v.number(b); x != nil && y != nil && (a.kind() == '0' || b.kind() == '0') {
		return x.Cmp(y) == 0
	}
	if a.isScalar() && b.isScalar() {
		return a.text() == b.text() && (v.asText || a.kind() == b.kind())
	}
	x, y := a.raw.Clone(), b.raw.Clone()
	return x.Canonicalize() == nil && y.Canonicalize() == nil && bytes.Equal(x, y)
}

func (v *validator) bound(schema, keyword, value *node, at string) string {
	n, limit := v.number(value), v.number(keyword)
	if n == nil || limit == nil {
		return ""
	}
	order, must := n.Cmp(limit), ""
	// OpenAPI 3.0 writes an exclusive bound as a flag beside the bound.
	switch name := keyword.name; {
	case (name == "exclusiveMinimum" || name == "minimum" && schema.get("exclusiveMinimum").isTrue()) && order <= 0:
		must = "greater than"
	case (name == "exclusiveMaximum" || name == "maximum" && schema.get("exclusiveMaximum").isTrue()) && order >= 0:
		must = "less than"
	case name == "minimum" && order < 0:
		must = "at least"
	case name == "maximum" && order > 0:
		must = "at most"
	case name == "multipleOf" && limit.Sign() != 0 && !new(big.Rat).Quo(n, limit).IsInt():
		must = "a multiple of"
	default:
		return ""
	}
	return at + " must be " + must + " " + keyword.text()
}

// checkSize applies a keyword such as minLength or maxItems.
func checkSize(keyword *node, size int, unit, at string) string {
	limit, err := strconv.Atoi(keyword.text())
	switch isMinimum := strings.HasPrefix(keyword.name, "min"); {
	case err == nil && isMinimum && size < limit:
		return fmt.Sprintf("%s must have at least %d %s", at, limit, unit)
	case err == nil && !isMinimum && size > limit:
		return fmt.Sprintf("%s must have at most %d %s", at, limit, unit)
	}
	return ""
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

func checkString(keyword *node, text, at string) string {
	switch keyword.name {
	case "minLength", "maxLength":
		return checkSize(keyword, utf8.RuneCountInString(text), "characters", at)
	case "pattern":
		if re := compiled(keyword.text()); re != nil && !re.MatchString(text) {
			return at + " must match the pattern " + keyword.text()
		}
	case "format":
		switch keyword.text() {
		case "date":
			if _, err := time.Parse(time.DateOnly, text); err != nil {
				return at + " must be a date, such as 2026-01-31"
			}
		case "date-time": // many APIs that declare it take a time with no zone
			_, zoned := time.Parse(time.RFC3339, strings.ToUpper(text))
			if _, local := time.Parse("2006-01-02T15:04:05", text); zoned != nil && local != nil {
				return at + " must be a date-time, such as 2026-01-31T12:00:00Z"
			}
		case "uuid":
			if !compiled(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`).MatchString(text) {
				return at + " must be a uuid"
			}
		}
	}
	return ""
}

func (v *validator) array(schema, keyword, value *node, at string) string {
	elements := value.all()
	switch keyword.name {
	case "minItems", "maxItems":
		return checkSize(keyword, len(elements), "items", at)
	case "uniqueItems":
		seen := map[string]bool{}
		for _, element := range elements {
			key := string(compact(element.raw))
			if seen[key] && keyword.isTrue() {
				return at + " must not repeat an item"
			}
			seen[key] = true
		}
	case "items", "prefixItems":
		prefix := schema.get("prefixItems").all()
		for i, element := range elements {
			item := keyword
			if inPrefix := i < len(prefix); inPrefix != (keyword.name == "prefixItems") {
				continue
			} else if inPrefix {
				item = prefix[i]
			}
			if problem := v.check(item, element, at+"["+strconv.Itoa(i)+"]"); problem != "" {
				return problem
			}
		}
	}
	return ""
}

func (v *validator) object(schema, keyword, value *node, at string) string {
	switch keyword.name {
	case "minProperties", "maxProperties":
		return checkSize(keyword, len(value.all()), "properties", at)
	case "required":
		for _, name := range keyword.all() {
			// The API sets a read-only property, so a request need not.
			if value.get(name.text()) == nil && !v.readOnly(name.text(), value) {
				return at + "." + name.text() + " is required"
			}
		}
	case "properties":
		for _, member := range value.all() {
			if problem := v.check(keyword.get(member.name), member, at+"."+member.name); problem != "" {
				return problem
			}
		}
	case "additionalProperties":
		for _, member := range value.all() {
			if schema.get("properties").get(member.name) != nil || schema.get("patternProperties") != nil {
				continue
			}
			if problem := v.check(keyword, member, at+"."+member.name); problem != "" {
				return problem
			}
		}
	}
	return ""
}

func (v *validator) readOnly(name string, value *node) bool {
	return slices.ContainsFunc(v.active, func(a visit) bool {
		return a.value == value && v.spec.keyword(v.spec.property(a.schema, name), "readOnly").isTrue()
	})
}
