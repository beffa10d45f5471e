package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A spec is an OpenAPI document.
type spec struct {
	root       *node
	unread     map[string]error // why a file that it refers to is missing from root
	operations []*operation
	routes     func() []route // of the operations
	byID       map[string]*operation
	inventory  *policy.Inventory
	// credentials are the security schemes' parameters, as "header:x-api-key" or "query:key".
	credentials map[string]bool
	warnings    []string
}

type operation struct {
	id, method, path string
	item, node       *node
	replyFields      func() []connectors.Field
	accept           func() string
}

var methods = []string{"get", "head", "options", "post", "put", "patch", "delete"}

func (o *operation) writes() bool {
	return o.method != "GET" && o.method != "HEAD" && o.method != "OPTIONS"
}

// template splits the operation's path from the query that some specs write into it.
func (o *operation) template() (path, query string) {
	path, _, _ = strings.Cut(o.path, "#")
	path, query, _ = strings.Cut(path, "?")
	return path, query
}

func parseSpec(raw jsontext.Value, unread map[string]error) (*spec, error) {
	s := &spec{root: newNode(raw), unread: unread, byID: map[string]*operation{}, credentials: map[string]bool{}}
	s.routes = sync.OnceValue(func() (routes []route) {
		for _, o := range s.operations {
			routes = append(routes, routeOf(o))
		}
		return routes
	})
	switch version := s.root.get("openapi").text(); {
	case s.root.get("swagger") != nil:
		return nil, errors.New("it is Swagger 2.0, which is not supported: convert it to OpenAPI 3, for example with swagger2openapi")
	case version == "":
		return nil, errors.New("it has no `openapi` version, so it is no OpenAPI 3 document")
	case !strings.HasPrefix(version+".", "3."):
		return nil, fmt.Errorf("it is OpenAPI %.20s, and only version 3 is supported", version)
	}
	for _, scheme := range s.root.get("components").get("securitySchemes").all() {
		if scheme, _ = s.resolve(scheme); scheme.get("type").text() == "apiKey" {
			s.credentials[parameterKey(scheme.get("in").text(), scheme.get("name").text())] = true
		}
	}
	for _, path := range s.root.get("paths").all() {
		if !strings.HasPrefix(path.name, "x-") {
			s.addPath(path)
		}
	}
	ids := make([]string, len(s.operations))
	for i, o := range s.operations {
		ids[i] = o.id
	}
	s.inventory = inventoryOf(ids)
	return s, nil
}

func (s *spec) addPath(path *node) {
	item, err := s.resolve(path)
	if err == nil && !strings.HasPrefix(path.name, "/") {
		err = errors.New("it does not start with /")
	}
	if err != nil {
		s.warnings = append(s.warnings, fmt.Sprintf("the path %q is left out: %v", path.name, err))
		return
	}
	for _, n := range item.all() {
		if !slices.Contains(methods, n.name) {
			continue
		}
		o := &operation{method: strings.ToUpper(n.name), path: path.name, item: item}
		if o.node, err = s.resolve(n); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("%s %s is left out: %v", o.method, o.path, err))
			continue
		}
		o.id = cmp.Or(o.node.get("operationId").text(), o.method+" "+o.path)
		o.replyFields = sync.OnceValue(func() []connectors.Field { return s.replyFields(o) })
		o.accept = sync.OnceValue(func() string { return s.accept(o) })
		if first := s.byID[o.id]; first != nil { // under any other id it would escape the rules on this one
			s.warnings = append(s.warnings, fmt.Sprintf("%s %s is left out: %s %s already has the operationId %q", o.method, o.path, first.method, first.path, o.id))
			continue
		}
		s.operations, s.byID[o.id] = append(s.operations, o), o
	}
}

// target returns what a $ref points at. The files beside the document have been bundled into it.
func (s *spec) target(ref string) (*node, error) {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil, fmt.Errorf("the $ref %.200q leaves the document's folder, and is not followed", ref)
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	n := s.root
	for name := range jsontext.Pointer("/" + pointer).Tokens() {
		if i, err := strconv.Atoi(name); err == nil && n.kind() == '[' && i >= 0 && i < len(n.all()) {
			n = n.all()[i]
		} else if n = n.get(name); n == nil && s.unread[name] != nil {
			return nil, fmt.Errorf("the file %.200q of a $ref is not read: %w", name, s.unread[name])
		} else if n == nil {
			return nil, fmt.Errorf("the $ref %.200q points at nothing", ref)
		}
	}
	return n, nil
}

// resolve follows n while it is a reference.
func (s *spec) resolve(n *node) (*node, error) {
	for range 32 {
		ref := n.get("$ref")
		if ref.kind() != '"' {
			return n, nil
		}
		var err error
		if n, err = s.target(ref.text()); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("a $ref leads back to itself")
}

// alternatives calls f with a schema and each that it refers to or combines, once.
func (s *spec) alternatives(schema *node, f func(*node)) {
	var seen []*node
	var visit func(*node)
	visit = func(n *node) {
		if n == nil || slices.Contains(seen, n) {
			return
		}
		seen = append(seen, n)
		f(n)
		if ref := n.get("$ref"); ref != nil {
			target, _ := s.target(ref.text())
			visit(target)
		}
		for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
			for _, part := range n.get(combinator).all() {
				visit(part)
			}
		}
	}
	visit(schema)
}

// keyword returns the first value that a schema gives a keyword.
func (s *spec) keyword(schema *node, name string) (found *node) {
	s.alternatives(schema, func(n *node) { found = cmp.Or(found, n.get(name)) })
	return found
}

// property returns the schema of an object's member.
func (s *spec) property(schema *node, name string) (found *node) {
	s.alternatives(schema, func(n *node) { found = cmp.Or(found, n.get("properties").get(name)) })
	return found
}

// types returns the types that a schema declares, without null.
func (s *spec) types(schema *node) (types []string) {
	s.alternatives(schema, func(n *node) {
		types = append(types, slices.DeleteFunc(typesOf(n), func(t string) bool { return t == "null" })...)
	})
	return types
}

func typesOf(schema *node) (types []string) {
	declared := schema.get("type")
	if declared.kind() == '"' {
		return []string{declared.text()}
	}
	for _, t := range declared.all() {
		types = append(types, cmp.Or(t.text(), "null")) // YAML reads a bare null as no string
	}
	return types
}

// replySchema returns the schema of an operation's first successful JSON reply.
func (s *spec) replySchema(o *operation) *node {
	for _, response := range o.node.get("responses").all() {
		resolved, _ := s.resolve(response)
		if media := content(resolved); strings.HasPrefix(response.name, "2") && media.get("schema") != nil {
			return media.get("schema")
		}
	}
	return nil
}
