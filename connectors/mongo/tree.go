package mongo

import "go.mongodb.org/mongo-driver/v2/bson"

// op makes a document of one member.
func op(name string, value any) bson.D { return bson.D{{Key: name, Value: value}} }

// doc makes a document from alternating names and values.
func doc(pairs ...any) bson.D {
	d := make(bson.D, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		d = append(d, bson.E{Key: pairs[i].(string), Value: pairs[i+1]})
	}
	return d
}

// get returns a member of v, or nil when it has none or is no document.
func get(v any, name string) any {
	for _, e := range members(v) {
		if e.Key == name {
			return e.Value
		}
	}
	return nil
}

// with returns a copy of d in which name has this value.
func with(d bson.D, name string, value any) bson.D {
	changed := make(bson.D, 0, len(d)+1)
	for _, e := range d {
		if e.Key != name {
			changed = append(changed, e)
		}
	}
	return append(changed, bson.E{Key: name, Value: value})
}

func members(v any) bson.D {
	d, _ := v.(bson.D)
	return d
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

// list returns an array's elements, or any other value as the only one.
func list(v any) bson.A {
	if array, ok := v.(bson.A); ok || v == nil {
		return array
	}
	return bson.A{v}
}

func isScalar(v any) bool {
	switch v.(type) {
	case bson.D, bson.A:
		return false
	}
	return true
}

// walk calls visit with each member in v, at any depth. An array's elements have the key "".
func walk(v any, visit func(key string, value any)) {
	switch v := v.(type) {
	case bson.D:
		for _, e := range v {
			visit(e.Key, e.Value)
			walk(e.Value, visit)
		}
	case bson.A:
		for _, element := range v {
			visit("", element)
			walk(element, visit)
		}
	}
}
