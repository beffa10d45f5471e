package main

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/internal/demo"
)

type demoCmd struct{ listenFlags }

func (c *demoCmd) Run(ctx context.Context) error {
	shop, err := demo.Create()
	if err != nil {
		return err
	}
	server := serveCmd{listenFlags: c.listenFlags}
	server.Config = []string{shop.Config}
	if c.Port == nil {
		if usual, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(c.Host, "127.0.0.1"), "7337")); err == nil {
			usual.Close()
		} else {
			server.Port = new(uint16) // any free one
		}
	}
	return server.serve(ctx, func(_ *gateway.Gateway, url string) {
		fmt.Printf(demoGuide, url+"/mcp", shop.AnalystToken, shop.SupportToken, shop.Config)
	})
}

const demoGuide = `
A sample shop is being served to two agents at %[1]s
Its config, with the database and the audit log beside it: %[4]s

Paste this into your MCP client:

{
  "mcpServers": {
    "shop-analyst": {
      "type": "http",
      "url": "%[1]s",
      "headers": {"Authorization": "Bearer %[2]s"}
    },
    "shop-support": {
      "type": "http",
      "url": "%[1]s",
      "headers": {"Authorization": "Bearer %[3]s"}
    }
  }
}

Or try a call as support, in another terminal:

curl -s %[1]s -H 'Authorization: Bearer %[3]s' -H 'Content-Type: application/json' -d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shop_query","arguments":{"sql":"SELECT * FROM customers LIMIT 2"}}}'

The password hash is absent, and the phone and email are withheld. With the analyst's token, the call is refused.
Stop with Ctrl-C.
`
