package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A server is what one connection string leads to.
type server struct {
	*dial.Endpoint
	source *schema.Source
	// needsTLS is set once a server on this machine has let the account in only with TLS.
	needsTLS atomic.Bool
}

// A link is a connection that has just logged in.
type link struct {
	driver     driver.Conn
	socket     *socket
	target     *target
	protection connectors.Protection
}

// A dialPlan is a target whose host is resolved, and whose TLS is chosen.
type dialPlan struct {
	*target
	addresses dial.Addresses
	mode      tlsMode
}

const (
	accessDenied            = 1045
	secureTransportRequired = 3159
)

var tlsWords = dial.TLSWords{Authority: "ssl-ca=FILE", ChainOnly: "ssl-mode=verify_ca", Unverified: "ssl-mode=required", Off: "ssl-mode=disabled"}

func (s *server) plan(ctx context.Context) (*dialPlan, error) {
	t, err := parseTarget(s.URL.Reveal())
	if err != nil {
		return nil, s.Invalid(err)
	}
	plan := &dialPlan{target: t}
	if t.socket == "" {
		if plan.addresses, err = s.Resolve(ctx, t.host); err != nil {
			return nil, err
		}
	}
	plan.mode = t.tls.choose(plan.addresses)
	return plan, nil
}

// dial logs in. With at, it goes to the address of that earlier connection, whatever the name now leads to.
func (s *server) dial(ctx context.Context, at net.Addr) (link, error) {
	plan, err := s.plan(ctx)
	if err != nil {
		return link{}, err
	}
	if tcp, ok := at.(*net.TCPAddr); ok {
		plan.addresses = dial.Addresses{tcp.AddrPort().Addr().Unmap().String()}
		plan.mode = plan.tls.choose(plan.addresses)
	}
	var opened link
	err = s.Try(ctx, dial.Account{Host: plan.host, Port: plan.port, User: plan.user}, plan.password, func(ctx context.Context, password string) (err error) {
		plan.password = password
		opened, err = s.logIn(ctx, plan)
		return plan.explain(err)
	})
	return opened, err
}

// logIn spares a server on this machine the cost of TLS, unless the account turns out to need it.
func (s *server) logIn(ctx context.Context, plan *dialPlan) (link, error) {
	if plan.mode != onDemand {
		return s.open(ctx, plan, plan.mode)
	}
	if s.needsTLS.Load() {
		return s.open(ctx, plan, preferred)
	}
	opened, err := s.open(ctx, plan, disabled)
	if !hasNumber(err, accessDenied) && !hasNumber(err, secureTransportRequired) {
		return opened, err
	}
	opened, again := s.open(ctx, plan, required)
	if errors.Is(again, mysql.ErrNoTLS) {
		return opened, err
	}
	s.needsTLS.Store(again == nil)
	return opened, again
}

func (s *server) open(ctx context.Context, plan *dialPlan, mode tlsMode) (link, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = plan.user, plan.password, plan.database
	config.Net, config.Addr = "tcp", net.JoinHostPort(plan.host, plan.port)
	if plan.socket != "" {
		config.Net, config.Addr = "unix", plan.socket
	}
	// Stacked statements apply only to our own text: an agent's goes through the prepared protocol, which takes one.
	config.MultiStatements, config.ClientFoundRows, config.CheckConnLiveness = true, true, false
	config.Logger = &mysql.NopLogger{}
	config.Apply(mysql.TinyInt1IsBool(false))
	// IAM and PAM accounts take the password as it is, so it goes only to a server that has proved who it is.
	config.AllowCleartextPasswords = mode >= verifyCA || s.Tunnelled()
	config.AllowFallbackToPlaintext = mode == preferred

	opened := link{target: plan.target}
	var encrypted bool
	var err error
	if config.TLS, err = plan.tls.config(mode, plan.host, &encrypted); err != nil {
		return link{}, s.Invalid(err)
	}
	config.DialFunc = func(ctx context.Context, network, address string) (raw net.Conn, err error) {
		if network == "unix" {
			raw, err = s.DialContext(ctx, network, address)
		} else {
			raw, err = s.DialFirst(ctx, plan.addresses, plan.port)
		}
		opened.socket = &socket{raw, unlimited}
		return opened.socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return link{}, err
	}
	if opened.driver, err = connector.Connect(ctx); err != nil {
		return link{}, err
	}
	opened.protection = s.Protection(nil, opened.socket.RemoteAddr())
	if encrypted {
		opened.protection.TLS = mode.strength()
	}
	return opened, nil
}

func (p *dialPlan) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case hasNumber(err, accessDenied):
		return dial.Refused(err)
	case errors.Is(err, mysql.ErrCleartextPassword):
		return errors.New("the account takes its password in clear text, which is sent only over verified TLS or ssh. Add ssl-ca=FILE or ssl-mode=verify_identity to the url")
	}
	byDefault := p.tls.mode == unstated && p.addresses.Public()
	return tlsWords.Explain(err, byDefault, errors.Is(err, mysql.ErrNoTLS))
}

func hasNumber(err error, number uint16) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && refusal.Number == number
}
