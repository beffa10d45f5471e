package dial

import (
	"fmt"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// An Endpoint is one of a source's URLs, with the way there and its password.
type Endpoint struct {
	*Route
	Key string // url or readUrl
	URL schema.Secret

	mu     sync.Mutex
	latest *commandRun
}

// The keys of a source that hold a URL.
const (
	URLKey     = "url"
	ReadURLKey = "readUrl"
)

// Endpoint makes the endpoint of the URL under a key.
func (r *Route) Endpoint(key string, url schema.Secret) *Endpoint {
	return &Endpoint{Route: r, Key: key, URL: url}
}

// Invalid says what is wrong with the URL.
func (e *Endpoint) Invalid(cause error) error {
	return fmt.Errorf("its %s is not valid: %w", e.Key, cause)
}

// Reworded gives err another text, and keeps its kind.
func Reworded(err error, text string) error { return reworded{err, text} }

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }
