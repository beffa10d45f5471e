package schema

import (
	"math/big"
	"slices"
	"strings"
	"time"
)

func (f *fleet) queryOf(n *node) *Query {
	q := &Query{Name: n.key, Description: n.get("description").string(), Origin: n.origin()}
	f.readStatements(q, n.get("sql"))
	for _, param := range n.get("params").items() {
		q.Params = append(q.Params, f.paramOf(param))
	}
	return q
}

func (f *fleet) readStatements(q *Query, sql *node) {
	written := []*node{sql}
	if sql != nil && sql.kind == listNode {
		q.Listed, written = true, sql.items()
		if len(sql.kids) == 0 || len(sql.kids) > MaxStatements {
			f.errorf(sql, "a list must have 1 to %d statements", MaxStatements)
		}
	}
	var shown []string
	for _, n := range written {
		statement := QueryStatement{SQL: n.string()}
		var note string
		if n != nil && n.kind == objectNode {
			statement.SQL = n.get("sql").string()
			if expected := n.get("expectRows"); expected != nil {
				statement.ExpectRows, note = new(int64(expected.int())), " /* expectRows: "+expected.text+" */"
			}
		}
		q.Statements, shown = append(q.Statements, statement), append(shown, statement.SQL+note)
	}
	q.SQL = strings.Join(shown, ";\n")
}

func (f *fleet) paramOf(n *node) QueryParam {
	p := QueryParam{
		Name: n.key, Description: n.get("description").string(), Type: n.get("type").string(),
		List: n.get("list").bool(), Attribute: n.get("attribute").string(),
		Min: n.get("min").string(), Max: n.get("max").string(),
	}
	if p.Type == "" {
		return p
	}
	for _, name := range []string{"min", "max"} {
		if limit := n.get(name); limit != nil && p.Type != "integer" && p.Type != "number" {
			f.errorf(limit, "bounds only an integer or a number; remove it")
		}
	}
	if Exceeds(p.Min, p.Max) {
		f.errorf(n.get("min"), "is above max, so no value would do; swap them")
	}
	enum := n.get("enum")
	if enum != nil && len(enum.kids) == 0 {
		f.errorf(enum, "is empty, so no value would do; list the values, or remove it")
	}
	p.Enum = f.paramValues(p, enum.items())

	fallback := n.get("default")
	switch p.HasDefault = fallback != nil; {
	case fallback == nil:
	case p.Attribute != "":
		f.errorf(fallback, "a parameter that comes from an attribute takes no default; remove one of the two")
	case p.List && fallback.kind != listNode:
		f.errorf(fallback, "must be a list, as the parameter is; put it in brackets")
	case p.List:
		p.Default = f.paramValues(p, fallback.items())
	case fallback.kind == nullNode:
		p.Default = []Scalar{{}}
	default:
		p.Default = f.paramValues(p, []*node{fallback})
	}
	return p
}

// paramValues reads values that the config gives for a parameter, and holds them to its own rules.
func (f *fleet) paramValues(p QueryParam, nodes []*node) []Scalar {
	var values []Scalar
	for _, n := range nodes {
		if p.Type == "integer" && n.kind == numberNode {
			n.text = wholeNumber(n.text)
		}
		switch {
		case n.unknown:
		case !isOfType(n, p.Type):
			f.errorf(n, "must be of the parameter's type, %s, not %s", p.Type, n.describe())
		case n.kind == numberNode && (Exceeds(p.Min, n.text) || Exceeds(n.text, p.Max)):
			f.errorf(n, "%s is outside the parameter's min and max", n.describe())
		case len(p.Enum) > 0 && !slices.Contains(p.Enum, n.scalar()):
			f.errorf(n, "%s is not in the parameter's enum", n.describe())
		}
		values = append(values, n.scalar())
	}
	return values
}

func isOfType(n *node, paramType string) bool {
	switch paramType {
	case "integer":
		return n.kind == numberNode && !strings.ContainsAny(n.text, ".eE")
	case "number":
		return n.kind == numberNode
	case "boolean":
		return n.kind == boolNode
	case "date":
		_, err := time.Parse(time.DateOnly, n.text)
		return err == nil
	case "timestamp":
		_, ok := momentOf(n.text)
		return ok
	}
	return n.kind == stringNode
}

// momentOf reads a date or a time. One without a zone is in UTC.
func momentOf(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

// Exceeds reports whether a and b are both numbers, and a is the greater.
func Exceeds(a, b string) bool {
	const precision = 256
	x, _, errA := big.ParseFloat(a, 10, precision, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b, 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) > 0
}

func (s *Source) queryNames() []string {
	var names []string
	for _, q := range s.Queries {
		names = append(names, q.Name)
	}
	return names
}
