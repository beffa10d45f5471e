package mongo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A planner rewrites a pipeline so that it runs on what the caller may see. Each read of a
// restricted collection becomes:
//
//	row filters, and the caller's plain conditions    on stored documents, so indexes serve them
//	the caller's sort, skip and limit                 likewise, if nothing else came before them
//	a barrier, then the removal of hidden fields
//	the rest of the caller's stages                   on documents in which nothing hidden exists
//
// When the rest only drops fields, the encoder removes the hidden ones instead, which is much faster.
type planner struct {
	checker
	attempt
	ctx     context.Context
	session *session
	turn    turn
	record  *connectors.Record
	// conceal is what is left for the encoder to hide.
	conceal policy.Position
	// fallible says that a row filter can fail, so the server's errors may quote a hidden document.
	fallible bool
	first    *collection // the one that the pipeline starts on
	stages   int         // how many have been checked
}

// An attempt is what a plan assumes of the documents. A tripwire tells when it is wrong.
type attempt struct {
	depth int
	// documentKeys says that a sort or index key holds documents, whose hidden parts would decide the order.
	documentKeys bool
	// unpinned says that the server would not vouch for the collection.
	unpinned bool
}

type reading struct {
	top     bool   // the output goes to the encoder
	joinKey string // the foreignField that the server matches first
}

// plan returns the stages of a query, and the collection's pin.
func (p *planner) plan(q query) (stages []bson.D, pin *bson.Binary) {
	p.takeTurn()
	defer p.leaveTurn()
	p.checkOperators(q.pipeline)
	pin = p.pin(q.collection)
	stages, _ = p.read(p.open(q.collection), scope{}, q.pipeline, reading{top: true})
	return stages, pin
}

// pin guards against a cached catalog in which a name is still a collection, though it has become a view over
// restricted data. It returns the UUID that the server must find under the name, or else reads the catalog again.
func (p *planner) pin(name string) *bson.Binary {
	if c := p.session.catalog.collections[name]; c != nil && !c.uuid.IsZero() && !p.unpinned {
		return &c.uuid
	}
	p.refresh()
	return nil
}

func (p *planner) refresh() {
	if p.err != nil || !p.unpinned && !slices.ContainsFunc(p.session.grant.Policy.Layers, (*policy.Layer).RestrictsAnything) {
		return
	}
	var err error
	p.ask(func() { err = p.session.refresh(p.ctx) })
	if err != nil {
		p.fail(err)
	}
}

func (p *planner) open(name string) *target {
	if p.err != nil {
		return nil
	}
	p.noteCollection(name)
	var t *target
	var err error
	p.ask(func() { t, err = p.session.open(p.ctx, name) })
	if err == nil {
		p.first = cmp.Or(p.first, t.collection)
		err = t.keepCollation(p.first)
	}
	if err != nil {
		p.fail(err)
		return nil
	}
	p.fallible = p.fallible || t.fallible
	return t
}

// read returns the stages that run a pipeline on t, and their output's shape.
func (p *planner) read(t *target, in scope, pipeline any, how reading) ([]bson.D, *shape) {
	in.root = t.shape()
	steps, out := p.steps(in, pipeline)
	p.noteReads(t, needs(steps))
	if how.joinKey != "" {
		p.noteReads(t, reads{names: []string{rootOf(how.joinKey)}})
	}
	if p.err != nil || !t.restricted() {
		return stagesOf(steps), out
	}
	if len(t.filter) > 0 && slices.ContainsFunc(steps, isPositional) {
		p.fail(refuse("On a collection with a row filter, a projection cannot end in .$, since that filter could choose the element. Use aggregate with $filter."))
		return nil, nil
	}
	s := &scan{planner: p, target: t, in: in, filter: slices.Clone(t.filter), joinKey: how.joinKey}
	if len(t.rules) > 0 {
		var err error
		p.ask(func() { s.indexes, err = p.session.indexes(p.ctx, t.collection) })
		if err != nil {
			p.fail(err)
			return nil, nil
		}
	}
	if len(steps) > 0 && steps[0].name == "$geoNear" {
		return slices.Concat([]bson.D{s.geoNear(members(steps[0].spec))}, s.finish(steps[1:], false)), out
	}
	rest := s.hoist(steps, true)
	order := s.order()
	if order.resort { // the caller's sort, skip and limit must wait for ours
		s.filter, s.sort, s.window = slices.Clone(t.filter), nil, nil
		rest = s.hoist(steps, false)
		// The server would drop a sort that another follows directly.
		byID := step{name: "$sort", spec: op("_id", 1), after: []bson.D{barrier}, reads: reads{names: []string{"_id"}}}
		rest = slices.Insert(rest, 0, byID)
	}
	var stages []bson.D
	if order.unindexed {
		stages = append(stages, barrier)
	}
	if len(s.filter) > 0 {
		stages = append(stages, op("$match", allOf(s.filter)))
	}
	if len(s.sort) > 0 {
		stages = append(stages, op("$sort", s.sort))
	}
	stages = append(stages, s.window...)
	if len(order.watched) > 0 {
		stages = append(stages, orderedByDocument.stage(order.watched...))
	}
	return append(stages, s.finish(rest, how.top)...), out
}

func isPositional(s step) (positional bool) {
	if s.name == "$project" {
		flatten("", s.spec, func(path string, _ any) { positional = positional || strings.HasSuffix(path, ".$") })
	}
	return positional
}

// A scan is the part of a read that runs on stored documents.
type scan struct {
	*planner
	*target
	in      scope
	indexes indexes
	joinKey string

	filter bson.D // clauses that must all hold
	sort   bson.D
	window []bson.D // $skip, $limit and $sample
}

