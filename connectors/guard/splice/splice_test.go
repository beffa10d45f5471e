package splice_test

import (
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/guardtest"
)

func apply(span syntax.Span, edits map[string]syntax.Span) (sql string, err error) {
	defer syntax.Catch(&err)
	d := guardtest.Dialects["postgres"]
	list := splice.Edit(syntax.Must(d.Tokenize("0123456789")))
	for text, at := range edits {
		list.ReplaceText(at, text)
	}
	for _, piece := range list.Apply(span) {
		sql += piece.Text
	}
	return sql, nil
}

func TestPiecesMayNotFuse(t *testing.T) {
	join := func(left, right string) (err error) {
		defer syntax.Catch(&err)
		splice.Renderer{Dialect: guardtest.Dialects["mysql"]}.Query(splice.Fragment{{Text: left}, {Text: right}})
		return nil
	}
	for _, pair := range [][2]string{{"0--", " t.id"}, {"1/", "*"}, {"x", "LEFT JOIN u"}, {"'a'", "'b'"}, {"`a`", "`b`"}, {"1", ".5"}} {
		guardtest.WantRefusal(t, pair[0]+pair[1], join(pair[0], pair[1]), "run together")
	}
	for _, pair := range [][2]string{{"0--", "t.id"}, {"t", ".id"}, {"x ", "LEFT JOIN u"}} {
		if err := join(pair[0], pair[1]); err != nil {
			t.Errorf("%q: %v", pair, err)
		}
	}
}

func TestEditsMayTouchButNotOverlap(t *testing.T) {
	span := func(start, end int) syntax.Span { return syntax.Span{Start: start, End: end} }
	for _, c := range []struct {
		within syntax.Span
		edits  map[string]syntax.Span
		want   string // empty for an error
	}{
		{span(0, 10), map[string]syntax.Span{"a": span(1, 3), "b": span(3, 5), "(": span(3, 3)}, "0a(b56789"},
		{span(3, 7), map[string]syntax.Span{"a": span(1, 3), "b": span(4, 5), "c": span(7, 9)}, "3b56"},
		{span(0, 10), map[string]syntax.Span{"a": span(1, 4), "b": span(3, 5)}, ""},
		{span(0, 10), map[string]syntax.Span{"a": span(1, 8), "b": span(3, 3)}, ""},
		{span(0, 10), map[string]syntax.Span{"a": span(1, 3), "b": span(1, 3)}, ""},
		{span(2, 6), map[string]syntax.Span{"a": span(1, 3)}, ""},
		{span(2, 6), map[string]syntax.Span{"a": span(5, 7)}, ""},
	} {
		if got, err := apply(c.within, c.edits); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%v within %v: got %q, %v; want %q", c.edits, c.within, got, err, c.want)
		}
	}
}

func render(d *syntax.Dialect, given schema.Scalar, v splice.Value) (sql string, err error) {
	defer syntax.Catch(&err)
	v.Attribute = "a"
	rendered := splice.Renderer{Dialect: d, Attributes: map[string]schema.Scalar{"a": given}}.Query(splice.Format("%s %s", splice.Of(&v), splice.Of(&v)))
	return rendered.Text, nil
}

func TestAttributesArePlacedByTheirType(t *testing.T) {
	text := func(s string) schema.Scalar { return schema.Scalar{Kind: schema.String, Text: s} }
	list := schema.Scalar{Kind: schema.List, Text: "[1,2]"}
	for _, c := range []struct {
		dialect string
		given   schema.Scalar
		value   splice.Value
		want    string // empty for a refusal
	}{
		{"postgres", text("1"), splice.Value{Class: syntax.Integer}, "$1 $1"},
		{"postgres", text("-1"), splice.Value{Class: syntax.Integer}, "$1 $1"},
		{"postgres", text("a-1"), splice.Value{Class: syntax.String}, "$1 $1"},
		{"postgres", text("a' OR '1"), splice.Value{Class: syntax.String}, "$1 $1"},
		{"postgres", text("a\\"), splice.Value{Class: syntax.String}, "$1 $1"},
		{"postgres", text("a\n"), splice.Value{Class: syntax.String}, "$1 $1"},
		{"mysql", text("1"), splice.Value{Class: syntax.Integer}, "? ?"},
		{"mysql", text("1abc"), splice.Value{Class: syntax.Integer}, ""},
		{"mysql", text("1.50"), splice.Value{Class: syntax.Decimal}, "CAST(? AS DECIMAL(3, 2)) CAST(? AS DECIMAL(3, 2))"},
		{"sqlite", list, splice.Value{Class: syntax.Integer, InList: true}, "?1, ?2 ?1, ?2"},
		{"sqlite", list, splice.Value{Class: syntax.Integer}, ""},
	} {
		if got, _ := render(guardtest.Dialects[c.dialect], c.given, c.value); got != c.want {
			t.Errorf("%s, %v as %+v: got %q, want %q", c.dialect, c.given, c.value, got, c.want)
		}
	}
}
