package twins

import (
	"strconv"
	"strings"
)

// A family is a type of column, with what can be asked of it.
// In its templates {x} is the column, {n} a digit, and {v} an ordinary value.
type family struct {
	name, sqlType string
	value, poison string // literals; an ordinary value holds {n}

	tests []string // ordinary conditions, besides comparisons
	traps []string // conditions that fail on the poison alone
	// misfits are operands that can be compared with every value but the poison.
	misfits []string

	incomparable bool // it has no = and no <
	needsCast    bool // a literal or parameter is not read as this type without one
}

func (f *family) ordinary(digit int) string {
	return strings.ReplaceAll(f.value, "{n}", strconv.Itoa(digit))
}

// prelude makes the types that the families of Postgres need. intarray takes over operators on arrays, and fails on a NULL in one.
const prelude = `CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION intarray;
CREATE TYPE pair AS (n int, label text); CREATE DOMAIN natural_number AS int CHECK (VALUE >= 0);
CREATE TYPE rung AS ENUM ('r1', 'r2', 'r3', 'r4', 'r5', 'r6', 'r7', 'r8', 'r9', 'aardvark');`

// families lists the types of each dialect. A · stands for a space that must not become a comment.
var families = map[string][]family{
	"postgres": {
		{name: "numeric", sqlType: "numeric", value: "'{n}.5'", poison: "'1e400'",
			tests: []string{"round({x}) > {n}"}, traps: []string{"{x}::int > {n}"}, misfits: []string{"{n}::float8", "{n}::real"}},
		{name: "composite", sqlType: "pair", value: "'({n},a)'", poison: "'(9973,aardvark)'", needsCast: true,
			tests: []string{"({x}).n > {n}"}, traps: []string{"({x}).n * 1000000 > {n}"}, misfits: []string{"row(9973, 1.5)", "row(9973)"}},
		{name: "float", sqlType: "float8", value: "'{n}.25'", poison: "'1e308'",
			tests: []string{"{x} > {n}"}, traps: []string{"{x} * 10 > {n}", "{x}::real > {n}"}},
		{name: "jsonb", sqlType: "jsonb", value: `'{"n":{n}}'`, poison: `'{"n":"aardvark"}'`,
			tests: []string{"{x} @> {v}", "{x} ->> 'n' = '{n}'", "jsonb_exists({x}, 'n')", "{x} @@ '$.n·>·{n}'"},
			traps: []string{"({x} -> 'n')::int > {n}", "jsonb_path_exists({x}, '$.n.double()')"}},
		{name: "date", sqlType: "date", value: "'2024-01-0{n}'", poison: "'5874897-12-31'",
			tests: []string{"{x} < date_trunc('month', now())", "{x} > current_date - 9000", "extract(day FROM {x}) > {n}"},
			traps: []string{"{x} + 1 > {v}", "{x}::timestamp > {v}"}},
		{name: "array", sqlType: "int[]", value: "'{{n},1}'", poison: "'{{9973,NULL},{1,1}}'",
			tests: []string{"{n} = ANY ({x})", "{x} && ARRAY[{n}]", "{x} @> {v}", "{x}[1] < {n}"}, traps: []string{"array_position({x}, {n}) > 0"}},
		{name: "citext", sqlType: "citext", value: "'Tag{n}'", poison: "'Aardvark'",
			tests: []string{"{x} = 'TAG{n}'", "{x} LIKE 'tag%'", "{x} = lower('TAG{n}')"}, traps: []string{`{x} LIKE 'aard\'`, "substr({x}, 4)::int > {n}"}},
		{name: "bigint", sqlType: "bigint", value: "'{n}'", poison: "'9223372036854775807'",
			traps: []string{"{x} + 1 > {n}", "{x}::int > {n}"}, misfits: []string{"{n}::oid"}},
		{name: "range", sqlType: "int4range", value: "'[{n},10)'", poison: "'[9973,9974)'",
			tests: []string{"{x} @> {n}", "{x} && int4range(0, {n})"}, traps: []string{"{x} + {v} @> {n}"}},
		{name: "instant", sqlType: "timestamptz", value: "'2024-01-0{n}T10:00:00Z'", poison: "'294276-01-01T00:00:00Z'",
			tests: []string{"{x} < now() - interval '2·days'", "{x}::date > DATE '2024-01-0{n}'"}, traps: []string{"{x} + interval 'P9Y' > {v}"}},
		{name: "hstore", sqlType: "hstore", value: "'n=>{n}'", poison: "'n=>aardvark'", incomparable: true,
			tests: []string{"{x} @> {v}", "{x} -> 'n' = '{n}'"}, traps: []string{"({x} -> 'n')::int > {n}"}},
		{name: "enum", sqlType: "rung", value: "'r{n}'", poison: "'aardvark'", traps: []string{"substr({x}::text, 2)::int > {n}"}},
		{name: "pairs", sqlType: "pair[]", value: `'{"({n},a)"}'`, poison: `'{"(9973,aardvark)"}'`, needsCast: true,
			tests: []string{"({x}[1]).n > {n}"}, traps: []string{"row(9973, 1.5) <> ALL ({x})"}},
		{name: "bytes", sqlType: "bytea", value: `'\x3{n}'`, poison: `'\xff'`,
			tests: []string{"length({x}) = 1"}, traps: []string{"convert_from({x}, 'UTF8') > '{n}'"}},
		{name: "inet", sqlType: "inet", value: "'10.0.0.{n}'", poison: "'::9973'",
			tests: []string{"{x} << '10.0.0.0/29'"}, traps: []string{"{x} - {v}::inet > 0"}},
		{name: "json", sqlType: "json", value: "'[{n}]'", poison: `'"aardvark"'`, incomparable: true,
			tests: []string{"{x} ->> 0 = '{n}'"}, traps: []string{"json_array_length({x}) = 1"}},
		{name: "interval", sqlType: "interval", value: "'P{n}D'", poison: "'P178000000Y'", traps: []string{"{x} * 100 > {v}"}},
		{name: "ltree", sqlType: "ltree", value: "'top.n{n}'", poison: "'aardvark'",
			tests: []string{"{x} <@ 'top'", "{x} ~ '*.n{n}'"}, traps: []string{"subpath({x}, 1, 1) > 'n{n}'"}},
		{name: "uuid", sqlType: "uuid", value: "'{n}000000a-000a-000a-000a-00000000000a'", poison: "'f000000a-000a-000a-000a-00000000000a'",
			traps: []string{"left({x}::text, 1)::int > {n}"}},
		{name: "domain", sqlType: "natural_number", value: "'{n}'", poison: "'9973'", traps: []string{"(99 - {x})::natural_number > {n}"}},
		{name: "boolean", sqlType: "boolean", value: "'true'", poison: "'false'", tests: []string{"{x}", "{x} IS NOT FALSE"}, traps: []string{"1 / {x}::int = 1"}},
		{name: "tsvector", sqlType: "tsvector", value: "'w{n}'", poison: "'aardvark'", tests: []string{"{x} @@ 'w{n}|w1'::tsquery"}},
		{name: "char", sqlType: "char(9)", value: "'c{n}'", poison: "'aardvark'", tests: []string{"{x} LIKE 'c%'"}, traps: []string{`{x} LIKE 'aard\'`}},
	},
	"mysql": {
		{name: "decimal", sqlType: "decimal(65, 1)", value: "{n}.5", poison: strings.Repeat("9", 64), traps: []string{"{x} * {x} > {n}"}, misfits: []string{"{n}e0"}},
		{name: "json", sqlType: "json", value: `'{"n":{n}}'`, poison: `'{"n":"aardvark"}'`, incomparable: true,
			tests: []string{"json_extract({x}, '$.n') > {n}", "json_contains({x}, {v})", "json_unquote(json_extract({x}, '$.n')) = '{n}'"},
			traps: []string{"json_type(json_unquote(json_extract({x}, '$.n'))) = 'INTEGER'", "CAST(json_extract({x}, '$.n') AS SIGNED) > {n}"}},
		{name: "date", sqlType: "date", value: "'2024-01-0{n}'", poison: "'9999-12-31'",
			tests: []string{"{x} < now() - INTERVAL {n} DAY", "day({x}) > {n}"}, traps: []string{"{x} + INTERVAL 1 YEAR > {v}"}},
		{name: "double", sqlType: "double", value: "{n}.25", poison: "1e308", traps: []string{"{x} * 10 > {n}"}},
		{name: "enum", sqlType: "enum('1', '2', '3', '4', '5', '6', '7', '8', '9', 'aardvark')", value: "'{n}'", poison: "'aardvark'",
			traps: []string{"json_type(concat({x})) = 'INTEGER'"}},
		{name: "unsigned", sqlType: "bigint unsigned", value: "{n}", poison: "18446744073709551615", traps: []string{"{x} + 1 > {n}"}},
		{name: "bytes", sqlType: "varbinary(9)", value: "'{n}'", poison: "x'ff'", traps: []string{"CONVERT({x} USING utf8mb4) > '{n}'"}, misfits: []string{"{n}"}},
		{name: "datetime", sqlType: "datetime(3)", value: "'2024-01-0{n}·10:00:00'", poison: "'9999-12-31·23:59:59'",
			tests: []string{"date({x}) > '2024-01-0{n}'"}, traps: []string{"{x} + INTERVAL 1 DAY > {v}"}},
		{name: "point", sqlType: "point", value: "point({n}, 1)", poison: "point(9973, 1)", incomparable: true,
			tests: []string{"ST_X({x}) > {n}"}, traps: []string{"exp(ST_X({x})) > {n}"}},
		{name: "latin", sqlType: "varchar(9) CHARACTER SET latin1", value: "'{n}'", poison: "'aardvark'", tests: []string{"{x} <> 'é'"}, misfits: []string{"{n}", "{n}.5"}},
		{name: "set", sqlType: "set('1', '2', '3', '4', '5', '6', '7', '8', '9', 'aardvark')", value: "'{n}'", poison: "'aardvark'",
			tests: []string{"find_in_set('{n}', {x}) = 0"}},
		{name: "time", sqlType: "time", value: "'0{n}:00:00'", poison: "'838:59:59'", traps: []string{"addtime({x}, '01:00:00') > '02:00:00'"}},
		{name: "bits", sqlType: "bit(16)", value: "{n}", poison: "9973", traps: []string{"exp({x} + 0) > {n}"}},
	},
	"sqlite": {
		{name: "real", sqlType: "real", value: "{n}.25", poison: "-1e300", traps: []string{"abs(CAST({x} AS integer)) > {n}"}},
		{name: "json", sqlType: "text", value: `'{"n":{n}}'`, poison: `'{"n":aardvark'`,
			tests: []string{"json_valid({x})"}, traps: []string{"{x} ->> 'n' > {n}", "EXISTS (SELECT 1 FROM json_each({x}) WHERE value > {n})"}},
		{name: "blob", sqlType: "blob", value: "x'3{n}'", poison: "x'ff'", traps: []string{"json(CAST({x} AS text)) > '{n}'"}},
		{name: "date", sqlType: "text", value: "'2024-01-0{n}'", poison: "'aardvark'", tests: []string{"{x} < date('now', '-2·days')", "strftime('%d', {x}) > '0{n}'"}},
		{name: "untyped", value: "{n}", poison: "'aardvark'", traps: []string{"'a' LIKE 'a' ESCAPE coalesce({x}, 1)"}},
		{name: "nocase", sqlType: "text COLLATE NOCASE", value: "'Tag{n}'", poison: "'Aardvark'", tests: []string{"{x} = 'TAG{n}'", "{x} GLOB 'T*'"}},
		{name: "integer", sqlType: "integer", value: "{n}", poison: "-9223372036854775808", traps: []string{"abs({x}) > {n}"}},
	},
}
