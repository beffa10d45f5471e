package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// configWith is config with another audience, and further keys of auth.
func (i *issuer) configWith(audience, more string) string {
	return fmt.Sprintf("transport: {kind: http, auth: {type: oauth, issuer: %q, audience: %q, %s}}\n", i.name, audience, more)
}

func (i *issuer) typedToken(t *testing.T, headerType string) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, new(jose.SignerOptions).WithType(jose.ContentType(headerType)))
	testdb.Require(t, err)
	token, err := jwt.Signed(signer).Claims(claims{"iss": i.name, "aud": audience, "exp": time.Now().Add(time.Hour).Unix()}).Serialize()
	testdb.Require(t, err)
	return token
}

func TestOAuthTakesOnlyBearerAccessTokens(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	s := e2e.HTTP(t, e2e.YAML(t, idp.config()+noLimit+source(testdb.SQLite.New(t, shopScript))))
	for name, c := range map[string]struct {
		claims claims
		status int
	}{
		"Cognito":                       {claims{"aud": nil, "client_id": audience, "token_use": "access"}, 200},
		"Cognito, for another client":   {claims{"aud": nil, "client_id": "other", "token_use": "access"}, 401},
		"our client, for another API":   {claims{"aud": "other", "client_id": audience}, 401},
		"Cognito's ID token":            {claims{"token_use": "id"}, 401},
		"Keycloak, with a nonce":        {claims{"typ": "Bearer", "nonce": "n"}, 200},
		"Keycloak's ID token":           {claims{"typ": "ID"}, 401},
		"Keycloak's refresh token":      {claims{"typ": "Refresh"}, 401},
		"an ID token with a nonce":      {claims{"nonce": "n"}, 401},
		"an ID token with a token hash": {claims{"at_hash": "h", "scope": "openid"}, 401},
		"a logout token":                {claims{"events": claims{"http://schemas.openid.net/event/backchannel-logout": claims{}}}, 401},
		"bound by DPoP":                 {claims{"cnf": claims{"jkt": "k"}}, 401},
		"bound to a certificate":        {claims{"cnf": claims{"x5t#S256": "k"}}, 401},
	} {
		e2e.Want(t, name, query(s, idp.token(t, c.claims), "SELECT 1").status, c.status)
	}
	for headerType, status := range map[string]int{"JWT": 200, "at+jwt": 200, "application/AT+JWT": 200, "logout+jwt": 401, "dpop+jwt": 401, "id_token+jwt": 401} {
		e2e.Want(t, headerType, query(s, idp.typedToken(t, headerType), "SELECT 1").status, status)
	}
}

func TestOAuthScopes(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	const read, write = "api://gateway/data.read", "api://gateway/data.write"
	s := e2e.HTTP(t, e2e.YAML(t, idp.configWith(audience, fmt.Sprintf("scopes: [%q, %q, offline_access]", read, write))+source(testdb.SQLite.New(t, shopScript))+`
agents:
  reader: {claims: {resource_access.data.example.com.roles: reader}, sources: {db: {}}}
  writer: {claims: {groups: writers, scp: data.write}, sources: {db: {}}}
`))
	e2e.Holds(t, get(s.URL).header.Get("WWW-Authenticate"), `scope="`+read+" "+write+` offline_access"`)
	e2e.Holds(t, get(s.Base+"/.well-known/oauth-protected-resource").body, `"scopes_supported":["`+read+`","`+write+`","offline_access"]`)

	keycloak := claims{"data": claims{}, "data.example.com": claims{"roles": []string{"reader"}}}
	for _, held := range []claims{{"scp": "data.read"}, {"scope": "openid " + write}, {"roles": []string{"data.read"}}} {
		held["resource_access"] = keycloak
		e2e.Want(t, fmt.Sprint(held), query(s, idp.token(t, held), "SELECT 1").status, 200)
	}
	for lacked, held := range map[string]claims{
		read + " " + write + " offline_access": {"resource_access": keycloak, "scp": "offline_access data"},
		write:                                  {"groups": "writers", "scp": "data.read"},
	} {
		a := query(s, idp.token(t, held), "SELECT 1")
		e2e.Want(t, lacked, a.status, 403)
		e2e.Holds(t, a.header.Get("WWW-Authenticate"), `error="insufficient_scope"`, `scope="`+lacked+`"`, "resource_metadata=")
	}
	stranger := query(s, idp.token(t, claims{"scp": "data.read"}), "SELECT 1")
	e2e.Want(t, "the challenge when no scope would help", stranger.header.Get("WWW-Authenticate"), "")
}

