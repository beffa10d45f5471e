package sqlite

import "testing"

func TestWhichRowIDsMayBeColumns(t *testing.T) {
	for create, want := range map[string]bool{
		"CREATE VIRTUAL TABLE r USING rtree(id, a, b)":                                true,
		"CREATE VIRTUAL TABLE r USING geopoly(id)":                                    true,
		"CREATE VIRTUAL TABLE r USING fts5(id, a, b, content=t, content_rowid='id')":  true,
		"CREATE VIRTUAL TABLE r USING fts5(id, a, b, content=t, content_rowid=other)": false,
		"CREATE VIRTUAL TABLE r USING fts5(id, a, b)":                                 false,
		"CREATE VIRTUAL TABLE r USING fts5(id, a, b, content=t, content_r=id)":        true,
		"CREATE TABLE r (id, a, b)":                                                   false,
	} {
		if got := rowIDMayBeColumn(create, []string{"id", "a", "b"}); got != want {
			t.Errorf("%s: got %v", create, got)
		}
	}
}
