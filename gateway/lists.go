package gateway

import (
	"context"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// refuseLists keeps a list attribute from a tool that would take it for one string.
func refuseLists(tool *connectors.Tool) {
	run := tool.Run
	tool.Run = func(ctx context.Context, call *connectors.Call) error {
		for name, value := range call.Attributes {
			if value.Kind == schema.List {
				return connectors.Errorf(connectors.ForbiddenPolicy, "The attribute %q is a list, which a SQL source cannot bind.", name)
			}
		}
		return run(ctx, call)
	}
}
