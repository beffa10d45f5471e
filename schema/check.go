package schema

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/token"
)

// check holds a value to its shape, replaces its secret references and fills in its defaults.
func (l *loader) check(n *node, s *shape, literal bool) {
	for _, other := range n.also {
		l.check(other, s, literal)
	}
	switch {
	case n.invalid:
	case n.kind == objectNode && len(s.objects) > 0:
		l.checkObject(n, s, literal)
	case n.kind == objectNode && len(s.entries) > 0:
		for _, kid := range n.kids {
			kid.secret = n.secret
			l.checkEntry(kid, s.entries, literal)
		}
	case n.kind == objectNode && s.document:
		l.refuseReferences(n)
	case n.kind == listNode && s.element != nil:
		for _, kid := range n.kids {
			kid.secret = n.secret
			l.check(kid, s.element, literal)
		}
	case n.kind >= objectNode:
		l.rejectValue(n, s)
	default:
		l.checkScalar(n, s, literal)
	}
	n.also = slices.DeleteFunc(n.also, func(other *node) bool { return other.invalid })
}

func (l *loader) checkObject(n *node, s *shape, literal bool) {
	o := l.chooseObject(n, s)
	if o == nil {
		return
	}
	var meant []string
	for _, kid := range n.kids {
		if f := o.field(kid.key); f != nil {
			kid.secret = f.secret
			l.check(kid, f.shape, literal || f.literal)
		} else if !kid.invalid {
			meant = append(meant, Nearest(kid.key, o.names())...)
			l.rejectKey(kid, o, s)
		}
	}
	for _, f := range o.fields {
		kid := n.find(f.name)
		switch {
		case f.constraint == token.OPTION || kid != nil && !kid.invalid:
		case f.constraint != token.NOT:
			n.kids = slices.DeleteFunc(n.kids, func(other *node) bool { return other == kid })
			l.fillDefault(n, f)
		case kid == nil && !slices.Contains(meant, f.name):
			l.errorf(n, "%q is missing; add it, as %s", f.name, f.shape.expectation())
		}
	}
}

func (l *loader) fillDefault(parent *node, f *field) {
	kid := &node{kind: objectNode}
	if f.shape.fallback != nil {
		kid = constantOf(f.shape.fallback)
	}
	kid.key = f.name
	parent.add(kid)
	if kid.kind == objectNode {
		l.check(kid, f.shape, false)
	}
}

// chooseObject picks the alternative that the value's tag names.
func (l *loader) chooseObject(n *node, s *shape) *object {
	if len(s.objects) == 1 {
		return s.objects[0]
	}
	name, tags := s.objects[0].fields[0].name, &shape{}
	for _, o := range s.objects {
		tags.scalars = append(tags.scalars, o.fields[0].shape.scalars...)
	}
	tag := n.find(name)
	if tag == nil {
		l.errorf(n, "%q is missing; add it, as %s", name, tags.expectation())
	} else if !tag.invalid && l.replaceReferences(tag, tags) {
		for _, o := range s.objects {
			if slices.Contains(o.fields[0].shape.words(), tag.text) {
				return o
			}
		}
		l.rejectValue(tag, tags)
	} else if tag.unknown {
		l.errorf(tag, "this decides which keys apply, so give its reference a fallback, as in ${env:NAME:-%s}", tags.words()[0])
	}
	// Without the tag, the keys that the alternatives share can still be checked.
	lenient := &object{}
	for _, o := range s.objects {
		for _, f := range o.fields[1:] {
			optional := *f
			optional.constraint = token.OPTION
			lenient.fields = append(lenient.fields, &optional)
		}
	}
	if tag != nil {
		tag.invalid = true
	}
	lenient.fields = append(lenient.fields, &field{name: name, shape: tags, constraint: token.OPTION})
	l.checkObject(n, &shape{objects: []*object{lenient}}, false)
	n.invalid = true
	return nil
}

func (l *loader) rejectKey(kid *node, o *object, s *shape) {
	if other, _ := s.child(kid.key); other != nil {
		tag := kid.parent.find(o.fields[0].name)
		l.reject(kid, "this key does not apply when %s is %s; remove it", tag.key, tag.describe())
		return
	}
	for _, f := range o.fields {
		if len(f.shape.objects) == 1 && f.shape.objects[0].field(kid.key) != nil {
			l.reject(kid, "unknown key here; move it under %q", f.name)
			return
		}
	}
	names := slices.DeleteFunc(o.names(), func(name string) bool { return name == "$schema" })
	l.reject(kid, "unknown key%s", l.suggest(kid.key, slices.Compact(names)))
}

func (l *loader) checkEntry(kid *node, entries []entry, literal bool) {
	for _, e := range entries {
		if e.key.admits(l.cue, Scalar{String, kid.key}) {
			if HasReference(kid.key) {
				l.reject(kid, "a secret reference cannot stand in a key; write the name itself")
			}
			l.check(kid, e.value, literal)
			return
		}
	}
	var choices []string
	for _, e := range entries {
		choices = append(choices, e.key.expectation())
	}
	hint := ""
	if kid.key == "*" && (kid.parent.key == "tables" || kid.parent.key == "operations") {
		hint = "; defaultAccess sets the access to all other " + kid.parent.key
	}
	l.reject(kid, "this key must be %s%s", strings.Join(choices, ", or "), hint)
}

func (l *loader) checkScalar(n *node, s *shape, literal bool) {
	if literal {
		l.refuseReferences(n)
	} else if !l.replaceReferences(n, s) {
		return
	}
	if n.kind == numberNode && s.takes("int") {
		n.text = wholeNumber(n.text)
	}
	if !n.invalid && !s.admits(l.cue, n.scalar()) {
		l.rejectValue(n, s)
	}
}

// otherDatabases are no misspellings, however near to a kind of ours.
var otherDatabases = strings.Fields("mssql sqlserver tsql nosql cql oracle db2 duckdb snowflake bigquery clickhouse redis dynamodb")

func (l *loader) rejectValue(n *node, s *shape) {
	hint := ""
	switch isMap := len(s.objects) > 0 || len(s.entries) > 0; {
	case n.written != "":
	case n.kind == nullNode && isMap:
		hint = "; write {} for an empty one, or remove the key"
	case n.kind == nullNode && s.element != nil:
		hint = "; write [] for an empty one, or remove the key"
	case n.kind == nullNode:
		hint = "; give it a value, or remove it"
	case n.kind >= objectNode:
	case s.element != nil && s.element.admits(l.cue, n.scalar()):
		hint = "; put it in brackets"
	case n.kind != stringNode && s.admits(l.cue, Scalar{String, n.text}):
		hint = "; put it in quotes"
	case n.kind == stringNode && !s.takes("string") && s.admits(l.cue, scalarOf(n.text)):
		hint = "; remove the quotes"
	case n.kind == stringNode && strings.Contains(n.key, "*") && n.text == "write":
		hint = "; a pattern never gives write, so list each by its name"
	case n.key == "kind" && slices.Contains(otherDatabases, strings.ToLower(n.text)):
		hint = "; that database is not supported"
	case n.kind == stringNode && !s.takes("string") && !l.full():
		if near := Nearest(n.text, s.words()); len(near) > 0 {
			hint = fmt.Sprintf("; did you mean %q?", near[0])
		}
	}
	l.reject(n, "must be %s, not %s%s", s.expectation(), n.describe(), hint)
}
