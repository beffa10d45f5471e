package language

import (
	"encoding/json"
	"strings"

	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// jsonSchema is the part of draft 7, the draft that editors know best, which the config needs.
type jsonSchema struct {
	Schema               string                 `json:"$schema,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 string                 `json:"type,omitempty"`
	Enum                 []string               `json:"enum,omitempty"`
	Default              json.RawMessage        `json:"default,omitempty"`
	Minimum              json.Number            `json:"minimum,omitempty"`
	ExclusiveMinimum     json.Number            `json:"exclusiveMinimum,omitempty"`
	Maximum              json.Number            `json:"maximum,omitempty"`
	MinLength            int                    `json:"minLength,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	Items                *jsonSchema            `json:"items,omitempty"`
	Properties           map[string]*jsonSchema `json:"properties,omitempty"`
	PatternProperties    map[string]*jsonSchema `json:"patternProperties,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitempty"`
	Required             []string               `json:"required,omitempty"`
	AllOf                []*jsonSchema          `json:"allOf,omitempty"`
	AnyOf                []*jsonSchema          `json:"anyOf,omitempty"`
	Definitions          map[string]*jsonSchema `json:"definitions,omitempty"`
}

// JSONSchema returns the schema of a whole config as JSON Schema, made from the CUE one.
func (l *Language) JSONSchema() ([]byte, error) {
	o := outlineOf(parse(l.text, parser.ParseComments))
	config := o.named("#Config")
	w := &schemaWriter{outline: o, names: map[*Shape]string{}, definitions: map[string]*jsonSchema{}}
	for name, s := range o.shapes {
		if len(s.objects) > 0 && s != config {
			w.names[s] = strings.TrimPrefix(name, "#")
		}
	}
	root := w.inline(config)
	root.Schema, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "mcpolyglot config", w.definitions
	return json.MarshalIndent(root, "", "  ")
}

type schemaWriter struct {
	*outline
	names       map[*Shape]string
	definitions map[string]*jsonSchema
}

func (w *schemaWriter) refer(s *Shape) *jsonSchema {
	name := w.names[s]
	if name == "" {
		return w.inline(s)
	}
	if w.definitions[name] == nil {
		w.definitions[name] = w.inline(s)
	}
	return &jsonSchema{Ref: "#/definitions/" + name}
}

func (w *schemaWriter) inline(s *Shape) *jsonSchema {
	if s.unknown {
		return &jsonSchema{}
	}
	var choices []*jsonSchema
	if words := s.words(); len(words) > 0 {
		choices = append(choices, &jsonSchema{Type: "string", Enum: words})
	}
	for _, alternative := range s.scalars {
		if alternative.constant == nil {
			choices = append(choices, alternative.jsonSchema())
		} else if alternative.constant.Kind == tree.NullNode {
			choices = append(choices, &jsonSchema{Type: "null"})
		}
	}
	if s.referent {
		choices = append(choices, w.named("#Ref").scalars[0].jsonSchema())
	}
	for _, o := range s.objects {
		choices = append(choices, w.object(o))
	}
	if len(s.entries) > 0 {
		choices = append(choices, w.entries(s.entries))
	}
	if s.document {
		choices = append(choices, &jsonSchema{Type: "object"})
	}
	if s.element != nil {
		items := w.refer(s.element)
		if len(s.entries) > 0 {
			items = &jsonSchema{AllOf: []*jsonSchema{items, {Type: "object", Required: []string{"id"}}}}
		}
		choices = append(choices, &jsonSchema{Type: "array", Items: items})
	}
	result := &jsonSchema{AnyOf: choices}
	if len(choices) == 1 {
		result = choices[0]
	}
	if s.fallback != nil {
		result.Default = json.RawMessage(constantOf(s.fallback).JSON())
	}
	return result
}

func (w *schemaWriter) object(o *object) *jsonSchema {
	result := &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}, AdditionalProperties: new(o.open)}
	for _, f := range o.fields {
		property := w.refer(f.shape)
		if property.Ref != "" { // draft 7 ignores what stands beside $ref
			property = &jsonSchema{AllOf: []*jsonSchema{property}}
		}
		property.Description, result.Properties[f.name] = f.doc, property
		if f.constraint == token.NOT {
			result.Required = append(result.Required, f.name)
		}
	}
	return result
}

func (w *schemaWriter) entries(entries []entry) *jsonSchema {
	result := &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}, PatternProperties: map[string]*jsonSchema{}, AdditionalProperties: new(false)}
	for _, e := range entries {
		var key scalar
		if len(e.key.scalars) == 1 {
			key = e.key.scalars[0]
		}
		switch {
		case key.constant != nil:
			result.Properties[key.constant.Text] = w.refer(e.value)
		case key.bounds[token.MAT] != nil:
			result.PatternProperties[key.bounds[token.MAT].Text] = w.refer(e.value)
		default:
			result.PatternProperties["."] = w.refer(e.value)
		}
	}
	return result
}

func (s scalar) jsonSchema() *jsonSchema {
	result := &jsonSchema{
		Type:    map[string]string{"string": "string", "int": "integer", "number": "number", "bool": "boolean"}[s.kind],
		Pattern: s.bounds[token.MAT].String(),
		Minimum: json.Number(s.bounds[token.GEQ].String()), Maximum: json.Number(s.bounds[token.LEQ].String()),
		ExclusiveMinimum: json.Number(s.bounds[token.GTR].String()),
	}
	if s.bounds[token.NEQ] != nil {
		result.MinLength = 1
	}
	return result
}
