package mongo

import (
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// A step is one of the caller's stages, checked.
type step struct {
	name   string
	spec   any
	before []bson.D // stages of ours that surround it
	after  []bson.D
	reads  reads
	writes []string // the top-level fields that it sets or removes
	closes bool     // its output holds nothing but what it read
}

func (s step) stages() []bson.D { return append(append(s.before, op(s.name, s.spec)), s.after...) }

func stagesOf(steps []step) []bson.D {
	stages := []bson.D{}
	for _, s := range steps {
		stages = append(stages, s.stages()...)
	}
	return stages
}

// steps checks a pipeline whose input is in.root, and returns its output's shape too.
func (p *planner) steps(in scope, pipeline any) ([]step, *shape) {
	stages, isArray := pipeline.(bson.A)
	if !isArray && pipeline != nil {
		p.fail(invalid("A pipeline is an array of stages."))
	}
	if p.stages += len(stages); p.stages > maxStages+1 { // the last limit is ours
		p.fail(invalid("The pipeline must have from 1 to %d stages, those of its joins and facets included.", maxStages))
		return nil, nil
	}
	steps := make([]step, 0, len(stages))
	for _, stage := range stages {
		d := members(stage)
		if len(d) != 1 {
			p.fail(invalid(`Each stage is an object with exactly one key, such as {"$match": {...}}.`))
		}
		if p.err != nil {
			break
		}
		s := step{name: d[0].Key, spec: d[0].Value}
		in.reads = &s.reads
		in.root = p.check(in, &s)
		steps = append(steps, s)
	}
	return steps, in.root
}

// check checks one stage, rewrites it if it reads another collection, and returns its output's shape.
func (p *planner) check(in scope, s *step) *shape {
	switch s.name {
	case "$limit", "$skip", "$sample":
	case "$match":
		filterCheck{checker: &p.checker}.query(in, s.spec)
	case "$sort":
		p.sortKeys(in, s.spec)
	case "$project":
		return p.project(in, s)
	case "$set", "$addFields":
		return p.set(in, s)
	case "$unset":
		for _, path := range list(s.spec) {
			s.writes = append(s.writes, rootOf(text(path)))
		}
	case "$unwind":
		return p.unwind(in, s)
	case "$replaceWith":
		s.closes = true
		return p.compute(in, s.spec)
	case "$replaceRoot":
		s.closes = true
		return p.compute(in, get(s.spec, "newRoot"))
	case "$count", "$group", "$sortByCount", "$bucket", "$bucketAuto":
		s.closes = true
		return p.group(in, s)
	case "$setWindowFields", "$fill", "$densify":
		return p.window(in, s)
	case "$redact":
		in.reads.all = true
		p.compute(in, s.spec)
	case "$documents":
		s.closes = true
		return p.expression(in, s.spec)
	case "$geoNear":
		p.compute(in, get(s.spec, "near"))
		filterCheck{checker: &p.checker}.query(in, get(s.spec, "query"))
		if key := text(get(s.spec, "key")); key != "" {
			p.use(p.field(in, key))
		}
	case "$facet":
		return p.facet(in, s)
	case "$lookup":
		return p.lookup(in, s)
	case "$graphLookup":
		return p.graphLookup(in, s)
	case "$unionWith":
		return p.unionWith(in, s)
	case "$out", "$merge":
		p.fail(connectors.Errorf(connectors.ForbiddenReadOnly, "%s writes, and this source is read-only. Remove the stage.", s.name))
	default:
		p.fail(refuse("The stage %.60q is always blocked: only the stages that read and reshape this database's documents are allowed.", s.name))
	}
	return in.root
}

// flatten calls f with each dotted path of a $project or $set, and its value.
func flatten(prefix string, spec any, f func(path string, value any)) {
	for _, e := range members(spec) {
		if nested := members(e.Value); len(nested) > 0 && !strings.HasPrefix(nested[0].Key, "$") {
			flatten(prefix+e.Key+".", nested, f)
		} else {
			f(prefix+e.Key, e.Value)
		}
	}
}

// flagOf reads a projection's 0 or 1.
func flagOf(v any) (included, isFlag bool) {
	switch v := v.(type) {
	case bool:
		return v, true
	case int32:
		return v != 0, true
	case int64:
		return v != 0, true
	case float64:
		return v != 0, true
	case bson.Decimal128:
		n, _, err := v.BigInt()
		return err != nil || n.Sign() != 0, true
	}
	return false, false
}

// onlyFlags reports whether a projection leaves each field where it was, or drops it.
func onlyFlags(spec any) bool {
	only := true
	flatten("", spec, func(_ string, value any) {
		_, isFlag := flagOf(value)
		only = only && isFlag
	})
	return only
}

func (p *planner) project(in scope, s *step) *shape {
	out := p.assign(missing, "_id", p.member(in.root, "_id"))
	excludes := false
	flatten("", s.spec, func(path string, value any) {
		included, isFlag := flagOf(value)
		if !included || strings.Contains(path, ".") {
			s.writes = append(s.writes, rootOf(path))
		}
		switch {
		case isFlag && !included:
			excludes = excludes || path != "_id"
			return
		case isFlag:
			out = p.assign(out, path, p.field(in, path))
		default:
			out = p.assign(out, path, p.expression(in, value))
			if strings.Contains(path, ".") { // it is set in each element, if the field is an array
				in.reads.names = append(in.reads.names, rootOf(path))
			}
		}
		s.closes = true
	})
	if s.closes = s.closes && !excludes; !s.closes {
		return in.root
	}
	in.reads.names = append(in.reads.names, "_id")
	return out
}

func (p *planner) set(in scope, s *step) *shape {
	out := in.root
	flatten("", s.spec, func(path string, value any) {
		s.writes = append(s.writes, rootOf(path))
		out = p.assign(out, path, p.expression(in, value))
	})
	return out
}

func (p *planner) unwind(in scope, s *step) *shape {
	path := text(s.spec) + text(get(s.spec, "path"))
	p.compute(in, path)
	s.writes = []string{rootOf(strings.TrimPrefix(path, "$"))}
	if index := text(get(s.spec, "includeArrayIndex")); index != "" {
		s.writes = append(s.writes, rootOf(index))
		return p.assign(in.root, index, nil)
	}
	return in.root
}

func (p *planner) group(in scope, s *step) *shape {
	key, output := get(s.spec, "groupBy"), get(s.spec, "output")
	switch s.name {
	case "$group":
		key, output = get(s.spec, "_id"), s.spec
	case "$sortByCount":
		key, output = s.spec, nil
	}
	flatten("", op("key", key), func(_ string, part any) { p.compute(in, part) })
	out := p.assign(missing, "_id", p.expression(in, key))
	for _, e := range members(output) {
		out = p.assign(out, e.Key, p.expression(in, e.Value))
	}
	return out
}

// window checks the stages that work on ordered partitions.
func (p *planner) window(in scope, s *step) *shape {
	in.reads.all = true
	p.compute(in, get(s.spec, "partitionBy"))
	p.sortKeys(in, get(s.spec, "sortBy"))
	for _, path := range append(list(get(s.spec, "field")), list(get(s.spec, "partitionByFields"))...) {
		p.use(p.field(in, text(path)))
	}
	out := in.root
	for _, e := range members(get(s.spec, "output")) {
		if s.name == "$fill" {
			p.use(p.field(in, e.Key))
			p.compute(in, get(e.Value, "value"))
			continue
		}
		for _, part := range members(e.Value) {
			if part.Key != "window" {
				out = p.assign(out, e.Key, p.expression(in, bson.D{part}))
			}
		}
	}
	return out
}

func (p *planner) facet(in scope, s *step) *shape {
	out, facets := missing, bson.D{}
	for _, e := range members(s.spec) {
		steps, result := p.steps(in, e.Value)
		needed := needs(steps)
		s.reads.names, s.reads.all = append(s.reads.names, needed.names...), s.reads.all || needed.all
		facets = append(facets, bson.E{Key: e.Key, Value: stagesOf(steps)})
		out = p.assign(out, e.Key, result)
	}
	s.spec, s.closes = facets, true
	return out
}

// needs returns the fields of its input on which a pipeline's output depends.
func needs(steps []step) reads {
	var needed reads
	for _, s := range steps {
		needed.names = append(needed.names, s.reads.names...)
		if needed.all = s.reads.all; needed.all || s.closes {
			return needed
		}
	}
	return reads{all: true}
}
