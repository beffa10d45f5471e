// Package mongo serves a MongoDB database, read-only and under a policy.
package mongo

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

type connector struct {
	*server
	descriptions map[string]string // by collection, or collection.path
	log          zerolog.Logger
	masks        *mask.Key

	pools     sync.Map // an agent's id, or "" for the source's own, to *pool
	connected sync.Once

	catalogs   cache[struct{}, *catalog]
	indexLists cache[string, indexes]
	samples    cache[string, *sample]
	evidence   cache[probe, evidence]
	bareFields cache[string, bareField]

	// locked holds each collection's fields, in a connector that answers from a lock.
	locked map[string]*sample
}

// New makes the connector of a MongoDB source.
func New(src *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	server, err := newServer(src)
	if err != nil {
		return nil, err
	}
	return &connector{server: server, descriptions: descriptionsOf(src), log: log, masks: mask.New(src.Key)}, nil
}

func (c *connector) Close() {
	for _, p := range c.pools.Range {
		p.(*pool).closeIfUnused()
	}
	c.Route.Close()
}

func (c *connector) poolOf(g *schema.Grant) *pool {
	key, fresh := "", &pool{server: c.server}
	if g.OwnPool() {
		key, fresh.idle = g.Agent, cmp.Or(c.source.Pool.IdleTimeout, 30*time.Second)
	}
	p, _ := c.pools.LoadOrStore(key, fresh)
	return p.(*pool)
}

// use runs work in a session that has a recent catalog. Work starts again if the password had run out, or the connection was lost.
func (c *connector) use(ctx context.Context, g *schema.Grant, p *pool, work func(*session) error) error {
	for retried := false; ; retried = true {
		s := &session{connector: c, grant: g, started: time.Now(), unwatched: retried}
		err := s.runOn(ctx, p, work)
		if !p.retireIfUseless(s.client, err) || retried {
			return s.explain(s.blameSilence(err))
		}
	}
}

func (s *session) runOn(ctx context.Context, p *pool, work func(*session) error) (err error) {
	if s.client, err = p.acquire(ctx); err != nil {
		return err
	}
	defer p.release()
	if p.wasIdle() {
		s.shedDeadConnections(ctx)
	}
	if err = s.loadCatalog(ctx, time.Time{}); err != nil {
		return err
	}
	s.connected.Do(func() { s.log.Info().Str("id", s.source.ID).Str("db", s.database).Msg("connector.mongo.connected") })
	return work(s)
}

const extendedJSON = `Values are Extended JSON, in and out: {"$oid": "…"}, {"$date": "2026-01-31T12:00:00Z"}, {"$numberLong": "…"}, {"$numberDecimal": "…"}.`

func (c *connector) Tools(g *schema.Grant) []*connectors.Tool {
	p := c.poolOf(g)
	run := func(verb func(*session, context.Context, *connectors.Call) error) func(context.Context, *connectors.Call) error {
		return func(ctx context.Context, call *connectors.Call) error {
			if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > g.Timeout() {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, g.Timeout())
				defer cancel()
			}
			start := call.Out.Position()
			return c.use(ctx, g, p, func(s *session) error {
				call.Out.Rewind(start)
				s.attributes, s.stopwatch = call.Attributes, call.Stopwatch
				if err := s.checkPolicy(ctx); err != nil {
					return err
				}
				return verb(s, ctx, call)
			})
		}
	}
	collection := connectors.Param{Name: "collection", Required: true, Description: "The collection's exact name."}
	return []*connectors.Tool{{
		Verb:        "list_collections",
		Description: "List the MongoDB collections and views, with the fields seen in a sample of their documents.",
		Scopes:      schema.SchemaRead,
		Run:         run((*session).listCollections),
	}, {
		Verb:        "describe_collection",
		Description: "Show the fields and types seen in a sample of one collection's documents.",
		Params:      []connectors.Param{{Name: "name", Required: true, Description: "The collection's name."}},
		Scopes:      schema.SchemaRead,
		Run:         run((*session).describeCollection),
	}, {
		Verb:        "find",
		Description: fmt.Sprintf("Find up to %d documents in a MongoDB collection. %s", g.RowCap(), extendedJSON),
		Params: []connectors.Param{
			collection,
			{Name: "filter", Type: connectors.Object, Description: `A query document, such as {"total": {"$gt": 100}}.`},
			{Name: "projection", Type: connectors.Object, Description: "Fields to keep (1) or to leave out (0)."},
			{Name: "sort", Type: connectors.Object, Description: "Fields to sort by: 1 ascending, -1 descending."},
			{Name: "skip", Type: connectors.Integer, Min: "0", Max: "1000000000", Description: "Documents to pass over. Use it with a sort."},
			connectors.LimitFor(g),
		},
		Scopes: schema.TablesRead,
		Run:    run((*session).find),
	}, {
		Verb:        "aggregate",
		Description: fmt.Sprintf("Run a read-only aggregation pipeline, for up to %d documents. No JavaScript, $out or $merge. %s", g.RowCap(), extendedJSON),
		Params: []connectors.Param{
			collection,
			{Name: "pipeline", Type: connectors.Array, Items: connectors.Object, Required: true, Description: "The stages, in order."},
			connectors.LimitFor(g),
		},
		Scopes: schema.TablesRead | schema.QueryRaw,
		Run:    run((*session).aggregate),
	}}
}

