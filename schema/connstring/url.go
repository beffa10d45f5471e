package connstring

import (
	"errors"
	"net/url"
	"strings"
)

var errAmbiguous = errors.New("it has an @ after a /, ? or #; in the password, write / as %2F, # as %23 and ? as %3F")

// parseURL reads what follows the scheme. net/url would refuse several hosts, a socket as the host, and many passwords.
func parseURL(start []string, rest string) (*Parts, error) {
	p := &Parts{Scheme: strings.ToLower(start[2]), Tool: strings.ToLower(start[3])}
	if p.Scheme == "postgresql" {
		p.Scheme = "postgres"
	}
	if start[1] != "" {
		p.Tool = "jdbc"
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, hasPath := strings.Cut(rest, "/")
	// Otherwise a piece of the password would pass for a host or a database, and be printed.
	if strings.Contains(path+fragment, "@") || (!hasPath && strings.Contains(query, "@")) {
		return nil, errAmbiguous
	}
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		p.User, p.Password, authority = decode(user), decode(password), authority[at+1:]
	}
	if authority != "" {
		for text := range strings.SplitSeq(authority, ",") {
			host := splitHost(text)
			p.Hosts = append(p.Hosts, Host{decode(host.Name), host.Port})
		}
	}
	p.Database = decode(path)
	return p, p.takeQuery(query)
}

func (p *Parts) takeQuery(query string) error {
	var settings []Param
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if strings.Contains(name, "@") {
			return errAmbiguous
		}
		if decoded, err := url.QueryUnescape(value); err == nil {
			value = decoded
		}
		if name != "" {
			settings = append(settings, Param{Name: decode(name), Value: value})
		}
	}
	return p.take(settings)
}

// decode undoes percent-escapes. Text with a % that starts none was never escaped, and stands as it is.
func decode(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

func parseGoDSN(match []string) (*Parts, error) {
	p := &Parts{Scheme: "mysql", Hosts: []Host{splitHost(match[2])}, Database: decode(match[3])}
	p.User, p.Password, _ = strings.Cut(match[1], ":")
	return p, p.takeQuery(match[4])
}
