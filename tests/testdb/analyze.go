package testdb

import "strings"

// Analyze returns the statement that gathers the planner's statistics on some tables.
func (e *Engine) Analyze(tables ...string) string {
	if e.Dialect == "mysql" {
		return "ANALYZE TABLE " + strings.Join(tables, ", ")
	}
	return "ANALYZE"
}
