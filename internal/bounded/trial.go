package bounded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// TrialCommand is the hidden command that Trial runs. It evaluates the paths that follow it, and exits with TrialStatus.
const TrialCommand = "evaluate-config"

const (
	statusOutOfTime   = 10
	statusOutOfMemory = 11
)

// TrialStatus is 0 for any evaluation that ended within the limits, whether or not the config is valid.
func TrialStatus(err error) int {
	exceeded, ok := errors.AsType[*Exceeded](err)
	switch {
	case !ok:
		return 0
	case exceeded.Memory:
		return statusOutOfMemory
	}
	return statusOutOfTime
}

// ErrNoTrial says that no process could be started, so that nothing is known of the config.
var ErrNoTrial = errors.New("no process could be started to try the config in")

// Trial reports whether a config can be evaluated within the limits. When ctx ends, it kills the evaluation.
func Trial(ctx context.Context, limits Limits, paths []string) error {
	program, err := ownProgram()
	if err != nil {
		return fmt.Errorf("%w: %v", ErrNoTrial, err)
	}
	timed, cancel := context.WithTimeout(ctx, limits.Time)
	defer cancel()
	trial := exec.CommandContext(timed, program, append([]string{TrialCommand, "--"}, paths...)...)
	_, err = trial.Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case timed.Err() != nil, ran && exit.ExitCode() == statusOutOfTime:
		return &Exceeded{Limits: limits}
	case !ran:
		return fmt.Errorf("%w: %v", ErrNoTrial, err)
	case exit.ExitCode() == statusOutOfMemory, bytes.Contains(exit.Stderr, []byte("memory")): // the runtime's last words
		return &Exceeded{Limits: limits, Memory: true}
	}
	return fmt.Errorf("the process that tried the config ended with %v", exit.ProcessState)
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // still this version, after an upgrade has replaced the file
	}
	return os.Executable()
}

// byCount matches the built-ins of CUE and JavaScript that allocate by a number in one step.
var byCount = lazy.Regexp(`(?i)repeat|pad(start|end)|array|buffer|length`)

// WorthTrial reports whether a command, too, should try the config first. Run stops all that grows step by step,
// but one huge allocation would end the command with Go's own report in place of a message.
func WorthTrial(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		entries, err := os.ReadDir(path)
		if err != nil {
			return allocatesByCount(path)
		}
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return allocatesByCount(filepath.Join(path, entry.Name())) })
	})
}

func allocatesByCount(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if !slices.Contains([]string{".cue", ".ts", ".mts", ".js", ".mjs", ".cjs"}, extension) {
		return false
	}
	// A pipe can be read only once.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if info.Size() > 1<<20 {
		return true
	}
	text, _ := os.ReadFile(path)
	return byCount().Match(text)
}
