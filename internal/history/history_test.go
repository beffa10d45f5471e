package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var start = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// line is a line of the current version, at the given second, with these fields besides.
func line(second int, fields string) string {
	return fmt.Sprintf(`{"ts":"%s","sessionId":"0b1f6f0c-6c7e-4a52-9d0e-5d1c0a7f3b11",%s,"argsHash":"44136fa355b3678a",`+
		`"scopes":["schema:read","tables:read","query:raw"],"durationMs":1,"configHash":"9f2c4e1ab0d37755","version":2}`+"\n",
		start.Add(time.Duration(second)*time.Second).Format("2006-01-02T15:04:05.000Z"), fields)
}

const (
	read = `"agentId":"ann","tokenLabel":"laptop","tool":"eu.shop.query","decision":"allow","rows":2,"truncated":false,"redactionsApplied":0,` +
		`"tables":["public.users"],"uses":[{"table":"public.users","read":["email","id"]}],"statement":"SELECT id, email FROM users WHERE id = ?"`
	update = `"agentId":"bob","tool":"eu.shop.execute","tables":["public.orders"],` +
		`"uses":[{"table":"public.orders","verb":"update","read":["id"],"written":["status"]}]`
	refusal = `"agentId":"bob","tool":"eu.shop.query","decision":"deny","reason":"No column \"ssn\".","rule":"guardrails at g.yaml:2",` +
		`"error":{"code":"forbidden.policy","message":"No column \"ssn\"."},"tables":["public.users"]`
	released = `{"ts":"2027-01-03T00:00:00.007Z","sessionId":"S","agentId":"ann","tool":"eu.shop.query","decision":"allow","argsHash":"44136fa355b3678a",` +
		`"scopes":["query:raw"],"durationMs":7,"rows":3,"truncated":false,"redactionsApplied":2,"tables":["public.users"],"statement":"SELECT ?","configHash":"H"}` + "\n"
)

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func logOf(t testing.TB, content string) Logs {
	return Logs{Paths: []string{write(t, filepath.Join(t.TempDir(), "audit.log"), content)}}
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(content))
	w.Close()
	return out.String()
}

