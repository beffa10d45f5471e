package mongo

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A session is one call's use of the source.
type session struct {
	*connector
	grant      *schema.Grant
	attributes map[string]schema.Scalar
	client     *client
	catalog    *catalog
	started    time.Time
	stopwatch  *connectors.Stopwatch // may be nil
	// unwatched is for the run after a lost connection, so that a wrong guess costs a call only once.
	unwatched bool
}

// each runs a command that opens a cursor, and visits its documents until visit returns false.
// The driver sends ctx's deadline as maxTimeMS.
func (s *session) each(ctx context.Context, command bson.D, visit func(bson.Raw) (bool, error)) error {
	return s.onLine(ctx, func(ctx context.Context) error { return s.readCursor(ctx, command, visit) })
}

func (s *session) readCursor(ctx context.Context, command bson.D, visit func(bson.Raw) (bool, error)) error {
	opts := options.RunCmd()
	if preference := s.client.options.ReadPreference; preference != nil {
		opts.SetReadPreference(preference)
	}
	if concern := s.client.options.ReadConcern; concern != nil && concern.Level != "" && !strings.HasPrefix(command[0].Key, "list") {
		command = with(command, "readConcern", op("level", concern.Level))
	}
	db := s.client.Database(s.database)
	cursor, err := db.RunCommandCursor(ctx, command, opts)
	if ctx.Err() == nil && isTransient(err) {
		cursor, err = db.RunCommandCursor(ctx, command, opts)
	}
	if err != nil {
		return err
	}
	defer func() {
		if cursor.ID() != 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
		}
		_ = cursor.Close(ctx) // an abandoned cursor times out on the server
	}()
	for cursor.Next(ctx) {
		if more, err := visit(cursor.Current); err != nil || !more {
			return err
		}
	}
	return cursor.Err()
}

// aggregate is the command for a pipeline that gives up to most documents. One batch holds them and the cursor's end.
func aggregate(collection string, stages []bson.D, most int) bson.D {
	return doc("aggregate", collection, "pipeline", stages, "cursor", op("batchSize", most+1))
}

var findOptions = []bson.E{{Key: "$match", Value: "filter"}, {Key: "$sort", Value: "sort"}, {Key: "$limit", Value: "limit"}, {Key: "$project", Value: "projection"}}

// find is the find command for the same stages, or nil if there is none. It is faster, and alone knows $near.
func find(collection string, stages []bson.D, most int) bson.D {
	command := doc("find", collection, "batchSize", most+1)
	for _, option := range findOptions {
		if len(stages) > 0 && stages[0][0].Key == option.Key {
			command, stages = append(command, bson.E{Key: text(option.Value), Value: stages[0][0].Value}), stages[1:]
		}
	}
	if len(stages) > 0 {
		return nil
	}
	return command
}

// A query is a caller's pipeline, which gives no more than most documents.
type query struct {
	collection string
	pipeline   bson.A
	most       int
	isFind     bool
	record     *connectors.Record   // takes the collections and fields that it names
	processor  connectors.Processor // may be nil
	// begin is called before each attempt, to forget the documents of the last.
	begin func()
	visit func(document bson.Raw, conceal policy.Position) (more bool)
}

// run plans a query and runs it, again with a more careful plan whenever a tripwire says so.
func (s *session) run(ctx context.Context, q query) error {
	for try := (attempt{depth: firstDepth}); ; {
		p := &planner{attempt: try, ctx: ctx, session: s, record: q.record, turn: turn{processor: q.processor}}
		stages, pin := p.plan(q)
		if p.err != nil {
			return p.err
		}
		var command bson.D
		if q.isFind {
			if command = find(q.collection, stages, q.most); command == nil {
				stages = withGeoNear(stages)
			}
		}
		if command == nil {
			command = aggregate(q.collection, stages, q.most)
		}
		if pin != nil {
			command = append(command, bson.E{Key: "collectionUUID", Value: *pin})
		}
		if s.grant.Agent != "" {
			command = append(command, bson.E{Key: "comment", Value: connectors.ActivityName("mcpolyglot", s.grant.Agent)})
		}
		q.begin()
		err := s.each(ctx, command, func(raw bson.Raw) (bool, error) { return q.visit(raw, p.conceal), nil })
		switch {
		case pin != nil && refusesPin(err):
			try.unpinned = true
		case orderedByDocument.tripped(err) && !try.documentKeys:
			try.documentKeys = true
		case nestedTooDeep.tripped(err) && try.depth < maxDepth:
			try.depth = 2*try.depth + 1
		case nestedTooDeep.tripped(err):
			return refuse("A document is nested more than %d levels deep, and the policy cannot be applied to it within a pipeline. Use find, or $project the fields that you need first.", maxDepth)
		case joinedByDocument.tripped(err):
			return refuse("Under this policy a join's key cannot be a whole document. Join on one of its fields, or use let and $expr.")
		case p.fallible && isQueryError(err):
			return invalid("The server could not run the query. Its reason is withheld, since it could quote a document that a row filter hides.")
		default:
			return err
		}
	}
}

