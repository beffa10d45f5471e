package tsimport

import (
	"errors"
	"math"
	"strconv"

	"github.com/dop251/goja"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const (
	maxDepth  = 32
	maxValues = 2_000_000
)

var topLevelKeys = map[string]bool{
	"server": true, "transport": true, "sources": true, "audit": true, "rateLimit": true, "security": true, "agents": true,
	"guardrails": true, "roles": true, "tests": true, "state": true, "metrics": true,
}

// exported turns the script's default export, or else its named exports, into a draft.
func (r *run) exported() (*draft.Node, error) {
	value := r.module.Get("default")
	// TypeScript compiled to CommonJS exports {default: config}.
	if object, ok := value.(*goja.Object); ok && asReference(value) == nil && object.Get("default") != nil {
		value = object.Get("default")
	}
	if value == nil {
		named := r.vm.NewObject()
		for _, key := range r.module.Keys() {
			if !topLevelKeys[key] {
				r.note("The export %s is no config key, and is left out.", key)
			} else if err := named.Set(key, r.module.Get(key)); err != nil {
				return nil, err
			}
		}
		value = named
	}
	if object, ok := value.(*goja.Object); !ok || asReference(value) != nil || !isPlain(object) {
		return nil, errors.New("the export is no config. Export an object, defineConfig({...}) or defineConfig(() => ({...})); not a bare or async function")
	}
	e := exporter{run: r, comments: newCommentIndex()}
	config := &draft.Node{Origin: policy.Origin{File: r.path, Line: 1}}
	err := e.fill(config, value, 0)
	config.Comments = append(e.comments.header(r.path), config.Comments...)
	return config, err
}

// isPlain tells an object of fields from a function, promise, map, date, regex or URL.
func isPlain(object *goja.Object) bool {
	for _, method := range []string{"then", "forEach", "toJSON"} {
		if _, ok := goja.AssertFunction(object.Get(method)); ok {
			return false
		}
	}
	return object.ClassName() == "Object"
}

type exporter struct {
	*run
	comments *commentIndex
	values   int
}

func (e *exporter) fill(n *draft.Node, value goja.Value, depth int) error {
	if e.values++; depth > maxDepth || e.values > maxValues {
		return errorAt(n.Origin, "the config holds itself, nests more than %d deep, or has more than %d values", maxDepth, maxValues)
	}
	if ref := asReference(value); ref != nil {
		n.Value = schema.Scalar{Kind: schema.String, Text: ref.text}
		return nil
	}
	object, ok := value.(*goja.Object)
	if !ok {
		return scalar(n, value)
	}
	site := e.tracker.made[object]
	if at := e.origin(site.at); at.File != "" {
		if n.Key == "" {
			n.Origin = at
		}
		e.comments.attach(n, at)
	}
	switch {
	case object.ClassName() == "Array":
		n.Shape = draft.List
	case isPlain(object):
		n.Shape = draft.Map
	default:
		return errorAt(n.Origin, "%s must be plain data: text, a number, true or false, a list or an object. For a regex, give its source as text", describe(n))
	}
	for _, key := range object.Keys() {
		child, value := &draft.Node{Key: key, Origin: n.Origin}, object.Get(key)
		part := site.parts[key]
		if n.Shape == draft.List {
			child.Key, part = "", partSite{}
			if goja.IsString(value) {
				part = site.parts[value.String()]
			}
		} else if goja.IsUndefined(value) {
			continue
		}
		if at := e.origin(part.at); at.File != "" {
			child.Origin = at
			e.comments.attach(child, at)
			e.comments.attach(child, e.origin(e.tracker.declared[part.constant]))
		}
		if err := e.fill(child, value, depth+1); err != nil {
			return err
		}
		n.Add(child)
	}
	return nil
}

func scalar(n *draft.Node, value goja.Value) error {
	switch {
	case goja.IsString(value):
		n.Value = schema.Scalar{Kind: schema.String, Text: value.String()}
	case goja.IsNull(value):
		n.Value = schema.Scalar{Kind: schema.Null, Text: "null"}
	case goja.IsBigInt(value):
		n.Value = schema.Scalar{Kind: schema.Number, Text: value.String()}
	case goja.IsNumber(value):
		number := value.ToFloat()
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return errorAt(n.Origin, "%s is %s, which is no finite number", describe(n), value)
		}
		n.Value = schema.Scalar{Kind: schema.Number, Text: strconv.FormatFloat(number, 'f', -1, 64)}
		if whole, exact := value.Export().(int64); exact {
			n.Value.Text = strconv.FormatInt(whole, 10)
		}
	default:
		if _, ok := value.Export().(bool); !ok {
			return errorAt(n.Origin, "%s is %s, which is no value", describe(n), value)
		}
		n.Value = schema.Scalar{Kind: schema.Bool, Text: value.String()}
	}
	return nil
}

func describe(n *draft.Node) string {
	if n.Key == "" {
		return "an item of this list"
	}
	return n.Key
}
