package testdb

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

const startTimeout = 2 * time.Minute

// supervisor runs a server until its own stdin closes, which also happens when the test process is killed.
const supervisor = `
signal=$1; shift
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
(read -r _ <&3; kill -s "$signal" "$server") &
watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null`

type process struct {
	lifeline io.Closer
	exited   chan struct{}
}

func startProcess(dir, stopSignal string, ready func() error, argv []string) (*process, error) {
	logPath := filepath.Join(dir, "server.log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd, err := serverCommand(dir, append([]string{"sh", "-c", supervisor, "testdb", stopSignal}, argv...)...)
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	p := &process{exited: make(chan struct{})}
	if p.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		cmd.Wait()
		close(p.exited)
	}()

	for deadline := time.After(startTimeout); ; {
		err := ready()
		if err == nil {
			return p, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
			p.stop()
		}
		output, _ := os.ReadFile(logPath)
		return nil, fmt.Errorf("%s did not answer: %w\n%s", argv[0], err, output[max(0, len(output)-2000):])
	}
}

func (p *process) stop() {
	p.lifeline.Close()
	<-p.exited
}

func listening(addr string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err
	}
}

// scratch is the process's temporary folder. A janitor removes it once the process and its servers are gone.
var scratch = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "testdb")
	if err != nil {
		return "", err
	}
	janitor := exec.Command("sh", "-c", `read -r _; sleep 1; rm -rf "$0"`, dir)
	janitor.SysProcAttr = detached()
	if _, err := janitor.StdinPipe(); err != nil {
		return "", err
	}
	if err := janitor.Start(); err != nil {
		return "", err
	}
	go janitor.Wait() // keeps the pipe from being collected
	return dir, os.Chmod(dir, 0o711)
})

// TempDir makes a folder that lasts as long as the process.
func TempDir(prefix string) (string, error) {
	root, err := scratch()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(root, prefix+"-")
}

// serverCommand prepares a program that works in dir, and never as root, which servers refuse.
func serverCommand(dir string, argv ...string) (*exec.Cmd, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LC_ALL=C", "TZ=" + os.Getenv("TZ")}
	cmd.SysProcAttr = detached()
	if os.Geteuid() == 0 {
		return cmd, dropRoot(cmd)
	}
	return cmd, nil
}
