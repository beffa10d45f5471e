package connstring

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// FileOptions say how a SQLite file is opened.
type FileOptions struct {
	ReadOnly  bool
	Immutable bool // nothing changes the file, so it needs no locks and no files beside it
}

var (
	// fileStart matches the prefixes of SQLite's own URIs, Prisma, JDBC and SQLAlchemy.
	fileStart   = lazy.Regexp(`^(?:jdbc:sqlite:|sqlite\+\w+:///|sqlite3?:(?://)?)?(file:)?`)
	driveLetter = lazy.Regexp(`^/[A-Za-z]:`)
)

// IsFile reports whether a string's prefix says that it names a SQLite file.
func IsFile(raw string) bool { return fileStart().FindString(Clean(raw)) != "" }

// ParseFile reads the path of a SQLite file, which may be written as a URL.
func ParseFile(raw string) (path string, options FileOptions, err error) {
	text := Clean(raw)
	start := fileStart().FindStringSubmatch(text)
	path = text[len(start[0]):]
	if start[0] == "" {
		return path, options, nil
	}
	path, query, _ := strings.Cut(path, "?")
	if isURI := start[1] != ""; isURI {
		if path, err = pathOfURI(path); err != nil {
			return "", options, err
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		switch name {
		case "immutable":
			options.Immutable = isTrue(value)
			options.ReadOnly = options.ReadOnly || options.Immutable
		case "mode":
			if value == "memory" {
				return "", options, errors.New("a database in memory would be empty; name a file")
			}
			options.ReadOnly = options.ReadOnly || value == "ro"
		case "", "cache", "uri", "connection_limit", "socket_timeout", "timeout", "_busy_timeout", "_journal_mode", "_foreign_keys":
			// These tune another program's connections.
		default:
			return "", options, fmt.Errorf("the parameter %.40q is not supported; the known ones are mode and immutable", name)
		}
	}
	return path, options, nil
}

// URL returns what ParseFile reads as this path with these options.
func (o FileOptions) URL(path string) string {
	escaped := strings.NewReplacer("%", "%25", "?", "%3F").Replace(path)
	switch {
	case o.Immutable:
		return "file:" + escaped + "?immutable=1"
	case o.ReadOnly:
		return "file:" + escaped + "?mode=ro"
	}
	return path
}

// pathOfURI reads what follows file: as SQLite does.
func pathOfURI(text string) (string, error) {
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		host, path, _ := strings.Cut(rest, "/")
		if host != "" && host != "localhost" {
			return "", errors.New("in a file: URL, a host follows two slashes; write file:relative/path or file:///absolute/path")
		}
		text = "/" + path
	}
	if driveLetter().MatchString(text) {
		text = text[1:]
	}
	return decode(text), nil
}

func isTrue(value string) bool {
	switch strings.ToLower(value) {
	case "1", "true", "yes", "on":
		return true
	}
	return false
}

// True reports whether the value is one of the usual ways to say yes.
func (p Param) True() bool { return isTrue(p.Value) }
