package sqlproof

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

var (
	firstSeed = flag.Uint64("twins.seed", 1, "the first world of TestTwins")
	worlds    = flag.Uint64("twins.worlds", 4, "how many schemas and policies TestTwins generates for each engine")
	shapes    = flag.Uint64("twins.statements", 120, "how many different statements it generates in each")
)

// maxVariants is more repeats than Postgres waits before it settles on a generic plan.
const maxVariants = 8

// A trial runs generated statements on one world's three databases.
type trial struct {
	*world
	twins     [2]twin
	others    []gateway // the poisoned twin, as agents who see more or something else
	reference *testdb.DB

	answered, withRows, written, refused, invalid, faults int
}

// TestTwins holds the guard to its promise. Two databases that differ only in what is hidden give the same reply
// to every statement, and an answer is what a third database gives, from which the hidden parts are really removed.
func TestTwins(t *testing.T) {
	onEvery(t, testdb.SQL, func(t *testing.T, e *testdb.Engine) {
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newTrial(t, e, seed).run(t) })
		}
	})
}

func newTrial(t *testing.T, e *testdb.Engine, seed uint64) *trial {
	tr := &trial{world: newWorld(seed)}
	tr.reference = e.New(t, tr.script(stripped))
	for _, ed := range []edition{poisoned, harmless} {
		db := e.New(t, tr.script(ed))
		if seed%3 == 0 { // statistics change the plans
			db.Exec(t, pick(e, "ANALYZE", "ANALYZE TABLE customers, orders, products, payroll", "ANALYZE"))
		}
		server := e2e.HTTP(t, e2e.JSON(t, tr.config(db)))
		tr.twins[ed] = twin{gateway{server.Connect(t, "subject")}, db, poisonText}
		if ed == poisoned {
			tr.others = []gateway{{server.Connect(t, "neighbour")}, {server.Connect(t, "owner")}}
		}
	}
	return tr
}

func (tr *trial) run(t *testing.T) {
	for shape := uint64(0); shape < *shapes && tr.faults < 3; shape++ {
		variants := []uint64{maxVariants, 1, 2, 1, 1, 2, 1, 1, 2, 1}[shape%10]
		for variant := range variants {
			s := generate(tr.world, tr.reference.Engine, shape, variant)
			if s.target == nil && shape%4 == 0 { // whatever that leaves in a cache must not serve the subject
				tr.others[variant%2].query(t, s.sql, s.params...)
			}
			fault := tr.check(t, s)
			if fault == "" {
				continue
			}
			t.Errorf("statement %d: %s\nparams: %v\n%.1500s", shape, s.sql+s.ending, s.params, fault)
			if tr.faults++; s.target != nil { // the databases may have drifted apart
				tr.faults += 3
			}
			break
		}
	}
	t.Logf("%d answered (%d with rows), %d written, %d refused, %d invalid", tr.answered, tr.withRows, tr.written, tr.refused, tr.invalid)
	if t.Failed() {
		layers, _ := json.Marshal(tr.layers)
		t.Logf("guardrails, source, role, agent: %s", layers)
	} else if tr.withRows < tr.answered/3 || tr.written == 0 || tr.refused == 0 || tr.invalid > tr.answered/10 {
		t.Error("too few statements tested anything")
	}
}

// check runs a statement everywhere, and describes the first thing that is wrong.
func (tr *trial) check(t *testing.T, s statement) (fault string) {
	tool := "query"
	if s.target != nil {
		tool = "execute"
	}
	var replies [2]e2e.Reply
	var texts [2]string
	for i, tw := range tr.twins {
		replies[i] = tw.run(t, tool, s.sql+s.ending, s.params...)
		if texts[i] = anonymous(replies[i].Text, tw.db); s.target == nil && !replies[i].IsError {
			table := replies[i].Table(t)
			texts[i] = fmt.Sprint(table.Columns, table.Truncated, s.comparable(table.Text()))
		}
	}
	reply := replies[poisoned]
	switch {
	case strings.Contains(reply.Text, poisonText):
		return "the reply shows hidden data: " + reply.Text
	case texts[0] != texts[1]:
		return fmt.Sprintf("the twins reply differently:\n%.700s\n%.700s", texts[0], texts[1])
	case reply.Code == "internal_error" || reply.Code == "unavailable":
		return reply.Text
	case reply.IsError && s.doubtful:
		tr.refused++
	case reply.IsError && tr.valid(t, s):
		return "an ordinary statement was not answered: " + reply.Text
	case reply.IsError:
		tr.invalid++
	case s.target == nil:
		return tr.checkAnswer(s, reply.Table(t))
	default:
		fault = tr.checkWrite(s, reply.Table(t).RowsAffected)
	}
	if fault == "" && s.target != nil {
		fault = tr.checkStored(t, s.target)
	}
	return fault
}

