package tree

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxListLength bounds a list attribute, each element of which becomes a bound value.
const MaxListLength = 1000

// ListOf makes the value of a list attribute. It has 1 to MaxListLength elements, each a string, number or boolean.
// Its Text is the JSON array, so equal lists are equal values.
func ListOf(elements []Scalar) Scalar {
	text := []byte{'['}
	for i, element := range elements {
		if i > 0 {
			text = append(text, ',')
		}
		if element.Kind == String {
			text, _ = jsontext.AppendQuote(text, element.Text) // it only objects to bad UTF-8, which it replaces
		} else {
			text = append(text, element.Text...)
		}
	}
	return Scalar{List, string(text) + "]"}
}

// Elements returns a list's elements. Any other value is a list of one: issuers write a lone group without brackets.
func (s Scalar) Elements() []Scalar {
	if s.Kind != List {
		return []Scalar{s}
	}
	var elements []Scalar
	decoder := jsontext.NewDecoder(bytes.NewBufferString(s.Text))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return elements
		}
		switch token.Kind() {
		case '"':
			elements = append(elements, Scalar{String, token.String()})
		case '0':
			elements = append(elements, Scalar{Number, token.String()})
		case 't', 'f':
			elements = append(elements, Scalar{Bool, token.String()})
		}
	}
}
