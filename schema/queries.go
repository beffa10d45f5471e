package schema

import (
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

func (f *fleet) queryOf(n *tree.Node) *Query {
	q := &Query{Name: n.Key, Description: n.Get("description").String(), Origin: n.Origin()}
	f.readStatements(q, n.Get("sql"))
	for _, param := range n.Get("params").Items() {
		q.Params = append(q.Params, f.paramOf(param))
	}
	return q
}

func (f *fleet) readStatements(q *Query, sql *tree.Node) {
	written := []*tree.Node{sql}
	if sql != nil && sql.Kind == tree.ListNode {
		q.Listed, written = true, sql.Items()
		if len(sql.Kids) == 0 || len(sql.Kids) > MaxStatements {
			f.Errorf(sql, "a list must have 1 to %d statements", MaxStatements)
		}
	}
	var shown []string
	for _, n := range written {
		statement := QueryStatement{SQL: n.String()}
		var note string
		if n != nil && n.Kind == tree.ObjectNode {
			statement.SQL = n.Get("sql").String()
			if expected := n.Get("expectRows"); expected != nil {
				statement.ExpectRows, note = new(int64(expected.Int())), " /* expectRows: "+expected.Text+" */"
			}
		}
		q.Statements, shown = append(q.Statements, statement), append(shown, statement.SQL+note)
	}
	q.SQL = strings.Join(shown, ";\n")
}

func (f *fleet) paramOf(n *tree.Node) QueryParam {
	p := QueryParam{
		Name: n.Key, Description: n.Get("description").String(), Type: n.Get("type").String(),
		List: n.Get("list").Bool(), Attribute: n.Get("attribute").String(),
		Min: n.Get("min").String(), Max: n.Get("max").String(),
	}
	if p.Type == "" {
		return p
	}
	for _, name := range []string{"min", "max"} {
		if limit := n.Get(name); limit != nil && p.Type != "integer" && p.Type != "number" {
			f.Errorf(limit, "bounds only an integer or a number; remove it")
		}
	}
	if Exceeds(p.Min, p.Max) {
		f.Errorf(n.Get("min"), "is above max, so no value would do; swap them")
	}
	enum := n.Get("enum")
	if enum != nil && len(enum.Kids) == 0 {
		f.Errorf(enum, "is empty, so no value would do; list the values, or remove it")
	}
	p.Enum = f.paramValues(p, enum.Items())

	fallback := n.Get("default")
	switch p.HasDefault = fallback != nil; {
	case fallback == nil:
	case p.Attribute != "":
		f.Errorf(fallback, "a parameter that comes from an attribute takes no default; remove one of the two")
	case p.List && fallback.Kind != tree.ListNode:
		f.Errorf(fallback, "must be a list, as the parameter is; put it in brackets")
	case p.List:
		p.Default = f.paramValues(p, fallback.Items())
	case fallback.Kind == tree.NullNode:
		p.Default = []Scalar{{}}
	default:
		p.Default = f.paramValues(p, []*tree.Node{fallback})
	}
	return p
}

// paramValues reads values that the config gives for a parameter, and holds them to its own rules.
func (f *fleet) paramValues(p QueryParam, nodes []*tree.Node) []Scalar {
	var values []Scalar
	for _, n := range nodes {
		if p.Type == "integer" && n.Kind == tree.NumberNode {
			n.Text = tree.WholeNumber(n.Text)
		}
		switch {
		case n.Unknown:
		case !isOfType(n, p.Type):
			f.Errorf(n, "must be of the parameter's type, %s, not %s", p.Type, n.Describe())
		case n.Kind == tree.NumberNode && (Exceeds(p.Min, n.Text) || Exceeds(n.Text, p.Max)):
			f.Errorf(n, "%s is outside the parameter's min and max", n.Describe())
		case len(p.Enum) > 0 && !slices.Contains(p.Enum, n.Scalar()):
			f.Errorf(n, "%s is not in the parameter's enum", n.Describe())
		}
		values = append(values, n.Scalar())
	}
	return values
}

func isOfType(n *tree.Node, paramType string) bool {
	switch paramType {
	case "integer":
		return n.Kind == tree.NumberNode && !strings.ContainsAny(n.Text, ".eE")
	case "number":
		return n.Kind == tree.NumberNode
	case "boolean":
		return n.Kind == tree.BoolNode
	case "date":
		_, err := time.Parse(time.DateOnly, n.Text)
		return err == nil
	case "timestamp":
		_, ok := momentOf(n.Text)
		return ok
	}
	return n.Kind == tree.StringNode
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
