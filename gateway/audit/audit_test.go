package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

func TestLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := Entry{
			Start: time.Now(), Agent: "a\n", Subject: "s", Tool: "db.query", Scopes: []string{"query:raw"}, Redactions: 2,
			Record: connectors.Record{Rows: 3, HasRows: true, Capped: true, Tables: []string{"t", "u"}, Statement: "SELECT ?"},
		}
		time.Sleep(7 * time.Millisecond)
		const start = `{"ts":"2000-01-01T00:00:00.007Z","sessionId":"S","agentId":"a\n","subject":"s","tool":"db.query",`
		hasher := newArgsHasher("key")
		middle := `"argsHash":"` + keyedHash("key", "{}") + `","scopes":["query:raw"],"durationMs":7,`
		const end = `,"tables":["t","u"],"statement":"SELECT ?","configHash":"H","version":2}` + "\n"
		want := start + `"decision":"allow",` + middle + `"rows":3,"truncated":false,"redactionsApplied":2` + end
		if got := string(e.appendLine(nil, "S", "H", hasher)); got != want {
			t.Errorf("got  %swant %s", got, want)
		}
		e.Err, e.Record.Capped = connectors.Errorf("23505", "a@b.co exists"), false
		want = start + `"decision":"error","reason":"[REDACTED:email] exists",` + middle + `"error":{"code":"23505","message":"[REDACTED:email] exists"}` + end
		if got := string(e.appendLine(nil, "S", "H", hasher)); got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	})
}

func TestLineOfAWriteAndOfADryRun(t *testing.T) {
	e := Entry{Token: &schema.Token{Hash: [32]byte{0xab}, Label: "laptop"}, Record: connectors.Record{
		Uses: []connectors.Use{{Table: "t", Verb: "update", Read: []string{"id"}, Written: []string{"a", "b"}}, {Table: "u"}},
		Keys: []connectors.ChangedRows{{Table: "t", Keys: []jsontext.Value{jsontext.Value(`{"id":1}`), jsontext.Value(`{"id":2}`)}}},
	}}
	holds := func(parts ...string) {
		t.Helper()
		line := jsontext.Value(e.appendLine(nil, "S", "H", newArgsHasher("key")))
		for _, part := range parts {
			if !line.IsValid() || !strings.Contains(string(line), part) {
				t.Errorf("no %s in %s", part, line)
			}
		}
	}
	holds(`"tokenLabel":"laptop"`, `"uses":[{"table":"t","verb":"update","read":["id"],"written":["a","b"]},{"table":"u"}]`,
		`"changed":[{"table":"t","keys":[{"id":1},{"id":2}]}]`)
	e.Record = connectors.Record{DryRun: true, WouldRefuse: connectors.Errorf(connectors.ForbiddenPolicy, "No.").By("a rule")}
	holds(`"decision":"allow","reason":"No.","rule":"a rule"`, `"dryRun":true`)
}

// keyedHash follows the recipe in the docs.
func keyedHash(key, args string) string {
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	return fmt.Sprintf("%x", mac(mac([]byte(key), "mcpolyglot argsHash"), args)[:8])
}

func TestArgsHashIsOverJavaScriptsSpelling(t *testing.T) {
	for sent, hashed := range map[string]string{
		`null`: `{}`,
		`{ "z": "a \u003c \u00e9\/", "a": [1.0, 1e3, 0.50, -0] }`: `{"z":"a < é/","a":[1,1000,0.5,0]}`,
	} {
		want := "x" + keyedHash("key", hashed)
		if got := string(newArgsHasher("key").appendHash([]byte("x"), []byte(sent))); got != want {
			t.Errorf("%s: got %s, want %s", sent, got, want)
		}
	}
}

func TestFullQueueFailsOnlyTheLastSink(t *testing.T) {
	stuck := make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-stuck }))
	defer hook.Close()
	defer close(stuck)
	var console, log bytes.Buffer
	trail := NewTrail(&console, zerolog.New(zerolog.SyncWriter(&log)))
	config := schema.Audit{WebhookURL: schema.NewSecret(hook.URL + "/hush")}
	alone, _ := trail.Open(&schema.Resolved{Audit: config})
	taken := 0
	for taken < 2*queueLength && alone.Write(&Entry{}) == nil {
		taken++
	}
	if taken < queueLength || taken > queueLength+senders {
		t.Errorf("the queue took %d lines", taken)
	}
	config.Console = true
	beside, _ := trail.Open(&schema.Resolved{Audit: config})
	if err := beside.Write(&Entry{}); err != nil || console.Len() == 0 {
		t.Errorf("with another sink: %v", err)
	}
	trail.webhook.giveUp()
	trail.Close()
	if got := trail.Dropped(); got != uint64(taken+2) || !strings.Contains(log.String(), "audit.webhook_failed") || strings.Contains(log.String(), "hush") {
		t.Errorf("%d of %d lines count as dropped; log: %s", got, taken+2, &log)
	}
}
