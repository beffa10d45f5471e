package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

const shelfSize = 200

// newTracks makes a database of tracks, 200 to a shelf, and the albums that they are on.
func newTracks(count int) (*testdb.DB, error) {
	db, err := newDatabase(testdb.MongoDB)
	if err != nil {
		return nil, err
	}
	tracks, albums := make([]bson.D, count), make([]bson.D, count/10)
	for i := range tracks {
		tracks[i] = bson.D{
			{Key: "_id", Value: i + 1}, {Key: "name", Value: fmt.Sprint("Track number ", i)}, {Key: "album", Value: i / 10},
			{Key: "shelf", Value: i / shelfSize}, {Key: "composer", Value: "Ada Quill and the Example Band"}, {Key: "bytes", Value: 5_000_000 + i},
			{Key: "added", Value: time.Unix(1_700_000_000+int64(i), 0)}, {Key: "tags", Value: bson.A{"rock", "live"}},
			{Key: "price", Value: bson.D{{Key: "amount", Value: 0.99}, {Key: "cost", Value: 0.4}}}, {Key: "secret", Value: "hidden"},
		}
		albums[i/10] = bson.D{{Key: "_id", Value: i / 10}, {Key: "title", Value: fmt.Sprint("Album ", i/10)}, {Key: "secret", Value: "hidden"}}
	}
	ctx := context.Background()
	if _, err := db.Mongo.Collection("tracks").InsertMany(ctx, tracks); err != nil {
		return nil, err
	}
	if _, err := db.Mongo.Collection("albums").InsertMany(ctx, albums); err != nil {
		return nil, err
	}
	_, err = db.Mongo.Collection("tracks").Indexes().CreateOne(ctx, mongo.IndexModel{Keys: bson.D{{Key: "shelf", Value: 1}}})
	return db, err
}

// overTracks denies one field at any depth, which is the costlier kind of rule, and one by its path.
func (b *bench) overTracks(db *testdb.DB) server {
	return b.ours(gatewayConfig(sqlSource(db, object{"denyColumns": []string{"*.secret", "tracks.price.cost"}}), nil))
}

func mongoPeer(db *testdb.DB) (server, error) {
	modules, err := install("mongodb", "mongodb-mcp-server@3.0.4")
	if err != nil {
		return server{}, err
	}
	program, err := node()
	return server{
		command: []string{program, filepath.Join(modules, "mongodb-mcp-server/dist/esm/index.js"), db.URL,
			"--telemetry", "disabled", "--disabledTools", "atlas,atlas-local,assistant", "--readOnly",
			"--loggers", "mcp", "--mcpClientLogLevel", "error", "--maxDocumentsPerQuery", "1000"},
		http: []string{"--transport", "http", "--httpHost", "127.0.0.1", "--httpResponseType", "json", "--httpPort"},
	}, err
}

func compareMongo(b *bench) error {
	db, err := newTracks(keys)
	if err != nil {
		return err
	}
	out := table{
		heading: "## Beside mongodb-mcp-server\n\nmcpolyglot denies two fields, redacts, wraps and writes its audit file. No filter repeats.",
		columns: append([]string{"cell", "server"}, figureColumns...),
	}
	var contests []contest
	for _, q := range []struct {
		filter    string
		documents int
	}{{`"_id":{n}`, 1}, {`"shelf":3`, shelfSize}} {
		args := fmt.Sprintf(`"collection":"tracks","filter":{%s,"bytes":{"$ne":-{u}}},"limit":%d`, q.filter, q.documents)
		for _, overHTTP := range []bool{false, true} {
			c := contest{cell: fmt.Sprintf("mongo/find-%d/%s", q.documents, transportName(overHTTP))}
			if !b.wants(c.cell) {
				continue
			}
			if f, err := b.overTracks(db).measure(workload{tool: "db_find", args: "{" + args + "}", want: "composer", times: q.documents}, overHTTP, b.Duration); b.succeeded(c.cell, err) {
				c.ours = &f
				out.row(append([]string{c.cell, "mcpolyglot"}, f.cells()...)...)
			}
			peer, err := mongoPeer(db)
			if err != nil {
				return err
			}
			w := workload{tool: "find", args: `{"connectionId":"preconfigured","database":"` + db.Name + `",` + args + "}", want: "composer", times: q.documents}
			if f, err := peer.measure(w, overHTTP, b.Duration); b.succeeded(c.cell+" on mongodb-mcp-server", err) {
				c.peers = append(c.peers, f)
				out.row(append([]string{c.cell, "mongodb-mcp-server"}, f.cells()...)...)
			}
			contests = append(contests, c)
		}
	}
	printRatios("mcpolyglot", contests)
	return nil
}

// onTracks is a feature whose size is the number of tracks.
func onTracks(name, verb, args, want string) feature {
	return feature{name: name, small: keys, unit: "documents", prepare: func(b *bench, size int) (server, workload, error) {
		db, err := newTracks(size)
		if err != nil {
			return server{}, workload{}, err
		}
		return b.overTracks(db), workload{tool: "db_" + verb, args: "{" + args + "}", want: want}, nil
	}}
}

var mongoFeatures = []feature{
	onTracks("mongo-sort", "find", `"collection":"tracks","filter":{"bytes":{"$ne":-{u}}},"sort":{"shelf":-1},"limit":5`, "composer"),
	onTracks("mongo-group", "aggregate", `"collection":"tracks","pipeline":[{"$group":{"_id":"$shelf","total":{"$sum":"$bytes"}}}]`, "total"),
	onTracks("mongo-lookup", "aggregate", `"collection":"tracks","pipeline":[{"$match":{"_id":{"$gte":{n}}}},{"$limit":20},`+
		`{"$lookup":{"from":"albums","localField":"album","foreignField":"_id","as":"on"}}]`, "title"),
	onTracks("mongo-listing", "list_collections", "", "composer"),
}
