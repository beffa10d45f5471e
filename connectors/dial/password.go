package dial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
)

const (
	commandTimeout = 15 * time.Second
	// commandWait is shorter than a call's usual timeout, so that the call can name a command that hangs.
	commandWait = 9 * time.Second
	// PasswordLife lets a pool fill on one run of the command. Providers' tokens last several minutes at least.
	PasswordLife     = time.Minute
	maxPasswordBytes = 64 << 10
)

// Account is whom a password is for. The command is told, since RDS signs a token for one host.
type Account struct{ Host, Port, User string }

// A commandRun outlives the connection that began it, so that the next one gains from a slow command.
type commandRun struct {
	done     chan struct{}
	password string
	err      error
	ended    time.Time
}

// ErrRefused, in the error that Try's connect returns, says that the server did not take the password.
var ErrRefused = errors.New("the password was refused")

// Refused marks err as a refusal of the password. Its text stays the same.
func Refused(err error) error { return refusal{err} }

type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, ErrRefused} }

// Try calls connect with the source's password, or with inURL if the source has none apart from its URL.
// If the server refuses one that was kept from before, the command runs again, and connect gets a second try.
func (e *Endpoint) Try(ctx context.Context, account Account, inURL string, connect func(ctx context.Context, password string) error) error {
	attempt := func(password string) error {
		ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
		defer cancel()
		return connect(ctx, password)
	}
	started := time.Now()
	password, kept, err := e.get(ctx, account, inURL, started.Add(-PasswordLife))
	if err != nil {
		return err
	}
	err = attempt(password)
	if !errors.Is(err, ErrRefused) || !kept {
		return err
	}
	if password, _, err = e.get(ctx, account, inURL, started); err != nil {
		return err
	}
	return attempt(password)
}

// PasswordSince returns the source's password. One from the command was printed after the given time.
func (e *Endpoint) PasswordSince(ctx context.Context, account Account, inURL string, since time.Time) (string, error) {
	password, _, err := e.get(ctx, account, inURL, since)
	return password, err
}

func (e *Endpoint) get(ctx context.Context, account Account, inURL string, since time.Time) (password string, kept bool, err error) {
	config := e.config
	if inURL != "" && e.Key == ReadURLKey { // a replica may have an account of its own
		return inURL, false, nil
	}
	if config.PasswordCommand == nil {
		if password = config.Password.Reveal(); password == "" {
			password = inURL
		}
		return password, false, nil
	}
	run, kept := e.runSince(account, since)
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	select {
	case <-run.done:
		return run.password, kept, run.err
	case <-ctx.Done():
		return "", false, errors.New("its passwordCommand has not ended in time")
	}
}

// runSince returns the run that is going on, or one that succeeded after the given time, or else a new one.
func (e *Endpoint) runSince(account Account, since time.Time) (run *commandRun, kept bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.latest != nil {
		select {
		case <-e.latest.done:
			if e.latest.err == nil && e.latest.ended.After(since) {
				return e.latest, true
			}
		default:
			return e.latest, false
		}
	}
	run = &commandRun{done: make(chan struct{})}
	e.latest = run
	e.running.Go(func() {
		defer close(run.done)
		defer contain.Panic(&run.err)
		run.password, run.err = e.runCommand(account)
		run.ended = time.Now()
	})
	return run, false
}

// runCommand keeps all that the command prints out of its errors: a tool that fails may well print a secret.
func (r *Route) runCommand(account Account) (string, error) {
	ctx, cancel := context.WithTimeout(r.open, commandTimeout)
	defer cancel()
	command := r.config.PasswordCommand
	cmd := exec.CommandContext(ctx, command.Args[0].Reveal())
	for _, arg := range command.Args[1:] {
		cmd.Args = append(cmd.Args, arg.Reveal())
	}
	cmd.Dir, cmd.WaitDelay = command.Dir, time.Second
	cmd.Env = append(os.Environ(), "MCPOLYGLOT_DB_HOST="+account.Host, "MCPOLYGLOT_DB_PORT="+account.Port, "MCPOLYGLOT_DB_USER="+account.User)
	output := &boundedOutput{overflow: cancel}
	cmd.Stdout = output
	killWithChildren(cmd)

	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	password := strings.TrimRight(output.text.String(), "\r\n")
	switch {
	case output.text.Len() > maxPasswordBytes:
		return "", fmt.Errorf("its passwordCommand printed more than %d KB", maxPasswordBytes>>10)
	case ctx.Err() != nil:
		return "", fmt.Errorf("its passwordCommand was stopped after %v", commandTimeout)
	case exited:
		return "", fmt.Errorf("its passwordCommand failed with %v. Run it by hand to see why: its output is never logged", exit.ProcessState)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // a helper that it leaves running may hold the pipe
		return "", fmt.Errorf("its passwordCommand cannot be started: %v", withoutPath(err))
	case password == "" || strings.ContainsAny(password, "\n\x00"):
		return "", errors.New("its passwordCommand must print the password alone, on one line")
	}
	return password, nil
}

// withoutPath drops the program's name, which may be a whole command line with its secrets.
func withoutPath(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

type boundedOutput struct {
	text     bytes.Buffer
	overflow func()
}

func (o *boundedOutput) Write(p []byte) (int, error) {
	if o.text.Len() > maxPasswordBytes {
		o.overflow()
		return len(p), nil
	}
	return o.text.Write(p)
}