func seconds(t *testing.T, logs Logs, filter Filter) (string, *Coverage) {
	t.Helper()
	var seen []int
	coverage, err := logs.Read(func(l *Line) error {
		if filter.Matches(l) {
			seen = append(seen, int(l.Time.Sub(start).Seconds()))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(seen), coverage
}

func TestLogsAsTheyAreReallyFound(t *testing.T) {
	one, two := line(1, read), line(2, read)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + two)
	for name, c := range map[string]struct {
		content string
		damaged int
	}{
		"plain":                {one + two, 0},
		"no last newline":      {strings.TrimSpace(one + two), 0},
		"CRLF and a BOM":       {"\ufeff" + strings.ReplaceAll(one+two, "\n", "\r\n"), 0},
		"UTF-16":               {wide, 0},
		"two gzip members":     {gzipped(one) + gzipped(two), 0},
		"zeros in front":       {strings.Repeat("\x00", maxLineBytes+100) + one + two, 0},
		"the console":          {one + `{"level":"info","message":"ready"}` + "\n\n" + two, 0},
		"a lost newline":       {strings.TrimSpace(one) + two, 0},
		"half a last line":     {one + two + one[:200], 1},
		"a restart after half": {one + one[:len(one)/2] + two, 1},
		"torn after a colon":   {one + `{"ts":"2027-01-04T00:00:09.000Z","scopes":` + two, 1},
	} {
		if got, coverage := seconds(t, logOf(t, c.content), Filter{}); got != "[1 2]" || coverage.DamagedLines != c.damaged {
			t.Errorf("%s: got %s, with %d damaged", name, got, coverage.DamagedLines)
		}
	}

	packed := gzipped(one + two)
	got, coverage := seconds(t, logOf(t, packed[:len(packed)-4]), Filter{})
	if got != "[1 2]" || !strings.Contains(NotesText(coverage.Notes()), "cut short") {
		t.Errorf("a gzip file with no end: %s, %q", got, coverage.Notes())
	}
	for content, want := range map[string]string{
		"sources:\n  shop: {}\n":                              "no audit line",
		"\x28\xb5\x2f\xfd....":                                "not with gzip",
		strings.Replace(one, `"version":2`, `"version":9`, 1): "newer mcpolyglot",
	} {
		if _, err := Summarize(logOf(t, content), Filter{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestRotationsAreReadOnceAndOldestFirst(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"audit.log": line(6, read), "audit.log.1": line(5, read), "audit.log.1.gz": gzipped(line(5, read)), "audit.log.2.gz": gzipped(line(4, read)),
		"audit.log.10.gz": gzipped(line(3, read)), "audit.log-20270101": line(2, read), "audit-2026-12-31T10-00-00.000.log": line(1, read),
		"audit.log.lock": line(7, read), "audit-staging.log": line(8, read),
	} {
		write(t, filepath.Join(dir, name), content)
	}
	paths, err := Rotations(filepath.Join(dir, "audit.log"))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := seconds(t, Logs{Paths: append(paths, paths[0])}, Filter{}); got != "[1 2 3 4 5 6]" {
		t.Error(got)
	}
	if got, _ := seconds(t, Logs{Paths: paths, Since: start.Add(2 * time.Second), Until: start.Add(4 * time.Second)}, Filter{}); got != "[2 3 4]" {
		t.Error(got)
	}
}

func TestFilters(t *testing.T) {
	documents := `"tool":"docs.find","decision":"allow","tables":["people"],"uses":[{"table":"people","read":[%q]}]`
	logs := logOf(t, line(1, read)+line(2, update+`,"decision":"allow"`)+line(3, refusal)+line(4, fmt.Sprintf(documents, "*"))+line(5, fmt.Sprintf(documents, "home")))
	for filter, want := range map[Filter]string{
		{Agent: "bob"}:                   "[2 3]",
		{Agent: "bo"}:                    "[]",
		{Decision: Deny}:                 "[3]",
		{Table: "USERS"}:                 "[1 3]",
		{Table: "sers"}:                  "[]",
		{Column: "id"}:                   "[1 2 4]",
		{Column: "users.id"}:             "[1]",
		{Column: "id", Table: "orders"}:  "[2]",
		{Column: "public.orders.status"}: "[2]",
		{Column: "users.ssn"}:            "[3]",
		{Column: "orders.ssn"}:           "[]",
		{Column: "people.home.city"}:     "[4 5]",
	} {
		if got, _ := seconds(t, logs, filter); got != want {
			t.Errorf("%+v: got %s, want %s", filter, got, want)
		}
	}
}

func TestSummaryCountsEachCallOnce(t *testing.T) {
	logs := logOf(t, released+line(1, read)+
		line(2, update+`,"decision":"allow","writeId":1`)+
		line(3, update+`,"decision":"allow","writeId":2`)+
		line(4, update+`,"decision":"error","writeId":2`)+
		line(5, update+`,"decision":"allow","dryRun":true`)+
		line(6, update+`,"decision":"allow","preview":true`)+
		line(7, refusal)+line(8, refusal)+
		line(9, `"decision":"deny","reason":"invalid_token\u001b[2J","error":{"code":"unauthorized"},"count":700`))
	summary, err := Summarize(logs, Filter{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `Read 10 lines in 1 file, from 2027-01-03T00:00:00Z to 2027-01-04T00:00:09Z.
708 calls: 5 allowed (1 dry run, 1 preview), 702 refused, 1 failed.

(no agent): 700 calls: 0 allowed, 700 refused, 0 failed

ann: 2 calls: 2 allowed, 0 refused, 0 failed
  tokens: laptop (1)
  tools: eu.shop.query (2)
  eu.shop public.users: 1 read, 1 other call
    read: email, id

bob: 6 calls: 3 allowed (1 dry run, 1 preview), 2 refused, 1 failed
  tools: eu.shop.execute (3)
  eu.shop public.orders: 1 write, 1 preview, 1 failure
    verbs: update
    read: id
    written: status

Refused
  700 calls of (no agent): unauthorized
    last: 2027-01-04T00:00:09Z: invalid_token\x1b[2J
  2 calls of bob: forbidden.policy
    rule: guardrails at g.yaml:2
    last: 2027-01-04T00:00:08Z eu.shop.query public.users: No column "ssn".

Note: 1 line of format version 1 cannot tell columns, refusing rules or tokens, nor a dry run from a real call.
`
	if diff := cmp.Diff(want, summary.Text()); diff != "" {
		t.Error(diff)
	}
}

// busyLog has writes, and statements and refusals that never repeat.
func busyLog(t testing.TB, lines int) Logs {
	var content strings.Builder
	content.Grow(500 * lines)
	for i := range lines {
		fields := strings.Replace(read, "?", fmt.Sprintf("? AS a%d", i), 1)
		switch i % 5 {
		case 0:
			fields = fmt.Sprintf(`%s,"decision":"allow","writeId":%d`, update, i+1)
		case 1:
			fields = fmt.Sprintf(`"agentId":"bob","tool":"eu.shop.query","decision":"deny","reason":"No table t%d.",`+
				`"error":{"code":"forbidden.policy","message":"No table t%[1]d."},"tables":["t%[1]d"]`, i)
		}
		content.WriteString(line(i, strings.Replace(fields, `"ann"`, fmt.Sprintf(`"agent%d"`, i%1000), 1)))
	}
	return logOf(t, content.String())
}

func TestMemoryDoesNotFollowTheLog(t *testing.T) {
	usage, refused := new(Usage), refusals{}
	var kept []uint64
	calls := 0
	_, err := busyLog(t, 150_000).Calls(func(l *Line) {
		usage.add(l)
		if l.Decision == Deny {
			refused.add(l)
		}
		calls++
		if calls%70_000 == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			kept = append(kept, stats.HeapAlloc)
		}
	})
	// The lines between the two readings take 28 MB.
	if err != nil || len(kept) != 2 || kept[1] > kept[0]+4<<20 {
		t.Errorf("bytes in use: %v, %v", kept, err)
	}
}

func TestSearchKeepsEachLineOnOneLine(t *testing.T) {
	logs := logOf(t, line(1, update+`,"decision":"allow","changed":[{"table":"public.orders","keys":[{"id":1}]}]`)+
		line(2, `"agentId":"a\nb\u001b[2J","decision":"deny"`))
	var text, array bytes.Buffer
	Search(logs, Filter{}, false, &text)
	const want = `2027-01-04T00:00:01Z  bob  allow  eu.shop.execute  update public.orders set(status) (id)  changed [{"table":"public.orders","keys":[{"id":1}]}]
2027-01-04T00:00:02Z a b\x1b[2J deny (credentials)
`
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Error(diff)
	}
	for agent, count := range map[string]int{"": 2, "nobody": 0} {
		array.Reset()
		Search(logs, Filter{Agent: agent}, true, &array)
		var lines []json.RawMessage
		if err := json.Unmarshal(array.Bytes(), &lines); err != nil || len(lines) != count {
			t.Errorf("%v in %s", err, &array)
		}
	}
}

func BenchmarkAMillionLines(b *testing.B) {
	logs := busyLog(b, 1_000_000)
	b.Run("summary", func(b *testing.B) {
		for b.Loop() {
			if summary, err := Summarize(logs, Filter{}); err != nil || summary.Calls != 1_000_000 {
				b.Fatal(err)
			}
		}
	})
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			if _, err := Search(logs, Filter{}, false, io.Discard); err != nil {
				b.Fatal(err)
			}
		}
	})
}
