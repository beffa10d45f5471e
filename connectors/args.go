package connectors

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Args are a call's arguments, checked against the tool's Params. An absent or null one reads as zero.
type Args struct {
	params []Param
	values []jsontext.Value
}

type decoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decode reads raw in place. The caller hands the decoder back with release.
func decode(raw []byte, options ...jsontext.Options) *decoder {
	d := decoders.Get().(*decoder)
	d.input = *bytes.NewBuffer(raw)
	d.Reset(&d.input, options...)
	return d
}

func (d *decoder) release() {
	d.input = bytes.Buffer{}
	d.Reset(&d.input)
	decoders.Put(d)
}

// ParseArgs checks a JSON object against params. The result points into raw.
func ParseArgs(params []Param, raw []byte) (Args, error) {
	args := Args{params, make([]jsontext.Value, len(params))}
	if kind := jsontext.Value(raw).Kind(); len(raw) > 0 && kind != 'n' {
		if kind != '{' {
			return args, Errorf(InvalidArgument, "The arguments must be a JSON object.")
		}
		if hasTooManyValues(raw) {
			return args, Errorf(InvalidArgument, "The arguments may hold at most %d values. Split the call.", maxValues)
		}
		if err := Members(raw, args.set); err != nil {
			return args, err
		}
	}
	for i, p := range params {
		if args.values[i] == nil {
			if p.Required {
				return args, Errorf(InvalidArgument, "The argument %q is required.", p.Name)
			}
			args.values[i] = p.Default
		}
	}
	return args, nil
}

// maxValues bounds a call's arguments, since a decoded value takes many times the memory of its text.
const maxValues = 100_000

func hasTooManyValues(raw []byte) bool {
	if len(raw) < 2*maxValues {
		return false
	}
	d := decode(raw)
	defer d.release()
	for values := 0; values <= maxValues; {
		token, err := d.ReadToken()
		if err != nil {
			return false
		}
		container, length := d.StackIndex(d.StackDepth())
		isName := container == '{' && length%2 == 1
		if !isName && token.Kind() != '[' && token.Kind() != '{' { // those count where they end
			values++
		}
	}
	return true
}

// Members calls f with each member of a JSON object, in order. The values point into raw.
func Members(raw []byte, f func(name string, value jsontext.Value) error) error {
	d := decode(raw)
	defer d.release()
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var token jsontext.Token
		var value jsontext.Value
		if token, err = d.ReadToken(); err != nil {
			break
		}
		name := token.String()
		if value, err = d.ReadValue(); err == nil {
			if err := f(name, value); err != nil {
				return err
			}
		}
	}
	if err != nil {
		return Errorf(InvalidArgument, "The JSON is not valid: %v", err)
	}
	return nil
}

// Elements returns the elements of a valid JSON array. They point into raw.
func Elements(raw []byte) []jsontext.Value {
	if len(raw) == 0 {
		return nil
	}
	d := decode(raw)
	defer d.release()
	var elements []jsontext.Value
	for _, err := d.ReadToken(); err == nil && d.PeekKind() != ']'; {
		var value jsontext.Value
		if value, err = d.ReadValue(); err == nil {
			elements = append(elements, value)
		}
	}
	return elements
}

// clientFields are what n8n adds to the arguments of every call.
var clientFields = []string{"toolCallId", "sessionId", "action", "chatInput"}

func (a Args) set(name string, value jsontext.Value) error {
	i := a.index(name)
	if i < 0 && slices.Contains(clientFields, name) {
		return nil
	}
	if i < 0 {
		names := []string{}
		for _, p := range a.params {
			if !p.Unlisted {
				names = append(names, p.Name)
			}
		}
		return Errorf(InvalidArgument, "There is no argument %q. This tool takes: [%s].", name, strings.Join(names, ", "))
	}
	if value.Kind() == 'n' {
		return nil
	}
	p := &a.params[i]
	value, problem := p.accept(p.Type, value)
	if problem != "" {
		return Errorf(InvalidArgument, "The argument %q %s.", name, problem)
	}
	a.values[i] = value
	return nil
}

func (a Args) index(name string) int {
	return slices.IndexFunc(a.params, func(p Param) bool { return p.Name == name })
}

// JSON returns an argument as it was sent, or nil.
func (a Args) JSON(name string) jsontext.Value {
	if i := a.index(name); i >= 0 {
		return a.values[i]
	}
	return nil
}

// String returns a string argument.
func (a Args) String(name string) string { return ScalarOf(a.JSON(name)).Text }

// Bool returns a boolean argument.
func (a Args) Bool(name string) bool { return a.JSON(name).Kind() == 't' }

// Int returns an integer argument whose Param bounds it.
func (a Args) Int(name string) int {
	value := a.JSON(name)
	if value == nil {
		return 0
	}
	n, _ := strconv.Atoi(string(value))
	return n
}

// Scalars returns the elements of an array argument, or a scalar argument as one element.
func (a Args) Scalars(name string) []schema.Scalar {
	value := a.JSON(name)
	if value != nil && value.Kind() != '[' {
		return []schema.Scalar{ScalarOf(value)}
	}
	var scalars []schema.Scalar
	for _, element := range Elements(value) {
		scalar := ScalarOf(element)
		if element.Kind() == '[' {
			scalar = schema.Scalar{Kind: schema.List, Text: string(element)}
		}
		scalars = append(scalars, scalar)
	}
	return scalars
}

// ScalarOf decodes a valid JSON scalar. Anything else is Null.
func ScalarOf(value jsontext.Value) schema.Scalar {
	switch value.Kind() {
	case '"':
		if bytes.IndexByte(value, '\\') < 0 {
			return schema.Scalar{Kind: schema.String, Text: string(value[1 : len(value)-1])}
		}
		text, _ := jsontext.AppendUnquote(nil, value)
		return schema.Scalar{Kind: schema.String, Text: string(text)}
	case '0':
		return schema.Scalar{Kind: schema.Number, Text: string(value)}
	case 't', 'f':
		return schema.Scalar{Kind: schema.Bool, Text: string(value)}
	}
	return schema.Scalar{}
}

// JSONOf encodes a scalar.
func JSONOf(s schema.Scalar) jsontext.Value {
	switch s.Kind {
	case schema.Null:
		return jsontext.Value("null")
	case schema.String:
		quoted, _ := jsontext.AppendQuote(nil, s.Text)
		return quoted
	}
	return jsontext.Value(s.Text)
}
