package openapi

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// search returns the operations that hold every word, those with the words in their ids first.
func search(operations []*operation, query string) []*operation {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return operations
	}
	var ranked [3][]*operation
	for _, o := range operations {
		text := ""
		for rank, more := range []string{o.id, o.method + " " + o.path + " " + o.node.get("summary").text(), flat(o.node.get("tags")) + " " + o.node.get("description").text()} {
			text += " " + strings.ToLower(more)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				ranked[rank] = append(ranked[rank], o)
				break
			}
		}
	}
	return slices.Concat(ranked[:]...)
}

// list writes an array when that holds every match, and else a page that says how to go on.
func (c *connector) list(_ context.Context, v *view, g *schema.Grant, call *connectors.Call) error {
	found := search(v.usable, call.Args.String("search"))
	offset := min(call.Args.Int("offset"), len(found))
	page := found[offset:min(offset+call.RowLimit(g), len(found))]
	w, start := call.Out, call.Out.Position()
	d := describer{connector: c, spec: v.spec, w: w}
	write := func(reserve int) int {
		w.Byte('[')
		defer w.Byte(']')
		return w.Items(len(page), reserve, func(i int) {
			d.heading(page[i])
			w.Byte('}')
		})
	}
	listed := len(page)
	if listed < len(found) || write(1) < listed {
		w.Rewind(start)
		w.Raw(`{"operations":`)
		listed = write(len(`],"total":1000000,"truncated":false,"nextOffset":1000000}`))
		more := offset+listed < len(found)
		w.Raw(`,"total":`)
		w.Int(int64(len(found)))
		w.Raw(`,"truncated":`)
		w.Bool(more)
		if more {
			w.Raw(`,"nextOffset":`)
			w.Int(int64(offset + max(listed, 1)))
		}
		w.Byte('}')
		call.Record.SetTruncated(more)
	}
	call.Record.SetRows(listed)
	return nil
}

// describedBytes is what a description aims to stay under, since it lands in a model's context.
const describedBytes = 24 << 10

func (c *connector) describe(_ context.Context, v *view, g *schema.Grant, call *connectors.Call) error {
	o, err := c.named(v, g.Policy, call)
	if err != nil {
		return err
	}
	parameters, err := c.parameters(v.spec, o)
	if err != nil {
		return err
	}
	declared, media, err := v.requestBody(o)
	if err != nil {
		return err
	}
	w, start := call.Out, call.Out.Position()
	// The request matters more than the reply, so the reply's detail goes first.
	modest := max(w.Room()-describedBytes, 0)
	for _, try := range []struct{ request, reply, spare int }{{8, 4, modest}, {8, 1, modest}, {3, 1, modest}, {2, 1, modest}, {2, 0, modest}, {1, 0, 0}, {0, 0, 0}} {
		w.Rewind(start)
		d := describer{connector: c, spec: v.spec, w: w, spare: try.spare}
		d.heading(o)
		d.text("description", o.node.get("description"))
		if o.node.get("deprecated").isTrue() {
			w.Raw(`,"deprecated":true`)
		}
		w.Raw(`,"parameters":[`)
		for i, p := range parameters {
			if i > 0 {
				w.Byte(',')
			}
			d.parameter(p, try.request)
		}
		w.Byte(']')
		if declared != nil {
			d.requestBody(declared, media, try.request)
		}
		if reply := v.replySchema(o); reply != nil {
			w.Raw(`,"responseSchema":`)
			d.schema(reply, try.reply, g.Policy.Fields(o.id).Root())
		}
		if w.Byte('}'); w.Room() >= try.spare {
			break
		}
	}
	return nil
}

// A describer writes parts of the spec, for as long as spare bytes stay free.
type describer struct {
	*connector
	spec  *spec
	w     *connectors.Writer
	spare int
	open  []*node // the references being written out
}

func (d *describer) name(text string) { d.w.Name(d.credentials.latest().scrubString(text)) }

func (d *describer) text(key string, value *node) {
	if text := value.text(); text != "" {
		d.w.Raw(`,"` + key + `":`)
		d.w.String(d.credentials.latest().scrubString(text))
	}
}

// heading opens an operation's object.
func (d *describer) heading(o *operation) {
	d.w.Raw(`{"operationId":`)
	d.w.Name(o.id)
	d.w.Raw(`,"method":"` + o.method + `","path":`)
	d.w.Name(o.path)
	d.text("summary", o.node.get("summary"))
}

