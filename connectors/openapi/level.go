package openapi

import (
	"math"
	"slices"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A level is a schema of either OpenAPI dialect as JSON Schema, as far as it judges one value.
// Each schema of a member is a slot, which stands in it as a test of the member's mark.
type level struct {
	resolved *jsonschema.Resolved
	origins  map[string]origin // by $id
	named    map[string][]slot // of properties
	others   []slot
	// partial says that something is left to the API: a format, a $ref that leads nowhere, or a pattern that Go cannot compile.
	partial       bool
	comparesItems bool
	// divisors are kept from the library, in whose floats 19.99 is no multiple of 0.01.
	divisors []*node
}

type slot struct {
	id      int // from 1
	schema  *node
	applies func(container, member *node, index int) bool
}

// An origin is what a part of a level was made from.
type origin struct {
	schema       *node
	slot         int
	required     []string
	alternatives []*node
}

func (l *level) slotsOf(container, member *node, index int) []slot {
	var slots []slot
	if container.kind() == '{' {
		slots = slices.Clip(l.named[member.name])
	}
	for _, other := range l.others {
		if other.applies(container, member, index) {
			slots = append(slots, other)
		}
	}
	return slots
}

type levelKey struct {
	schema  *node
	lenient bool
}

var levels, _ = lru.New[levelKey, *level](4096)

// levelOf translates a schema. A lenient level reads oneOf as anyOf, and leaves out all else that turns on a pass.
func (s *spec) levelOf(schema *node, lenient bool) *level {
	if known, ok := levels.Get(levelKey{schema, lenient}); ok {
		return known
	}
	t := &translation{spec: s, root: schema, lenient: lenient, level: &level{origins: map[string]origin{}, named: map[string][]slot{}}}
	var err error
	if t.resolved, err = t.schema(schema).Resolve(nil); err != nil {
		t.resolved, _ = new(jsonschema.Schema).Resolve(nil)
		t.partial = true
	}
	levels.Add(levelKey{schema, lenient}, t.level)
	return t.level
}

type translation struct {
	*level
	spec    *spec
	root    *node
	lenient bool
	active  []*node
	slots   int
	choices int // how many keywords such as anyOf stand around the schema at hand
}

// maxLevelParts bounds a level, in which each $ref is written out.
const maxLevelParts = 5000

func (t *translation) identified(out *jsonschema.Schema, from origin) *jsonschema.Schema {
	out.ID = "urn:part:" + strconv.Itoa(len(t.origins))
	t.origins[out.ID] = from
	return out
}

func (t *translation) schema(n *node) *jsonschema.Schema {
	out := &jsonschema.Schema{}
	switch {
	case n == nil:
		return nil
	case n.kind() == 'f':
		out.Not = &jsonschema.Schema{}
		return t.identified(out, origin{schema: n})
	case slices.Contains(t.active, n), len(t.origins) > maxLevelParts:
		t.partial = true
		return out
	}
	t.active = append(t.active, n)
	defer func() { t.active = t.active[:len(t.active)-1] }()

	t.assertions(n, out)
	t.members(n, out)
	t.combinations(n, out)
	t.identified(out, origin{schema: n, required: out.Required, alternatives: slices.Concat(n.get("anyOf").all(), n.get("oneOf").all())})
	if n.get("nullable").isTrue() {
		return &jsonschema.Schema{If: &jsonschema.Schema{Type: "null"}, Else: out}
	}
	return out
}

func (t *translation) schemas(list *node) []*jsonschema.Schema {
	var out []*jsonschema.Schema
	for _, n := range list.all() {
		out = append(out, t.schema(n))
	}
	return out
}

func (t *translation) combinations(n *node, out *jsonschema.Schema) {
	out.AllOf = t.schemas(n.get("allOf"))
	t.choices++
	out.AnyOf, out.OneOf = t.schemas(n.get("anyOf")), t.schemas(n.get("oneOf"))
	out.Not, out.If, out.Then, out.Else = t.schema(n.get("not")), t.schema(n.get("if")), t.schema(n.get("then")), t.schema(n.get("else"))
	t.choices--
	if ref := n.get("$ref"); ref != nil {
		if target, err := t.spec.target(ref.text()); err == nil {
			out.AllOf = append(out.AllOf, t.schema(target))
		} else {
			t.partial = true
		}
	}
	if t.lenient {
		out.Not, out.If = nil, nil
	}
	// With a discriminator, the API picks the alternative by name, and they may overlap.
	if out.OneOf != nil && (t.lenient || n.get("discriminator") != nil) {
		if out.AnyOf == nil {
			out.AnyOf = out.OneOf
		}
		out.OneOf = nil
	}
}

var jsonTypes = []string{"string", "integer", "number", "boolean", "object", "array", "null"}

// leftToTheAPI are the keywords that assert something, but are not translated.
var leftToTheAPI = []string{"format", "patternProperties", "propertyNames", "dependentSchemas", "dependencies", "minContains", "maxContains",
	"unevaluatedProperties", "unevaluatedItems", "$dynamicRef"}

func (t *translation) assertions(n *node, out *jsonschema.Schema) {
	t.partial = t.partial || slices.ContainsFunc(leftToTheAPI, func(keyword string) bool { return n.get(keyword) != nil })
	if types := typesOf(n); !slices.ContainsFunc(types, func(name string) bool { return !slices.Contains(jsonTypes, name) }) {
		out.Types = types
	}
	if enum := n.get("enum"); enum != nil {
		out.Enum = t.constants(enum.all()...)
	}
	if constant := n.get("const"); constant != nil {
		if values := t.constants(constant); values != nil {
			out.Const = &values[0]
		}
	}
	if pattern := n.get("pattern").text(); compiled(pattern) != nil {
		out.Pattern = pattern
	} else {
		t.partial = true
	}
	out.MinLength, out.MaxLength = countOf(n.get("minLength")), countOf(n.get("maxLength"))
	out.MinItems, out.MaxItems = countOf(n.get("minItems")), countOf(n.get("maxItems"))
	out.MinProperties, out.MaxProperties = countOf(n.get("minProperties")), countOf(n.get("maxProperties"))
	out.UniqueItems = n.get("uniqueItems").isTrue()
	t.comparesItems = t.comparesItems || out.UniqueItems
	t.bounds(n, out)

	for _, name := range n.get("required").all() {
		// The API sets a read-only property, so a request need not.
		if !t.spec.keyword(t.spec.property(t.root, name.text()), "readOnly").isTrue() {
			out.Required = append(out.Required, name.text())
		}
	}
	out.DependentRequired = map[string][]string{}
	for _, property := range n.get("dependentRequired").all() {
		for _, name := range property.all() {
			out.DependentRequired[property.name] = append(out.DependentRequired[property.name], name.text())
		}
	}
}

// constants returns nil if a value is an object or an array, which the marks of a level cannot be compared with.
func (t *translation) constants(nodes ...*node) []any {
	var values []any
	for _, n := range nodes {
		if !n.isScalar() {
			t.partial = true
			return nil
		}
		value, _ := scalarOf(n.raw)
		values = append(values, value)
	}
	return values
}

func countOf(n *node) *int {
	if count, err := strconv.Atoi(n.text()); err == nil {
		return &count
	}
	return nil
}

func (t *translation) bounds(n *node, out *jsonschema.Schema) {
	// The library holds a bound as a float. One that a float cannot hold is moved outward.
	bound := func(keyword string, outward float64) *float64 {
		value, err := strconv.ParseFloat(n.get(keyword).text(), 64)
		if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
			return nil
		}
		if math.Abs(value) >= maxExactFloat {
			value = math.Nextafter(value, outward*math.MaxFloat64)
		}
		return &value
	}
	out.Minimum, out.ExclusiveMinimum = bound("minimum", -1), bound("exclusiveMinimum", -1)
	out.Maximum, out.ExclusiveMaximum = bound("maximum", 1), bound("exclusiveMaximum", 1)
	// OpenAPI 3.0 writes an exclusive bound as a flag beside the bound.
	if n.get("exclusiveMinimum").isTrue() {
		out.Minimum, out.ExclusiveMinimum = nil, out.Minimum
	}
	if n.get("exclusiveMaximum").isTrue() {
		out.Maximum, out.ExclusiveMaximum = nil, out.Maximum
	}
	if divisor := n.get("multipleOf"); divisor != nil && t.choices == 0 {
		t.divisors = append(t.divisors, divisor)
	} else if divisor != nil {
		t.partial = true
	}
}

