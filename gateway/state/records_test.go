package state

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileAt(t *testing.T, path string) *File {
	file := NewFile(func() (string, error) { return path, nil })
	t.Cleanup(func() { file.Close() })
	return file
}

// eachStore gives a test a way to open the same store any number of times, as processes do.
func eachStore(t *testing.T, test func(t *testing.T, open func() Records)) {
	t.Run("file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "new folder", "state?.db")
		test(t, func() Records { return fileAt(t, path) })
	})
	t.Run("redis", func(t *testing.T) {
		url := schema.NewSecret(testdb.Redis.Private(t).New(t).URL)
		test(t, func() Records {
			store, err := Open(url)
			check(t, err)
			t.Cleanup(func() { store.Close() })
			return store
		})
	})
}

func field(t *testing.T, records Records, key, name string) string {
	t.Helper()
	record, err := Read(records, key)
	check(t, err)
	return record.Fields[name]
}

func TestRecords(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Records) {
		one, other, later := open(), open(), time.Now().Add(time.Hour)
		odd := "\x00\xff" + strings.Repeat("é", 1<<20)
		check(t, Put(one, "a:1", map[string]string{"v": odd, "empty": ""}, later))
		check(t, Put(one, "a:2", map[string]string{"v": "brief"}, time.Now().Add(20*time.Millisecond)))
		check(t, Put(one, "a:3", map[string]string{"v": "removed"}, later))
		check(t, Put(one, "a:3", nil, later))
		check(t, Put(one, "ab:1", map[string]string{"v": "apart"}, later))
		check(t, one.Flush())
		check(t, other.Update("a:1", func(record *Record) bool {
			record.Fields["v"] = "not saved"
			return false
		}))
		time.Sleep(30 * time.Millisecond)

		record, err := Read(other, "a:1")
		check(t, err)
		if len(record.Fields) != 2 || record.Fields["v"] != odd || record.Expires.Sub(later).Abs() > time.Second {
			t.Errorf("a record came back with %d fields, %d bytes and the end %v", len(record.Fields), len(record.Fields["v"]), record.Expires)
		}
		if got := field(t, other, "a:2", "v") + field(t, other, "a:3", "v"); got != "" {
			t.Errorf("an expired or removed record holds %q", got)
		}
		if keys, err := other.Keys("a:"); !slices.Equal(keys, []string{"a:1"}) {
			t.Errorf("keys: %v, %v", keys, err)
		}
	})
}

func TestNoUpdateIsLost(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Records) {
		var running sync.WaitGroup
		for range 4 {
			records := open()
			for range 4 {
				running.Go(func() {
					for range 10 {
						err := records.Update("n", func(record *Record) bool {
							n, _ := strconv.Atoi(record.Fields["n"])
							record.Fields["n"], record.Expires = strconv.Itoa(n+1), record.Now.Add(time.Hour)
							return true
						})
						if err != nil {
							t.Error(err)
						}
					}
				})
			}
		}
		running.Wait()
		if n := field(t, open(), "n", "n"); n != "160" {
			t.Errorf("160 updates counted to %s", n)
		}
	})
}

func TestTheFileIsPrivateAndFollowsItsPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and keeps an open file")
	}
	path := filepath.Join(t.TempDir(), "state.db")
	check(t, os.WriteFile(path, nil, 0o644))
	server := fileAt(t, path)
	for _, value := range []string{"first", "second"} {
		check(t, Put(server, "k", map[string]string{"v": value}, time.Now().Add(time.Hour)))
		command := fileAt(t, path)
		if got := field(t, command, "k", "v"); got != value {
			t.Errorf("another process reads %q, not %q", got, value)
		}
		check(t, command.Close())
		for _, name := range []string{path, path + "-wal", path + "-shm"} {
			info, err := os.Stat(name)
			check(t, err)
			if info.Mode().Perm() != 0o600 {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
			check(t, os.Remove(name))
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for script, complaint := range map[string]string{
		"CREATE TABLE orders (id)":                 "another program's",
		createFormat + "; PRAGMA user_version = 2": "format 2",
		"": "not a database",
	} {
		path := filepath.Join(t.TempDir(), "state.db")
		if script == "" {
			check(t, os.WriteFile(path, []byte(strings.Repeat("notes\n", 100)), 0o644))
		} else {
			db, err := sqlite3.Open(path)
			check(t, err)
			check(t, db.Exec(script))
			check(t, db.Close())
		}
		before, _ := os.ReadFile(path)
		_, err := Read(fileAt(t, path), "k")
		if err == nil || !strings.Contains(err.Error(), complaint) || !strings.Contains(err.Error(), path) {
			t.Errorf("want %q and the path, got %v", complaint, err)
		}
		if after, _ := os.ReadFile(path); !slices.Equal(before, after) {
			t.Errorf("the file was changed, though it is %s", complaint)
		}
	}
}