var (
	// A filter or a sort may move ahead of these stages, if they do not write its fields.
	permeable = setOf("$match $sort $lookup $set $addFields $unset $unwind $project")
	// These give one document for each, in order, so a sort or a limit may move ahead of them.
	oneToOne = setOf("$lookup $set $addFields $unset $project")
)

// hoist takes into the scan what may run on stored documents, and returns the other steps.
func (s *scan) hoist(steps []step, ordering bool) (rest []step) {
	written := map[string]bool{}
	var kept map[string]bool // all that the projections so far keep; nil means everything
	intact := func(name string) bool { return !written[name] && (kept == nil || kept[name]) }
	sameFields := true
	untouched := func(r *reads) bool {
		return sameFields && len(s.window) == 0 && !slices.ContainsFunc(r.names, func(name string) bool { return !intact(name) })
	}
	for _, step := range steps {
		switch {
		case step.name == "$match" && members(step.spec) != nil:
			left := s.hoistClauses(members(step.spec), untouched)
			if step.spec = allOf(left); len(left) == 0 {
				continue
			}
		case step.name == "$sort" && ordering && s.sort == nil && untouched(&step.reads) && s.sortable(members(step.spec)):
			s.sort = members(step.spec)
			continue
		case (step.name == "$limit" || step.name == "$skip" || step.name == "$sample") && ordering:
			s.window = append(s.window, op(step.name, step.spec))
			continue
		}
		rest = append(rest, step)
		for _, name := range step.writes {
			written[name] = true
		}
		if step.name == "$project" && step.closes {
			still := map[string]bool{"_id": intact("_id")}
			for _, e := range members(step.spec) {
				still[e.Key] = intact(e.Key)
			}
			kept = still
		}
		sameFields = sameFields && permeable[step.name]
		ordering = ordering && oneToOne[step.name]
	}
	return rest
}

func (s *scan) hoistClauses(query bson.D, untouched func(*reads) bool) (left bson.D) {
	for _, clause := range conjuncts(query) {
		// The stage was checked against its real input. Here a refusal only means that it reads a field made on the way.
		check, in := filterCheck{new(checker), s.indexes.hasGeo}, s.in
		in.reads = new(reads)
		plain := check.clause(in, clause)
		movable := check.err == nil && untouched(in.reads)
		if movable && plain {
			s.filter = append(s.filter, clause)
			continue
		}
		if movable && clause.Key == "$expr" {
			for _, implied := range check.implied(in, clause.Value) {
				s.filter = append(s.filter, bson.E{Key: "$expr", Value: implied})
			}
		}
		left = append(left, clause)
	}
	return left
}

func (s *scan) sortable(keys bson.D) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key bson.E) bool {
		at, _ := s.key(key.Key)
		return !isScalar(key.Value) || at.guarded() && (s.documentKeys || hasIndex(key.Key))
	})
}

// key returns the shape of a stored field, and whether it is denied or masked.
func (s *scan) key(path string) (at *shape, hidden bool) {
	var c checker
	at = c.use(c.follow(s.in.root, path))
	return at, c.err != nil
}

// finish returns the stages after the scan.
func (s *scan) finish(rest []step, top bool) []bson.D {
	passive := !slices.ContainsFunc(rest, func(s step) bool {
		return s.name != "$limit" && s.name != "$skip" && s.name != "$unset" && (s.name != "$project" || !onlyFlags(s.spec))
	})
	if top && passive {
		s.conceal = s.rules.Root()
		return stagesOf(rest)
	}
	return slices.Concat([]bson.D{barrier}, s.concealing(needs(rest)), stagesOf(rest))
}

// concealing returns the stages that remove the hidden fields. That costs time for each field,
// so those that the caller's stages do not read go first, and a document of scalars is left alone.
func (s *scan) concealing(needed reads) []bson.D {
	if len(s.rules) == 0 {
		return nil
	}
	concealed := conceal("$$ROOT", s.rules, s.depth)
	if needed.all || slices.ContainsFunc(needed.names, unprojectable) {
		return []bson.D{op("$replaceWith", concealed)}
	}
	if len(needed.names) == 0 {
		return []bson.D{op("$replaceWith", op("$literal", bson.D{}))}
	}
	kept, needsWork := op("_id", 0), bson.A{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(needed.names))) {
		if name == "_id" {
			kept[0].Value = 1
		} else {
			kept = append(kept, bson.E{Key: name, Value: 1})
		}
		if at, hidden := s.key(name); hidden {
			needsWork = append(needsWork, true)
		} else if at.guarded() {
			needsWork = append(needsWork, isContainer("$"+name))
		}
	}
	if len(needsWork) == 0 {
		return []bson.D{op("$project", kept)}
	}
	return []bson.D{op("$project", kept), op("$replaceWith", op("$cond", bson.A{op("$or", needsWork), concealed, "$$ROOT"}))}
}

func unprojectable(name string) bool { return name == "" || strings.HasPrefix(name, "$") }

func (s *scan) geoNear(spec bson.D) bson.D {
	s.requireVisible("$geoNear", index.isGeo)
	in, query := s.in, get(spec, "query")
	in.reads = new(reads)
	if query != nil && !(filterCheck{checker: &s.checker}).query(in, query) {
		s.fail(refuse("On a restricted collection, the query of $geoNear can only compare fields with plain values. Put other conditions in a later $match."))
	}
	return op("$geoNear", with(spec, "query", allOf(append(s.filter, members(query)...))))
}
