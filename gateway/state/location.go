package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
)

// Location is where a gateway keeps its records. It is fixed when the gateway starts.
type Location struct {
	Redis bool
	named string // state.path
	roots []string
}

// LocationOf does no I/O.
func LocationOf(config *schema.Resolved) Location {
	return Location{Redis: config.StateURL.Reveal() != "", named: config.StatePath, roots: config.Roots}
}

// Path returns the state file. By default each config has its own, named after where it lies.
func (l Location) Path() (string, error) {
	if l.named != "" {
		return l.named, nil
	}
	folder, err := userFolder()
	if err != nil {
		return "", errors.New("there is no folder for the state file; set state.path, or XDG_STATE_HOME")
	}
	return filepath.Join(folder, "mcpolyglot", digest(l.roots...)+".db"), nil
}

func userFolder() (string, error) {
	// The XDG specification says to ignore a relative path.
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir() // %LocalAppData%
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// Scope sets the records of a source apart from those that the same config made while it pointed at another
// database, as one with ${env:DATABASE_URL} does. A new password or option keeps the scope.
func (l Location) Scope(source *schema.Source) string {
	// Replicas may each reach the database by another address. So a Redis database is one gateway's as a whole,
	// and in a file that the config names, only the database's name counts.
	if l.Redis {
		return ""
	}
	address, name := addressOf(source)
	if l.named != "" {
		return digest(name)
	}
	return digest(address, name)
}

func addressOf(source *schema.Source) (address, name string) {
	if source.Kind == schema.SQLite {
		return "", source.URL.Reveal()
	}
	if base, err := url.Parse(source.BaseURL); err == nil && source.Kind == schema.OpenAPI {
		return "", base.Host + base.Path
	}
	if parts, err := connstring.Parse(source.URL.Reveal()); err == nil {
		return fmt.Sprint(parts.Hosts), parts.Database
	}
	return "", "" // no write can reach it
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