func TestOAuthUnderAPathPrefix(t *testing.T) {
	t.Parallel()
	idp, db := newIssuer(t), testdb.SQLite.New(t, shopScript)
	for _, c := range []struct{ urlAudience, strips, tells bool }{{true, true, false}, {true, false, false}, {false, true, true}, {false, false, false}} {
		mux := http.NewServeMux()
		proxy := httptest.NewServer(mux)
		defer proxy.Close()
		public, audience := proxy.URL+"/data/mcp", "api://gateway"
		if c.urlAudience {
			audience = public
		}
		upstream, _ := url.Parse(e2e.HTTP(t, e2e.YAML(t, idp.configWith(audience, "")+source(db))).Base)
		mux.Handle("/data/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			if !c.urlAudience {
				r.Out.Host = r.In.Host
			}
			if c.strips {
				r.Out.URL.Path = strings.TrimPrefix(r.In.URL.Path, "/data")
			}
			if c.tells {
				r.Out.Header.Set("X-Forwarded-Prefix", "/data")
			}
		}})
		_, metadata, _ := strings.Cut(get(public).header.Get("WWW-Authenticate"), `resource_metadata="`)
		e2e.Holds(t, get(strings.TrimSuffix(metadata, `"`)).body, `"resource":"`+public+`"`)
	}
}

func TestTheIssuerIsChecked(t *testing.T) {
	t.Parallel()
	idp, db := newIssuer(t), testdb.SQLite.New(t, shopScript)
	run := func(command, issuer string) e2e.Output {
		return e2e.Run(t, command, "-c", e2e.YAML(t, strings.Replace(idp.config(), idp.name, issuer, 1)+source(db)))
	}
	e2e.Holds(t, run("doctor", idp.name).Stdout, "has 1 signing key(s)", "READY")
	e2e.Holds(t, run("doctor", idp.URL+"/relm").Stdout, "no token of the issuer", "404", "FAILED")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, idp.name, idp.URL+"/keys")
	}))
	defer other.Close()
	e2e.Holds(t, run("doctor", other.URL).Stdout, fmt.Sprintf("names the issuer %q", idp.name), "FAILED")

	// validate asks nobody.
	e2e.Holds(t, run("validate", "http://login.example.com").Stderr, "must start with https://")
	e2e.Want(t, "a private issuer", run("validate", "http://keycloak:8080/realms/a").Code, 0)
}

func TestClaimsReachRowSecurity(t *testing.T) {
	t.Parallel()
	idp, db := newIssuer(t), testdb.Postgres15.New(t, shopScript, `
		ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY own ON orders USING (to_jsonb(tenant) <@ (current_setting('request.jwt.claims')::jsonb -> 'orgs'))`)
	s := e2e.HTTP(t, e2e.YAML(t, idp.config()+source(db)+`    session: {settings: {request.jwt.claims: ":claims"}}
agents:
  user: {claims: {sub: ann}, sources: {db: {}}}
`+agent("cron", "{db: {}}")))
	const notes = "SELECT string_agg(note, ',' ORDER BY id) AS notes FROM orders"
	e2e.Holds(t, query(s, idp.token(t, claims{"orgs": []int{8}}), notes).JSON, `"notes":"eight"`)
	e2e.Holds(t, query(s, idp.token(t, claims{"orgs": []int{7, 8}}), notes).JSON, `"notes":"seven,eight"`)
	query(s, "cron", notes).WantError(t, "forbidden.policy", "access token")
}

func TestAListClaimChoosesTheRows(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		idp := newIssuer(t)
		s := e2e.HTTP(t, e2e.YAML(t, idp.config()+source(e.New(t, shopScript))+`    queries:
      mine: {sql: "SELECT count(*) AS n FROM orders WHERE tenant IN (:orgs)", params: {orgs: {type: integer, list: true, attribute: orgs}}}
      one: {sql: "SELECT count(*) AS n FROM orders WHERE note <> :org", params: {org: {type: string, attribute: orgs}}}
agents:
  user:
    claims: {sub: ann}
    attributes: {orgs: {claim: orgs}}
    sources: {db: {policy: {rowFilters: {orders: "tenant IN (:orgs)"}}}}
`))
		for rows, orgs := range map[string]any{`"n":2`: []int{7, 8}, `"n":1`: 8, `"n":0`: []int{9}} {
			token := idp.token(t, claims{"orgs": orgs})
			e2e.Holds(t, query(s, token, "SELECT count(*) AS n FROM orders").Text, rows)
			e2e.Holds(t, call(s, token, "db_mine", nil).Text, rows)
		}
		call(s, idp.token(t, claims{"orgs": []int{7, 8}}), "db_one", nil).WantError(t, "forbidden.policy", "orgs")
	})
}
