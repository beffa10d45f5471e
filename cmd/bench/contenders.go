package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A contender is a server that answers free SQL.
type contender struct {
	name, tool string
	// pkg is a peer's npm package, which is installed under the contender's name.
	pkg   string
	setUp func(b *bench, db *testdb.DB, installed string) (server, error)
	// lacks reports what it cannot serve.
	lacks func(e *testdb.Engine, overHTTP bool) bool
}

// tenantContender is the gateway with a row filter and a mask besides.
const tenantContender = "mcpolyglot-tenant"

// The gateway comes first.
var contenders = []contender{
	{name: "mcpolyglot", tool: "db_query", setUp: func(b *bench, db *testdb.DB, _ string) (server, error) {
		return b.ours(gatewayConfig(sqlSource(db, storePolicy), nil)), nil
	}},
	{name: tenantContender, tool: "db_query", setUp: func(b *bench, db *testdb.DB, _ string) (server, error) {
		return b.asTenant(sqlSource(db, object{}), tenantPolicy), nil
	}},
	{name: "toolbox", tool: "query", pkg: "@toolbox-sdk/server@1.12.0", setUp: toolbox},
	{name: "dbhub", tool: "execute_sql", pkg: "@bytebase/dbhub@1.4.0", setUp: dbhub},
	{name: "dbhub2", tool: "execute_sql", pkg: "@bytebase/dbhub@2.1.0", setUp: dbhub},
	// Its HTTP transport does not work, and its SQLite driver needs an install script, which is never run.
	{name: "original", tool: "db.query", pkg: "@mcpolyglot/cli@0.1.0", setUp: original,
		lacks: func(e *testdb.Engine, overHTTP bool) bool { return overHTTP || e == testdb.SQLite }},
}

func (c contender) server(b *bench, db *testdb.DB) (server, error) {
	if c.pkg == "" {
		return c.setUp(b, db, "")
	}
	installed, err := install(c.name, c.pkg)
	if err != nil {
		return server{}, err
	}
	return c.setUp(b, db, installed)
}

var node = sync.OnceValues(func() (string, error) { return testdb.Find("node/bin/node", "node") })

// install fetches an npm package into a folder of its own, once, and returns that folder's node_modules.
func install(name, pkg string) (string, error) {
	dir := filepath.Join(testdb.CacheDir(), "peers", name+pkg[strings.LastIndex(pkg, "@"):])
	modules, done := filepath.Join(dir, "node_modules"), filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return modules, nil
	}
	program, err := node()
	if err != nil {
		return "", err
	}
	log.Printf("installing %s into %s", pkg, dir)
	npm := exec.Command(filepath.Join(filepath.Dir(program), "npm"), "install", "--prefix", dir,
		"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", pkg)
	npm.Env = append(os.Environ(), "PATH="+filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	if out, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm: %w\n%s", err, out)
	}
	return modules, os.WriteFile(done, nil, 0o644)
}

// toolbox exports telemetry only when asked to.
func toolbox(_ *bench, db *testdb.DB, modules string) (server, error) {
	dialect := db.Engine.Dialect
	source := object{"kind": dialect, "database": db.URL}
	if db.Engine != testdb.SQLite {
		source = object{"kind": dialect, "host": "127.0.0.1", "port": fmt.Sprint(db.Server.Port), "database": db.Name, "user": db.Name, "password": testdb.Password}
	}
	config := object{
		"sources": object{"db": source},
		"tools":   object{"query": object{"kind": dialect + "-execute-sql", "source": "db", "description": "Runs SQL."}},
	}
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return server{
		files: map[string]string{"tools.yaml": toJSON(config)},
		command: []string{filepath.Join(modules, "@toolbox-sdk", "server-"+platform, "bin", "toolbox"),
			"--config", "tools.yaml", "--disable-version-check", "--disable-reload", "--log-level", "error"},
		stdio: []string{"--stdio"},
		http:  []string{"--address", "127.0.0.1", "--port"},
	}, nil
}

func dbhub(_ *bench, db *testdb.DB, modules string) (server, error) {
	program, err := node()
	dsn := db.URL
	if db.Engine == testdb.SQLite {
		dsn = "sqlite://" + db.URL
	}
	config := fmt.Sprintf("[[sources]]\nid = \"db\"\ndsn = %q\n[[tools]]\nname = \"execute_sql\"\nsource = \"db\"\nreadonly = true\n", dsn)
	return server{
		files:   map[string]string{"dbhub.toml": config},
		command: []string{program, filepath.Join(modules, "@bytebase/dbhub/dist/index.js"), "--config", "dbhub.toml"},
		stdio:   []string{"--transport", "stdio"},
		http:    []string{"--transport", "http", "--host", "127.0.0.1", "--port"},
	}, err
}

func original(_ *bench, db *testdb.DB, modules string) (server, error) {
	program, err := node()
	source := sqlSource(db, nil)
	source["id"] = "db"
	config := object{"sources": []object{source}, "rateLimit": unthrottled, "audit": object{"path": "audit.log"}}
	return server{
		files:   map[string]string{"config.json": toJSON(config)},
		command: []string{program, filepath.Join(modules, "@mcpolyglot/cli/dist/bin.js"), "serve", "-c", "config.json"},
	}, err
}
