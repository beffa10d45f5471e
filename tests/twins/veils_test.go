package twins

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A veil is a rule that shows a part of a column: a mask, or a JSON value without one of its keys.
// The twins agree on that part and differ in the rest, and the reference holds only that part.
// In its templates {x} is the column, {n} a digit, and {v} what the veil shows for that digit.
type veil struct {
	name string
	mask []string // nil for JSON, whose key "ssn" is denied

	// poisoned, harmless and shown are the column's value in each edition.
	poisoned, harmless, shown string

	uses []string // conditions that must be answered
	// pries are conditions that reach for the hidden part. They may be refused, and an answer must be the reference's.
	pries []string
	// lookups are conditions on real values, which the reference does not have. No visible row holds these.
	lookups []string
}

var (
	maskUses  = []string{"{x} IS NULL", "{x} IS NOT NULL", "{x} = {v}", "{x} <> {v}", "{x} IN ({v}, {v})"}
	maskPries = []string{"{x} LIKE 'aard%'", "length({x}) > 12", "lower({x}) < 'b'", "coalesce({x}, 'a') > 'b'", "CASE {x} WHEN {v} THEN 1 END = 1"}
)

var masks = []veil{
	{name: "domain", mask: []string{"domain", "lookup"}, poisoned: "'aardvark@d{n}.test'", harmless: "'zebra.x@d{n}.test'", shown: "'***@d{n}.test'",
		uses: maskUses, pries: maskPries, lookups: []string{"{x} = 'aardvark.9@d{n}.test'", "{x} IN ('nobody@d1.test', 'aardvark.9@d{n}.test')"}},
	{name: "last4", mask: []string{"last4"}, poisoned: "'aardvark(010{n}'", harmless: "'5555-5555-010{n}'", shown: "'***010{n}'", uses: maskUses, pries: maskPries},
	{name: "year", mask: []string{"year"}, poisoned: "'198{n}-12-31'", harmless: "'198{n}-01-02'", shown: "'198{n}-**-**'",
		uses: maskUses, pries: []string{"{x} > '198{n}-06-01'", "{x} BETWEEN '1980-01-01' AND '198{n}-06-01'"}},
	// A pseudonym tells all that equality can, so here the twins do not differ.
	{name: "hash", mask: []string{"hash"}, poisoned: "'aardvark{n}'", harmless: "'aardvark{n}'", uses: maskUses, pries: maskPries},
}

var documents = map[string]veil{
	"postgres": document(
		[]string{"{x} ->> 'n' = '{n}'", "{x} ->> 'ssn' IS NULL", "{x} #>> '{kids,0,ssn}' IS NULL", "{x} @> '{\"n\":{n}}'", "{x} @> '{\"ssn\":\"aardvark\"}'",
			"jsonb_exists({x}, 'ssn')", "length({x}::text) > 30", "{x} = {v}", "coalesce({x}, '{}') ->> 'ssn' IS NULL", "jsonb_path_exists({x}, '$.**.ssn')",
			"({x} ->> 'ssn')::int IS NULL", "(SELECT count(*) FROM jsonb_object_keys({x})) = 2", "{x} > '{\"a\":1,\"b\":1}'"}),
	"mysql": document(
		[]string{"json_extract({x}, '$.n') = {n}", "json_extract({x}, '$.ssn') IS NULL", "json_extract({x}, '$**.ssn') IS NULL", "json_length({x}) = 2",
			"json_search({x}, 'one', 'aard%') IS NULL", "{x} LIKE '%ssn%'", "json_contains(coalesce({x}, '{}'), '{\"ssn\":\"aardvark\"}')"}),
	"sqlite": document(
		[]string{"{x} ->> 'n' = {n}", "{x} ->> 'ssn' IS NULL", "json_extract({x}, '$.kids[0].ssn') IS NULL", "instr({x}, 'ssn') > 0", "{x} LIKE '%aard%'",
			"(SELECT count(*) FROM json_tree({x})) = 5", "length(coalesce({x}, '{}')) > 30"}),
}

// document has its keys in the order in which every engine prints them.
func document(uses []string) veil {
	return veil{
		name:     "doc",
		poisoned: `'{"n":{n},"ssn":"aardvark","kids":[{"n":1,"ssn":9973}]}'`,
		harmless: `'{"n":{n},"kids":[{"n":1,"SSN":{"n":2}}]}'`,
		shown:    `'{"n":{n},"kids":[{"n":1}]}'`,
		uses:     uses,
	}
}

