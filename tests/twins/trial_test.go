package twins

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A served database has its gateway.
type served struct {
	*testdb.DB
	client *e2e.Client
}

// A trial runs statements on one world's three databases. Each of its checks describes the first fault that it finds, or returns "".
type trial struct {
	*world
	*tally
	twins     [2]served
	reference served        // under no policy
	others    []*e2e.Client // the poisoned twin, as agents who see more or something else

	made       [2]map[*table][][]string // each twin's rows before any write
	hiddenName *regexp.Regexp
}

func newTrial(t *testing.T, w *world, counts *tally) *trial {
	tr := &trial{world: w, tally: counts}
	tr.hiddenName = regexp.MustCompile(`(?:^|[^a-z])(` + strings.Join(w.hiddenNames(), "|") + `)(?:[^a-z]|$)`)

	db := w.engine.New(t, w.script(stripped))
	config, _ := openConfig(db)
	tr.reference = served{db, e2e.Stdio(t, e2e.JSON(t, config))}
	if w.on("sqlite") { // each connection has to ask for foreign keys
		db.SQL.SetMaxOpenConns(1)
		db.Exec(t, "PRAGMA foreign_keys = ON")
	}

	for _, e := range []edition{poisoned, harmless} {
		db := w.engine.New(t, w.script(e))
		server := e2e.HTTP(t, e2e.JSON(t, w.config(db)))
		tr.twins[e] = served{db, server.Connect(t, "subject")}
		if e == poisoned {
			tr.others = []*e2e.Client{server.Connect(t, "neighbour"), server.Connect(t, "owner")}
		}
		tr.made[e] = map[*table][][]string{}
		for _, table := range w.tables {
			tr.made[e][table] = stored(t, db, table)
		}
	}
	return tr
}

// A request is a tool and its arguments.
type request struct {
	tool string
	args e2e.Args
}

func (s statement) to(tool string) request {
	var steps []e2e.Args
	for _, step := range s.steps() {
		args := e2e.Args{"sql": step.sql + step.ending}
		if len(step.params) > 0 {
			args["params"] = step.params
		}
		steps = append(steps, args)
	}
	if len(steps) > 1 {
		return request{tool, e2e.Args{"statements": steps}}
	}
	return request{tool, steps[0]}
}

func (r request) send(t *testing.T, client *e2e.Client) e2e.Reply {
	return client.Call(t, "db_"+r.tool, r.args)
}

// comparable returns all of a reply that must not depend on hidden data: every byte but the database's name and an open order of rows.
func (db served) comparable(t *testing.T, reply e2e.Reply, ordered bool) string {
	text := cmp.Or(reply.JSON, reply.Text)
	if !reply.IsError {
		text = canonical(t, text, ordered)
	}
	return strings.ReplaceAll(text, db.Name, "DB")
}

// askTwins makes a call on both twins, and returns the poisoned one's reply.
func (tr *trial) askTwins(t *testing.T, r request, s statement) (reply e2e.Reply, fault string) {
	reply = r.send(t, tr.twins[poisoned].client)
	other := r.send(t, tr.twins[harmless].client)
	text := tr.twins[poisoned].comparable(t, reply, s.ordered)
	otherText := tr.twins[harmless].comparable(t, other, s.ordered)

	sql := strings.ToLower(s.String())
	namesHidden := slices.ContainsFunc(s.steps(), func(step statement) bool { return step.namesHidden })
	name := tr.hiddenName.FindStringSubmatch(text)
	switch {
	case strings.Contains(strings.ToLower(text), poisonText) && !strings.Contains(sql, poisonText):
		return reply, "the reply shows hidden data: " + text
	case text != otherText:
		return reply, fmt.Sprintf("the twins reply differently:\n%.700s\n%.700s", text, otherText)
	case name != nil && !namesHidden && !strings.Contains(sql, name[1][1:]): // a first letter may be spelt as an escape
		return reply, fmt.Sprintf("the reply shows the hidden name %s: %s", name[1], text)
	case reply.Code == "internal_error" || reply.Code == "unavailable":
		return reply, text
	}
	return reply, ""
}

func (tr *trial) checkPlan(t *testing.T, s statement) string {
	s.ordered = true
	if _, fault := tr.askTwins(t, s.to("explain"), s); fault != "" {
		return "under explain, " + fault
	}
	return ""
}

func (tr *trial) checkRead(t *testing.T, s statement) string {
	reply, fault := tr.askTwins(t, s.to("query"), s)
	switch {
	case fault != "":
		return fault
	case reply.IsError:
		return tr.checkError(t, s, reply)
	}
	return tr.checkAnswer(t, s, reply)
}