// The server's error codes.
const (
	unauthorized         = 13
	authenticationFailed = 18
	namespaceNotFound    = 26
	uuidMismatch         = 361
)

// transient codes say that the server was stopping or stepping down.
var transient = []int{6, 7, 89, 91, 189, 9001, 10107, 11600, 11602, 13435, 13436}

func hasCode(err error, code int) bool {
	failed, ok := errors.AsType[driver.CommandError](err)
	return ok && int(failed.Code) == code
}

func isTransient(err error) bool {
	// The pool is cleared, and fails those who wait on it, when another operation finds its connection dropped.
	var cleared interface{ Retryable() bool }
	if errors.As(err, &cleared) && cleared.Retryable() {
		return true
	}
	return err != nil && (driver.IsNetworkError(err) || slices.ContainsFunc(transient, func(code int) bool { return hasCode(err, code) }))
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[topology.ServerSelectionError](err)
	return unreachable
}

func isTimeout(err error) bool { return err != nil && !isUnreachable(err) && driver.IsTimeout(err) }

// isQueryError reports whether the server ran a command and found fault with it.
func isQueryError(err error) bool {
	failed, ok := errors.AsType[driver.CommandError](err)
	return ok && failed.Code != 0 && failed.Code != authenticationFailed && !isTimeout(err) && !isTransient(err)
}

// refusesPin reports that a name leads to another collection now, or that the server does not know collectionUUID.
func refusesPin(err error) bool {
	return hasCode(err, uuidMismatch) || isQueryError(err) && strings.Contains(err.Error(), "collectionUUID")
}

func (t tripwire) tripped(err error) bool {
	return err != nil && isQueryError(err) && strings.Contains(err.Error(), string(t))
}

func messageOf(err error) string {
	if coded, ok := errors.AsType[*connectors.Error](err); ok {
		return coded.Message
	}
	return err.Error()
}

// explain turns a driver's error into one for the caller.
func (s *session) explain(err error) error {
	if _, coded := errors.AsType[*connectors.Error](err); coded || err == nil {
		return err
	}
	switch {
	case errors.Is(err, context.Canceled):
		return connectors.Errorf(connectors.Cancelled, "The call was cancelled.")
	case isTimeout(err):
		return connectors.Errorf(connectors.Timeout, "The query did not finish within %v. Narrow it with a filter on an indexed field.", s.grant.Timeout())
	case hasCode(err, unauthorized): // the server's text repeats the rewritten command
		return connectors.Errorf(strconv.Itoa(unauthorized), "The source's account is not authorized for this in the database %q.", s.database)
	case isQueryError(err):
		// What precedes the cause describes the plan, which is not the caller's.
		failed, _ := errors.AsType[driver.CommandError](err)
		causes := strings.Split(failed.Message, " :: caused by :: ")
		cause := causes[len(causes)-1]
		if strings.Contains(cause, "Tree: ") {
			cause = "No index can serve this query: $text needs a text index, and $near and $geoNear a geospatial one."
		}
		return connectors.Errorf(strconv.Itoa(int(failed.Code)), "%.1000s", cause)
	}
	return connectors.Errorf(connectors.Unavailable, "The source %q cannot be reached: %s", s.source.ID, s.server.describe(err, s.client.options))
}
