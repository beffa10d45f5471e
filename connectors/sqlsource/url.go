package sqlsource

import (
	"errors"
	"net/url"
	"strings"
)

// ParseURL parses a database URL. Its errors quote none of it, since any piece may be part of a password.
func ParseURL(raw string) (*url.URL, error) {
	if strings.HasPrefix(raw, "jdbc:") {
		return nil, errors.New("its url starts with jdbc:, which must be left out")
	}
	_, rest, _ := strings.Cut(raw, "://")
	beforeQuery, _, _ := strings.Cut(rest, "?")
	if !strings.Contains(beforeQuery, "/") {
		beforeQuery = rest
	}
	end := strings.IndexAny(beforeQuery, "/?#")
	u, err := url.Parse(raw)
	if err != nil || end >= 0 && strings.Contains(beforeQuery[end:], "@") || strings.Contains(u.Fragment, "@") {
		return nil, errors.New("its url is not valid; in the password, write / as %2F, # as %23, ? as %3F and % as %25, and check the port")
	}
	return u, nil
}
