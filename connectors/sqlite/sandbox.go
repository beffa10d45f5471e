package sqlite

import (
	"context"
	"fmt"
	"os"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A sandbox is a connection whose time, memory and temporary files are bounded, and whose failure is only an error.
// SQLite runs in our process, so every use of the connection goes through it.
type sandbox struct {
	source  *schema.Source
	conn    *conn
	machine *machine
	temp    *tempFiles
	idle    int // the machine's size with the schema loaded

	// These are of the running call.
	ctx          context.Context
	agent        string
	light        bool   // it needs a heavy turn to take more
	endTurn      func() // nil unless it has one
	tempExceeded bool
}

func newSandbox(ctx context.Context, source *schema.Source) (*sandbox, error) {
	s := &sandbox{source: source}
	s.temp = newTempFiles(s.permitTempFiles)
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *sandbox) open(ctx context.Context) error {
	path, flags := s.source.URL.Reveal(), sqlite3.OPEN_READONLY
	if s.source.Grant.Policy.MayWrite() && !s.source.Connection.File.ReadOnly {
		flags = sqlite3.OPEN_READWRITE
	}
	file, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("its file must exist: %w", err)
	}
	db, err := sqlite3.OpenFlags(uriOf(s.source, s.temp.name), flags|sqlite3.OPEN_URI)
	if err != nil {
		return err
	}
	machine, err := newMachine(db)
	if err != nil {
		db.Close()
		return err
	}
	s.conn, s.machine = &conn{db: db, source: s.source, file: file}, machine
	return s.run(ctx, func() error {
		db.SetInterrupt(ctx)
		err := s.conn.setUp()
		s.idle = machine.size()
		return explainOpening(path, err)
	})
}

// run does work within the bounds, and until a while after ctx has ended.
func (s *sandbox) run(ctx context.Context, work func() error) (err error) {
	if s.machine.damaged {
		return errFault
	}
	s.ctx, s.tempExceeded = ctx, false
	if s.light {
		s.machine.limit(s.idle + lightMemory)
	} else {
		s.machine.limit(s.idle + heavyMemory(s.source.Limits.MaxBytes))
	}
	warden.watch(ctx, s.machine)
	defer func() {
		halted := warden.release(s.machine)
		s.machine.damaged = s.machine.damaged || halted
		if err != nil {
			err = s.explain(err, halted)
		}
	}()
	return s.machine.run(work)
}

func (s *sandbox) explain(err error, halted bool) error {
	switch {
	case halted:
		return s.ctx.Err()
	case s.tempExceeded && s.light: // it was still waiting for its turn
		return s.ctx.Err()
	case s.tempExceeded:
		return connectors.Errorf(connectors.TooLarge, "The statement needs over %d MiB of temporary files. Sort or group fewer rows, or narrower ones.", heavyTempFiles>>20)
	case err == errOutOfMemory:
		return sqlsource.ErrMemory
	case err == errFault:
		return connectors.Errorf(connectors.TooLarge, "The statement is nested too deeply for SQLite, counting its views and WITH clauses.")
	}
	return err
}

func (s *sandbox) permitTempFiles(bytes int64) bool {
	if s.light && bytes > lightTempFiles {
		s.tempExceeded = s.becomeHeavy(s.ctx) != nil
	}
	s.tempExceeded = s.tempExceeded || bytes > heavyTempFiles
	return !s.tempExceeded
}

func (s *sandbox) becomeHeavy(ctx context.Context) (err error) {
	if s.endTurn == nil {
		s.endTurn, err = awaitHeavyTurn(ctx, s.agent)
	}
	s.light = err != nil
	return err
}

// Read first tries a statement with little memory. One that needs more starts again, in its turn.
func (s *sandbox) Read(ctx context.Context, statement *sqlsource.Statement, rows *sqlsource.Rows) error {
	read := func() error { return s.conn.Read(ctx, statement, rows) }
	// A transaction cannot start again, but it holds the file's one write lock, so it needs no turn.
	if s.machine.damaged || s.conn.opening || !s.conn.db.GetAutocommit() {
		return s.run(ctx, read)
	}
	s.agent, s.light = statement.Agent, true
	defer s.endRead()
	if err := s.run(ctx, read); err != sqlsource.ErrMemory {
		return err
	}
	file := s.conn.file
	s.closeMachine()
	if err := s.becomeHeavy(ctx); err != nil {
		return err
	}
	if err := s.open(ctx); err != nil || !os.SameFile(file, s.conn.file) {
		s.closeMachine()
		return errReplaced
	}
	rows.Restart()
	return s.run(ctx, read)
}

// endRead gives the memory of a heavy read back before its turn passes on.
func (s *sandbox) endRead() {
	s.light = false
	if s.endTurn == nil {
		return
	}
	if s.Broken() {
		s.closeMachine()
	}
	s.endTurn()
	s.endTurn = nil
}

func (s *sandbox) Stamp(ctx context.Context) (string, error) {
	return within(ctx, s, func() (string, error) { return s.conn.Stamp(ctx) })
}

func (s *sandbox) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	return within(ctx, s, func() (*catalog.Catalog, error) { return s.conn.Catalog(ctx) })
}

// Begin is always isolated: a transaction holds the file's one write lock.
func (s *sandbox) Begin(bool) { s.conn.opening = true }

func (s *sandbox) Write(ctx context.Context, statement *sqlsource.Statement, rows *sqlsource.Rows) (sqlsource.Changes, error) {
	return within(ctx, s, func() (sqlsource.Changes, error) { return s.conn.Write(ctx, statement, rows) })
}

func (s *sandbox) Prepare(ctx context.Context, statement *sqlsource.Statement) error {
	return s.run(ctx, func() error { return s.conn.Prepare(ctx, statement) })
}

// Commit is never halted. If the machine fails in it, the outcome is unknown, which an error without a code says.
func (s *sandbox) Commit(ctx context.Context) error {
	err := s.run(context.Background(), func() error { return s.conn.Commit(ctx) })
	if err != nil && s.machine.damaged {
		return errFault
	}
	return err
}

// Rollback closes a damaged connection at once, which frees the file's lock.
func (s *sandbox) Rollback(ctx context.Context) {
	s.run(context.Background(), func() error {
		s.conn.Rollback(ctx)
		return nil
	})
	if s.machine.damaged {
		s.closeMachine()
	}
}

// Privileges finds nothing: a file has no accounts.
func (s *sandbox) Privileges(context.Context, []*bind.Table) ([]connectors.Finding, error) {
	return nil, nil
}

// Broken is also true of a connection that has grown, since only closing it gives the memory back.
func (s *sandbox) Broken() bool {
	return s.machine.damaged || s.conn.broken || s.machine.size() > s.idle+lightMemory
}

func (s *sandbox) Close() {
	defer s.temp.unregister()
	if s.machine != nil {
		s.closeMachine()
	}
}

func (s *sandbox) closeMachine() { s.machine.close(s.conn.Close) }

// within is run for work that has a result.
func within[T any](ctx context.Context, s *sandbox, work func() (T, error)) (result T, err error) {
	err = s.run(ctx, func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}
