package testdb

import (
	"context"
	"os"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

type mongodb struct{}

func (mongodb) start(s *Server) error {
	if err := os.MkdirAll(s.dataDir(), 0o700); err != nil {
		return err
	}
	return s.run("TERM", listening(s.Addr()),
		"--dbpath", s.dataDir(), "--bind_ip", "127.0.0.1", "--port", strconv.Itoa(s.Port), "--nounixsocket", "--quiet",
		"--wiredTigerCacheSizeGB", "0.5", "--setParameter", "diagnosticDataCollectionEnabled=false")
}

func (mongodb) create(db *DB) error {
	db.URL = "mongodb://" + db.Server.Addr() + "/" + db.Name
	client, err := mongo.Connect(options.Client().ApplyURI(db.URL))
	if err != nil {
		return err
	}
	db.Mongo = client.Database(db.Name)
	return nil
}

func (mongodb) drop(db *DB) error {
	defer db.Mongo.Client().Disconnect(context.Background())
	if db.Server.process == nil {
		return nil
	}
	return db.Mongo.Drop(context.Background())
}
