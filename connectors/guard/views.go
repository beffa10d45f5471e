package guard

import (
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

func (db reader) Reach(view *catalog.Table) *bind.Reach {
	if known, ok := db.reaches.Load(view); ok {
		return known.(*bind.Reach)
	}
	found, err := db.analyse(view.Definition)
	if err != nil {
		found = &bind.Reach{Opaque: true}
	}
	db.reaches.Store(view, found)
	return found
}

func (db reader) analyse(definition string) (found *bind.Reach, err error) {
	defer syntax.Catch(&err)
	text, statement := mustParse(db.Catalog.Dialect, definition)
	if statement.Query == nil {
		return nil, syntax.Refusal("not a query")
	}
	r := (&Guard{db.open, db.Database}).newResolver(text)
	r.touched = map[*catalog.Column]bool{}
	r.query(statement.Query, nil)
	found = &bind.Reach{Columns: r.touched, Functions: r.impure}
	if r.unresolved || r.wholeRows {
		found.Columns = nil
	}
	for _, rel := range r.tables {
		found.Tables = append(found.Tables, rel.binding.Table)
	}
	return found, nil
}
