package mongo

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const connectTimeout = 5 * time.Second

// An address is a MongoDB URL, taken apart without the DNS queries that the driver's parser may make.
type address struct {
	scheme, user, password string // the last two are unescaped
	afterAccount           string
	hosts                  []string
	database               string
	options                url.Values // with names in lower case
}

func parseAddress(raw string) (*address, error) {
	a := new(address)
	a.scheme, a.afterAccount, _ = strings.Cut(raw, "://")
	if a.scheme != "mongodb" && a.scheme != "mongodb+srv" {
		return nil, errors.New("the url must start with mongodb:// or mongodb+srv://")
	}
	if account, rest, ok := strings.Cut(a.afterAccount, "@"); ok {
		// Otherwise a piece of the password would pass for a host or a database, and be printed.
		_, err := url.PathUnescape(account)
		if err != nil || strings.Contains(rest, "@") || strings.Contains(account, "/") || strings.Count(account, ":") > 1 {
			return nil, errors.New("the url's user name, password or options hold one of @ / : % unescaped: write them as %40 %2F %3A %25, or use the key password")
		}
		user, password, _ := strings.Cut(account, ":")
		a.user, _ = url.PathUnescape(user)
		a.password, _ = url.PathUnescape(password)
		a.afterAccount = rest
	}
	rest, query, _ := strings.Cut(a.afterAccount, "?")
	hosts, path, _ := strings.Cut(rest, "/")
	a.hosts = strings.Split(hosts, ",")
	a.database, _ = url.PathUnescape(path)
	a.options = url.Values{}
	for _, option := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(option, "=")
		a.options.Add(strings.ToLower(name), value)
	}
	return a, nil
}

// statesTLS reports whether the URL says if TLS is used.
func (a *address) statesTLS() bool {
	return a.scheme == "mongodb+srv" || a.options.Has("tls") || a.options.Has("ssl")
}

func (a *address) withPassword(password string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	return a.scheme + "://" + escape(a.user) + ":" + escape(password) + "@" + a.afterAccount
}

// A server is what a source's URL leads to.
type server struct {
	*dial.Endpoint
	*address
	source *schema.Source
}

func newServer(src *schema.Source) (*server, error) {
	a, err := parseAddress(src.URL.Reveal())
	if err != nil {
		return nil, err
	}
	a.database = cmp.Or(src.Database, a.database)
	if a.database == "" {
		return nil, errors.New("no database is named: add it to the url, as in mongodb://host/shop, or set `database`")
	}
	hasPassword := src.Connection.Password.Reveal() != "" || src.Connection.PasswordCommand != nil
	if hasPassword && a.user == "" {
		return nil, errors.New("a password needs a user in the url, as in mongodb://gateway@host/shop")
	}
	return &server{dial.NewRoute(src.Connection).Endpoint(dial.URLKey, src.URL), a, src}, nil
}

// clientOptions returns the driver's options. A password from a command was printed after the given time.
func (s *server) clientOptions(ctx context.Context, since time.Time) (*options.ClientOptions, error) {
	first := url.URL{Host: s.hosts[0]}
	password, err := s.PasswordSince(ctx, dial.Account{Host: first.Hostname(), Port: cmp.Or(first.Port(), "27017"), User: s.user}, s.password, since)
	if err != nil {
		return nil, err
	}
	uri := s.URL.Reveal()
	if password != s.password {
		uri = s.withPassword(password)
	}
	size := uint64(cmp.Or(s.source.Pool.Max, 4))
	opts := options.Client().SetAppName("mcpolyglot").
		SetConnectTimeout(connectTimeout).SetServerSelectionTimeout(connectTimeout).
		ApplyURI(uri).SetMaxPoolSize(size)
	if opts.MinPoolSize != nil { // the URL's sizes are another program's
		opts.SetMinPoolSize(min(*opts.MinPoolSize, size))
	}
	if idle := s.source.Pool.IdleTimeout; idle > 0 {
		opts.SetMaxConnIdleTime(idle)
	}
	opts.SetDialer(s.Route).SetMonitor(monitor)
	if opts.TLSConfig == nil && !s.statesTLS() {
		if s.anyPublic(ctx, opts.Hosts) {
			opts.SetTLSConfig(new(tls.Config))
		} else {
			opts.SetDialer(privateDialer{s.Route})
		}
	}
	return opts, nil
}

func (s *server) anyPublic(ctx context.Context, hosts []string) bool {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return slices.ContainsFunc(hosts, func(host string) bool {
		if strings.HasSuffix(host, ".sock") {
			return false
		}
		addresses, _ := s.Resolve(ctx, (&url.URL{Host: host}).Hostname()) // the driver reports a name that leads nowhere
		return addresses.Public()
	})
}

// privateDialer is for a client without TLS. A replica set may name members that the URL does not, and a name may move.
type privateDialer struct{ *dial.Route }

func (d privateDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network == "unix" {
		return d.Route.DialContext(ctx, network, address)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := d.Resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	if addresses.Public() {
		return nil, fmt.Errorf("%s is outside the private networks, where TLS is required: add tls=true to the url, or go without with tls=false", host)
	}
	return d.DialFirst(ctx, addresses, port)
}

func (s *server) protection(ctx context.Context, opts *options.ClientOptions) connectors.Protection {
	return connectors.Protection{Key: s.Key, TLS: dial.Strength(opts.TLSConfig), Tunnelled: s.Tunnelled(), Public: s.anyPublic(ctx, opts.Hosts)}
}

// isLocal reports whether every server is on this machine, where an all-powerful account is usual.
func (s *server) isLocal() bool {
	return !s.Tunnelled() && !slices.ContainsFunc(s.hosts, func(address string) bool {
		host := (&url.URL{Host: address}).Hostname()
		return host != "localhost" && !net.ParseIP(host).IsLoopback() && !strings.HasSuffix(address, ".sock")
	})
}

// describe returns the text of a failure to connect, without secrets. opts may be nil.
func (s *server) describe(err error, opts *options.ClientOptions) string {
	secrets := []string{s.password}
	for name, values := range s.options {
		if strings.Contains(name, "password") || name == "authmechanismproperties" {
			secrets = append(secrets, values...)
		}
	}
	if opts != nil && opts.Auth != nil {
		secrets = append(secrets, opts.Auth.Password)
	}
	message := err.Error()
	for _, secret := range secrets {
		decoded, _ := url.PathUnescape(secret)
		for _, form := range []string{secret, decoded, url.QueryEscape(secret)} {
			if form != "" {
				message = strings.ReplaceAll(message, form, connectors.Mask)
			}
		}
	}
	// The driver gives a server's failure only as text.
	if opts != nil && opts.TLSConfig != nil && (strings.Contains(message, "tls: ") || !s.statesTLS()) {
		advice := "Name the server's CA by adding tlsCAFile=FILE to the url, accept any certificate with tlsInsecure=true, or go without TLS with tls=false"
		if !s.statesTLS() {
			advice = dial.TLSByDefault + advice
		}
		message += ". " + advice
	}
	return message
}
