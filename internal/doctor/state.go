package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
	"github.com/mcpolyglot/mcpolyglot/gateway/state"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// state checks the store that writes rely on, before the first of them needs it.
func (c *checkup) state(location state.Location, redis schema.Secret) {
	mayWrite := slices.ContainsFunc(c.config.Sources, func(s *schema.Source) bool { return s.Grant.Policy.MayWrite() })
	if !location.Redis && !mayWrite {
		return
	}
	c.line(0, "\nState")
	where, fix := "Redis", "Correct state.url, or start the server."
	var err error
	if location.Redis {
		err = reachRedis(redis)
	} else {
		fix = "Set state.path to a file in a folder that the gateway may write."
		if where, err = location.Path(); err == nil {
			err = checkFile(where)
		}
	}
	if err != nil {
		c.finding(1, connectors.Finding{Message: "writes with a key, an allowance or an approval will fail: " + redact.Scrub(err.Error()), Fix: fix})
		return
	}
	c.ok(1, "keys, allowances and approvals are kept in %s", where)
}

func reachRedis(url schema.Secret) error {
	store, err := state.Open(url)
	if err != nil {
		return err
	}
	defer store.Close()
	_, err = state.Read(store, "doctor")
	return err
}

// checkFile opens the state file if there is one. SQLite needs its folder too, for the log.
func checkFile(path string) error {
	if err := mayCreateBeside(path); err != nil {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file := state.NewFile(func() (string, error) { return path, nil })
	defer file.Close()
	_, err := state.Read(file, "doctor")
	return err
}

// mayCreateBeside leaves no state file behind, which could then belong to another user than the server's.
func mayCreateBeside(path string) error {
	folder := filepath.Dir(path)
	probe, err := os.CreateTemp(folder, ".mcpolyglot-*")
	if errors.Is(err, fs.ErrNotExist) && folder != path {
		return mayCreateBeside(folder)
	}
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
