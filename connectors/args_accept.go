package connectors

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// accept returns the value as type t, or what is wrong with it.
func (p *Param) accept(t Type, value jsontext.Value) (jsontext.Value, string) {
	// Some clients send every argument as a string of JSON.
	if value.Kind() == '"' && t != String && t != Scalar && t != ScalarOrList && t != Any {
		if inner := jsontext.Value(strings.TrimSpace(ScalarOf(value).Text)); inner.IsValid() {
			value = inner
		}
	}
	if !strings.ContainsRune(types[t].kinds, rune(value.Kind())) {
		return nil, "must be " + types[t].phrase
	}
	switch t {
	case Array:
		return p.acceptElements(value)
	case ScalarOrList:
		isOther := func(element jsontext.Value) bool { return !strings.ContainsRune(`"0tf`, rune(element.Kind())) }
		if value.Kind() == '[' && slices.ContainsFunc(Elements(value), isOther) {
			return nil, "is a list, and so must hold only strings, numbers and booleans"
		}
	case Integer, Number:
		return p.acceptNumber(t, value)
	case String:
		if p.Required && p.Type == String && len(value) == 2 || p.MaxLength > 0 && len(value) == 2 {
			return nil, "must not be empty"
		}
		if p.MaxLength > 0 && utf8.RuneCountInString(ScalarOf(value).Text) > p.MaxLength {
			return nil, "must be at most " + strconv.Itoa(p.MaxLength) + " characters"
		}
	}
	return value, p.checkEnum(value)
}

func (p *Param) acceptElements(array jsontext.Value) (jsontext.Value, string) {
	accepted := jsontext.Value{'['}
	for i, element := range Elements(array) {
		element, problem := p.accept(p.Items, element)
		if problem != "" {
			return nil, "has an element at index " + strconv.Itoa(i) + " that " + problem
		}
		if i > 0 {
			accepted = append(accepted, ',')
		}
		accepted = append(accepted, element...)
	}
	return append(accepted, ']'), ""
}

func (p *Param) acceptNumber(t Type, value jsontext.Value) (jsontext.Value, string) {
	n, ok := ExactNumber(string(value))
	switch {
	case !ok:
		return nil, "is too large a number"
	case t == Integer && !n.IsInt():
		return nil, "must be an integer"
	case t == Integer:
		value = jsontext.Value(n.Num().String())
	}
	if bound, ok := ExactNumber(p.Min); ok && n.Cmp(bound) < 0 {
		return nil, "must be at least " + p.Min
	}
	if bound, ok := ExactNumber(p.Max); ok && n.Cmp(bound) > 0 {
		return nil, "must be at most " + p.Max
	}
	return value, p.checkEnum(value)
}

// ExactNumber reads a decimal. It refuses huge exponents, which would cost memory out of all proportion to their text.
func ExactNumber(text string) (*big.Rat, bool) {
	if e := strings.IndexAny(text, "eE"); len(text) > 1000 || e >= 0 && len(text)-e > 5 {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

func (p *Param) checkEnum(value jsontext.Value) string {
	if len(p.Enum) == 0 {
		return ""
	}
	given := ScalarOf(value)
	if slices.ContainsFunc(p.Enum, func(s schema.Scalar) bool { return sameScalar(s, given) }) {
		return ""
	}
	allowed, _ := json.Marshal(p.enumJSON())
	return "must be one of " + string(allowed)
}

func sameScalar(a, b schema.Scalar) bool {
	if a.Kind == schema.Number && b.Kind == schema.Number {
		x, okX := ExactNumber(a.Text)
		y, okY := ExactNumber(b.Text)
		return okX && okY && x.Cmp(y) == 0
	}
	return a == b
}