func (s *session) find(ctx context.Context, call *connectors.Call) error {
	var given [3]bson.D
	for i, name := range []string{"filter", "sort", "projection"} {
		var err error
		if given[i], err = (parser{}).document(call.Args.JSON(name)); err != nil {
			return err
		}
	}
	filter, sort, projection := given[0], given[1], given[2]
	for _, key := range sort {
		if key.Value != int32(1) && key.Value != int32(-1) {
			return invalid("The sort of %.200q must be 1 or -1.", key.Key)
		}
	}
	if !onlyFlags(projection) {
		var c checker
		c.checkOperators(projection)
		return cmp.Or(c.err, invalid("A projection's values must be 0 or 1. To compute fields, use aggregate."))
	}
	var pipeline bson.A
	addIf := func(wanted bool, stage string, spec any) {
		if wanted {
			pipeline = append(pipeline, op(stage, spec))
		}
	}
	skip := call.Args.Int("skip")
	addIf(len(filter) > 0, "$match", filter)
	addIf(len(sort) > 0, "$sort", sort)
	addIf(skip > 0, "$skip", skip)
	addIf(true, "$limit", call.RowLimit(s.grant)+1)
	addIf(len(projection) > 0, "$project", projection)
	return s.reply(ctx, call, pipeline, true)
}

const maxStages = 500

func (s *session) aggregate(ctx context.Context, call *connectors.Call) error {
	parsed, err := parser{}.value(call.Args.JSON("pipeline"), place{})
	if err != nil {
		return err
	}
	pipeline := list(parsed)
	if len(pipeline) == 0 || len(pipeline) > maxStages {
		return invalid("The pipeline must have from 1 to %d stages.", maxStages)
	}
	return s.reply(ctx, call, append(pipeline, op("$limit", call.RowLimit(s.grant)+1)), false)
}

// adviceOnRest returns the notice of a truncated reply. A tiny reply has no room for one.
func adviceOnRest(w *connectors.Writer, isFind bool) string {
	switch {
	case w.Room() < connectors.TinyReply:
		return ""
	case isFind:
		return `,"notice":"More documents exist. For the rest, give a sort and skip; or filter, or project fewer fields."`
	}
	return `,"notice":"More documents exist. For the rest, add $sort and $skip; or $match, $group, or $project fewer fields."`
}

// reply writes the documents that fit. The pipeline gives one more than the limit, to tell whether more exist.
func (s *session) reply(ctx context.Context, call *connectors.Call, pipeline bson.A, isFind bool) error {
	w, limit, name := call.Out, call.RowLimit(s.grant), call.Args.String("collection")
	advice := adviceOnRest(w, isFind)
	closing := len(`],"truncated":false,"rowCount":10000}`) + len(advice)
	w.Raw(`{"documents":[`)
	start, count, truncated := w.Position(), 0, false
	err := s.run(ctx, query{
		collection: name, pipeline: pipeline, most: limit + 1, isFind: isFind,
		record: &call.Record, processor: call.Processor,
		begin: func() { w.Rewind(start); count, truncated = 0, false },
		visit: func(document bson.Raw, conceal policy.Position) bool {
			if truncated = count == limit; truncated {
				return false
			}
			before := w.Position()
			if count > 0 {
				w.Byte(',')
			}
			writeDocument(w, document, conceal, s.masks, true)
			if truncated = w.Room() < closing; truncated {
				w.Rewind(before)
				return false
			}
			count++
			return true
		},
	})
	if err != nil {
		return err
	}
	w.Raw(`],"truncated":`)
	w.Bool(truncated)
	if isFind {
		w.Raw(`,"rowCount":`)
		w.Int(int64(count))
	}
	if truncated && count == 0 {
		w.Raw(`,"notice":"The first document is too large. Ask for fewer fields."`)
	} else if truncated {
		w.Raw(advice)
	}
	w.Byte('}')
	call.Record.SetRows(count)
	call.Record.SetTruncated(truncated)
	return nil
}
