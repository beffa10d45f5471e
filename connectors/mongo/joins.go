package mongo

import (
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

var joinOptions = map[string]map[string]bool{
	"$lookup":      setOf("from localField foreignField let pipeline as"),
	"$graphLookup": setOf("from startWith connectFromField connectToField as maxDepth depthField restrictSearchWithMatch"),
	"$unionWith":   setOf("coll pipeline"),
}

// joined opens the collection that a stage names under key. It is nil if the stage names none.
func (p *planner) joined(s *step, key string) *target {
	if name, short := s.spec.(string); short && s.name == "$unionWith" {
		s.spec = op(key, name)
	}
	for _, e := range members(s.spec) {
		if !joinOptions[s.name][e.Key] {
			p.fail(refuse("%s has no allowed option %.60q.", s.name, e.Key))
		}
	}
	switch from := get(s.spec, key).(type) {
	case string:
		p.refresh() // a join cannot pin its collection
		return p.open(from)
	case nil:
		if first := list(get(s.spec, "pipeline")); len(first) == 0 || get(first[0], "$documents") == nil {
			p.fail(invalid("%s needs %q, the name of a collection.", s.name, key))
		}
	default:
		p.fail(refuse("The %q of %s must be the name of a collection in this database.", key, s.name))
	}
	return nil
}

// subpipeline rewrites a stage's pipeline to read t as the caller may see it.
func (p *planner) subpipeline(t *target, in scope, s *step, joinKey string) *shape {
	stages, out := p.read(t, in, get(s.spec, "pipeline"), reading{joinKey: joinKey})
	if len(stages) > 0 {
		s.spec = with(members(s.spec), "pipeline", stages)
	}
	return out
}

func (p *planner) unionWith(in scope, s *step) *shape {
	return either(in.root, p.subpipeline(p.joined(s, "coll"), in, s, ""))
}

func (p *planner) lookup(in scope, s *step) *shape {
	t := p.joined(s, "from")
	local, foreign, as := text(get(s.spec, "localField")), text(get(s.spec, "foreignField")), text(get(s.spec, "as"))
	if local != "" {
		p.use(p.field(in, local))
	}
	// The server matches foreignField against stored documents, so a local document would test their hidden parts.
	if foreign != "" && p.use(p.follow(t.shape(), foreign)).guarded() && local != "" {
		if hasIndex(local) {
			p.fail(refuse("Under this policy localField cannot hold an array index. Copy the element to a field with $set first."))
		}
		s.before = append(s.before, joinedByDocument.stage(pathHoldsDocument(local)))
	}
	found := p.subpipeline(t, p.let(in, in, get(s.spec, "let")), s, foreign)
	s.writes = []string{rootOf(as)}
	return p.assign(in.root, as, found)
}

// graphLookup has no pipeline to restrict: the row filters join its search, and what it finds is concealed afterwards.
func (p *planner) graphLookup(in scope, s *step) *shape {
	t := p.joined(s, "from")
	start, as := get(s.spec, "startWith"), text(get(s.spec, "as"))
	p.compute(in, start)
	if t == nil {
		p.fail(invalid(`$graphLookup needs "from", the name of a collection.`))
		return nil
	}
	p.noteReads(t, reads{all: true})
	from, to := text(get(s.spec, "connectFromField")), text(get(s.spec, "connectToField"))
	stored := scope{root: t.shape(), variables: in.variables, reads: new(reads)}
	fromGuarded, toGuarded := p.use(p.field(stored, from)).guarded(), p.use(p.field(stored, to)).guarded()
	search := get(s.spec, "restrictSearchWithMatch")
	if plain := (filterCheck{checker: &p.checker}).query(stored, search); search != nil && !plain && t.restricted() {
		p.fail(refuse("On a restricted collection, restrictSearchWithMatch can only compare fields with plain values. Apply other conditions to the result with $filter."))
	}
	if len(t.filter) > 0 {
		s.spec = with(members(s.spec), "restrictSearchWithMatch", allOf(slices.Concat(t.filter, members(search))))
	}
	if len(t.rules) == 0 {
		return p.assign(in.root, as, nil)
	}

	if fromGuarded || toGuarded {
		if hasIndex(from) {
			p.fail(refuse("Under this policy connectFromField cannot hold an array index."))
		}
		// It is part of startWith, so that it sees the very value that the search starts with.
		checked := op("$cond", bson.A{joinedByDocument.when(holdsDocument("$$start", 1)), nil, "$$start"})
		s.spec = with(members(s.spec), "startWith", op("$let", doc("vars", op("start", start), "in", checked)))
		s.after = append(s.after, joinedByDocument.stage(pathHoldsDocument(as+"."+from)))
	}
	// The order in which documents are found follows the index, which may cover a hidden field.
	found := op("$map", doc("input", "$"+as, "in", conceal("$$this", t.rules, p.depth)))
	s.after = append(s.after, barrier, op("$set", op(as, op("$sortArray", doc("input", found, "sortBy", 1)))))
	return p.assign(in.root, as, t.shape())
}
