// Package packaging runs the demo as someone without the checkout gets it.
package packaging

import (
	"bufio"
	"debug/elf"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// repository commits the working tree to a new git repository. The same files give the same commit.
func repository(t *testing.T) string {
	t.Helper()
	root, err := e2e.Root()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, who := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, who+"NAME=Test", who+"EMAIL=test@example.com", who+"DATE=2026-01-01T00:00:00Z")
	}
	run(t, dir, env, "git", "init", "--initial-branch=main")
	run(t, dir, env, "git", "--work-tree="+root, "add", "--all")
	run(t, dir, env, "git", "commit", "--message=Snapshot")
	return dir
}

// wantDemo starts the demo in an empty folder, and makes a call with what it prints.
func wantDemo(t *testing.T, binary string) {
	t.Helper()
	home := t.TempDir()
	demo := exec.CommandContext(t.Context(), binary, "demo", "--port", "0")
	demo.Dir, demo.Env = home, []string{"HOME=" + home, "TMPDIR=" + home}
	stdout, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = demo.Wait() }) // the end of t.Context has killed it
	offer := regexp.MustCompile(`^curl .*?(http://127\.0\.0\.1:\d+/mcp) .*Bearer ([\w-]+)`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if call := offer.FindStringSubmatch(lines.Text()); call != nil {
			c := (&e2e.Server{URL: call[1]}).Connect(t, call[2])
			if rows := c.Call(t, "shop_query", e2e.Args{"sql": "SELECT * FROM customers LIMIT 2"}).Table(t).RowCount; rows != 2 {
				t.Errorf("got %d rows", rows)
			}
			c.Session.Close()
			return
		}
	}
	t.Fatal("the demo printed no call to try")
}

func TestReleaseArchive(t *testing.T) {
	dist, target := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	run(t, "../..", []string{"DIST=" + dist, "TARGETS=" + target, "TRIMPATH=false"}, "scripts/release", "v9.8.7")
	name := fmt.Sprintf("mcpolyglot_9.8.7_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	archive, _ := os.ReadFile(filepath.Join(dist, name))
	if sums, _ := os.ReadFile(filepath.Join(dist, "checksums.txt")); string(sums) != e2e.Hash(string(archive))+"  "+name+"\n" {
		t.Errorf("checksums.txt is %q", sums)
	}
	run(t, dist, nil, "tar", "-xzf", name)
	binary := filepath.Join(dist, "mcpolyglot")
	if version := run(t, dist, nil, binary, "--version"); version != "9.8.7\n" {
		t.Errorf("--version prints %q", version)
	}
	if runtime.GOOS == "linux" {
		file, err := elf.Open(binary)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if file.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	}
	wantDemo(t, binary)
}

func TestGoInstallFromAGitURL(t *testing.T) {
	const module = "github.com/mcpolyglot/mcpolyglot"
	bin := t.TempDir()
	run(t, bin, []string{
		"GOBIN=" + bin, "GOPRIVATE=github.com/mcpolyglot", "GONOPROXY=github.com/mcpolyglot", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository(t) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/cmd/mcpolyglot@main")
	binary := filepath.Join(bin, "mcpolyglot")
	if version := run(t, bin, nil, binary, "--version"); !strings.HasPrefix(version, "0.0.0-20260101000000-") {
		t.Errorf("--version prints %q", version)
	}
	wantDemo(t, binary)
}

// No container engine runs in the tests, so this holds only the image's command against the binary.
func TestImageCommand(t *testing.T) {
	dockerfile, _ := os.ReadFile("../../Dockerfile")
	_, command, _ := strings.Cut(string(dockerfile), "\nCMD ")
	var args []string
	if err := json.Unmarshal([]byte(command), &args); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(dockerfile), "\nWORKDIR /config\n") || args[0] != "serve" {
		t.Fatalf("the image must serve from /config, and its command is %q", args)
	}
	// The last of a flag wins, so the test's server stays on loopback.
	port, err := testdb.FreePort()
	testdb.Require(t, err)
	args = append(args, "--host", "127.0.0.1", "--port", strconv.Itoa(port))
	dir := t.TempDir()
	if out := (e2e.Command{Args: []string{"init", testdb.SQLite.New(t, "CREATE TABLE t (id int)").URL}, Dir: dir}).Run(t); out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	server := e2e.Command{Args: args, Dir: dir}.Cmd(t)
	testdb.Require(t, server.Start())
	defer server.Wait()
	defer server.Process.Kill()
	e2e.Eventually(t, "the image's command serves what init wrote", func() bool {
		response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
}
