package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Zone is the time zone that the binary runs in. It is far from UTC and has summer time, so that a shifted value shows.
const Zone = "America/St_Johns"

// patience bounds every wait. It is long because test machines are often loaded.
const patience = 2 * time.Minute

// A Command is one way to run the binary.
type Command struct {
	Config string   // a path, given as -c
	Args   []string // all arguments for Run; those after `serve` for Stdio and HTTP
	Env    []string // NAME=value, added to the environment
	Dir    string   // the working directory; an empty temporary one by default
	Stdin  string   // for Run
	// Wrapper is a program, with its arguments, that the binary is run through, such as prlimit.
	Wrapper []string
}

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// WriteFile writes a file into a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// YAML writes a config file and returns its path.
func YAML(t testing.TB, config string) string {
	t.Helper()
	return WriteFile(t, "mcpolyglot.yaml", config)
}

// JSON writes a value as a config file and returns its path.
func JSON(t testing.TB, config any) string {
	t.Helper()
	text, err := json.MarshalIndent(config, "", "  ")
	check(t, err)
	return WriteFile(t, "mcpolyglot.json", string(text))
}

// Cmd returns the command unstarted, with a home folder of its own. The arguments come before c.Args.
func (c Command) Cmd(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	args = slices.Concat(args, c.Args)
	if c.Config != "" {
		args = append(args, "-c", c.Config)
	}
	argv := slices.Concat(c.Wrapper, []string{Binary(t)}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	home := t.TempDir()
	if cmd.Dir = c.Dir; c.Dir == "" {
		cmd.Dir = home
	}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MCPOLYGLOT_") })
	cmd.Env = slices.Concat(inherited, []string{"TZ=" + Zone, "HOME=" + home, "XDG_STATE_HOME=" + stateHome(t), "PGHOST=" + home}, c.Env)
	dieWithParent(cmd)
	return cmd
}

var stateHomes sync.Map // by the test's name

// stateHome is one folder for all the commands of a test, as on one machine, and never the user's own.
func stateHome(t testing.TB) string {
	folder, known := stateHomes.LoadOrStore(t.Name(), t.TempDir())
	if !known {
		t.Cleanup(func() { stateHomes.Delete(t.Name()) })
	}
	return folder.(string)
}

// Run runs the command to its end.
func (c Command) Run(t testing.TB) Output {
	t.Helper()
	cmd := c.Cmd(t)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	check(t, cmd.Start())
	timer := time.AfterFunc(patience, func() { cmd.Process.Kill() })
	err := cmd.Wait()
	if !timer.Stop() {
		t.Fatalf("%s did not end\n%s", cmd, &stderr)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs the binary with these arguments to its end.
func Run(t testing.TB, args ...string) Output {
	t.Helper()
	return Command{Args: args}.Run(t)
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience/4)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// A Log collects a running program's output.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
