package serve

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const audience = "https://data.example.com/mcp"

type claims = map[string]any

// An issuer has a path in its name, and serves only OpenID Connect's metadata.
type issuer struct {
	*httptest.Server
	name    string
	key     atomic.Pointer[jose.JSONWebKey]
	fetches atomic.Int64
}

func newKey(id string) *jose.JSONWebKey {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return &jose.JSONWebKey{Key: private, KeyID: id}
}

func newIssuer(t *testing.T) *issuer {
	i, mux := new(issuer), http.NewServeMux()
	i.key.Store(newKey("first"))
	mux.HandleFunc("/realm/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer":"http://%[1]s/realm","jwks_uri":"http://%[1]s/keys"}`, r.Host)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		i.fetches.Add(1)
		json.NewEncoder(w).Encode(claims{"keys": []any{claims{"kty": "future"}, i.key.Load().Public()}})
	})
	i.Server = httptest.NewServer(mux)
	i.name = i.URL + "/realm"
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) config() string {
	return fmt.Sprintf("transport: {kind: http, auth: {type: oauth, issuer: %q, audience: %q}}\n", i.name, audience)
}

func (i *issuer) token(t *testing.T, extra claims) string { return i.tokenBy(t, i.key.Load(), extra) }

func (i *issuer) tokenBy(t *testing.T, key *jose.JSONWebKey, extra claims) string {
	all := claims{"iss": i.name, "aud": []string{"other", audience}, "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, extra)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	testdb.Require(t, err)
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	testdb.Require(t, err)
	return token
}

func TestOAuthChecksTokens(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	config := e2e.YAML(t, idp.config()+source(testdb.SQLite.New(t, shopScript)))
	s := e2e.HTTP(t, config)

	challenge := get(s.URL).header.Get("WWW-Authenticate")
	_, metadata, _ := strings.Cut(challenge, `resource_metadata="`)
	e2e.Holds(t, get(strings.TrimSuffix(metadata, `"`)).body, `"resource":"`+audience+`"`, `"authorization_servers":["`+idp.name+`"]`)

	first := idp.token(t, nil)
	e2e.Want(t, "a good token", query(s, first, "SELECT 1").status, 200)
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(first, ".")[1] + "."
	for token, reason := range map[string]string{
		"no.jwt": "invalid_token",
		unsigned: "invalid_token",
		idp.token(t, claims{"exp": time.Now().Unix() - 60}):  "token_expired",
		idp.token(t, claims{"nbf": time.Now().Unix() + 600}): "claim_validation_failed",
		idp.token(t, claims{"exp": nil}):                     "claim_validation_failed",
		idp.token(t, claims{"aud": "other"}):                 "claim_validation_failed",
		idp.token(t, claims{"iss": idp.URL}):                 "claim_validation_failed",
		idp.tokenBy(t, newKey("first"), nil):                 "signature_invalid",
	} {
		a := query(s, token, "SELECT 1")
		e2e.Want(t, reason, a.status, 401)
		e2e.Holds(t, a.body+a.header.Get("WWW-Authenticate"), `"reason":"`+reason, `error_description="`+reason)
	}

	idp.key.Store(newKey("second"))
	second := idp.token(t, nil)
	e2e.Want(t, "a token under the new key", query(s, second, "SELECT 1").status, 200)
	before, began := idp.fetches.Load(), time.Now()
	var flood []<-chan answer
	for range 30 {
		flood = append(flood, inBackground(func() answer { return query(s, first, "SELECT 1") }))
	}
	for _, done := range flood {
		e2e.Holds(t, (<-done).body, "unknown_key")
	}
	if fetches := idp.fetches.Load() - before; float64(fetches) > time.Since(began).Seconds()+2 {
		t.Errorf("tokens under a withdrawn key caused %d fetches", fetches)
	}

	idp.Close()
	e2e.Want(t, "with the issuer down", query(s, idp.token(t, claims{"sub": "bob"}), "SELECT 1").status, 200)
	e2e.Want(t, "with the issuer never reached", query(e2e.HTTP(t, config), second, "SELECT 1").status, 503)
	e2e.Lacks(t, s.Stderr.String(), strings.Split(second, ".")[2])
}

func TestOAuthClaimsChooseTheAgentAndItsRows(t *testing.T) {
	idp, db := newIssuer(t), testdb.SQLite.New(t, shopScript)
	config := e2e.YAML(t, idp.config()+auditToFile+source(db)+`
rateLimit: {defaultPerMinute: 3}
agents:
  customer:
    claims: {groups: customers}
    attributes: {tenant: {claim: org.id}}
    sources: {db: {policy: {tables: {orders: write}, rowFilters: {orders: "tenant = :tenant"}}}}
  staff: {claims: {groups: staff, scope: data}, sources: {db: {}}}
`+agent("cron", "{db: {}}"))
	s := e2e.HTTP(t, config)
	user := func(name string, tenant any, groups ...string) string {
		return idp.token(t, claims{"sub": name, "groups": groups, "scope": "openid data", "org": claims{"id": tenant}})
	}
	const notes, header = "SELECT group_concat(note) AS notes FROM orders", "X-Mcpolyglot-Agent"
	ann, bob, both := user("ann", 7, "customers"), user("bob", 8, "customers"), user("cy", 7, "customers", "staff")
	for range 3 {
		e2e.Holds(t, query(s, ann, notes).JSON, `"seven"`)
	}
	query(s, ann, notes).WantError(t, "rate_limited")
	e2e.Holds(t, query(s, bob, notes).JSON, `"eight"`)
	e2e.Holds(t, query(s, both, notes, header, "customer").JSON, `"seven"`)
	e2e.Holds(t, query(s, both, notes, header, "staff").JSON, `"seven,eight"`)
	e2e.Holds(t, query(s, "cron", notes).JSON, `"seven,eight"`)

	for _, c := range [][3]string{
		{user("dee", 7, "visitors"), "", "no_matching_agent"},
		{ann, "staff", "no_matching_agent"},
		{both, "cron", "no_matching_agent"},
		{both, "", "ambiguous_agent"},
		{user("eve", nil, "customers"), "", "missing_claim"},
		{user("eve", []int{}, "customers"), "", "missing_claim"},
	} {
		a := query(s, c[0], notes, header, c[1])
		e2e.Want(t, c[2], a.status, 403)
		e2e.Holds(t, a.body, c[2])
	}

	for _, token := range []string{ann, user("ann", 7, "customers"), user("al", 7, "customers")} {
		e2e.Holds(t, call(s, token, "db_execute", e2e.Args{"sql": hit, "idempotencyKey": "k"}).JSON, `"rowsAffected":1`)
	}
	e2e.Want(t, "writes by two people with one key", db.Value(t, "SELECT hits FROM orders WHERE id = 1"), "2")
	line := readAudit(t, auditPath(config))[0]
	e2e.Want(t, "the audit line", line.AgentID+" "+line.Subject, "customer ann")
}
