package mongo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 1))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) secret() any { return pick[any](g, fmt.Sprint("s", g.IntN(4)), g.IntN(4)) }

// some drops a few of a document's fields.
func (g generator) some(pairs ...any) bson.D {
	return slices.DeleteFunc(doc(pairs...), func(bson.E) bool { return g.IntN(6) == 0 })
}

func (g generator) card() bson.D {
	return g.some(pick(g, "number", "number", "Number"), g.secret(), "kind", pick(g, "visa", "amex"), "pin", g.secret())
}

func (g generator) profile(depth int) any {
	if depth == 0 {
		return g.IntN(3)
	}
	inner := g.profile(depth - 1)
	return g.some(pick(g, "ssn", "ssn", "SSN"), g.secret(), "a", g.IntN(2), "in", pick(g, inner, inner, any(bson.A{inner, 1})))
}

func (g generator) user(id int) bson.D {
	return append(doc("_id", id, "tenant", 1+g.IntN(2)), g.some(
		"name", pick(g, "ann", "bob", "cy"), "age", 20+g.IntN(5), "status", pick(g, "on", "off"), "code", fmt.Sprint(g.IntN(9)),
		"ssn", g.secret(), "phone", g.secret(), "boss", g.IntN(30),
		"card", pick[any](g, g.card(), g.card(), bson.A{g.card(), g.card()}, bson.A{bson.A{g.card()}, 1}),
		"profile", g.profile(g.IntN(5)))...)
}

func (g generator) order(id int) bson.D {
	return append(doc("_id", id, "tenant", 1+g.IntN(2)), g.some(
		"user", g.IntN(30), "total", g.IntN(5), "code", fmt.Sprint(g.IntN(9)), "cost", g.secret(),
		"status", pick(g, "on", "off"), "profile", g.profile(g.IntN(2)))...)
}

func (g generator) path() string {
	if g.IntN(25) == 0 {
		return pick(g, "ssn", "phone", "cost", "card.number", "card.0.number", "card.pin", "profile.ssn", "profile.in.SSN", "j.ssn", "j.phone")
	}
	return pick(g, "_id", "name", "age", "status", "status", "code", "boss", "user", "total", "card", "card", "card.kind", "card.0",
		"profile", "profile", "profile.a", "profile.in", "profile.in.in", "j", "j.card", "j.code", "x")
}

func (g generator) value() string {
	return pick(g, `1`, `2`, `22`, `7`, `"on"`, `"ann"`, `"visa"`, `null`, `{}`, `[]`, `{"a":1}`, `{"a":0,"in":1}`, `{"kind":"visa"}`,
		`{"o":"s1"}`, `{"t":0}`, `[{"kind":"amex"}]`, `{"$minKey":1}`)
}

// fill replaces each marker in a template: P by a path, V a value, E an expression, F a filter, C a collection, S a pipeline, D a direction.
func (g generator) fill(template string, depth int) string {
	var out strings.Builder
	for i, piece := range strings.Split(template, "@") {
		if i > 0 {
			out.WriteString(map[byte]func() string{
				'P': g.path, 'V': g.value,
				'E': func() string { return g.expression(depth - 1) },
				'F': func() string { return g.filter(depth - 1) },
				'S': func() string { return g.pipeline(depth - 1) },
				'D': func() string { return pick(g, "1", "-1") },
				'C': g.collection,
			}[piece[0]]())
			piece = piece[1:]
		}
		out.WriteString(piece)
	}
	return out.String()
}

func (g generator) collection() string {
	if g.IntN(20) == 0 {
		return pick(g, "secrets", "renamed", "over_renamed", "system.views")
	}
	return pick(g, "users", "users", "orders")
}

func (g generator) expression(depth int) string {
	if depth <= 0 {
		return g.fill(pick(g, `"$@P"`, `"$@P"`, `"$$ROOT"`, `"$$CURRENT.@P"`, `{"$literal":@V}`), 0)
	}
	return g.fill(pick(g, `"$@P"`, `"$$ROOT"`, `{"$toInt":"$code"}`, `{"$toInt":@E}`, `{"$type":[@E]}`, `{"$bsonSize":"$$ROOT"}`,
		`{"$objectToArray":"$$ROOT"}`, `{"$objectToArray":@E}`, `{"$eq":[@E,@E]}`, `{"$gt":[@E,@E]}`, `{"$ifNull":[@E,0]}`,
		`{"$cond":[@E,@E,@E]}`, `{"$getField":{"field":{"$concat":["s","sn"]},"input":"$$ROOT"}}`, `{"$getField":"@P"}`,
		`{"$let":{"vars":{"v":@E},"in":"$$v.@P"}}`, `{"$mergeObjects":["$$ROOT",{"x":@E}]}`, `[@E]`, `{"y":@E}`,
		`{"$map":{"input":[@E],"in":"$$this"}}`, `{"$arrayToObject":[[{"k":"ssn","v":"s1"},{"k":"a","v":1}]]}`), depth)
}

