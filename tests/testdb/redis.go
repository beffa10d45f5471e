package testdb

import (
	"fmt"
	"strconv"
)

type redisServer struct{}

func (redisServer) start(s *Server) error {
	return s.run("KILL", listening(s.Addr()),
		"--bind", "127.0.0.1", "--port", strconv.Itoa(s.Port), "--save", "", "--databases", "1024")
}

func (redisServer) create(db *DB) error {
	db.URL = fmt.Sprintf("redis://%s/%d", db.Server.Addr(), db.number)
	return nil
}

func (redisServer) drop(*DB) error { return nil }
