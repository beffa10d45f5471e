package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A server is what one connection string leads to.
type server struct {
	*dial.Endpoint
	source *schema.Source
}

// A link is a connection that has just logged in.
type link struct {
	pg         *pgconn.PgConn
	searchPath string // that the URL asks for
	protection connectors.Protection
}

// A dialPlan is a driver's config in which each host is resolved and has its TLS.
type dialPlan struct {
	*pgconn.Config
	searchPath string
	addresses  map[string]dial.Addresses // by host
	failures   map[string]error          // of the hosts that have none
	byDefault  bool                      // some host needs TLS though the URL does not say so
}

var tlsWords = dial.TLSWords{Authority: "sslrootcert=FILE", ChainOnly: "sslmode=verify-ca", Unverified: "sslmode=no-verify", Off: "sslmode=disable"}

func (s *server) dial(ctx context.Context) (link, error) {
	plan, err := s.plan(ctx)
	if err != nil {
		return link{}, err
	}
	var pg *pgconn.PgConn
	account := dial.Account{Host: plan.Host, Port: strconv.Itoa(int(plan.Port)), User: plan.User}
	stated := plan.ConnectTimeout
	err = s.Try(ctx, account, plan.Password, func(ctx context.Context, password string) (err error) {
		plan.Password, plan.ConnectTimeout = password, dial.Share(ctx, plan.servers())
		if stated > 0 {
			plan.ConnectTimeout = min(stated, plan.ConnectTimeout)
		}
		pg, err = pgconn.ConnectConfig(ctx, plan.Config)
		return plan.explain(err)
	})
	if err != nil {
		return link{}, err
	}
	return link{pg, plan.searchPath, s.protectionOf(pg, plan)}, nil
}

func (s *server) plan(ctx context.Context) (*dialPlan, error) {
	target, err := parseTarget(s.URL.Reveal(), s.source.Connection.VerifyTLS)
	if err != nil {
		return nil, s.Invalid(err)
	}
	config, err := pgconn.ParseConfig(target.text())
	if err != nil {
		// The message quotes the whole string first. What follows names the setting.
		return nil, s.Invalid(errors.New(err.Error()[strings.LastIndex(err.Error(), "`: ")+len("`: "):]))
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "mcpolyglot"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	plan := &dialPlan{Config: config, searchPath: target.searchPath, addresses: map[string]dial.Addresses{}, failures: map[string]error{}}
	config.DialFunc = s.DialContext
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) {
		return plan.addresses[host], plan.failures[host]
	}

	attempts := plan.attempts()
	for _, attempt := range attempts {
		plan.resolve(ctx, s.Route, attempt.Host, target.addresses[attempt.Host])
		if attempt.TLSConfig != nil && target.onlyTLS13 {
			attempt.TLSConfig.MinVersion = tls.VersionTLS13
		}
	}
	// A service file may state the mode. Its prefer cannot be told from the default, and is taken for that.
	prefers := len(attempts) > 1 && attempts[0].TLSConfig != nil && attempts[1].TLSConfig == nil
	if target.keywords["sslmode"] == "" && (prefers || !target.usesService()) {
		plan.protectPublicHosts(attempts)
	}
	return plan, nil
}

// attempts lists each host with each choice of TLS, in the order in which they are tried.
func (p *dialPlan) attempts() []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: p.Host, Port: p.Port, TLSConfig: p.TLSConfig}}, p.Fallbacks...)
}

func (p *dialPlan) resolve(ctx context.Context, route *dial.Route, host, given string) {
	if _, done := p.addresses[host]; done {
		return
	}
	if network, _ := pgconn.NetworkAddress(host, 0); network == "unix" {
		p.addresses[host] = nil
	} else if given != "" {
		p.addresses[host] = dial.Addresses{given}
	} else {
		p.addresses[host], p.failures[host] = route.Resolve(ctx, host)
	}
}

// protectPublicHosts turns libpq's prefer into verify-full for each host outside the private networks.
func (p *dialPlan) protectPublicHosts(attempts []*pgconn.FallbackConfig) {
	var kept []*pgconn.FallbackConfig
	for _, attempt := range attempts {
		if p.addresses[attempt.Host].Public() {
			if attempt.TLSConfig == nil {
				continue
			}
			attempt.TLSConfig.InsecureSkipVerify, attempt.TLSConfig.ServerName = false, attempt.Host
			p.byDefault = true
		}
		kept = append(kept, attempt)
	}
	p.Host, p.Port, p.TLSConfig, p.Fallbacks = kept[0].Host, kept[0].Port, kept[0].TLSConfig, kept[1:]
}

// servers counts the hosts among which the time to connect is shared.
func (p *dialPlan) servers() int {
	return len(slices.CompactFunc(p.attempts(), func(a, b *pgconn.FallbackConfig) bool { return a.Host == b.Host && a.Port == b.Port }))
}

// explain picks the cause of a failure out of the driver's list of attempts.
func (p *dialPlan) explain(err error) error {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		const invalidAuthorization = "28"
		if strings.HasPrefix(refused.Code, invalidAuthorization) || strings.Contains(refused.Message, "authentication failed") {
			return dial.Refused(errors.New(refused.Message))
		}
		return errors.New(refused.Message)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	const noTLS = "server refused TLS connection"
	causes := strings.Split(err.Error(), "\n")
	others := slices.DeleteFunc(slices.Clone(causes), func(cause string) bool { return strings.Contains(cause, noTLS) })
	if len(others) == 0 {
		return tlsWords.Explain(errors.New(causes[0]), p.byDefault, true)
	}
	return tlsWords.Explain(dial.Reworded(err, strings.Join(slices.Compact(others), "; ")), p.byDefault, false)
}

func (s *server) protectionOf(pg *pgconn.PgConn, plan *dialPlan) connectors.Protection {
	var config *tls.Config
	if _, encrypted := pg.Conn().(*tls.Conn); encrypted {
		// The driver does not say which attempt succeeded, so the weakest counts.
		for _, attempt := range plan.attempts() {
			if attempt.TLSConfig != nil && (config == nil || attempt.TLSConfig.InsecureSkipVerify) {
				config = attempt.TLSConfig
			}
		}
	}
	return s.Protection(config, pg.Conn().RemoteAddr())
}
