package testdb

import (
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"
)

type redisServer struct{}

func (redisServer) start(s *Server) error {
	return s.run("KILL", listening(s.Addr()),
		"--bind", "127.0.0.1", "--port", strconv.Itoa(s.Port), "--save", "", "--databases", "1024")
}

func (redisServer) create(db *DB) error {
	db.URL = fmt.Sprintf("redis://%s/%d", db.Server.Addr(), db.number)
	db.Redis = redis.NewClient(&redis.Options{Addr: db.Server.Addr(), DB: int(db.number)})
	return nil
}

func (redisServer) drop(db *DB) error { return db.Redis.Close() }