func (d *describer) parameter(p parameter, depth int) {
	d.w.Raw(`{"name":`)
	d.w.Name(p.name)
	d.w.Raw(`,"in":"` + p.in + `","required":`)
	d.w.Bool(p.required)
	d.w.Raw(`,"type":`)
	d.w.Name(append(d.spec.types(p.schema), "string")[0])
	d.text("description", p.node.get("description"))
	if example := p.node.get("example"); example != nil {
		d.w.Raw(`,"example":`)
		d.literal(example)
	}
	if keywords := p.schema.all(); len(keywords) > 1 || len(keywords) == 1 && keywords[0].name != "type" {
		d.w.Raw(`,"schema":`)
		d.schema(p.schema, depth, policy.Position{})
	}
	d.w.Byte('}')
}

func (d *describer) requestBody(declared, media *node, depth int) {
	d.w.Raw(`,"requestBody":{"contentType":`)
	d.w.Name(contentTypeOf(media))
	if patch := firstType(declared.get("content").all(), isJSONPatch); patch != nil && patch != media {
		d.w.Raw(`,"orJsonPatch":true`)
	}
	d.text("schemaRef", media.get("schema").get("$ref"))
	d.w.Raw(`,"required":`)
	d.w.Bool(declared.get("required").isTrue())
	d.text("description", declared.get("description"))
	d.w.Byte('}')
	if body := d.spec.bodySchema(media); body != nil {
		d.w.Raw(`,"bodySchema":`)
		d.schema(body, depth, policy.Position{})
	}
}

// each writes n with only these of its members or elements.
func (d *describer) each(n *node, parts []*node, write func(part *node)) {
	if n.isScalar() {
		d.literal(n)
		return
	}
	d.w.Byte(byte(n.kind()))
	for i, part := range parts {
		if d.w.Room() < d.spare {
			return
		}
		if i > 0 {
			d.w.Byte(',')
		}
		if n.kind() == '{' {
			d.name(part.name)
			d.w.Byte(':')
		}
		write(part)
	}
	d.w.Byte(n.raw[len(n.raw)-1])
}

func (d *describer) literal(n *node) {
	switch {
	case n.kind() == '"':
		d.name(n.text())
	case n.isScalar():
		d.w.Number(n.raw)
	default:
		d.each(n, n.all(), d.literal)
	}
}

// schema writes a schema with up to depth references written out within one another, and without
// the properties that the rules deny. A cycle, or a reference that cannot be followed, stays a $ref.
func (d *describer) schema(n *node, depth int, at policy.Position) {
	if n.kind() == '[' {
		d.each(n, n.all(), func(part *node) { d.schema(part, depth, at) })
		return
	}
	if n.kind() != '{' {
		d.literal(n)
		return
	}
	keywords, outer := n.all(), len(d.open)
	defer func() { d.open = d.open[:outer] }()
	for ref := n.get("$ref"); ref != nil && depth > 0; depth-- {
		target, _ := d.spec.target(ref.text())
		if target.kind() != '{' || slices.Contains(d.open, target) {
			break
		}
		d.open = append(d.open, target)
		own := slices.DeleteFunc(slices.Clone(keywords), func(k *node) bool { return k.name == "$ref" })
		inherited := slices.DeleteFunc(slices.Clone(target.all()), func(k *node) bool {
			return slices.ContainsFunc(own, func(o *node) bool { return o.name == k.name })
		})
		keywords, ref = append(inherited, own...), target.get("$ref")
	}
	denied := func(name string) bool {
		_, rule := at.Enter(name)
		return rule.Denies()
	}
	keywords = slices.DeleteFunc(slices.Clone(keywords), func(k *node) bool {
		return strings.HasPrefix(k.name, "x-") || k.name == "xml" || at.Guarded() && strings.HasPrefix(k.name, "example")
	})
	d.each(n, keywords, func(keyword *node) {
		switch keyword.name {
		case "properties", "patternProperties":
			shown := slices.DeleteFunc(slices.Clone(keyword.all()), func(p *node) bool { return denied(p.name) })
			d.each(keyword, shown, func(property *node) {
				switch below, rule := at.Enter(property.name); {
				case rule == nil:
					d.schema(property, depth, below)
				case rule.Mask.Form() == policy.Redact:
					d.w.Raw(`{"const":"` + connectors.Mask + `"}`)
				default:
					d.w.Raw(`{"description":"masked, as in ` + mask.Example(rule.Mask) + `"}`)
				}
			})
		case "required":
			d.each(keyword, slices.DeleteFunc(slices.Clone(keyword.all()), func(name *node) bool { return denied(name.text()) }), d.literal)
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			d.schema(keyword, depth, at)
		default:
			d.literal(keyword)
		}
	})
}