func (s statement) comparable(rows [][]string) string {
	if !s.ordered {
		rows = sorted(rows)
	}
	return flatten(rows)
}

// valid reports whether the reference database accepts a statement.
func (tr *trial) valid(t *testing.T, s statement) bool {
	tx, err := tr.reference.SQL.Begin()
	testdb.Require(t, err)
	defer tx.Rollback()
	if _, err = testdb.TextRows(tx.Query(s.sql, s.params...)); err != nil {
		t.Logf("the database rejects a generated statement: %v", err)
	}
	return err == nil
}

func (tr *trial) checkAnswer(s statement, got e2e.Table) string {
	want, err := testdb.TextRows(tr.reference.SQL.Query(s.sql, s.params...))
	if tr.answered++; len(want) > 0 {
		tr.withRows++
	}
	switch {
	case err != nil && !s.doubtful: // it names nothing hidden, and the rewrite got round a fault of the server's
		tr.invalid++
	case err != nil:
		return fmt.Sprintf("it was answered, but without the hidden parts it fails: %v", err)
	case got.Truncated && len(want) > got.RowCount:
	case s.comparable(got.Text()) != s.comparable(want):
		return fmt.Sprintf("the answer is wrong:\n got %.700s\nwant %.700s", s.comparable(got.Text()), s.comparable(want))
	}
	return ""
}

func (tr *trial) checkWrite(s statement, got int) string {
	tr.written++
	result, err := tr.reference.SQL.Exec(s.sql, s.params...)
	if err != nil {
		return fmt.Sprintf("it was written, but without the hidden parts it fails: %v", err)
	}
	if want, _ := result.RowsAffected(); int(want) != got {
		return fmt.Sprintf("it affected %d rows, not %d", got, want)
	}
	return ""
}

// checkStored checks that each twin's visible data equals the reference's, and that its hidden data is as it was made.
func (tr *trial) checkStored(t *testing.T, target *table) string {
	var want [][]string
	if !target.hidden {
		want = tr.reference.Rows(t, "SELECT * FROM "+target.name+" ORDER BY id")
	}
	for ed, tw := range tr.twins {
		made := tr.rows(target, edition(ed))
		var shown, hidden [][]string
		for _, row := range tw.db.Rows(t, "SELECT * FROM "+target.name+" ORDER BY id") {
			if !target.shows(row) {
				hidden = append(hidden, row)
				continue
			}
			shown = append(shown, target.visiblePart(row))
			original := slices.Repeat([]string{testdb.Null}, len(row))
			if i := slices.IndexFunc(made, func(m []string) bool { return m[0] == row[0] }); i >= 0 {
				original = made[i]
			}
			for i, c := range target.columns {
				if c.visibility != visible && row[i] != original[i] {
					return fmt.Sprintf("it changed the hidden column %s in %q", c.name, row)
				}
			}
		}
		if before := slices.DeleteFunc(made, target.shows); flatten(hidden) != flatten(before) {
			return fmt.Sprintf("it changed the hidden rows:\n now %s\nwere %s", flatten(hidden), flatten(before))
		}
		if flatten(shown) != flatten(want) {
			return fmt.Sprintf("it left the wrong data:\n got %s\nwant %s", flatten(shown), flatten(want))
		}
	}
	return ""
}
