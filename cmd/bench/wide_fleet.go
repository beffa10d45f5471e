package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// In these, many tenants take turns, each seeing its own rows.
var fleetFeatures = []feature{
	{name: "agents", small: 100, unit: "agents", httpOnly: true, prepare: func(b *bench, size int) (server, workload, error) {
		return b.fleet(size, readOwnTicket, nil)
	}},
	{name: "redis-limits", small: 100, unit: "agents", httpOnly: true, prepare: func(b *bench, size int) (server, workload, error) {
		return b.fleetOnRedis(size, readOwnTicket)
	}},
	{name: "keyed-writes", small: 100, unit: "agents", httpOnly: true, prepare: func(b *bench, size int) (server, workload, error) {
		return b.fleet(size, keyedWrite, nil)
	}},
	{name: "redis-keyed-writes", small: 100, unit: "agents", httpOnly: true, prepare: func(b *bench, size int) (server, workload, error) {
		return b.fleetOnRedis(size, keyedWrite)
	}},
	{name: "oauth", small: 100, unit: "users", httpOnly: true, prepare: signedInUsers},
}

var (
	readOwnTicket = sqlCall("db_query", "SELECT * FROM tickets WHERE id >= {n} AND touched <> -{u} ORDER BY id LIMIT 1", `rowCount\":1`)
	keyedWrite    = workload{
		tool: "db_execute", want: `rowsAffected\":1`,
		args: toJSON(object{"sql": "UPDATE tickets SET touched = {u} WHERE id IN ({n}, {n} + 1)", "idempotencyKey": "key-{u}"}),
	}
)

// tenantConfig has a role that sees one tenant's tickets, on a pool that all agents share.
func tenantConfig(agents, more object) (object, error) {
	db, err := databaseFor(testdb.Postgres15, tickets(20_000))
	if err != nil {
		return nil, err
	}
	source := sqlSource(db, object{"tables": object{"tickets": "write"}, "denyColumns": []string{"tickets.secret"}})
	source["pool"] = object{"shared": true}
	config := gatewayConfig(source, more)
	config["agents"] = agents
	config["roles"] = object{"tenant": object{"sources": object{"db": object{"policy": object{
		"tables": object{"tickets": "write"}, "rowFilters": object{"tickets": "tenant_id = :tenant"},
	}}}}}
	return config, nil
}

func (b *bench) fleet(size int, w workload, more object) (server, workload, error) {
	agents := object{}
	for i := range size {
		name := fmt.Sprint("agent", i)
		agents[name] = object{"role": "tenant", "tokens": []object{{"hash": e2e.Hash(name)}}, "attributes": object{"tenant": i % 2}}
		w.tokens = append(w.tokens, name)
	}
	config, err := tenantConfig(agents, more)
	if err != nil {
		return server{}, w, err
	}
	config["transport"] = object{"kind": "http"}
	s := b.ours(config)
	s.token = w.tokens[0]
	return s, w, nil
}

func (b *bench) fleetOnRedis(size int, w workload) (server, workload, error) {
	store, err := newDatabase(testdb.Redis)
	if err != nil {
		return server{}, w, err
	}
	return b.fleet(size, w, object{"state": object{"url": store.URL}})
}

// signedInUsers gives each user a JWT from a local issuer, which lasts as long as the benchmark.
func signedInUsers(b *bench, size int) (server, workload, error) {
	w := readOwnTicket
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return server{}, w, err
	}
	encode := base64.RawURLEncoding.EncodeToString
	issuer := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		reply.Header().Set("Content-Type", "application/json")
		io.WriteString(reply, toJSON(object{"keys": []object{{"kty": "RSA", "alg": "RS256", "kid": "1", "n": encode(key.N.Bytes()), "e": "AQAB"}}}))
	}))
	for i := range size {
		claims := object{"iss": issuer.URL, "aud": "bench", "sub": fmt.Sprint("user", i), "exp": time.Now().Add(time.Hour).Unix(), "groups": "staff", "tid": i % 2}
		signed := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encode([]byte(toJSON(claims)))
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		if err != nil {
			return server{}, w, err
		}
		w.tokens = append(w.tokens, signed+"."+encode(signature))
	}

	config, err := tenantConfig(
		object{"staff": object{"role": "tenant", "claims": object{"groups": "staff"}, "attributes": object{"tenant": object{"claim": "tid"}}}},
		object{"transport": object{"kind": "http", "auth": object{"type": "oauth", "issuer": issuer.URL, "audience": "bench", "jwksUri": issuer.URL}}})
	if err != nil {
		return server{}, w, err
	}
	s := b.ours(config)
	s.token = w.tokens[0]
	return s, w, nil
}
