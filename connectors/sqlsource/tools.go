package sqlsource

import (
	"fmt"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// session is a source as one grant uses it.
type session struct {
	*Source
	grant *schema.Grant
	pool  func() *pool
}

func (s *Source) sessionFor(g *schema.Grant) *session {
	return &session{s, g, sync.OnceValue(func() *pool { return s.poolFor(g) })}
}

var (
	sqlParam     = connectors.Param{Name: "sql", Type: connectors.String, Required: true}
	paramsParam  = connectors.Param{Name: "params", Type: connectors.Array, Items: connectors.ScalarOrList}
	analyzeParam = connectors.Param{Name: "analyze", Type: connectors.Boolean, Description: "Run it, for the real counts."}
	dryRunParam  = connectors.Param{Name: "dryRun", Type: connectors.Boolean, Description: "Only check the policy."}
)

// Tools returns the built-in tools, then the grant's named queries.
func (s *Source) Tools(g *schema.Grant) []*connectors.Tool {
	c := s.sessionFor(g)
	placeholders := s.driver.Dialect.Placeholders()
	tools := []*connectors.Tool{{
		Verb: "list_tables", Scopes: schema.SchemaRead, Run: c.listTables,
		Description: "List the tables and views, with their columns if they are few.",
		Params:      []connectors.Param{offsetParam, columnsParam},
	}, {
		Verb: "describe_table", Scopes: schema.SchemaRead, Run: c.describeTable,
		Description: "Show a table's columns, comments, keys and indexes, and what you may do with it.",
		Params:      []connectors.Param{nameParam, namesParam},
	}, {
		Verb: "query", Scopes: schema.TablesRead | schema.QueryRaw, Run: c.query,
		Description: fmt.Sprintf("Run one %s SELECT, for up to %d rows. Bind params as %s.", s.driver.Name, g.RowCap(), placeholders),
		Params:      []connectors.Param{sqlParam, paramsParam, connectors.LimitFor(g), dryRunParam},
	}}
	if g.Policy.MayWrite() {
		tools = append(tools, c.executeTool())
	}
	tools = append(tools, &connectors.Tool{
		Verb: "search_schema", Scopes: schema.SchemaRead, Run: c.searchSchema,
		Description: "Find tables by words in their names, columns and comments, and see how they join.",
		Params: []connectors.Param{{Name: "query", Type: connectors.String, Required: true, MaxLength: 500},
			{Name: "limit", Type: connectors.Integer, Min: "1", Max: "1000"}},
	}, &connectors.Tool{
		Verb: "explain", Scopes: schema.TablesRead | schema.QueryRaw, Run: c.explain,
		Description: fmt.Sprintf("Show the plan of a %s SELECT.", s.driver.Name),
		Params:      []connectors.Param{sqlParam, paramsParam, analyzeParam},
	})
	for _, q := range g.Queries {
		tools = append(tools, c.namedTool(s.queries[q]))
	}
	return tools
}
