package schema

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/secret"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// SQL reports whether the kind is a SQL database.
func (k Kind) SQL() bool { return k != Mongo && k != OpenAPI }

// SplitColumn parts a column rule into its table, collection or operation, and the rest.
func (k Kind) SplitColumn(written string) (table, column string, ok bool) {
	dot := strings.IndexByte(written, '.')
	if k.SQL() {
		dot = strings.LastIndexByte(written, '.')
	}
	if dot < 0 {
		return "", written, false
	}
	return written[:dot], written[dot+1:], true
}

// ColumnOf is one way to read a column rule.
type ColumnOf struct{ Table, Column string }

// Readings returns every way to part a column rule, SplitColumn's first. The name of a collection or
// an operation may hold dots, so a.b.c governs both the field b.c of a and the field c of a.b.
func (k Kind) Readings(written string) []ColumnOf {
	table, column, _ := k.SplitColumn(written)
	readings := []ColumnOf{{table, column}}
	for !k.SQL() && table != "*" && strings.Contains(column, ".") {
		step, rest, _ := strings.Cut(column, ".")
		table, column = table+"."+step, rest
		readings = append(readings, ColumnOf{table, column})
	}
	return readings
}

// SplitColumn is Kind.SplitColumn, but prefers the longest collection or operation that a policy's keys name.
func (s *Source) SplitColumn(written string, p *policy.Policy) (table, column string, ok bool) {
	for _, reading := range slices.Backward(s.Kind.Readings(written)[1:]) {
		key := strings.ToLower(reading.Table)
		if slices.ContainsFunc(p.Layers, func(l *policy.Layer) bool { return names(l, key) }) {
			return reading.Table, reading.Column, true
		}
	}
	return s.Kind.SplitColumn(written)
}

func names(layer *policy.Layer, key string) bool {
	_, listed := layer.Tables[key]
	return listed || layer.Filters[key] != nil || layer.Unfiltered[key] || layer.Allowed[key] != nil
}

var systemSchemas = map[Kind][]string{
	Postgres: {"information_schema", "pg_catalog"},
	MySQL:    {"information_schema", "mysql", "performance_schema", "sys"},
	MariaDB:  {"information_schema", "mysql", "performance_schema", "sys"},
}

// NameOf returns what a table's name resolves to, as far as that is known without the database.
// On Postgres a bare name is in public; on MySQL it is in the URL's database, or, when the
// URL is not at hand, in the one that the policy names for it.
func (s *Source) NameOf(written string, p *policy.Policy) policy.Name {
	written = s.Kind.tableKey(written)
	switch s.Kind {
	case SQLite:
		return policy.Name{Table: written, System: strings.HasPrefix(written, "sqlite_")}
	case Mongo:
		return policy.Name{Table: written, System: strings.HasPrefix(written, "system.")}
	case OpenAPI:
		return policy.Name{Table: written}
	}
	schema, table, qualified := strings.Cut(written, ".")
	if !qualified {
		schema, table = s.home, written
		if s.Kind == Postgres && strings.HasPrefix(table, "pg_") {
			schema = "pg_catalog"
		} else if named := s.schemasOf(table, p); schema == "" && len(named) > 0 {
			schema = named[0]
		}
	}
	elsewhere := qualified && s.home != "" && schema != s.home
	system := slices.Contains(systemSchemas[s.Kind], schema) || (elsewhere && s.Kind != Postgres)
	return policy.Name{Schema: schema, Table: table, Elsewhere: elsewhere, System: system}
}

// homeSchema returns the schema that bare names lead to, or nothing if the config does not tell.
// It reads the URL as written, so that the tests block says the same with and without secrets.
func (s *Source) homeSchema() string {
	switch s.Kind {
	case Postgres:
		return "public"
	case MySQL, MariaDB:
		const unknown = "0" // valid in any part of a URL
		written := s.WrittenURL.Reveal()
		if u, err := url.Parse(secret.Blanked(written, unknown)); err == nil && u.Host != "" && strings.Contains(written, u.Path) {
			return strings.ToLower(strings.TrimPrefix(u.Path, "/"))
		}
	}
	return ""
}

// Names returns every name that a key could resolve to, since the database decides
// where a bare name leads. The first is the likeliest. An empty key is a table that no key names.
func (s *Source) Names(tableKey string, schemas []string) []policy.Name {
	const unnamed = "\x00"
	if tableKey == "" || tableKey == "*" {
		tableKey = unnamed
	}
	if !s.Kind.SQL() || s.Kind == SQLite {
		return []policy.Name{s.NameOf(tableKey, nil)}
	}
	schemas = append([]string{unnamed}, schemas...)
	table := tableKey
	if schema, rest, qualified := strings.Cut(tableKey, "."); qualified {
		if schemas, table = []string{schema}, rest; table == "*" {
			table = unnamed
		}
	}
	var names []policy.Name
	for _, schema := range schemas {
		system := slices.Contains(systemSchemas[s.Kind], schema)
		if s.Kind == Postgres {
			names = append(names, policy.Name{Schema: schema, Table: table, System: system}, policy.Name{Schema: schema, Table: table, Elsewhere: true, System: system})
			continue
		}
		// MySQL's bare names lead to one database, and all others are closed like system schemas.
		if !system && (s.home == "" || schema == s.home || schema == unnamed) {
			names = append(names, policy.Name{Schema: schema, Table: table})
		}
		if schema != s.home {
			names = append(names, policy.Name{Schema: schema, Table: table, Elsewhere: true, System: true})
		}
	}
	return names
}

// schemasOf returns the schemas under which the policy's keys name a table.
func (s *Source) schemasOf(table string, p *policy.Policy) []string {
	var schemas []string
	for _, layer := range p.Layers {
		if layer.Level <= policy.SourceLevel || s.home == "" {
			schemas = append(schemas, layer.SchemasOf(table)...)
		}
	}
	return schemas
}

// tableKey is the spelling under which a table's rules are kept. SQLite's one schema has no name there.
func (k Kind) tableKey(written string) string {
	name := keyOf(written)
	if k == SQLite {
		return strings.TrimPrefix(name, "main.")
	}
	return name
}

// columnKey is the spelling under which a column's rule is kept.
func (k Kind) columnKey(written string) string {
	name, jsonKey, inside := strings.Cut(keyOf(written), policy.Arrow)
	if inside {
		return k.columnKey(name) + policy.Arrow + jsonKey
	}
	switch dots := strings.Count(name, "."); {
	case dots == 0:
		return "*." + name
	case dots == 1 || !k.SQL():
		return name
	case strings.HasPrefix(name, "*."):
		return k.columnKey(name[len("*."):])
	}
	return k.tableKey(name)
}

func keyOf(written string) string {
	key := strings.ToLower(written)
	for strings.Contains(key, "**") {
		key = strings.ReplaceAll(key, "**", "*")
	}
	return key
}

func lastSegment(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// otherDatabase returns the MySQL database in which a pattern such as crm.* may open tables. No system database is one.
func (s *Source) otherDatabase(tableKey string) (string, bool) {
	database, table, _ := strings.Cut(tableKey, ".")
	isMySQL := s.Kind == MySQL || s.Kind == MariaDB
	return database, isMySQL && policy.IsPattern(table) && !policy.IsPattern(database) && !slices.Contains(systemSchemas[s.Kind], database)
}