// slot returns the test that stands for a member's schema.
func (t *translation) slot(schema *node) (slot, *jsonschema.Schema) {
	t.slots++
	test := &jsonschema.Schema{Pattern: "^[^|]*," + strconv.Itoa(t.slots) + ","}
	return slot{id: t.slots, schema: schema}, t.identified(test, origin{schema: schema, slot: t.slots})
}

func (t *translation) slotWhere(schema *node, applies func(container, member *node, index int) bool) *jsonschema.Schema {
	if schema == nil {
		return nil
	}
	s, test := t.slot(schema)
	s.applies = applies
	t.others = append(t.others, s)
	return test
}

func (t *translation) members(n *node, out *jsonschema.Schema) {
	properties, prefix := n.get("properties"), n.get("prefixItems").all()
	out.Properties = map[string]*jsonschema.Schema{}
	for _, property := range properties.all() {
		var s slot
		s, out.Properties[property.name] = t.slot(property)
		t.named[property.name] = append(t.named[property.name], s)
	}
	if n.get("patternProperties") == nil {
		out.AdditionalProperties = t.slotWhere(n.get("additionalProperties"), func(container, member *node, _ int) bool {
			return container.kind() == '{' && properties.get(member.name) == nil
		})
	}
	itemsWhere := func(schema *node, at func(index int) bool) *jsonschema.Schema {
		return t.slotWhere(schema, func(container, _ *node, index int) bool { return container.kind() == '[' && at(index) })
	}
	for i, item := range prefix {
		out.PrefixItems = append(out.PrefixItems, itemsWhere(item, func(index int) bool { return index == i }))
	}
	out.Items = itemsWhere(n.get("items"), func(index int) bool { return index >= len(prefix) })
	if n.get("minContains") == nil {
		out.Contains = itemsWhere(n.get("contains"), func(int) bool { return true })
	}
}
