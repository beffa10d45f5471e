package state

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"
)

// In Redis a record is a hash with an expiry. It is read, edited here, and saved only if it is still as it was read.

const versionScript = `
local fields = redis.call('HGETALL', KEYS[1])
local version = redis.sha1hex(cmsgpack.pack(fields))`

const readScript = versionScript + `
local time = redis.call('TIME')
return {version, time[1] * 1000 + math.floor(time[2] / 1000), redis.call('PTTL', KEYS[1]), fields}`

// saveField names the save that wrote a record, so that a save whose reply was lost can be repeated.
const saveField = "_save"

// saveScript takes the version that was read, the save's name, the expiry, and then the fields.
const saveScript = versionScript + `
if redis.call('HGET', KEYS[1], '` + saveField + `') == ARGV[2] then return 1 end
if version ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1])
if #ARGV > 3 then
  redis.call('HSET', KEYS[1], '` + saveField + `', ARGV[2], unpack(ARGV, 4))
  redis.call('PEXPIREAT', KEYS[1], ARGV[3])
end
return 1`

const scanScript = `return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)`

var (
	readRecord  = sync.OnceValue(func() *redis.Script { return redis.NewScript(1, readScript) })
	saveRecord  = sync.OnceValue(func() *redis.Script { return redis.NewScript(1, saveScript) })
	scanRecords = sync.OnceValue(func() *redis.Script { return redis.NewScript(0, scanScript) })
)

// mostTries is far more than the callers who can contend for one record: each try that fails is another's success.
const mostTries = 200

// Update implements Records.
func (s *Store) Update(key string, change func(*Record) bool) error {
	for try := range mostTries {
		record, version, err := s.read(key)
		if err != nil {
			return err
		}
		if !change(record) {
			return nil
		}
		args := redis.Args{Prefix + key, version, rand.Text(), record.Expires.UnixMilli()}.AddFlat(record.Fields)
		saved, err := redis.Bool(s.Run(saveRecord(), args...))
		if saved || err != nil {
			return err
		}
		time.Sleep(mathrand.N(time.Duration(try+1) * 100 * time.Microsecond))
	}
	return errors.New("a record kept changing while it was being saved")
}

func (s *Store) read(key string) (record *Record, version string, err error) {
	reply, err := redis.Values(s.Run(readRecord(), Prefix+key))
	if err != nil {
		return nil, "", err
	}
	var now, lifetime int64
	rest, err := redis.Scan(reply, &version, &now, &lifetime)
	if err != nil {
		return nil, "", err
	}
	fields, err := redis.StringMap(rest[0], nil)
	delete(fields, saveField)
	return &Record{Fields: fields, Now: time.UnixMilli(now), Expires: time.UnixMilli(now + lifetime)}, version, err
}

// Keys implements Records.
func (s *Store) Keys(prefix string) ([]string, error) {
	var keys []string
	for cursor := "0"; ; {
		reply, err := redis.Values(s.Run(scanRecords(), cursor, Prefix+prefix+"*"))
		if err != nil {
			return nil, err
		}
		var found []string
		if _, err := redis.Scan(reply, &cursor, &found); err != nil {
			return nil, err
		}
		for _, key := range found {
			keys = append(keys, strings.TrimPrefix(key, Prefix))
		}
		if cursor == "0" {
			slices.Sort(keys) // a scan may return a key twice
			return slices.Compact(keys), nil
		}
	}
}

// Flush implements Records. What Redis keeps through a power cut is up to its own settings.
func (s *Store) Flush() error { return nil }
