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

// A mongoShop has one order, and is reached through a proxy.
type mongoShop struct {
	*testdb.DB
	proxy *testdb.Proxy
}

const oneOrder = `"_id":7`

const withFailPoints = "--setParameter=enableTestCommands=1"

func newMongoShop(t *testing.T, db *testdb.DB) mongoShop {
	_, err := db.Mongo.Collection("orders").InsertOne(t.Context(), bson.D{{Key: "_id", Value: 7}})
	testdb.Require(t, err)
	return mongoShop{db, testdb.NewProxy(t, db.Server.Addr())}
}

func (m mongoShop) serve(t *testing.T, sourceKeys string) *gateway {
	text := fmt.Sprintf("sources: {db: {kind: mongo, url: %q, scopes: [tables:read, query:raw], %s}}\nagents:\n", m.URLThrough(m.proxy.Addr), sourceKeys)
	for _, id := range []string{"a", "b"} {
		text += fmt.Sprintf("  %s: {tokens: [{hash: %q}], sources: {db: {}}}\n", id, e2e.Hash(id))
	}
	g := serve(t, noLimit+text)
	e2e.Eventually(t, "the database answers", func() bool { return !g.find("a").IsError })
	return g
}

func (g *gateway) find(token string) answer {
	return g.call(token, "db_find", e2e.Args{"collection": "orders"})
}

func (g *gateway) aggregate(token string) answer {
	return g.call(token, "db_aggregate", e2e.Args{"collection": "orders", "pipeline": []any{e2e.Args{"$limit": 1}}})
}

// delayAggregates has the server sit on each aggregation of the orders from now on. It returns how many it has delayed so far.
func (m mongoShop) delayAggregates(t *testing.T, delay time.Duration) int {
	data := bson.M{"failCommands": bson.A{"aggregate"}, "namespace": m.Name + ".orders", "blockConnection": true, "blockTimeMS": delay.Milliseconds()}
	command := bson.D{{Key: "configureFailPoint", Value: "failCommand"}, {Key: "mode", Value: "alwaysOn"}, {Key: "data", Value: data}}
	var delayed struct{ Count int }
	testdb.Require(t, m.Mongo.Client().Database("admin").RunCommand(t.Context(), command).Decode(&delayed))
	return delayed.Count
}

func TestMongoDBsDeadPeersAreNoticed(t *testing.T) {
	t.Parallel()
	m := newMongoShop(t, testdb.MongoDB.New(t))
	g := m.serve(t, patient)
	m.proxy.Forget()
	promptly(t, "a find on a connection that was just used", func() { e2e.Holds(t, g.find("a").Text, oneOrder) })
	m.proxy.Forget()
	time.Sleep(1500 * time.Millisecond)
	promptly(t, "a find on an idle connection", func() { e2e.Holds(t, g.find("a").Text, oneOrder) })

	hasty := m.serve(t, timeout(2*time.Second))
	e2e.Holds(t, g.find("a").Text, oneOrder)
	m.proxy.Freeze()
	soon := together(1, func() answer { return hasty.find("a") })
	promptly(t, "the refusal", func() { g.find("a").WantError(t, "unavailable") })
	(<-soon).WantError(t, "unavailable")
}

func TestASlowAggregationIsNotTakenForADeadPeer(t *testing.T) {
	t.Parallel()
	m := newMongoShop(t, testdb.MongoDB.Private(t, withFailPoints).New(t))
	g := m.serve(t, patient)
	m.delayAggregates(t, 5*time.Second)
	e2e.Holds(t, g.aggregate("a").Text, oneOrder)
	e2e.Want(t, "tries", m.delayAggregates(t, 0), 1)
}
