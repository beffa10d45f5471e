package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// A parameter is one that a caller may set.
type parameter struct {
	name, in string
	required bool
	node     *node
	schema   *node
	style    style
	asJSON   bool // it is declared with content, and so sent as JSON text
}

// reservedHeaders carry credentials, or change where a request goes or how its reply is framed.
var reservedHeaders = strings.Fields("authorization cookie x-api-key api-key apikey host forwarded x-real-ip x-host " +
	"x-original-url x-rewrite-url x-http-method x-http-method-override x-method-override " +
	"accept accept-encoding accept-charset range content-type content-length content-encoding " +
	"transfer-encoding connection keep-alive upgrade te trailer expect")

func parameterKey(in, name string) string {
	if in == "header" { // CGI gateways do not tell - from _
		name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	return in + ":" + name
}

// reserved reports whether only the gateway may set a parameter.
func (c *connector) reserved(s *spec, in, name string) bool {
	key := parameterKey(in, name)
	if s.credentials[key] {
		return true
	}
	header, isHeader := strings.CutPrefix(key, "header:")
	if !isHeader {
		return in == "query" && (name == "_method" || c.base.Query().Has(name))
	}
	return key == parameterKey(in, c.source.Auth.Header) || c.isFixedHeader(name) || slices.Contains(reservedHeaders, header) ||
		strings.HasPrefix(header, "proxy-") || strings.HasPrefix(header, "x-forwarded-")
}

var placeholder = lazy.Regexp(`\{[^{}/]+\}`)

// parameters merges those of the path item and the operation, by name and place.
func (c *connector) parameters(s *spec, o *operation) ([]parameter, error) {
	var merged []parameter
	add := func(p parameter) {
		i := slices.IndexFunc(merged, func(q parameter) bool { return parameterKey(q.in, q.name) == parameterKey(p.in, p.name) })
		if i < 0 {
			merged = append(merged, p)
		} else {
			merged[i] = p
		}
	}
	template, _, _ := strings.Cut(o.path, "#")
	for _, name := range placeholder().FindAllString(template, -1) { // some specs leave these undeclared
		add(parameter{name: name[1 : len(name)-1], in: "path", required: true, style: style{name: "simple"}})
	}
	for _, declared := range slices.Concat(o.item.get("parameters").all(), o.node.get("parameters").all()) {
		n, err := s.resolve(declared)
		if err != nil {
			return nil, connectors.Errorf(connectors.Unavailable, "A parameter of %s cannot be read: %v.", o.id, err)
		}
		p := parameter{name: n.get("name").text(), in: n.get("in").text(), node: n, schema: n.get("schema")}
		p.required = p.in == "path" || n.get("required").isTrue()
		if media := content(n); media != nil {
			p.schema, p.asJSON = media.get("schema"), isJSON(media.name)
		}
		switch {
		case c.reserved(s, p.in, p.name):
		case p.in == "query":
			p.style = styleOf(n, "form")
			add(p)
		case p.in == "header" || p.in == "path" && strings.Contains(template, "{"+p.name+"}"):
			p.style = styleOf(n, "simple")
			add(p)
		}
	}
	return merged, nil
}

// A style is how a value becomes text.
type style struct {
	name    string
	explode bool
}

func styleOf(declaration *node, fallback string) style {
	s := style{name: cmp.Or(declaration.get("style").text(), fallback)}
	explode := declaration.get("explode")
	s.explode = explode.isTrue() || explode == nil && s.name == "form"
	return s
}

// escape percent-encodes all but the unreserved characters, so that a value is never syntax.
func escape(text string) string {
	const hex = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || strings.IndexByte("-._~", c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(escaped)
}

func verbatim(text string) string { return text }

// flat is a value's text. No style says how to nest, so what is nested goes as JSON.
func flat(value *node) string {
	if value.isScalar() {
		return value.text()
	}
	return string(compact(value.raw))
}

// joined writes a value's parts between separators, and a member's name and value around between.
func joined(value *node, separator, between string, encode func(string) string) string {
	if value.isScalar() {
		return encode(value.text())
	}
	parts := make([]string, len(value.all()))
	for i, part := range value.all() {
		if parts[i] = encode(flat(part)); value.kind() == '{' {
			parts[i] = encode(part.name) + between + parts[i]
		}
	}
	return strings.Join(parts, separator)
}

// inline writes a path or header parameter.
func (s style) inline(name string, value *node, encode func(string) string) string {
	prefix, separator, between := "", ",", ","
	switch s.name {
	case "label":
		if prefix = "."; s.explode {
			separator = "."
		}
	case "matrix":
		if prefix = ";" + encode(name) + "="; s.explode && value.kind() == '{' {
			prefix = ";"
		}
		if s.explode {
			separator = prefix
		}
	}
	if s.explode {
		between = "="
	}
	return prefix + joined(value, separator, between, encode)
}

// A pair is a name and a value of a query string or a form, both encoded.
type pair struct{ name, value string }

var delimiters = map[string]string{"spaceDelimited": "%20", "pipeDelimited": "%7C"}

// splits reports whether an item would arrive as two. A comma can be escaped, but these delimiters already are.
func (s style) splits(value *node) bool {
	delimiter := delimiters[s.name]
	return delimiter != "" && !s.explode && slices.ContainsFunc(value.all(), func(item *node) bool {
		return strings.Contains(escape(flat(item)), delimiter)
	})
}

// pairs writes a query parameter or a form's field.
func (s style) pairs(name string, value *node) (pairs []pair) {
	name = escape(name)
	switch {
	case s.name == "deepObject":
		return deepPairs(nil, name, value)
	case value.isScalar() || !s.explode:
		separator := cmp.Or(delimiters[s.name], ",")
		return []pair{{name, joined(value, separator, separator, escape)}}
	}
	for _, part := range value.all() {
		if value.kind() == '[' {
			pairs = append(pairs, pair{name, escape(flat(part))})
		} else {
			pairs = append(pairs, s.pairs(part.name, asText(part))...)
		}
	}
	return pairs
}

// asText turns an object into a string of its JSON.
func asText(value *node) *node {
	if value.kind() != '{' {
		return value
	}
	return stringNode(flat(value))
}

func deepPairs(pairs []pair, name string, value *node) []pair {
	if value.isScalar() {
		return append(pairs, pair{name, escape(value.text())})
	}
	for i, part := range value.all() {
		key := escape(part.name)
		if value.kind() == '[' {
			key = strconv.Itoa(i)
		}
		pairs = deepPairs(pairs, name+"%5B"+key+"%5D", part)
	}
	return pairs
}

func encodePairs(pairs []pair) string {
	parts := make([]string, len(pairs))
	for i, p := range pairs {
		parts[i] = p.name + "=" + p.value
	}
	return strings.Join(parts, "&")
}
