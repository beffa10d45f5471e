package openapi

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// arguments maps a parameter's place to the tool's argument that holds it.
var arguments = map[string]string{"path": "path", "query": "query", "header": "headers"}

const maxArgumentDepth = 64

func invalid(format string, args ...any) error {
	return connectors.Errorf(connectors.InvalidArgs, format, args...)
}

func refuse(format string, args ...any) error {
	return connectors.Errorf(connectors.ForbiddenPolicy, format, args...)
}

func stringNode(text string) *node {
	return newNode(connectors.JSONOf(schema.Scalar{Kind: schema.String, Text: text}))
}

// argument returns an argument as a node. Each level of a node is read again, so depth is bounded.
func argument(args connectors.Args, name string) (*node, error) {
	return shallow(name, args.JSON(name))
}

func shallow(name string, raw jsontext.Value) (*node, error) {
	if connectors.PathsTooLong(raw) {
		return nil, invalid("%s has too many values under long names.", name)
	}
	if bytes.Count(raw, []byte("{"))+bytes.Count(raw, []byte("[")) > maxArgumentDepth {
		d := jsontext.NewDecoder(bytes.NewBuffer(raw))
		for _, err := d.ReadToken(); err == nil; _, err = d.ReadToken() {
			if d.StackDepth() > maxArgumentDepth {
				return nil, invalid("%s is nested more than %d levels deep.", name, maxArgumentDepth)
			}
		}
	}
	return newNode(raw), nil
}

// adapt mends two habits of clients: JSON sent as a string, and a lone value where a list is declared.
func (s *spec) adapt(declared, value *node, at string, wrap bool) (*node, error) {
	types := s.types(declared)
	if slices.Contains(types, "string") || !value.isScalar() {
		return value, nil
	}
	inner := jsontext.Value(strings.TrimSpace(value.text()))
	isContainer := inner.Kind() == '{' || inner.Kind() == '['
	if value.kind() == '"' && isContainer && (len(types) > 0 || !wrap) && inner.IsValid() {
		return shallow(at, inner)
	}
	if wrap && len(types) > 0 && types[0] == "array" {
		return newNode(slices.Concat([]byte("["), value.raw, []byte("]"))), nil
	}
	return value, nil
}

// values checks the caller's parameters, and returns the value of each declared one, or nil.
func (c *connector) values(s *spec, declared []parameter, args connectors.Args) ([]*node, error) {
	values := make([]*node, len(declared))
	for _, in := range []string{"path", "query", "header"} {
		given, err := argument(args, arguments[in])
		if err != nil {
			return nil, err
		}
		for _, value := range given.all() {
			i := slices.IndexFunc(declared, func(p parameter) bool {
				return p.in == in && (p.name == value.name || in == "header" && strings.EqualFold(p.name, value.name))
			})
			switch {
			case i < 0 && c.reserved(s, in, value.name):
				return nil, invalid("The %s parameter %.100q cannot be set: credentials and routing are the gateway's.", in, value.name)
			case i < 0:
				return nil, invalid("There is no %s parameter %.100q. This operation takes: [%s].", in, value.name, strings.Join(namesIn(declared, in), ", "))
			case value.kind() != 'n':
				values[i] = value
			}
		}
	}
	for i, p := range declared {
		if values[i] == nil {
			if p.required {
				return nil, invalid("The %s parameter %q is required: give it in %q.", p.in, p.name, arguments[p.in])
			}
			continue
		}
		at := arguments[p.in] + "." + p.name
		value, err := s.adapt(p.schema, values[i], at, true)
		if err != nil {
			return nil, err
		}
		if problem := (&validator{spec: s, asText: !p.asJSON}).check(p.schema, value, at); problem != "" {
			return nil, invalid("%s.", problem)
		}
		if values[i] = value; p.asJSON {
			values[i] = stringNode(string(compact(value.raw)))
		} else if n := (&validator{asText: true}).number(value); n != nil && strings.ContainsAny(value.text(), ".eE") && slices.Equal(s.types(p.schema), []string{"integer"}) {
			values[i] = stringNode(n.RatString()) // many servers read 1e3 as 1, and refuse 5.0
		}
	}
	return values, nil
}

func namesIn(declared []parameter, in string) (names []string) {
	for _, p := range declared {
		if p.in == in {
			names = append(names, p.name)
		}
	}
	return names
}

