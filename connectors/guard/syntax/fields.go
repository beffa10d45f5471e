package syntax

import (
	"reflect"
	"strings"
	"sync"
)

// Fields lists the nodes of a parser's tree that a dialect's converter knows, and for each the fields that it
// reads or that are known to be harmless. Any other node, and any other field that is set, is refused.
// So a new version of a parser cannot bring in syntax that the guard overlooks.
type Fields struct {
	known map[string][]string
	plans sync.Map // reflect.Type → *fieldPlan
}

// fieldPlan is how to check one type of node.
type fieldPlan struct {
	descend []int
	refuse  []int
}

// KnownFields reads lines of the form "Node: Field Field". A node listed as "Node: *" holds no further nodes.
func KnownFields(list string) *Fields {
	f := &Fields{known: map[string][]string{}}
	for line := range strings.Lines(list) {
		if node, fields, ok := strings.Cut(line, ":"); ok {
			f.known[strings.TrimSpace(node)] = strings.Fields(fields)
		}
	}
	return f
}

// Check aborts unless all of a tree is listed.
func (f *Fields) Check(tree any) { f.check(reflect.ValueOf(tree)) }

func (f *Fields) check(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			f.check(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			f.check(v.Index(i))
		}
	case reflect.Struct:
		plan := f.planFor(v.Type())
		for _, i := range plan.refuse {
			if isSet(v.Field(i)) {
				unknownSyntax(v.Type().Name() + "." + v.Type().Field(i).Name)
			}
		}
		for _, i := range plan.descend {
			f.check(v.Field(i))
		}
	}
}

func isSet(v reflect.Value) bool {
	if v.Kind() == reflect.Slice {
		return v.Len() > 0
	}
	return !v.IsZero()
}

func (f *Fields) planFor(t reflect.Type) *fieldPlan {
	if plan, ok := f.plans.Load(t); ok {
		return plan.(*fieldPlan)
	}
	listed, known := f.known[t.Name()]
	// Protocol buffers wrap each alternative of a union in a struct of one field, named Union_Field.
	if !known && t.NumField() == 1 && strings.HasSuffix(t.Name(), "_"+t.Field(0).Name) {
		listed, known = []string{t.Field(0).Name}, true
	}
	if !known {
		unknownSyntax(t.Name())
	}
	plan, allowed := &fieldPlan{}, Set(strings.Join(listed, " "))
	for i := range t.NumField() {
		switch field := t.Field(i); {
		case !field.IsExported() || allowed["*"]:
		case allowed[field.Name]:
			plan.descend = append(plan.descend, i)
		default:
			plan.refuse = append(plan.refuse, i)
		}
	}
	f.plans.Store(t, plan)
	return plan
}
