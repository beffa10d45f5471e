package twins

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
)

// habits are the statements with which models ask a database for its schema. {t} is a table.
var habits = map[string][]string{
	"postgres": {"SELECT * FROM information_schema.tables", "SELECT * FROM information_schema.columns", "SELECT * FROM pg_tables",
		"SELECT * FROM pg_indexes", "SELECT * FROM pg_stats", "SELECT * FROM information_schema.table_constraints WHERE table_name = '{t}'"},
	"mysql": {"SHOW TABLES", "SHOW TABLE STATUS", "SELECT * FROM information_schema.tables", "SELECT * FROM information_schema.columns",
		"DESCRIBE {t}", "SHOW FULL COLUMNS FROM {t}", "SHOW INDEX FROM {t}", "SHOW CREATE TABLE {t}"},
	"sqlite": {"SELECT * FROM sqlite_master", "SELECT * FROM sqlite_stat1", "PRAGMA table_info({t})", "PRAGMA index_list({t})",
		"PRAGMA foreign_key_list({t})", "SELECT * FROM pragma_table_info('{t}')"},
}

// checkCatalog asks for the schema in every way. The twins' schemas are alike, but their sizes and statistics are not, and no reply may hold a hidden name.
func (tr *trial) checkCatalog(t *testing.T) string {
	requests := []request{{"list_tables", nil}}
	for _, table := range tr.tables {
		if table.hidden {
			continue
		}
		requests = append(requests, request{"describe_table", e2e.Args{"name": table.name}}, request{"search_schema", e2e.Args{"query": table.name + " id"}})
		for _, habit := range habits[tr.engine.Dialect] {
			requests = append(requests, request{"query", e2e.Args{"sql": strings.ReplaceAll(habit, "{t}", table.name)}})
		}
	}
	// These two words belong to the visible schema: a table, and a label of an enum.
	mayShow := statement{sql: filterTable + " " + poisonText, ordered: true}
	for _, r := range requests {
		if _, fault := tr.askTwins(t, r, mayShow); fault != "" {
			return fmt.Sprintf("%s %v: %s", r.tool, r.args, fault)
		}
	}
	return ""
}
