// Command bench measures the gateway from outside, beside other MCP database servers, and prints Markdown.
// It generates its data and starts its own databases. It needs Linux, whose /proc gives CPU time and memory.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// A suite prints one section of the report.
type suite struct {
	name string
	run  func(*bench) error
}

var suites = []suite{
	{"peers", comparePeers},
	{"masks", compareMasks},
	{"mongo", compareMongo},
	{"openapi", compareAPI},
	{"writes", timeWrites},
	{"analysts", compareFilters},
	{"wide", measureFeatures},
	{"commands", timeCommands},
}

// bench is one run: its flags, and what its suites share.
type bench struct {
	Suites   []string       `default:"peers,masks,mongo,openapi,writes" help:"Suites to run, or all: ${suites}."`
	Engines  string         `help:"Databases, from ${engines}. By default peers and writes take postgres15,mysql,sqlite; analysts adds mariadb; masks takes postgres15."`
	Rows     int            `default:"1000000" help:"Rows of the filtered table in the analysts suite."`
	Servers  []string       `default:"${servers}" help:"MCP servers for the peers and masks suites."`
	Cells    *regexp.Regexp `default:"" placeholder:"REGEXP" help:"Run only the cells whose name matches, such as 'join/http' or 'agents'."`
	Runs     int            `default:"3" help:"Runs of each cell beside the peers on SQL, of which the median is reported."`
	Duration time.Duration  `short:"d" default:"2s" help:"Measured time for each cell, after a warm-up of half as long."`

	gateway string // the binary under test
	failed  bool
}

func main() {
	log.SetFlags(0)
	var b bench
	var suiteNames, serverNames []string
	for _, s := range suites {
		suiteNames = append(suiteNames, s.name)
	}
	for _, c := range contenders {
		serverNames = append(serverNames, c.name)
	}
	cli := kong.Parse(&b, kong.Name("bench"), kong.Vars{
		"suites": strings.Join(suiteNames, ", "), "servers": strings.Join(serverNames, ","), "engines": fmt.Sprint(testdb.SQL),
	})
	cli.FatalIfErrorf(errors.Join(known(b.Suites, append(suiteNames, "all")), known(b.Servers, serverNames)))
	cli.FatalIfErrorf(b.run())
}

func known(chosen, names []string) error {
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// installGateway copies the binary, as the peers' were when they were unpacked. Linux caches a file that the linker
// has just written in larger blocks, which count toward the memory of a process that touches them.
func installGateway(dir string) (string, error) {
	built, err := e2e.Build()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(built))
	return path, exec.Command("cp", built, path).Run()
}

func (b *bench) run() (err error) {
	dir, err := workspace(nil)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if b.gateway, err = installGateway(dir); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores shared by the server, the database and the load; %s; %v a cell.\n", processor(), runtime.NumCPU(), runtime.Version(), b.Duration)
	for _, s := range suites {
		if slices.Contains(b.Suites, s.name) || slices.Contains(b.Suites, "all") {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	if b.failed {
		return errors.New("some cells failed")
	}
	return nil
}

// wants reports whether the flags choose a cell.
func (b *bench) wants(cell string) bool { return b.Cells.MatchString(cell) }

// succeeded reports a cell's failure, which leaves the others to run.
func (b *bench) succeeded(cell string, err error) bool {
	if err != nil {
		log.Printf("FAILED %s: %v", cell, err)
		b.failed = true
	}
	return err == nil
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