// request builds the request for a call, without the credential. It also returns the path below the base, decoded.
func (c *connector) request(ctx context.Context, s *spec, o *operation, args connectors.Args) (*http.Request, string, error) {
	declared, err := c.parameters(s, o)
	if err != nil {
		return nil, "", err
	}
	values, err := c.values(s, declared, args)
	if err != nil {
		return nil, "", err
	}
	header := http.Header{"Accept": {o.accept()}, "User-Agent": {"mcpolyglot"}}
	inPath := map[string]string{}
	var query []pair
	for i, p := range declared {
		switch value := values[i]; {
		case value == nil:
		case p.in == "path":
			inPath[p.name] = p.style.inline(p.name, value, escape)
			if decoded := joined(value, ",", ",", verbatim); decoded == "" || hasDotSegment(decoded) {
				return nil, "", invalid(`The path parameter %q cannot be empty, or hold "." or ".." as a segment.`, p.name)
			}
		case p.in == "header":
			text := p.style.inline(p.name, value, verbatim)
			if !httpguts.ValidHeaderFieldValue(text) || !httpguts.ValidHeaderFieldName(p.name) {
				return nil, "", invalid("The header %q cannot hold a line break or a control character.", p.name)
			}
			header.Set(p.name, text)
		default:
			if p.style.splits(value) {
				return nil, "", invalid("An item of query.%s cannot hold the character that separates its items.", p.name)
			}
			for _, pair := range p.style.pairs(p.name, value) {
				// An exploded object's members become parameters, and must not pass for others.
				name, _ := url.PathUnescape(pair.name)
				if value.kind() == '{' && name != p.name && c.isTaken(s, o, declared, p, name) {
					return nil, "", invalid("query.%s cannot have a member %.100q, which is another parameter's name.", p.name, name)
				}
				query = append(query, pair)
			}
		}
	}
	target, path, err := c.locate(o, inPath, query)
	if err != nil {
		return nil, "", err
	}
	body, contentType, err := s.body(o, args)
	if err != nil {
		return nil, "", err
	}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	request, err := http.NewRequestWithContext(ctx, o.method, "", bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	request.URL, request.Header = target, header
	return request, path, nil
}

// isTaken reports whether a server could take a member of p for another query parameter. Some ignore case, and read a[] as a.
func (c *connector) isTaken(s *spec, o *operation, declared []parameter, p parameter, member string) bool {
	_, fixedQuery := o.template()
	fixed, _ := url.ParseQuery(fixedQuery + "&" + c.base.RawQuery)
	stem, _, _ := strings.Cut(member, "[")
	if stem != p.name && (c.reserved(s, "query", stem) || c.reserved(s, "query", strings.ToLower(stem))) {
		return true
	}
	return slices.ContainsFunc(slices.AppendSeq(namesIn(declared, "query"), maps.Keys(fixed)), func(name string) bool {
		return name != p.name && (strings.EqualFold(name, member) || strings.EqualFold(name, stem))
	})
}

// decodedAgain is a path as servers that decode it once more would read it. They pass over a stray %.
func decodedAgain(path string) string {
	for range 3 {
		path = compiled(`%[0-9a-fA-F]{2}`).ReplaceAllStringFunc(path, func(escaped string) string {
			decoded, _ := url.PathUnescape(escaped)
			return decoded
		})
	}
	return path
}

// hasDotSegment reports whether a server could read a step up or in place into a decoded path.
// Servers differ: some decode twice, split at backslashes, or drop what follows a semicolon.
func hasDotSegment(path string) bool {
	for segment := range strings.FieldsFuncSeq(decodedAgain(path), func(r rune) bool { return r == '/' || r == '\\' }) {
		segment, _, _ = strings.Cut(segment, ";")
		if segment = strings.Trim(segment, " \t\r\n\x00"); segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// locate fills in the operation's path. The scheme and the host are the base URL's own, and are never parsed again.
func (c *connector) locate(o *operation, inPath map[string]string, query []pair) (*url.URL, string, error) {
	template, fixedQuery := o.template()
	fill := func(text string, literal func(string) string) string {
		var filled strings.Builder
		done := 0
		for _, at := range placeholder().FindAllStringIndex(text, -1) {
			filled.WriteString(literal(text[done:at[0]]) + inPath[text[at[0]+1:at[1]-1]])
			done = at[1]
		}
		return filled.String() + literal(text[done:])
	}
	escaped := fill(template, escapeLiteral)
	path, err := url.PathUnescape(escaped)
	if err != nil || hasDotSegment(path) {
		return nil, "", refuse("The request's path would leave the base URL.")
	}
	target := *c.base
	target.Path = strings.TrimRight(c.base.Path, "/") + path
	target.RawPath = strings.TrimRight(c.base.EscapedPath(), "/") + escaped
	parts := []string{c.base.RawQuery, fill(fixedQuery, escapeLiteral), encodePairs(query)}
	target.RawQuery = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "&")
	return &target, path, nil
}

// escapeLiteral escapes what the spec's own path may not hold, and keeps its escapes.
func escapeLiteral(text string) string {
	u := url.URL{Path: text}
	if decoded, err := url.PathUnescape(text); err == nil {
		u = url.URL{Path: decoded, RawPath: text}
	}
	return u.EscapedPath()
}
