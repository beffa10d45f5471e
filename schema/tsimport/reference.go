package tsimport

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// reference stands for text that depends on the environment. The script never sees the real
// environment: it can pass a reference on, join it to text and give it a fallback, and no more.
type reference struct {
	run      *run
	text     string // as a config writes it: postgres://${env:HOST}/shop
	variable string // the first variable in it
	numeric  bool   // it went through Number
}

func (r *run) newReference(ref reference) *goja.Object {
	ref.run = r
	object := r.vm.NewDynamicObject(&ref)
	_ = object.SetPrototype(nil) // so that no inherited method answers for it; it cannot fail on a new object
	return object
}

var referenceType = reflect.TypeFor[*reference]()

func asReference(v goja.Value) *reference {
	if object, ok := v.(*goja.Object); ok && object.ExportType() == referenceType {
		return object.Export().(*reference)
	}
	return nil
}

func (ref *reference) Get(key string) goja.Value {
	switch key {
	case "then": // await looks for it
		return goja.Undefined()
	case "trim":
		ref.run.note("process.env.%s is no longer trimmed: set it without surrounding spaces.", ref.variable)
		return ref.run.vm.ToValue(func() goja.Value { return ref.run.newReference(*ref) })
	}
	ref.computed()
	return nil
}

func (ref *reference) Set(string, goja.Value) bool { return ref.computed() }
func (ref *reference) Has(string) bool             { return ref.computed() }
func (ref *reference) Delete(string) bool          { return ref.computed() }
func (ref *reference) Keys() []string              { ref.computed(); return nil }

func (ref *reference) computed() bool {
	ref.run.fail("cannot translate a computation on the environment (process.env.%s). Put the finished value in a variable, and use it as it is", ref.variable)
	return false
}

func (ref *reference) branched() {
	ref.run.fail("cannot translate a branch on the environment (process.env.%s). Keep one config for each environment, or give a fallback with ??", ref.variable)
}

// environment is process.env.
type environment struct{ run *run }

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (e environment) Get(name string) goja.Value {
	if !variableName().MatchString(name) {
		e.run.fail("cannot translate the variable %q: a name has only letters, digits and _", name)
	}
	return e.run.newReference(reference{text: "${env:" + name + "}", variable: name})
}

func (e environment) Set(name string, _ goja.Value) bool { return e.Has(name) }
func (e environment) Delete(name string) bool            { return e.Has(name) }

func (e environment) Has(name string) bool {
	e.run.fail("cannot translate a branch on the environment, or a change to it (process.env.%s). Give a fallback with ?? where it is used", name)
	return false
}

func (e environment) Keys() []string {
	e.run.fail("cannot translate a use of the whole environment. Name each variable, as in process.env.DATABASE_URL")
	return nil
}

// known refuses a reference where its value would decide what the script does.
func (r *run) known(v goja.Value) goja.Value {
	if ref := asReference(v); ref != nil {
		ref.branched()
	}
	return v
}

// or is || and ??.
func (r *run) or(left goja.Value, right func() goja.Value, onlyNullish bool) goja.Value {
	ref := asReference(left)
	if ref == nil {
		if goja.IsUndefined(left) || goja.IsNull(left) || !onlyNullish && !left.ToBoolean() {
			return right()
		}
		return left
	}
	// A fallback that throws says that the variable is required, as a plain reference does.
	var fallback goja.Value
	if thrown := r.vm.Try(func() { fallback = right() }); thrown != nil || goja.IsUndefined(fallback) {
		return left
	}
	if ref.text != "${env:"+ref.variable+"}" {
		r.fail("cannot translate a fallback for a value that is made from the environment's %s. Give the variable itself one fallback", ref.variable)
	}
	var text string
	switch other := asReference(fallback); {
	case other != nil && other.text == "${env:"+other.variable+"}":
		text = other.text
	case (goja.IsString(fallback) || goja.IsNumber(fallback) || fallback.ExportType() == reflect.TypeFor[bool]()) && !strings.Contains(fallback.String(), "}"):
		text = fallback.String()
	default:
		r.fail("cannot translate this fallback for the environment's %s: it must be another variable, or a fixed value without }", ref.variable)
	}
	with := *ref
	with.text = "${env:" + ref.variable + ":-" + text + "}"
	return r.newReference(with)
}

// concat is a template literal, and whatever else joins text.
func (r *run) concat(parts ...goja.Value) goja.Value {
	var text strings.Builder
	var first *reference
	for _, part := range parts {
		ref := asReference(part)
		if ref == nil {
			text.WriteString(part.String())
			continue
		}
		text.WriteString(ref.text)
		if first == nil {
			first = ref
		}
	}
	if first == nil {
		return r.vm.ToValue(text.String())
	}
	return r.newReference(reference{text: text.String(), variable: first.variable})
}

// toNumber is Number(reference). The loader reads the digits, where the key takes a number.
func (r *run) toNumber(v goja.Value) goja.Value {
	ref := *asReference(v)
	ref.numeric = true
	return r.newReference(ref)
}
