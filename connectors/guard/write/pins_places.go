package write

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A pin in the wrong place would shift one of the caller's values into its column, unseen by the checks.
// So the tokens only suggest where each select list ends, and the parser must confirm it.

// rowEnds returns the token after each list of values that makes a new row: a row of VALUES, or a select list.
func (p *planner) rowEnds() (ends []int) {
	if p.write.Rows.Rows == nil {
		ends = p.selectListEnds(tokenRange{p.layout.source, p.layout.afterRows})
		if !p.endEachArm(ends) {
			p.refuseToFill()
		}
		return ends
	}
	for _, row := range p.layout.valueRows(p.Text) {
		ends = append(ends, row.end)
	}
	if len(ends) != len(p.write.Rows.Rows) {
		p.refuseToFill()
	}
	return ends
}

var setOperators = []string{"union", "except", "intersect"}

// selectListEnds returns where the select list of each arm of a query seems to end.
func (p *planner) selectListEnds(query tokenRange) (ends []int) {
	t := p.Text
	for first := query.first; first < query.end; {
		end := min(findKeyword(t, first, setOperators...), query.end)
		if keyword := t.Find(first, "select"); keyword < end {
			ends = append(ends, min(p.selectListEnd(keyword), end))
		} else if opener := armInBrackets(t, first); opener < end {
			ends = append(ends, p.selectListEnds(inside(t, opener))...)
		}
		first = end + 1
	}
	return ends
}

// armInBrackets returns the bracket that opens a query, which may follow a WITH clause.
func armInBrackets(t *syntax.Text, first int) int {
	opener := t.Find(first, "(")
	for t.Is(first, "with") && t.At(opener) == "(" && t.At(opener-1) != ")" {
		opener = t.Find(t.Closer(opener)+1, "(")
	}
	return opener
}

var afterSelectList = strings.Fields("from where group having window order limit offset fetch")

func (p *planner) selectListEnd(keyword int) int {
	t := p.Text
	end := findKeyword(t, keyword, afterSelectList...)
	for t.Is(end, afterSelectList...) && p.goesOnAt(end) {
		end = findKeyword(t, end+1, afterSelectList...)
	}
	return end
}

// goesOnAt reports whether a word that could start a clause is a part of a select list: IS DISTINCT FROM, WITHIN GROUP, or a name.
func (p *planner) goesOnAt(i int) bool {
	t := p.Text
	if t.Is(i, "from", "group") {
		return t.Is(i-1, "within") || (t.Is(i-1, "distinct") && t.Is(i-2, "is", "not"))
	}
	isAlias := t.Is(i+1, ",", ")", "from", "")
	return isAlias || (t.Is(i, "window", "offset") && slices.ContainsFunc(p.Names, func(e *syntax.Expr) bool { return e.Pos == t.Tokens[i].Start }))
}

// endEachArm reports whether an item that is added before each of these tokens is the last of every arm of the INSERT's query.
func (p *planner) endEachArm(ends []int) bool {
	const added = syntax.ReservedPrefix + "added"
	var sql strings.Builder
	done := 0
	for _, end := range ends {
		at := p.Text.Tokens[end-1].End
		sql.WriteString(p.Text.SQL[done:at] + ", 0 AS " + added + " ")
		done = at
	}
	text, err := p.dialect.Tokenize(sql.String() + p.Text.SQL[done:])
	if err != nil {
		return false
	}
	tree, err := p.dialect.ParseText(text)
	if err != nil || tree.Write == nil || tree.Write.Rows == nil {
		return false
	}
	before, after := armsOf(p.write.Rows), armsOf(tree.Write.Rows)
	return len(ends) == len(before) && slices.EqualFunc(before, after, func(was, is *syntax.Query) bool {
		return len(is.Items) == len(was.Items)+1 && is.Items[len(was.Items)].Name == added
	})
}

func armsOf(q *syntax.Query) (arms []*syntax.Query) {
	if q.Arms == nil {
		return []*syntax.Query{q}
	}
	for _, arm := range q.Arms {
		arms = append(arms, armsOf(arm)...)
	}
	return arms
}
