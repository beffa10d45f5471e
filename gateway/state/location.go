package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Path returns the state file of a config that has no state.url. By default each config has its own, named after where it lies.
func Path(config *schema.Resolved) (string, error) {
	if config.StatePath != "" {
		return config.StatePath, nil
	}
	folder, err := userFolder()
	if err != nil {
		return "", errors.New("there is no folder for the state file; set state.path, or XDG_STATE_HOME")
	}
	return filepath.Join(folder, "mcpolyglot", digest(config.Roots...)+".db"), nil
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
func Scope(config *schema.Resolved, source *schema.Source) string {
	// Replicas may each reach the database by another address. So a Redis database is one gateway's as a whole,
	// and in a file that the config names, only the database's name counts.
	if config.StateURL.Reveal() != "" {
		return ""
	}
	address := source.URL.Reveal() + source.BaseURL
	u, err := url.Parse(address)
	switch {
	case err != nil || source.Kind == schema.SQLite:
		return digest(address)
	case config.StatePath != "" && source.Kind != schema.OpenAPI:
		return digest(u.Path)
	}
	return digest(u.Host, u.Path)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
