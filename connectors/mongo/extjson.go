package mongo

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

const maxInputDepth = 100

// wrappers are the keys that make an object a single value in Extended JSON.
var wrappers = setOf("$oid $date $numberInt $numberLong $numberDouble $numberDecimal $binary $uuid " +
	"$regularExpression $timestamp $minKey $maxKey $symbol $code $undefined $dbPointer")

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// A parser reads Extended JSON as bson.D, bson.A and scalars. The driver's own rounds long numbers.
type parser struct {
	// attribute, when set, supplies the value of each string ":name".
	attribute func(name string) (schema.Scalar, error)
}

// place is where a value stands: under which key, how deep, and whether in an aggregation expression.
type place struct {
	key        string
	depth      int
	expression bool
	position   int  // in the key's array, from 1
	nested     bool // in an array within that one
}

func (p parser) document(raw jsontext.Value) (bson.D, error) {
	if raw == nil {
		return bson.D{}, nil
	}
	value, err := p.value(raw, place{})
	doc, ok := value.(bson.D)
	if err == nil && !ok {
		err = invalid("Expected a document, not %.80s.", raw)
	}
	return doc, err
}

func (p parser) value(raw jsontext.Value, at place) (any, error) {
	if at.depth == 0 && connectors.PathsTooLong(raw) {
		return nil, invalid("The JSON has too many values under long names. Use shorter names or fewer values.")
	}
	if at.depth++; at.depth > maxInputDepth {
		return nil, invalid("The JSON is nested more than %d levels deep.", maxInputDepth)
	}
	switch raw.Kind() {
	case '{':
		return p.object(raw, at)
	case '[':
		return p.array(connectors.Elements(raw), at)
	}
	scalar, bound, err := p.bind(raw, at)
	if err != nil {
		return nil, err
	}
	if bound && at.takesList() {
		return at.list(scalar)
	}
	value, err := fromScalar(scalar)
	if bound && at.expression && at.key != "$literal" {
		return op("$literal", value), err // or "$name" would read as a field
	}
	return value, err
}

var (
	errWrapper = errors.New("the object is a wrapper")
	errUnbound = errors.New("the attribute is a placeholder")
)

func (p parser) object(raw jsontext.Value, at place) (any, error) {
	object := bson.D{}
	err := connectors.Members(raw, func(key string, member jsontext.Value) error {
		if wrappers[key] {
			return errWrapper
		}
		if strings.ContainsRune(key, 0) {
			return invalid("A field name cannot hold a NUL character.")
		}
		inExpression := (at.expression || key == "$expr") && at.key != "$literal"
		value, err := p.value(member, place{key: key, depth: at.depth, expression: inExpression})
		object = append(object, bson.E{Key: key, Value: value})
		return err
	})
	if err == errWrapper {
		return p.wrapped(raw)
	}
	return object, err
}

func (p parser) wrapped(raw jsontext.Value) (any, error) {
	var parts []string
	err := connectors.Members(raw, func(key string, member jsontext.Value) error {
		if member.Kind() == '"' {
			scalar, bound, err := p.bind(member, place{key: key})
			if err != nil {
				return err
			}
			if bound && scalar.Kind == schema.Null {
				return errUnbound
			}
			if bound && key != "$date" {
				scalar.Kind = schema.String
			}
			if _, err := time.Parse(time.DateOnly, scalar.Text); err == nil && key == "$date" {
				scalar.Text += "T00:00:00Z"
			}
			member = connectors.JSONOf(scalar)
		}
		parts = append(parts, string(connectors.JSONOf(schema.Scalar{Kind: schema.String, Text: key}))+":"+string(member))
		return nil
	})
	if err == errUnbound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var holder bson.D
	if err := bson.UnmarshalExtJSON([]byte(`{"v":{`+strings.Join(parts, ",")+`}}`), false, &holder); err != nil {
		return nil, invalid(`%.80s is not valid Extended JSON. Write {"$oid": "<24 hex digits>"}, {"$date": "2026-01-31T12:00:00Z"}, {"$numberLong": "1"} or {"$numberDecimal": "1.5"}.`, raw)
	}
	return holder[0].Value, nil
}

// notValues are the keys whose strings the server reads as patterns, names or types.
var (
	notValues           = setOf("$regex $options $code $type")
	notExpressionValues = setOf("$getField field regex options")
)

var attributeName = lazy.Regexp(`^[A-Za-z_][\w.-]*$`)

// bind decodes a scalar, and replaces ":name" by that attribute.
func (p parser) bind(raw jsontext.Value, at place) (scalar schema.Scalar, bound bool, err error) {
	scalar = connectors.ScalarOf(raw)
	name, named := strings.CutPrefix(scalar.Text, ":")
	if p.attribute == nil || !named || !attributeName().MatchString(name) {
		return scalar, false, nil
	}
	if notValues[at.key] || at.expression && notExpressionValues[at.key] {
		return scalar, false, refuse("The attribute :%s can only be a value, so it cannot stand under %s.", name, at.key)
	}
	scalar, err = p.attribute(name)
	if scalar.Kind == schema.List && !at.takesList() {
		return scalar, false, refuse(`The attribute :%s is a list, so it can only stand under $in, $nin or $all, as in {"$in": ":%[1]s"}.`, name)
	}
	return scalar, true, err
}

func fromScalar(s schema.Scalar) (any, error) {
	switch s.Kind {
	case schema.String:
		return s.Text, nil
	case schema.Bool:
		return s.Text == "true", nil
	case schema.Number:
		return fromNumber(s.Text)
	}
	return nil, nil
}

// fromNumber picks the narrowest type that keeps a number's digits.
func fromNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if n >= math.MinInt32 && n <= math.MaxInt32 {
			return int32(n), nil
		}
		return n, nil
	}
	const doubleDigits = 17
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	if f, err := strconv.ParseFloat(text, 64); err == nil && len(digits) <= doubleDigits && (f != 0 || digits == "") {
		return f, nil
	}
	decimal, err := bson.ParseDecimal128(text)
	if err != nil {
		return nil, invalid("MongoDB cannot hold the number %.60s exactly.", text)
	}
	return decimal, nil
}
