package twins

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var (
	firstSeed = flag.Uint64("twins.seed", 1, "the first world")
	worlds    = flag.Uint64("twins.worlds", 4, "how many schemas and policies to generate for each engine")
	shapes    = flag.Uint64("twins.statements", 150, "how many different statements to generate in each")
	maxFaults = flag.Int("twins.faults", 3, "how many faults end a world")
	faultLog  = flag.String("twins.log", "", "a file that gets a line of JSON for each fault")
	oneQuery  = flag.String("twins.sql", "", "queries for TestOneQuery, parted by semicolons")
	basic     = flag.Bool("twins.basic", false, "leave out what the first release lacks: masks that show something, JSON keys, previews and transactions")
	showWorld = flag.Bool("twins.script", false, "print the script and the policy of a world that has a fault")
)

func TestTwins(t *testing.T) {
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		t.Parallel()
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { explore(t, newWorld(e, seed)) })
		}
	})
}

// variants says how often each shape is repeated with other literals, in turn. Repeats meet the caches.
var variants = []uint64{maxVariants, 1, 2, 1, 1, 2, 1, 1, 2, 1}

func explore(t *testing.T, w *world) {
	var counts tally
	tr := newTrial(t, w, &counts)
	faults := 0
	if fault := tr.checkCatalog(t); fault != "" {
		report(t, w, 0, statement{}, fault)
		faults++
	}
	for shape := uint64(0); shape < *shapes && faults < *maxFaults; shape++ {
		for variant := range variants[shape%uint64(len(variants))] {
			s := generate(w, shape, variant)
			fault := tr.check(t, s, shape, variant)
			if fault == "" {
				continue
			}
			report(t, w, shape, s, fault)
			faults++
			if s.target != nil { // the databases may have drifted apart
				tr = newTrial(t, w, &counts)
			}
			break
		}
	}

	t.Logf("%+v", counts)
	if faults == 0 && !counts.testedEnough() {
		t.Error("too few statements tested anything")
	}
	if faults > 0 && *showWorld {
		layers, _ := json.Marshal(w.layers)
		t.Logf("guardrails, source, role, agent: %s\n%s", layers, w.script(poisoned))
	}
}

// check makes the calls for one statement. Its number decides on the extra ones.
func (tr *trial) check(t *testing.T, s statement, shape, variant uint64) string {
	if s.target != nil {
		return tr.checkWrite(t, s, shape%2 == 0 && !*basic)
	}
	if shape%4 == 0 && !s.mayRunLong { // whatever that leaves in a cache must not serve the subject
		s.to("query").send(t, tr.others[variant%2])
	}
	fault := tr.checkRead(t, s)
	if fault == "" && shape%8 == 1 {
		return tr.checkPlan(t, s)
	}
	return fault
}

// TestOneQuery runs the query of -twins.sql in the first world, which helps to reduce a fault to a small case.
func TestOneQuery(t *testing.T) {
	if *oneQuery == "" {
		t.Skip("-twins.sql is not set")
	}
	testdb.Each(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		tr := newTrial(t, newWorld(e, *firstSeed), new(tally))
		for sql := range strings.SplitSeq(*oneQuery, ";") {
			if fault := tr.checkRead(t, statement{sql: sql}); fault != "" {
				t.Errorf("%s\n%s", sql, fault)
			}
		}
	})
}

// A tally counts what became of the statements. An invalid one is rejected by the reference too.
type tally struct{ answered, withRows, written, refused, invalid int }

func (c tally) testedEnough() bool {
	return c.withRows >= c.answered/3 && c.written > 0 && c.refused > 0 && c.invalid <= c.answered/8
}

func report(t *testing.T, w *world, shape uint64, s statement, fault string) {
	t.Errorf("statement %d: %s\n%.1500s", shape, s, fault)
	if *faultLog == "" {
		return
	}
	file, err := os.OpenFile(*faultLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	testdb.Require(t, err)
	defer file.Close()
	line := json.NewEncoder(file)
	line.SetEscapeHTML(false)
	testdb.Require(t, line.Encode(struct {
		Engine          string
		Seed, Statement uint64
		SQL, Fault      string
	}{w.engine.Name, w.seed, shape, s.String(), fault}))
}
