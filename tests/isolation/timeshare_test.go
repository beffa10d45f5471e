//go:build linux

package isolation

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A crowd is agent a's statements on Postgres. A lock keeps them slow for just as long as the test wants.
type crowd struct {
	*gateway
	db *testdb.DB
}

const crowdSize = 24

func newCrowd(t *testing.T, rateLimit string) crowd {
	db := testdb.Postgres15.New(t, shop, "CREATE TABLE gate (id int)")
	g := serve(t, rateLimit+config(db, db.URL, patient+"\n    pool: {max: "+strconv.Itoa(crowdSize)+"}"))
	g.wantServed(t, "a")
	return crowd{g, db}
}

// send leaves n statements waiting in the database until release.
func (c crowd) send(t *testing.T, n int) (answers <-chan answer, release func()) {
	release = hold(t, c.db, "LOCK TABLE gate")
	answers = together(n, func() answer { return c.query("a", "SELECT count(*) AS n FROM gate") })
	return answers, release
}

// wantAnswered sends n statements that are slow for this long.
func (c crowd) wantAnswered(t *testing.T, n int, slowFor time.Duration) {
	t.Helper()
	answers, release := c.send(t, n)
	awaitWaiters(t, c.db, n)
	time.Sleep(slowFor)
	release()
	for range n {
		e2e.Holds(t, (<-answers).Text, `[{"n":0}]`)
	}
}

// keepActive has agent b make calls until the test ends. Each must succeed.
func keepActive(t *testing.T, call func() answer) {
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for t.Context().Err() == nil {
			if got := call(); got.IsError {
				t.Errorf("the other caller got %s", got.Text)
			}
			time.Sleep(200 * time.Millisecond)
		}
	}()
}

func TestAHogIsHeldToItsShare(t *testing.T) {
	t.Parallel()
	c := newCrowd(t, noLimit)
	keepActive(t, func() answer { return c.query("b", countOrders) })
	answers, release := c.send(t, crowdSize)
	for range crowdSize - 1 {
		(<-answers).WantError(t, "rate_limited", "only 1 at once", "The limit lifts after")
	}
	c.query("a", countOrders).WantError(t, "rate_limited", "did not get its turn")
	release()
	e2e.Holds(t, (<-answers).Text, `[{"n":0}]`)
	inTurn := together(8, func() answer { return c.query("a", countOrders) })
	for range 8 {
		e2e.Holds(t, (<-inTurn).Text, twoOrders)
	}

	log, err := os.ReadFile(filepath.Join(filepath.Dir(c.config), "audit.log"))
	testdb.Require(t, err)
	e2e.Holds(t, string(log), "maxSlow")
}

func TestAHogOnMongoDBIsHeldToItsShare(t *testing.T) {
	t.Parallel()
	m := newMongoShop(t, testdb.MongoDB.Private(t, withFailPoints).New(t))
	g := m.serve(t, patient+", pool: {max: "+strconv.Itoa(crowdSize)+"}")
	keepActive(t, func() answer { return g.find("b") })
	m.delayAggregates(t, 50*time.Second)
	answers := together(crowdSize, func() answer { return g.aggregate("a") })
	for range crowdSize - 1 {
		(<-answers).WantError(t, "rate_limited", "only 1 at once")
	}
	m.proxy.Drop() // ends the last
}

func TestALoneCallerIsNotHeld(t *testing.T) {
	t.Parallel()
	newCrowd(t, noLimit).wantAnswered(t, crowdSize, 3*time.Second)
}

func TestSlowStatementsWithinTheShareAreNotHeld(t *testing.T) {
	t.Parallel()
	for name, trial := range map[string]struct {
		rateLimit string
		atOnce    int
	}{
		"a few":          {noLimit, 2},
		"a larger share": {"rateLimit: {defaultPerMinute: 10000, maxConcurrent: 100, maxSlow: 24}\n", crowdSize},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrowd(t, trial.rateLimit)
			keepActive(t, func() answer { return c.query("b", countOrders) })
			c.wantAnswered(t, trial.atOnce, 2500*time.Millisecond)
		})
	}
}