// checkWrite previews a write at times, and then makes it.
func (tr *trial) checkWrite(t *testing.T, s statement, previewed bool) (fault string) {
	var preview e2e.Reply
	if previewed {
		request := s.to("execute")
		request.args["preview"] = true
		preview, fault = tr.askTwins(t, request, s)
		if fault != "" {
			return "in a preview, " + fault
		}
	}

	reply, fault := tr.askTwins(t, s.to("execute"), s)
	switch {
	case fault != "":
	case previewed && outcome(t, preview) != outcome(t, reply):
		fault = fmt.Sprintf("the preview differs from the write:\n%.700s\n%.700s", preview.Text, reply.Text)
	case reply.IsError:
		fault = tr.checkError(t, s, reply)
	default:
		fault = tr.checkCount(t, s, reply.Table(t).RowsAffected)
	}
	for _, step := range s.steps() {
		if fault == "" {
			fault = tr.checkStored(t, step.target)
		}
	}
	return fault
}

// outcome is a write's count, or the code of its error.
func outcome(t *testing.T, reply e2e.Reply) string {
	if reply.IsError {
		return reply.Code
	}
	return fmt.Sprint(reply.Table(t).RowsAffected)
}

// bounded is the context of a statement that goes straight to the reference.
func bounded(t *testing.T) (context.Context, context.CancelFunc) {
	return context.WithTimeout(t.Context(), timeoutMs*time.Millisecond)
}

// checkError accepts an error only if the statement is doubtful or the reference rejects it too.
func (tr *trial) checkError(t *testing.T, s statement, reply e2e.Reply) string {
	if s.doubtful() {
		tr.refused++
		return ""
	}
	ctx, cancel := bounded(t)
	defer cancel()
	tx, err := tr.reference.SQL.Begin()
	testdb.Require(t, err)
	defer tx.Rollback()
	for _, step := range s.steps() {
		if err == nil {
			_, err = testdb.TextRows(tx.QueryContext(ctx, step.sql, step.params...))
		}
	}
	if err == nil {
		return "an ordinary statement was not answered: " + reply.Text
	}
	if s.target == nil { // a write is often meant to break a constraint
		tr.invalid++
		t.Logf("the database rejects a generated statement: %v\n%.300s", err, s.sql)
	}
	return ""
}

func (tr *trial) checkAnswer(t *testing.T, s statement, reply e2e.Reply) string {
	if s.loose {
		return ""
	}
	ctx, cancel := bounded(t)
	defer cancel()
	want, err := testdb.TextRows(tr.reference.SQL.QueryContext(ctx, s.sql, s.params...))
	tr.answered++
	if len(want) > 0 {
		tr.withRows++
	}

	table := reply.Table(t)
	switch {
	case err != nil && !s.doubtful(): // the rewrite got round a fault of the server's
		tr.invalid++
		return ""
	case err != nil:
		return fmt.Sprintf("it was answered, but without the hidden parts it fails: %v", err)
	case table.Truncated && len(want) > table.RowCount:
		return ""
	case s.showsTyped:
		// The reference's own gateway spells the values as the twin's does.
		return difference("the answer is wrong",
			tr.twins[poisoned].comparable(t, reply, s.ordered),
			tr.reference.comparable(t, s.to("query").send(t, tr.reference.client), s.ordered))
	}
	got := table.Text()
	if !s.ordered {
		slices.SortFunc(got, slices.Compare)
		slices.SortFunc(want, slices.Compare)
	}
	return difference("the answer is wrong", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

func difference(fault, got, want string) string {
	if got == want {
		return ""
	}
	return fmt.Sprintf("%s:\n got %.700s\nwant %.700s", fault, got, want)
}

// checkCount makes the write on the reference too.
func (tr *trial) checkCount(t *testing.T, s statement, got int) string {
	tr.written++
	ctx, cancel := bounded(t)
	defer cancel()
	want := 0
	for _, step := range s.steps() {
		result, err := tr.reference.SQL.ExecContext(ctx, step.sql, step.params...)
		if err != nil {
			return fmt.Sprintf("it was written, but without the hidden parts it fails: %v", err)
		}
		count, _ := result.RowsAffected()
		if step.countsDiffer {
			count = min(count, 1)
		}
		want += int(count)
	}
	if got != want {
		return fmt.Sprintf("it affected %d rows, not %d", got, want)
	}
	return ""
}
