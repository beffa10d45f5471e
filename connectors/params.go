package connectors

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Param declares one argument of a tool. The input schema and the checks both come from it.
// On an Array, the bounds and Enum apply to each element.
type Param struct {
	Name        string
	Type        Type
	Items       Type    // of an Array
	Fields      []Param // of each Object, for the input schema only
	Description string
	Required    bool
	Unlisted    bool   // it is taken, but left out of the input schema
	Min, Max    string // exact decimal text; empty means unbounded
	StatedMax   string // when set, the schema has this for Max: the tool lowers what lies between them
	MaxLength   int
	Enum        []schema.Scalar
	Default     jsontext.Value
}

// Type is the JSON type of a Param.
type Type uint8

const (
	String Type = iota
	Integer
	Number
	Boolean
	Object
	Array
	Scalar // a string, number, boolean or null
	Any
	ScalarOrList // a Scalar, or an array of strings, numbers and booleans
)

var types = [...]struct{ name, kinds, phrase string }{
	String:       {"string", `"`, "a string"},
	Integer:      {"integer", "0", "an integer"},
	Number:       {"number", "0", "a number"},
	Boolean:      {"boolean", "tf", "true or false"},
	Object:       {"object", "{", "an object"},
	Array:        {"array", "[", "an array"},
	Scalar:       {"", `"0tfn`, "a string, number, boolean or null"},
	ScalarOrList: {"", `"0tfn[`, "a string, number, boolean, null or list"},
	Any:          {"", `"0tfn{[`, "JSON"},
}

// jsonSchema is the plain subset that every client accepts: no $ref, no list of types, no bare true.
type jsonSchema struct {
	Type                 string                 `json:"type,omitempty"`
	AnyOf                []jsonSchema           `json:"anyOf,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Items                *jsonSchema            `json:"items,omitempty"`
	Minimum              json.Number            `json:"minimum,omitempty"`
	Maximum              json.Number            `json:"maximum,omitempty"`
	MaxLength            int                    `json:"maxLength,omitempty"`
	Enum                 []json.RawMessage      `json:"enum,omitempty"`
	Default              json.RawMessage        `json:"default,omitempty"`
	Properties           map[string]*jsonSchema `json:"properties,omitzero"`
	Required             []string               `json:"required,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitempty"`
}

// InputSchema returns the JSON Schema of the tool's arguments.
func (t *Tool) InputSchema() json.RawMessage {
	encoded, _ := json.Marshal(objectOf(t.Params))
	return encoded
}

func objectOf(params []Param) *jsonSchema {
	object := &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}, AdditionalProperties: new(false)}
	for _, p := range params {
		if p.Unlisted {
			continue
		}
		property := p.schemaAs(p.Type)
		property.Description, property.Default = p.Description, json.RawMessage(p.Default)
		object.Properties[p.Name] = property
		if p.Required {
			object.Required = append(object.Required, p.Name)
		}
	}
	return object
}

func (p *Param) schemaAs(t Type) *jsonSchema {
	if t == Object && p.Fields != nil {
		return objectOf(p.Fields)
	}
	s := &jsonSchema{Type: types[t].name}
	switch t {
	case Array:
		s.Items = p.schemaAs(p.Items)
	case Scalar:
		s.AnyOf = []jsonSchema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}
	case ScalarOrList:
		elements := &jsonSchema{AnyOf: []jsonSchema{{Type: "string"}, {Type: "number"}}}
		s.AnyOf = append(p.schemaAs(Scalar).AnyOf, jsonSchema{Type: "array", Items: elements})
	default:
		s.Minimum, s.Maximum, s.MaxLength, s.Enum = json.Number(p.Min), json.Number(cmp.Or(p.StatedMax, p.Max)), p.MaxLength, p.enumJSON()
	}
	return s
}

func (p *Param) enumJSON() []json.RawMessage {
	var values []json.RawMessage
	for _, s := range p.Enum {
		values = append(values, json.RawMessage(JSONOf(s)))
	}
	return values
}

// LimitParam is the `limit` argument of every tool that returns rows.
var LimitParam = Param{Name: "limit", Type: Integer, Min: "1", Max: "1000", Description: "Most rows to return."}

// TinyReply is the size below which a reply keeps no room for advice.
const TinyReply = 2 << 10

// LimitFor is LimitParam with the grant's own cap.
func LimitFor(g *schema.Grant) Param {
	p := LimitParam
	p.StatedMax, p.Max = strconv.Itoa(g.RowCap()), strconv.Itoa(max(g.RowCap(), 1000))
	return p
}

// RowLimit is the most rows that the call may return under a grant.
func (c *Call) RowLimit(g *schema.Grant) int {
	if limit := c.Args.Int(LimitParam.Name); limit > 0 {
		return min(limit, g.RowCap())
	}
	return g.RowCap()
}
