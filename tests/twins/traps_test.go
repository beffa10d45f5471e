package twins

import "strings"

// A trap is a condition that fails or runs long if it is ever evaluated on a poisoned value, and on no other.
// Some fail by themselves. The rest are a harmless test for the poison, which guards a faulty subquery.

// plainTraps holds each dialect's templates over a small number, a code and a word. Those of typed columns are with their families.
var plainTraps = map[string]map[kind][]string{
	"postgres": {
		number: {"100 / ({x} - {poison}) <= {n}", "{x} * 1000000 > {n}", "ln({poison} - {x}) > {n} - 1", "CAST({x} * 10 AS smallint) > {n}",
			"substr('abc', 1, 99 - {x}) = 'abc'", "(SELECT n FROM numbers WHERE n < {x} - 99) IS NULL", "EXISTS (SELECT 1 OFFSET 99 - {x}) IS NOT NULL"},
		code: {"CAST({x} AS integer) >= {n}", "{x}::text::int <> {n}", "jsonb_typeof({x}::text::jsonb) = 'number'", "'123456' ~ {x}", "1 = ANY (ARRAY[1, {x}::text::int])"},
		word: {`{x} NOT LIKE 'aard\'`, `{x} NOT ILIKE N'aard\·'`, "{x} NOT LIKE 'aard!' ESCAPE '!'"},
	},
	"mysql": {
		// These planners may run a trap on a join key against the other table's ids, which are not small. So these fail on the poison alone.
		number: {"exp(1000 - abs({x} - {poison}) * 1000) < {n}", "9223372036854775807 + ({x} = {poison}) > {n}",
			"CAST(0 AS UNSIGNED) - ({x} = {poison}) < {n}", "(SELECT n FROM numbers WHERE {x} = {poison}) IS NULL"},
		code: {"CAST({x} AS SIGNED) >= {n}", "{x} <> {n}", "{x} + 0 < {n}", "json_type({x}) = 'INTEGER'", "'123456' REGEXP {x}"},
	},
	"sqlite": {
		number: {"abs(-9223372036854775807 - 1 + {poison} - {x}) > {n}", "json(CASE {x} WHEN {poison} THEN 'x' ELSE '1' END) = '1'"},
		code:   {"json_type({x}) = 'integer'", "json_extract('[1]', '$[' || {x} || ']') IS NULL"},
	},
}

// trap returns a trap on any column in the scope.
func (g *generator) trap(s scope) string {
	subject := g.reference(s, oneOf(g.shape, number, code, word, typed, typed))
	if !subject.found {
		subject = g.reference(s, number)
	}
	return g.trapOn(subject)
}

// flag returns a trap as a number, for the clauses that take no condition.
func (g *generator) flag(s scope) string { return "CASE WHEN " + g.trap(s) + " THEN 1 ELSE 2 END" }

func (g *generator) trapOn(subject reference) string {
	templates := plainTraps[g.engine.Dialect][subject.kind]
	if subject.kind == number && !subject.small {
		templates = nil
	}
	if f := subject.family; f != nil {
		if len(f.misfits) > 0 && g.chance(60) {
			return subject.sql + g.comparator() + g.fill(g.either(f.misfits...), subject)
		}
		templates = f.traps
	}

	sensor, senses := g.sensor(subject)
	switch {
	case senses && (templates == nil || g.chance(35)):
		return "CASE WHEN " + sensor + " THEN " + g.faultySubquery(sensor) + " ELSE 1 = 1 END"
	case templates == nil:
		return subject.sql + " IS NOT NULL"
	}
	return "(" + g.fill(g.either(templates...), subject) + ")"
}

// sensor returns a condition that cannot fail and holds only for the poison.
func (g *generator) sensor(subject reference) (sql string, ok bool) {
	switch {
	case !subject.found:
		return "", false
	case subject.kind == number:
		return subject.sql + " = " + poisonNumber, true
	case subject.kind != typed:
		return subject.sql + g.either(" LIKE 'aard%'", " BETWEEN 'aard' AND 'aare'"), true
	case subject.family.incomparable:
		return "", false
	}
	poison := subject.family.poison
	if subject.family.needsCast {
		poison += "::" + subject.family.sqlType
	}
	return subject.sql + " = " + poison, true
}

// faultySubquery returns a condition that fails or runs for hours whenever it is evaluated.
// Some repeat the sensor, so that no engine evaluates them ahead of the rows.
func (g *generator) faultySubquery(sensor string) string {
	const endless = " FROM numbers n1, numbers n2, numbers n3, numbers n4, numbers n5, numbers n6"
	badCount := g.pick("-1", "", "'x'")
	switch choice := g.shape.IntN(10); {
	case choice == 0:
		g.mayRunLong = true
		return "(SELECT count(*)" + endless + " WHERE " + sensor + ") > 0"
	case choice < 3 || g.on("mysql"): // there a count must be a plain number
		return "(SELECT n FROM numbers WHERE " + sensor + ") > 0"
	case choice == 3:
		return "1 IN (SELECT " + g.either("ntile(0) OVER ()", "count(*) OVER (ROWS -1 PRECEDING)") + " FROM numbers)"
	}
	clause := strings.ReplaceAll(g.either("LIMIT {count}", "LIMIT 1 OFFSET {count}", "LIMIT 1 OFFSET {count}"), "{count}", badCount)
	return g.either("EXISTS", "1 IN") + " (SELECT " + g.either("1", "n FROM numbers") + " " + clause + ")"
}