func (g generator) filter(depth int) string {
	if depth <= 0 || g.IntN(2) == 0 {
		return g.fill(pick(g, `{}`, `{"status":"on"}`, `{"age":{"$gte":21}}`, `{"_id":{"$gt":9}}`, `{"@P":@V}`, `{"@P":{"$gt":@V}}`, `{"@P":{"$lte":@V}}`,
			`{"@P":{"$ne":@V}}`, `{"@P":{"$in":[@V,@V]}}`, `{"@P":{"$exists":true}}`, `{"@P":{"$type":"object"}}`, `{"@P":{"$all":[@V]}}`,
			`{"profile":{"$gt":{"o":"s1"}}}`, `{"card":{"$elemMatch":{"kind":"visa"}}}`, `{"@P":{"$elemMatch":{"$gt":@V}}}`, `{"@P":{"$not":{"$lt":@V}}}`,
			`{"profile":{"$geoWithin":{"$box":[[0,0],[1,1]]}}}`, `{"$jsonSchema":{"minProperties":9}}`,
			`{"status":"on","x":{"$ne":"$$near"},"$comment":{"$near":1}}`), 0)
	}
	return g.fill(pick(g, `{"$and":[@F,@F]}`, `{"$or":[@F,@F]}`, `{"$nor":[@F]}`, `{"$expr":@E}`, `{"$expr":{"$gt":["$@P","$@P"]}}`,
		`{"$expr":{"$gt":[{"$toInt":"$code"},3]}}`, `{"$expr":{"$and":[{"$eq":["$status","on"]},@E]}}`), depth)
}

func (g generator) stage(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return g.fill(pick(g,
			`{"$lookup":{"from":"@C","localField":"@P","foreignField":"@P","as":"j"}}`,
			`{"$lookup":{"from":"users","localField":"user","foreignField":"_id","as":"j"}},{"$unwind":"$j"},{"$match":{"$expr":{"$toInt":"$j.code"}}}`,
			`{"$lookup":{"from":"@C","localField":"status","foreignField":"status","pipeline":@S,"as":"j"}}`,
			`{"$lookup":{"from":"@C","let":{"v":@E},"pipeline":[{"$match":{"$expr":{"$eq":["$@P","$$v"]}}}],"as":"j"}}`,
			`{"$set":{"x":{"$arrayToObject":[[{"k":"ssn","v":"s1"},{"k":"a","v":1}]]}}},{"$lookup":{"from":"@C","localField":"x","foreignField":"profile","as":"j"}}`,
			`{"$graphLookup":{"from":"@C","startWith":"$@P","connectFromField":"@P","connectToField":"@P","maxDepth":2,"as":"j"}},{"$set":{"j":{"$sortArray":{"input":"$j","sortBy":{"_id":1}}}}}`,
			`{"$graphLookup":{"from":"users","startWith":"$boss","connectFromField":"boss","connectToField":"_id","restrictSearchWithMatch":@F,"as":"j"}},{"$set":{"j":{"$sortArray":{"input":"$j","sortBy":{"_id":1}}}}}`,
			`{"$unionWith":"@C"}`, `{"$unionWith":{"coll":"@C","pipeline":@S}}`, `{"$facet":{"j":@S}}`), depth)
	}
	return g.fill(pick(g, `{"$match":@F}`, `{"$match":@F}`, `{"$match":@F}`, `{"$sort":{"@P":@D}}`, `{"$sort":{"@P":@D}},{"$limit":4}`, `{"$skip":2}`, `{"$limit":7}`,
		`{"$project":{"@P":1}}`, `{"$project":{"@P":0}}`, `{"$project":{"x":@E}}`, `{"$set":{"x":@E}}`, `{"$set":{"@P":@E}}`, `{"$unset":"@P"}`,
		`{"$unwind":"$@P"}`, `{"$replaceWith":{"x":@E}}`, `{"$count":"x"}`, `{"$redact":{"$cond":[@E,"$$DESCEND","$$PRUNE"]}}`,
		// Groups come in no order, and the server drops a sort that another follows directly.
		`{"$group":{"_id":@E,"x":{"$sum":1},"j":{"$max":@E}}},{"$sort":{"_id":1}},{"$redact":"$$KEEP"}`,
		`{"$group":{"_id":"$status","x":{"$push":@E}}},{"$sort":{"_id":1}},{"$redact":"$$KEEP"}`,
		`{"$setWindowFields":{"sortBy":{"_id":1},"output":{"x":{"$shift":{"output":@E,"by":1}}}}}`), 3)
}

func (g generator) pipeline(depth int) string {
	stages := make([]string, 1+g.IntN(3))
	for i := range stages {
		stages[i] = g.stage(depth)
	}
	return "[" + strings.Join(stages, ",") + "]"
}

// call returns a tool's verb and arguments.
func (g generator) call() (verb, args string) {
	switch n := g.IntN(40); {
	case n == 0:
		return "list_collections", `{}`
	case n == 1:
		return "describe_collection", g.fill(`{"name":"@C"}`, 0)
	case n < 16:
		return "find", g.fill(`{"collection":"@C","filter":@F`+pick(g, ``, `,"sort":{"@P":@D}`, `,"sort":{"@P":@D},"limit":3`, `,"limit":3`)+
			pick(g, ``, ``, `,"projection":{"@P":1}`, `,"projection":{"@P":0}`)+`}`, 3)
	}
	return "aggregate", g.fill(`{"collection":"@C","pipeline":@S}`, 2)
}