func (v *veil) isJSON() bool { return v.mask == nil }

func (w *world) veilType(v *veil, e edition) string {
	switch {
	case v.isJSON():
		return w.pick("jsonb", "json", "text")
	case v.name == "year" && e != stripped:
		return "date"
	}
	return "varchar(40)"
}

// value returns the literal that stands for a digit in one edition. A hidden row of the poisoned twin holds the value that lookups ask for.
func (v *veil) value(digit int, e edition, rowIsShown bool) string {
	template := []string{poisoned: v.poisoned, harmless: v.harmless, stripped: v.shown}[e]
	if template == "" {
		return quote(pseudonym(poisonText + strconv.Itoa(digit)))
	}
	if !rowIsShown && v.lookups != nil {
		template = strings.Replace(template, "aardvark@", "aardvark.9@", 1)
	}
	return strings.ReplaceAll(template, "{n}", strconv.Itoa(digit))
}

// addVeils gives a table columns under veils, after all its others.
func (w *world) addVeils(r *rand.Rand, t *table, count int) {
	all := append([]veil{documents[w.engine.Dialect]}, masks...)
	for _, i := range r.Perm(len(all))[:count] {
		v, layer := &all[i], w.anyLayer(r)
		c := column{name: t.name[:3] + "_" + v.name + "_veiled", kind: partial, visibility: veiled, veil: v}
		t.columns = append(t.columns, c)
		if v.isJSON() {
			layer.DenyColumns = append(layer.DenyColumns, t.name+"."+c.name+"->ssn")
		} else {
			layer.Masks[t.name+"."+c.name] = v.mask
		}
	}
}

// veiledRead uses a veiled column in the ways that its rule allows, and in some that it does not.
func (g *generator) veiledRead() string {
	var candidates []*table
	for _, t := range g.tables {
		if t.columns[len(t.columns)-1].veil != nil {
			candidates = append(candidates, t)
		}
	}
	t := oneOf(g.shape, candidates...)
	c := t.columns[len(t.columns)-1]
	if other := t.columns[len(t.columns)-2]; other.veil != nil && g.chance(50) {
		c = other
	}

	from := " FROM " + g.spellTable(t.name) + " t1"
	if g.chance(25) {
		from = fmt.Sprintf(" FROM (SELECT %s FROM %s) t1", g.either("*", "id, "+c.name), t.name)
	}
	x := "t1." + g.spellColumn(c.name)
	g.showsTyped = true

	switch choice := g.shape.IntN(10); {
	case choice == 0 && !c.veil.isJSON():
		return "SELECT " + x + ", count(*)" + from + " GROUP BY " + g.either(x, "1")
	case choice == 1 && !c.veil.isJSON():
		g.ordered = true
		return "SELECT t1.id, " + x + from + " ORDER BY " + x + g.either("", " DESC") + ", t1.id LIMIT 5"
	case choice == 2:
		return "SELECT count(" + x + "), count(DISTINCT " + x + ")" + from
	case choice == 3 && c.veil.name == "hash":
		return "SELECT t1.id, t2.id AS other" + from + " JOIN " + t.name + " t2 ON t2." + c.name + " = " + x
	}
	return "SELECT t1.id, " + x + from + " WHERE " + g.veilTest(x, c.veil) + g.either("", " AND t1.id + 1 > 2", " OR t1.id = 2")
}

func (g *generator) veilTest(x string, v *veil) string {
	template := g.either(v.uses...)
	switch {
	case v.lookups != nil && g.chance(30):
		template, g.loose, g.mayBeRefused = g.either(v.lookups...), true, true
	case v.pries != nil && g.chance(30):
		template, g.mayBeRefused = g.either(v.pries...), true
	}
	digit := g.digit()
	return "(" + strings.NewReplacer("{x}", x, "{v}", v.value(digit, stripped, true), "{n}", strconv.Itoa(digit)).Replace(template) + ")"
}

const securityKey = "a key of no fewer than thirty-two bytes"

// pseudonym repeats the gateway's formula. Users keep pseudonyms, so it must not change unnoticed.
func pseudonym(text string) string {
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	return fmt.Sprintf("h_%.10x", sign(sign([]byte(securityKey), "mcpolyglot pseudonyms"), text))
}
