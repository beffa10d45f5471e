package mongo

import (
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

var (
	javaScript = setOf("$where $function $accumulator")
	// The other kinds of $meta show index keys and storage details.
	harmlessMeta = setOf("textScore geoNearDistance geoNearPoint")

	// passing operators hand on their operands unchanged, so a mask may go through them.
	passing = setOf("$first $last $push $arrayElemAt $slice $reverseArray $concatArrays")
	// choosing operators look at their operands, and hand on some of them.
	choosing = setOf("$ifNull $mergeObjects $addToSet $min $max $minN $maxN $setUnion $setDifference $setIntersection $setField $unsetField")
	// These operators hand on what stands under one of handedOn.
	branching = setOf("$cond $switch $firstN $lastN $top $topN $bottom $bottomN $shift $sortArray")
	handedOn  = setOf("then else default input output")
)

// checkOperators refuses, anywhere in v, the operators that do more than compute.
func (c *checker) checkOperators(v any) {
	walk(v, func(key string, value any) {
		switch {
		case javaScript[key]:
			c.fail(refuse("%s runs JavaScript on the server, which is always blocked. Use $expr and aggregation operators.", key))
		case strings.HasPrefix(key, "$_") || strings.HasPrefix(key, "$internal"):
			c.fail(refuse("%s is internal to the server, and always blocked.", key))
		case strings.HasPrefix(text(value), "$$USER_ROLES") || strings.HasPrefix(text(value), "$$CLUSTER_TIME"):
			c.fail(refuse("The variable %.20s reads the server's state, and is always blocked.", value))
		case key == "$meta" && !harmlessMeta[text(value)]:
			c.fail(refuse("$meta is allowed only for textScore, geoNearDistance and geoNearPoint."))
		}
	})
}

// compute checks an expression whose value is looked at.
func (c *checker) compute(in scope, v any) *shape { return c.use(c.expression(in, v)) }

// expression returns the shape of an aggregation expression's value.
func (c *checker) expression(in scope, v any) *shape {
	if c.exhausted() {
		return nil
	}
	switch v := v.(type) {
	case string:
		return c.reference(in, v)
	case bson.A:
		shapes := make([]*shape, len(v))
		for i, element := range v {
			shapes[i] = c.expression(in, element)
		}
		return either(shapes...)
	case bson.D:
		if len(v) > 0 && strings.HasPrefix(v[0].Key, "$") {
			return c.operator(in, v[0].Key, v[0].Value)
		}
		built := missing
		for _, e := range v {
			built = c.assign(built, e.Key, c.expression(in, e.Value))
		}
		return built
	}
	return missing
}

func (c *checker) reference(in scope, text string) *shape {
	if !strings.HasPrefix(text, "$") {
		return missing
	}
	if !strings.HasPrefix(text, "$$") {
		return c.field(in, text[1:])
	}
	name, path, nested := strings.Cut(text[2:], ".")
	if name == "ROOT" || name == "CURRENT" {
		if nested {
			return c.field(in, path)
		}
		in.reads.all = true
		return in.root
	}
	for v := in.variables; v != nil && !c.exhausted(); v = v.outer {
		if v.name == name && nested {
			return c.follow(v.shape, path)
		} else if v.name == name {
			return v.shape
		}
	}
	return missing
}

func (c *checker) operator(in scope, name string, operand any) *shape {
	switch name {
	case "$literal", "$const":
		return missing
	case "$let":
		return c.expression(c.let(in, in, get(operand, "vars")), get(operand, "in"))
	case "$map", "$filter", "$reduce":
		return c.iteration(in, name, operand)
	case "$getField":
		return c.getField(in, operand)
	}
	switch {
	case passing[name]:
		return c.expression(in, operand)
	case branching[name]:
		return c.branches(in, name, operand)
	}
	operands := list(operand)
	if named := members(operand); len(named) > 0 && !strings.HasPrefix(named[0].Key, "$") && name != "$mergeObjects" {
		operands = nil
		for _, e := range named {
			operands = append(operands, e.Value)
		}
	}
	if result := c.compute(in, operands); choosing[name] {
		return result
	}
	return nil
}

// let defines in body the variables whose expressions are read in outer.
func (c *checker) let(outer, body scope, variables any) scope {
	for _, e := range members(variables) {
		if e.Key == "CURRENT" {
			c.fail(refuse("CURRENT cannot be redefined. Give the variable another name."))
		}
		body = body.define(e.Key, c.expression(outer, e.Value))
	}
	return body
}

func (c *checker) iteration(in scope, name string, operand any) *shape {
	input := c.expression(in, get(operand, "input"))
	initial := c.expression(in, get(operand, "initialValue"))
	c.compute(in, get(operand, "limit"))
	as := text(get(operand, "as"))
	if as == "" {
		as = "this"
	}
	body := in.define(as, input)
	if name == "$filter" {
		c.compute(body, get(operand, "cond"))
		return input
	}
	if name == "$reduce" {
		// From the second element on, the value is what the body gave.
		initial = either(initial, c.expression(body.define("value", initial), get(operand, "in")))
		body = body.define("value", initial)
	}
	return either(initial, c.expression(body, get(operand, "in")))
}

func (c *checker) getField(in scope, operand any) *shape {
	field, input := get(operand, "field"), get(operand, "input")
	if field == nil {
		field = operand
	}
	if input == nil {
		input = "$$CURRENT"
	}
	from := c.expression(in, input)
	if literal := text(get(field, "$literal")); literal != "" {
		return c.follow(from, literal)
	}
	if name := text(field); name != "" && name[0] != '$' {
		return c.follow(from, name)
	}
	c.compute(in, field)
	return nil
}

func (c *checker) branches(in scope, name string, operand any) *shape {
	if array, ok := operand.(bson.A); ok && len(array) == 3 {
		operand = doc("if", array[0], "then", array[1], "else", array[2])
	}
	result := missing
	for _, e := range members(operand) {
		switch {
		case handedOn[e.Key]:
			result = either(result, c.expression(in, e.Value))
		case e.Key == "branches":
			for _, branch := range list(e.Value) {
				result = either(result, c.branches(in, name, branch))
			}
		case e.Key != "sortBy":
			c.compute(in, e.Value)
		}
	}
	if name == "$sortArray" {
		in = scope{root: c.use(result), reads: new(reads)}
	}
	c.sortKeys(in, get(operand, "sortBy"))
	return result
}

func (c *checker) sortKeys(in scope, keys any) {
	for _, key := range members(keys) {
		if isScalar(key.Value) {
			c.use(c.field(in, key.Key))
		}
	}
}
