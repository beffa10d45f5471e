package mongo

import (
	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// listOperators take a list of values in a query document.
var listOperators = setOf("$in $nin $all")

// takesList reports whether an attribute that stands here may be a list.
func (at place) takesList() bool {
	if at.nested {
		return false
	}
	if at.expression {
		return at.key == "$in" && at.position == 2
	}
	return listOperators[at.key]
}

// A spread is the values of an attribute that stands in an operator's array, as in {$in: [":orgs"]}.
type spread bson.A

// list returns what stands for an attribute in a place that takes a list.
func (at place) list(attribute schema.Scalar) (any, error) {
	values := bson.A{}
	for _, element := range attribute.Elements() {
		value, err := fromScalar(element)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	switch {
	case at.expression:
		return op("$literal", values), nil
	case at.position > 0:
		return spread(values), nil
	}
	return values, nil
}

func (p parser) array(elements []jsontext.Value, at place) (bson.A, error) {
	array := bson.A{}
	if at.position > 0 { // an array inside the operator's is a plain value
		at.nested = true
	}
	for i, element := range elements {
		at.position = i + 1
		value, err := p.value(element, at)
		if err != nil {
			return nil, err
		}
		if values, ok := value.(spread); ok {
			array = append(array, values...)
		} else {
			array = append(array, value)
		}
	}
	return array, nil
}
