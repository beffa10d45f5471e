package openapi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// lockedSpec is an API in a lock. It has no servers, descriptions or examples, any of which may hold a secret.
type lockedSpec struct {
	Operations []lockedOperation `json:"operations"`
}

type lockedOperation struct {
	Name   string        `json:"name"`
	Method string        `json:"method"`
	Path   string        `json:"path"`
	Fields []lockedField `json:"fields"` // of its reply
}

type lockedField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Snapshot implements connectors.Snapshotter.
func (c *connector) Snapshot(ctx context.Context, _ []*schema.Grant) (jsontext.Value, error) {
	v, err := c.view(ctx, c.source.Grant.Policy)
	if err != nil {
		return nil, err
	}
	var locked lockedSpec
	for _, o := range v.operations {
		operation := lockedOperation{Name: o.id, Method: o.method, Path: o.path}
		for _, field := range o.replyFields() {
			operation.Fields = append(operation.Fields, lockedField{field.Name, field.Type})
		}
		slices.SortFunc(operation.Fields, func(a, b lockedField) int { return cmp.Compare(a.Name, b.Name) })
		locked.Operations = append(locked.Operations, operation)
	}
	slices.SortFunc(locked.Operations, func(a, b lockedOperation) int { return cmp.Compare(a.Name, b.Name) })
	return connectors.WriteSnapshot(locked)
}

// Offline implements connectors.Snapshotter. It spells the snapshot as an OpenAPI document, which is then judged like any other.
func (c *connector) Offline(snapshot jsontext.Value) (connectors.Connector, error) {
	var locked lockedSpec
	if err := connectors.ReadSnapshot(snapshot, &locked); err != nil {
		return nil, err
	}
	paths := map[string]map[string]jsontext.Value{}
	for _, o := range locked.Operations {
		if paths[o.Path] == nil {
			paths[o.Path] = map[string]jsontext.Value{}
		}
		paths[o.Path][strings.ToLower(o.Method)] = fmt.Appendf(nil,
			`{"operationId": %s, "responses": {"200": {"content": {"application/json": {"schema": %s}}}}}`, encoded(o.Name), encoded(replyOf(o.Fields)))
	}
	s, err := parseSpec(fmt.Appendf(nil, `{"openapi": "3.1.0", "paths": %s}`, encoded(paths)), nil)
	if err != nil {
		return nil, err
	}
	offline := &connector{source: c.source, log: c.log, base: c.base, credentials: &credentials{fixed: c.credentials.fixed}, transport: c.transport}
	offline.loaded.Store(s)
	return offline, nil
}

// encoded is given only what was itself decoded from JSON, so it cannot fail.
func encoded(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true))
	return text
}

type replySchema struct {
	Type       string                  `json:"type,omitempty"`
	Properties map[string]*replySchema `json:"properties"`
}

func replyOf(fields []lockedField) *replySchema {
	root := &replySchema{Properties: map[string]*replySchema{}}
	for _, field := range fields {
		at := root
		for name := range strings.SplitSeq(field.Name, ".") {
			if at.Properties[name] == nil {
				at.Properties[name] = &replySchema{Properties: map[string]*replySchema{}}
			}
			at = at.Properties[name]
		}
		at.Type = field.Type
	}
	return root
}
