package mysql

import (
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// The parser lacks some of MariaDB's syntax. For the parser alone, that is respelled as syntax which reads
// the same tables and columns, at the same offsets. Only keywords and numbers are ever left out.
// That does not keep the positions of values, so a write may have only its names respelled.

type respeller struct {
	*syntax.Text
	out []byte
}

// put replaces tokens first to last with text, which must be no longer.
func (r respeller) put(first, last int, text string) {
	span := r.Range(first, last)
	copy(r.out[span.Start:span.End], strings.Repeat(" ", span.End-span.Start-len(text))+text)
}

// numbersFrom returns the last token of "n", "n, m" or "n OFFSET m" at token i, or i-1.
func (r respeller) numbersFrom(i int) int {
	if !r.IsNumber(i) {
		return i - 1
	}
	if r.Is(i+1, ",", "offset") && r.IsNumber(i+2) {
		return i + 2
	}
	return i
}

// MariaDB lets these words be names, and MySQL a few of them.
var unreserved = strings.Fields(`rank dense_rank percent_rank cume_dist row_number ntile lead lag first_value last_value nth_value
	system groups function empty cube member ilike tablesample until array
	database external generated get option qualify row stored virtual window`)

// standsAsName reports whether one of those words is not used as a function or a keyword.
func (r respeller) standsAsName(i int) bool {
	isCounted := r.Is(i, "row") && (r.Is(i-1, "current", "first", "next") || r.IsNumber(i-1))
	isClause := (r.Is(i, "window") && r.Is(i+2, "as") && r.At(i+3) == "(") || (r.Is(i, "empty") && r.Is(i-1, "on"))
	isCalled := r.At(i+1) == "(" && !r.Is(i-1, "into")
	return !isCalled && !r.Is(i+1, "of") && !isCounted && !isClause
}

// respelling says how the parser's text differs from the statement's.
type respelling struct {
	names   map[string]string // the true spelling of each that was changed
	clauses bool
}

// respell returns the text for the parser.
func respell(t *syntax.Text) (*syntax.Text, respelling) {
	r := respeller{t, []byte(t.SQL)}
	r.clauses()
	changed := respelling{clauses: string(r.out) != t.SQL}
	changed.names = r.names()
	return syntax.Must(t.Dialect().Tokenize(string(r.out))), changed
}

func (r respeller) clauses() {
	t := r.Text
	upsert := t.Find(0, "duplicate")
	for i := range t.Tokens {
		switch called := t.At(i+1) == "("; {
		case called && t.Is(i, "match"):
			r.search(i)
		case called && t.Is(i, "cast"):
			r.cast(i)
		case called && t.Is(i, "median", "percentile_cont", "percentile_disc"):
			r.percentile(i)
		case called && t.Is(i, "json_arrayagg", "group_concat"):
			if limit := t.Find(i+2, "limit"); t.Is(limit, "limit") {
				r.put(limit, r.numbersFrom(limit+1), "")
			}
			if !t.Is(t.Closer(i+1)+1, "over") {
				r.put(i, i, "GROUP_CONCAT")
			}
		case called && t.Is(i, "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection"):
			r.put(i, i, "ST_X")
		case called && t.Is(i, "values") && i < upsert && (i == 0 || t.Is(i-1, "(", "union", "all")):
			r.put(i, i, "SELECT")
		case called && t.Is(i, "rollup") && t.Is(i-1, "by"):
			r.put(i, i, "CONCAT")
		case t.Is(i, "offset") && t.IsNumber(i+1) && t.Is(i+2, "row", "rows"):
			r.put(i, i+2, "")
		case t.Is(i, "with") && t.Is(i+1, "ties") && t.Is(i-1, "row", "rows"):
			r.put(i, i+1, "ONLY")
		case t.Is(i, "inner") && t.Is(i-1, "natural"), t.Is(i, "precision") && t.Is(i-1, "double"):
			r.put(i, i, "")
		case t.Is(i, "collate") && len(t.Name(i+1)) >= len("binary"):
			r.put(i+1, i+1, "binary")
		}
	}
}

func (r respeller) names() map[string]string {
	names := map[string]string{}
	for i := range r.Tokens {
		if !r.Is(i, unreserved...) || !r.standsAsName(i) {
			continue
		}
		word := r.At(i)
		changed := word[:len(word)-1] + "$"
		isFree := names[changed] == "" && !strings.Contains(r.SQL, changed)
		if isFree || names[changed] == word {
			names[changed] = word
			r.put(i, i, changed)
		}
	}
	return names
}

// searchCall stands for MATCH, which the parser does not take as an operand.
const searchCall = "matc$"

// search turns MATCH (a, b) AGAINST (words mode) into a call of a, b and words.
func (r respeller) search(i int) {
	against := r.Closer(i+1) + 1
	if !r.Is(against, "against") || r.At(against+1) != "(" {
		return
	}
	r.put(i, i, searchCall)
	r.put(against-1, against+1, ",")
	if mode, end := searchMode(r.Text, i); mode < end {
		r.put(mode, end-1, "")
	}
}

// searchMode returns the tokens of the mode of the MATCH at token i.
func searchMode(t *syntax.Text, i int) (first, end int) {
	opener := t.Closer(i+1) + 2
	first, end = t.Closer(opener), t.Closer(opener)
	for t.Is(first-1, "in", "natural", "language", "boolean", "mode", "with", "query", "expansion") {
		first--
	}
	// Without its opening word, what looked like a mode is a name.
	for first < end && !t.Is(first, "in", "with") {
		first++
	}
	return first, end
}

// cast turns CAST(x AS INT) into SIGN(x).
func (r respeller) cast(i int) {
	as, end := r.Find(i+2, "as"), r.Closer(i+1)
	sized := end == as+5 && r.At(as+2) == "(" && r.IsNumber(as+3)
	if r.Is(as+1, "int", "integer", "varchar", "uuid", "inet4", "inet6") && (end == as+2 || sized) {
		r.put(i, i, "SIGN")
		r.put(as, end-1, "")
	}
}

// percentile turns MEDIAN(x) and PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY x) into SUM(x), before OVER.
func (r respeller) percentile(i int) {
	if r.Is(i, "median") && r.Is(r.Closer(i+1)+1, "over") {
		r.put(i, i, "SUM")
	} else if r.IsNumber(i+2) && r.At(i+3) == ")" && r.Is(i+4, "within") && r.Is(i+5, "group") && r.At(i+6) == "(" && r.Is(i+7, "order") && r.Is(i+8, "by") {
		if last := r.Closer(i+6) - 1; r.Is(last, "asc", "desc") {
			r.put(last, last, "")
		}
		r.put(i, i+8, "SUM(")
	}
}

// spelled returns a name as the statement has it.
func (c *converter) spelled(name ast.CIStr) string {
	if word, ok := c.respelled.names[name.O]; ok {
		return word
	}
	return name.O
}
