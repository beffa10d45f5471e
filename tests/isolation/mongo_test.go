//go:build linux

package isolation

import (
	"fmt"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestMongoDBsDeadPeersAreNoticed(t *testing.T) {
	t.Parallel()
	db := testdb.MongoDB.New(t)
	_, err := db.Mongo.Collection("orders").InsertOne(t.Context(), bson.D{{Key: "_id", Value: 7}})
	must(t, err)
	proxy := testdb.NewProxy(t, db.Server.Addr())
	serveWith := func(limit string) func() answer {
		g := serve(t, noLimit+fmt.Sprintf("transport: {kind: http, auth: {type: bearer, token: a}}\nsources: {db: {kind: mongo, url: %q, %s}}", db.URLThrough(proxy.Addr), limit))
		find := func() answer { return g.call("a", "db_find", e2e.Args{"collection": "orders"}) }
		e2e.Eventually(t, "the database answers", func() bool { return !find().IsError })
		return find
	}
	find := serveWith(patient)
	proxy.Forget()
	time.Sleep(1500 * time.Millisecond)
	promptly(t, "a find on a dropped connection", func() { holds(t, find().Text, `"_id":7`) })

	find = serveWith(timeout(2 * time.Second))
	proxy.Freeze()
	find().WantError(t, "unavailable")
}
