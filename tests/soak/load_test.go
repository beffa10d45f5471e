//go:build linux

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

type load struct {
	t       *testing.T
	url     string
	client  *http.Client
	stopped atomic.Bool
	calls   atomic.Int64
	// crashes is odd while the database is down, and counts up, so that a call can tell whether it met one.
	crashes atomic.Int64

	mu                 sync.Mutex
	codes              map[string]int
	served             [agents]int
	written, uncertain [agents]int
	waits, reloads     []time.Duration
}

func newLoad(t *testing.T, url string) *load {
	return &load{t: t, url: url, codes: map[string]int{}, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}}
}

func (l *load) during(crash func()) {
	l.crashes.Add(1)
	defer l.crashes.Add(1)
	crash()
}

func (l *load) reload(t *testing.T, gateway *e2e.Server, trigger func() error) {
	taken := func() int { return strings.Count(gateway.Stderr.String(), `"config.reloaded"`) }
	before, began := taken(), time.Now()
	if err := trigger(); err != nil {
		t.Fatal(err)
	}
	e2e.Eventually(t, "the config is reloaded", func() bool { return taken() > before })
	l.reloads = append(l.reloads, time.Since(began).Round(time.Millisecond))
}

func (l *load) run(worker int) {
	random := rand.New(rand.NewPCG(1, uint64(worker)))
	for !l.stopped.Load() && !l.t.Failed() {
		id, agent := l.calls.Add(1), 1+random.IntN(agents-1)
		tool := "db_query"
		sql := fmt.Sprintf("SELECT %d AS call, count(*) AS n, min(tenant) AS low, max(tenant) AS high FROM notes", id)
		want := fmt.Sprintf(`[{"call":%d,"n":%d,"low":%d,"high":%[3]d}]`, id, rowsOfTenant, agent)
		if worker < greedyCalls {
			agent, sql, want = greedy, "SELECT count(*) AS n FROM generate_series(1, 1000000)", `[{"n":1000000}]`
		} else if id%50 == 0 { // of these two rows, only the first is the agent's
			tool, want = "db_execute", `{"rowsAffected":1}`
			sql = fmt.Sprintf("UPDATE notes SET edits = edits + 1 WHERE id IN (%d, %d)", agent*rowsOfTenant, agent*rowsOfTenant-1)
		}
		crashes, began := l.crashes.Load(), time.Now()
		reply, err := post(context.Background(), l.client, l.url, token(agent), id, callBody(id, tool, sql))
		metCrash := crashes%2 == 1 || crashes != l.crashes.Load()
		switch {
		case err != nil:
			l.t.Errorf("call %d: %v", id, err)
		case reply.Code == "" && !strings.Contains(reply.JSON, want):
			l.t.Errorf("agent %d wants %s and got %s", agent, want, reply.JSON)
		case reply.Code != "" && !metCrash && (agent != greedy || reply.Code != "rate_limited"):
			l.t.Errorf("agent %d, with the database up: %s", agent, reply.Text)
		}
		l.count(agent, tool == "db_execute", reply.Code, metCrash, time.Since(began))
		if reply.Code != "" {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func callBody(id int64, tool, sql string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"sql":%q}}}`, id, tool, sql)
}

func post(ctx context.Context, client *http.Client, url, token string, id int64, body string) (e2e.Reply, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
	response, err := client.Do(request)
	if err != nil {
		return e2e.Reply{}, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	var message struct {
		ID     int64
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	_, data, _ := strings.Cut(string(text), "data: ")
	if json.Unmarshal([]byte(data), &message) != nil || message.ID != id || len(message.Result.Content) != 1 {
		return e2e.Reply{}, fmt.Errorf("status %d: %s", response.StatusCode, text)
	}
	return e2e.ParseReply(message.Result.Content[0].Text, message.Result.IsError), nil
}

func (l *load) count(agent int, write bool, code string, metCrash bool, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.codes[code]++
	if code == "" {
		l.served[agent]++
	}
	if write && code == "" {
		l.written[agent]++
	} else if write && code == "outcome_unknown" {
		l.uncertain[agent]++
	}
	if agent != greedy && !metCrash {
		l.waits = append(l.waits, wait)
	}
}

func (l *load) report(t *testing.T, auditLines int) {
	calls := int(l.calls.Load())
	if auditLines != calls {
		t.Errorf("%d audit lines for %d calls", auditLines, calls)
	}
	fewest := slices.Min(l.served[:])
	if fewest == 0 {
		t.Fatal("an agent was never served")
	}
	slices.Sort(l.waits)
	t.Logf("%d calls, by code: %v; reloads took %v", calls, l.codes, l.reloads)
	t.Logf("the least served agent got %d answers; beside the greedy one, the median wait was %v and the 99th percentile %v",
		fewest, l.waits[len(l.waits)/2], l.waits[len(l.waits)*99/100])
}

func (l *load) checkWrites(t *testing.T, db *testdb.DB) {
	e2e.Eventually(t, "the test's own handle is back", func() bool { return db.SQL.Ping() == nil })
	for agent, row := range db.Rows(t, "SELECT sum(edits) FROM notes GROUP BY tenant ORDER BY tenant") {
		if edits, _ := strconv.Atoi(row[0]); edits < l.written[agent] || edits > l.written[agent]+l.uncertain[agent] {
			t.Errorf("agent %d's rows have %d edits for %d answered and %d uncertain writes", agent, edits, l.written[agent], l.uncertain[agent])
		}
	}
}
