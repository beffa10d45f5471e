package mongo

import (
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A condition of a filter is plain when it cannot fail and looks inside no value that could hold a
// restricted field. Only plain conditions run on stored documents, where indexes can serve them.

var (
	comparisons = setOf("$eq $ne $gt $gte $lt $lte")
	// blind operators see nothing of a document's content.
	blind = setOf("$exists $type $size $regex $options $mod $bitsAllSet $bitsAnySet $bitsAllClear $bitsAnyClear $maxDistance $minDistance")
	geo   = setOf("$geoWithin $geoIntersects $near $nearSphere")
	// pointNames are what the parts of a location are called.
	pointNames = strings.Fields("type coordinates geometries x y lat lon lng long latitude longitude")
)

// A filterCheck checks query documents. geoIndexed is set only for a scan, which knows the indexes.
type filterCheck struct {
	*checker
	geoIndexed func(path string) bool
}

func (c filterCheck) query(in scope, query any) (plain bool) {
	_, plain = query.(bson.D)
	for _, e := range members(query) {
		plain = c.clause(in, e) && plain
	}
	return plain
}

func (c filterCheck) clause(in scope, e bson.E) (plain bool) {
	switch e.Key {
	case "$and", "$or", "$nor":
		plain = true
		for _, branch := range list(e.Value) {
			plain = c.query(in, branch) && plain
		}
		return plain
	case "$comment":
		return true
	case "$text": // a scan checks what the text index covers
		return c.geoIndexed != nil
	case "$expr":
		c.compute(in, e.Value)
		return c.plainExpression(in, e.Value)
	case "$jsonSchema":
		in.reads.all = true
		c.jsonSchema(in.root, e.Value)
		return false
	}
	if strings.HasPrefix(e.Key, "$") && !dbRefKeys[e.Key] {
		in.reads.all = true
		return false
	}
	return c.condition(e.Key, c.use(c.field(in, e.Key)), e.Value)
}

var dbRefKeys = setOf("$ref $id $db")

func isOperators(v any) bool {
	d := members(v)
	return len(d) > 0 && strings.HasPrefix(d[0].Key, "$") && !dbRefKeys[d[0].Key]
}

func (c filterCheck) condition(path string, s *shape, condition any) bool {
	if !isOperators(condition) {
		return c.literal(s, condition)
	}
	plain := true
	for _, e := range members(condition) {
		plain = c.test(path, s, e.Key, e.Value) && plain
	}
	return plain
}

func (c filterCheck) test(path string, s *shape, operator string, operand any) bool {
	switch {
	case comparisons[operator] || operator == "$in" || operator == "$nin":
		return c.literal(s, operand)
	case operator == "$not":
		return c.condition(path, s, operand)
	case operator == "$all":
		plain := true
		for _, element := range list(operand) {
			plain = c.condition(path, s, element) && plain
		}
		return plain
	case operator == "$elemMatch":
		plain := true
		for _, e := range members(operand) {
			if isOperators(bson.D{e}) && e.Key != "$and" && e.Key != "$or" && e.Key != "$nor" {
				plain = c.test(path, s, e.Key, e.Value) && plain
			} else {
				plain = filterCheck{checker: c.checker}.clause(scope{root: s, reads: new(reads)}, e) && plain
			}
		}
		return plain
	case geo[operator]:
		// The first two members of any document pass for a point, so only an indexed location is trusted.
		return !s.guarded() || isWholeLocation(s) && c.geoIndexed != nil && c.geoIndexed(path)
	}
	return blind[operator]
}

func isWholeLocation(s *shape) bool {
	return !s.guarded() || s.rule == nil && !s.stored.Targeted() && !slices.ContainsFunc(pointNames, func(name string) bool {
		_, rule := s.stored.Enter(name)
		return rule != nil
	})
}

// literal checks a value that a field is compared with. Only a document is compared with a document's content.
func (c filterCheck) literal(s *shape, v any) bool {
	plain := true
	switch v := v.(type) {
	case bson.A:
		for _, element := range v {
			plain = c.literal(s, element) && plain
		}
	case bson.D:
		for _, e := range v {
			c.literal(c.use(c.follow(s, e.Key)), e.Value)
		}
		plain = !s.guarded()
	}
	return plain
}

func (c filterCheck) jsonSchema(s *shape, schema any) {
	for _, e := range members(schema) {
		switch e.Key {
		case "required":
			for _, name := range list(e.Value) {
				c.use(c.follow(s, text(name)))
			}
		case "properties":
			for _, property := range members(e.Value) {
				c.jsonSchema(c.use(c.follow(s, property.Key)), property.Value)
			}
		case "items", "allOf", "anyOf", "oneOf", "not":
			for _, part := range list(e.Value) {
				c.jsonSchema(s, part)
			}
		}
	}
}

// An operand is one side of a comparison in $expr.
type operand uint8

const (
	otherOperand    operand = iota
	scalarOperand           // a constant that is no document or array
	variableOperand         // of an enclosing $lookup
	clearField
	guardedField
)

func (c filterCheck) classify(in scope, v any) operand {
	reference := text(v)
	switch {
	case strings.HasPrefix(reference, "$$ROOT") || strings.HasPrefix(reference, "$$CURRENT"):
		return otherOperand
	case strings.HasPrefix(reference, "$$"):
		return variableOperand
	case strings.HasPrefix(reference, "$") && c.follow(in.root, reference[1:]).guarded():
		return guardedField
	case strings.HasPrefix(reference, "$"):
		return clearField
	case isScalar(v) || len(members(v)) == 1 && members(v)[0].Key == "$literal" && isScalar(members(v)[0].Value):
		return scalarOperand
	}
	return otherOperand
}

// sides returns the two sides of a comparison, or nil for any other expression.
func sides(v any) bson.A {
	if d := members(v); len(d) == 1 && comparisons[d[0].Key] && len(list(d[0].Value)) == 2 {
		return list(d[0].Value)
	}
	return nil
}

func (c filterCheck) plainExpression(in scope, v any) bool {
	if d := members(v); len(d) == 1 && (d[0].Key == "$and" || d[0].Key == "$or") {
		return !slices.ContainsFunc(list(d[0].Value), func(part any) bool { return !c.plainExpression(in, part) })
	}
	compared := sides(v)
	if compared == nil {
		return false
	}
	a, b := c.classify(in, compared[0]), c.classify(in, compared[1])
	return min(a, b) != otherOperand && (max(a, b) != guardedField || min(a, b) == scalarOperand)
}

// implied returns plain expressions that hold whenever v does, so that a join through $expr uses its index.
func (c filterCheck) implied(in scope, v any) bson.A {
	if c.plainExpression(in, v) {
		return bson.A{v}
	}
	var implied bson.A
	for _, part := range list(get(v, "$and")) {
		implied = append(implied, c.implied(in, part)...)
	}
	for i, side := range sides(v) {
		if c.classify(in, side) == variableOperand && c.classify(in, sides(v)[1-i]) == guardedField {
			// The server folds this once it has the variable's value.
			implied = append(implied, op("$cond", bson.A{isContainer(side), true, v}))
		}
		if constant := c.infallible(in, side); constant != nil && c.classify(in, sides(v)[1-i]) >= clearField {
			compared := slices.Clone(sides(v))
			compared[i] = constant
			implied = append(implied, op(members(v)[0].Key, compared))
		}
	}
	return implied
}

var (
	conversions = map[string]string{"$toObjectId": "objectId", "$toDate": "date", "$toString": "string",
		"$toInt": "int", "$toLong": "long", "$toDouble": "double", "$toDecimal": "decimal"}
	dateUnits = setOf("year quarter month week day hour minute second millisecond")
)

// infallible returns a form that cannot fail of a converted key or a time relative to now, and nil for any other expression.
func (c filterCheck) infallible(in scope, v any) any {
	d := members(v)
	if len(d) != 1 {
		return nil
	}
	name, argument := d[0].Key, d[0].Value
	if to := conversions[name]; to != "" {
		if kind := c.classify(in, argument); kind == scalarOperand || kind == variableOperand {
			return op("$convert", doc("input", argument, "to", to, "onError", nil))
		}
	}
	amount, isSmall := get(argument, "amount").(int32)
	if (name == "$dateAdd" || name == "$dateSubtract") && len(members(argument)) == 3 && text(get(argument, "startDate")) == "$$NOW" &&
		dateUnits[text(get(argument, "unit"))] && isSmall && amount > -100_000 && amount < 100_000 {
		return v
	}
	return nil
}

// conjuncts splits a filter into the clauses that must all hold.
func conjuncts(query bson.D) bson.D {
	var clauses bson.D
	for _, e := range query {
		branches, isArray := e.Value.(bson.A)
		if e.Key != "$and" || !isArray || len(branches) == 0 || slices.ContainsFunc(branches, func(b any) bool { return members(b) == nil }) {
			clauses = append(clauses, e)
			continue
		}
		for _, branch := range branches {
			clauses = append(clauses, conjuncts(members(branch))...)
		}
	}
	return clauses
}

// allOf is the filter in which every clause holds.
func allOf(clauses bson.D) bson.D {
	if len(clauses) < 2 {
		return append(bson.D{}, clauses...)
	}
	branches := make(bson.A, len(clauses))
	for i, clause := range clauses {
		branches[i] = bson.D{clause}
	}
	return op("$and", branches)
}
