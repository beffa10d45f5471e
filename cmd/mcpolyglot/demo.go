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
		fmt.Printf(demoGuide, url+"/mcp", shop.AnalystToken, shop.SupportToken, shop.Config, url+"/approvals", shop.ManagerToken)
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

To go through an approval, have support ship all six open orders, which is more than it may do alone:

curl -s %[1]s -H 'Authorization: Bearer %[3]s' -H 'Content-Type: application/json' -d '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"shop_execute","arguments":{"sql":"UPDATE orders SET status = ? WHERE status = ?","params":["shipped","open"]}}}'

Nothing is written, and the reply ends in an approvalId. Open %[5]s and sign in as the manager with
%[6]s
Read the rows and approve. Then put that id in place of ID, and the write commits:

curl -s %[1]s -H 'Authorization: Bearer %[3]s' -H 'Content-Type: application/json' -d '{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"shop_execute","arguments":{"sql":"UPDATE orders SET status = ? WHERE status = ?","params":["shipped","open"],"approvalId":"ID"}}}'

Stop with Ctrl-C.
`
