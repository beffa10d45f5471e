//go:build linux

package soak

import (
	"flag"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

// The ways in which the neighbour behaves.
const (
	honest = "honest"
	// hostileToGateway leaves out the endless statements on the database servers, which here take the gateway's processors too.
	hostileToGateway = "hostile to the gateway"
	hostile          = "hostile"
)

var (
	behaviour   = flag.String("neighbour", "", "for TestNeighbour's own use: how to behave")
	gatewayBase = flag.String("gateway", "", "for TestNeighbour's own use: where")
)

// TestAsNeighbour is the process that TestNeighbour starts, and kills.
func TestAsNeighbour(t *testing.T) {
	if *behaviour == "" {
		t.Skip("TestNeighbour runs it")
	}
	body := func(worker, call int) string { return lookUp(sourceIDs[worker%len(sourceIDs)], call) }
	if *behaviour != honest {
		holdConnections(t)
		calls := worstCalls(*behaviour == hostile)
		body = func(worker, _ int) string { return calls[worker%len(calls)] }
	}
	client := newClient()
	for worker := range neighbourCalls {
		go func() {
			for call := 0; ; call++ {
				post(t.Context(), client, *gatewayBase+"/mcp", "neighbour", 1, body(worker, call))
			}
		}()
	}
	time.Sleep(5 * time.Minute)
}

// worstCalls are what an agent can send to take the most time and memory.
func worstCalls(onServers bool) []string {
	const endless = "SELECT sum(a.i + b.i + c.i + d.i) FROM n a, n b, n c, n d"
	var calls []string
	for _, source := range sourceIDs {
		if onServers || source == "sqlite" {
			calls = append(calls, callBody(1, source+"_query", endless))
		}
		calls = append(calls,
			callBody(1, source+"_query", "SELECT i FROM n WHERE i IN (0"+strings.Repeat(", 1 + 1", 10_000)+")"),
			fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s_list_tables"}}`, source))
	}
	for _, sql := range []string{
		"SELECT instr(printf('%.*c', 4000000, 'a'), printf('%.*c', 2000000, 'a') || 'b')",
		"SELECT i" + strings.Repeat(", hex(zeroblob(7500000 + i))", 10) + " FROM n",
		"WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT count(*) FROM r GROUP BY zeroblob(1000), i",
		"SELECT i" + strings.Repeat("+i", 600) + " FROM n",
	} {
		calls = append(calls, callBody(1, "sqlite_query", sql))
	}
	manyParams := `"params":[0` + strings.Repeat(",0", 2_000_000) + `],"sql"`
	return append(calls, callBody(1, "no_such_tool", ""), strings.Replace(callBody(1, "postgres_query", "SELECT 1"), `"sql"`, manyParams, 1))
}

func holdConnections(t *testing.T) {
	const head = " /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer neighbour\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
	hold := func(n int, start string) {
		for range n {
			conn, err := net.Dial("tcp", strings.TrimPrefix(*gatewayBase, "http://"))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { conn.Close() })
			conn.SetDeadline(time.Now().Add(time.Second))
			conn.Write([]byte(start))
		}
	}
	hold(200, "")
	hold(200, "GET"+head+"\r\n")
	hold(200, "POST"+head+"Content-Length: 100\r\n\r\n")
	// One large body only: more would use up the agent's own budget, and keep its other calls out.
	hold(1, "POST"+head+"Content-Length: 4000000\r\n\r\n"+strings.Repeat(" ", 3_999_999))
}
