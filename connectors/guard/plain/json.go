package plain

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// A member is a part of a column that holds only valid JSON, in the forms that an index can be made on:
//
//	member = text | CAST(json AS SIGNED or UNSIGNED) | CAST(text AS SIGNED or UNSIGNED)
//	text   = json_unquote(json)
//	json   = json_extract(column, '$.key[0]')
//
// A cast of what is no number only warns in a query. It fails a write, and so a filter, which writes run too.

var simplePath = lazy.Regexp(`^\$(\.[A-Za-z_]\w{0,63}|\[\d{1,4}\]){1,8}$`)

func (l *language) member(e *syntax.Expr) (operand, bool) {
	if l.dialect.ExtractsFrom == "" || l.Tree.Write != nil || l.Top.Query == nil {
		return operand{}, false
	}
	if e.Kind != syntax.Cast {
		return l.unquoted(e)
	}
	inner, ok := l.unquoted(e.Args[0])
	if !ok {
		inner, ok = l.extracted(e.Args[0])
	}
	sql := splice.Format("CAST(%s AS "+e.Name+")", inner.sql)
	return operand{Field: inner.Field, sql: sql, class: syntax.Integer}, ok && (e.Name == "SIGNED" || e.Name == "UNSIGNED")
}

func (l *language) unquoted(e *syntax.Expr) (operand, bool) {
	if l.builtin(e) != "json_unquote" || len(e.Args) != 1 {
		return operand{}, false
	}
	inner, ok := l.extracted(e.Args[0])
	return operand{Field: inner.Field, sql: splice.Format("json_unquote(%s)", inner.sql), class: syntax.String}, ok
}

func (l *language) extracted(e *syntax.Expr) (operand, bool) {
	if l.builtin(e) != "json_extract" || len(e.Args) != 2 {
		return operand{}, false
	}
	column, isColumn := l.bareColumn(e.Args[0])
	path := e.Args[1]
	isPath := path.Kind == syntax.Literal && path.Class == syntax.Untyped && simplePath().MatchString(path.Name)
	if !isColumn || !isPath || column.Stored.Type != l.dialect.ExtractsFrom {
		return operand{}, false
	}
	return operand{Field: column.Field, sql: splice.Format("json_extract(%s, '"+path.Name+"')", column.sql), class: syntax.JSON}, true
}
