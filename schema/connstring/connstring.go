// Package connstring takes apart the connection strings that people copy from other tools.
// What the parts mean is left to each driver. No error quotes anything that could be a piece of a password.
package connstring

import (
	"errors"
	"regexp"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Parts is a connection string for a SQL server.
type Parts struct {
	// Scheme is postgres, mysql, mariadb or whatever else the URL says, in lower case. It is empty for keys and values.
	Scheme string
	// Tool is what the string was written for, if it says so: jdbc, .net, or SQLAlchemy's driver, such as asyncpg.
	Tool string

	User, Password, Database string
	Hosts                    []Host // none: the driver's default
	Params                   []Param

	saysHost bool // its key for the host is Host
}

// Host is a name, an IP address or the path of a socket, and maybe a port.
type Host struct{ Name, Port string }

// Param is one further setting.
type Param struct {
	Name, Value string
	// followsPassword marks what may be the rest of a password that holds a separator.
	followsPassword bool
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Fold spells a name or a mode in one way, since tools write sslMode, ssl-mode, ssl_mode and SSL Mode.
func Fold(text string) string { return strings.ToLower(separators.Replace(text)) }

// Key is the folded name.
func (p Param) Key() string { return Fold(p.Name) }

// Shown names the parameter for a message.
func (p Param) Shown() string {
	if p.followsPassword {
		return "a parameter after the password"
	}
	return "the parameter " + p.Name
}

// lead matches what stands before a connection string in a .env file, a shell or a provider's dashboard.
// A variable's name is told from the first of several keys by its ending, or by the URL that follows it.
var lead = lazy.Regexp(`^(?:psql\s+|(?:export\s+)?(?:[A-Z0-9_]*(?:URL|URI|DSN|STRING)\s*=\s*|[A-Z][A-Z0-9_]*\s*=\s*(["']?[a-z][a-z0-9+:]*://)))`)

// Clean removes what gets copied along with a connection string: space, a variable's name, and quotes.
func Clean(raw string) string {
	text := strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	text = lead().ReplaceAllString(text, "$1")
	for _, quote := range []string{`"`, `'`} {
		if len(text) >= 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	return text
}

var urlStart = lazy.Regexp(`^(?i)(jdbc:)?([a-z][a-z0-9.-]*)(?:\+([a-z0-9_+]+))?://`)

const (
	pairStart = `^[A-Za-z][\w -]*=`
	// goDSN is go-sql-driver's user:password@tcp(host:port)/database?parameters.
	goDSN = `^(?:(.*)@)?(?:tcp|unix)\(([^()]*)\)/([^?]*)(?:\?(.*))?$`
)

// Parse reads a URL, libpq's keys and values, .NET's keys and values, or the DSN of Go's MySQL driver.
func Parse(raw string) (*Parts, error) {
	text := Clean(raw)
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it holds a NUL character")
	}
	if start := urlStart().FindStringSubmatch(text); start != nil {
		return parseURL(start, text[len(start[0]):])
	}
	if dsn := regexp.MustCompile(goDSN).FindStringSubmatch(text); dsn != nil {
		return parseGoDSN(dsn)
	}
	if regexp.MustCompile(pairStart).MatchString(text) {
		return parsePairs(text)
	}
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, `'`) {
		return nil, errors.New("it starts with a quote, and does not end with one")
	}
	return nil, errors.New("it is neither a URL such as postgres://user:password@host:5432/database nor a list of key=value")
}

// Kind is the kind of source that the string is for, or "" if it does not say.
func (p *Parts) Kind() string {
	if p.Scheme != "" {
		return p.Scheme
	}
	// Npgsql's strings say Host, and MySQL's say Server. So do SQL Server's, which is why a port must confirm it.
	switch {
	case p.Tool != dotNet:
		return "postgres"
	case p.Hosts != nil && p.Hosts[0].Port == "3306":
		return "mysql"
	case p.saysHost || (p.Hosts != nil && p.Hosts[0].Port == "5432"):
		return "postgres"
	case p.Hosts != nil && p.Hosts[0].Port != "":
		return "mysql"
	}
	return ""
}

// take gives each setting to the part that it names, and keeps the others as Params. The last of a name wins.
func (p *Parts) take(settings []Param) error {
	var hosts, ports []string
	afterPassword := false
	for _, setting := range settings {
		setting.followsPassword = afterPassword
		switch setting.Key() {
		case "host", "server", "datasource":
			hosts, p.saysHost = strings.Split(setting.Value, ","), setting.Key() == "host"
		case "port":
			ports = strings.Split(setting.Value, ",")
		case "user", "username", "userid", "uid":
			p.User = setting.Value
		case "password", "pwd":
			p.Password, afterPassword = setting.Value, true
		case "dbname", "database", "initialcatalog":
			p.Database = setting.Value
		default:
			p.Params = append(p.Params, setting)
		}
	}
	if hosts != nil {
		p.replaceHosts(hosts)
	}
	return p.setPorts(ports)
}

// replaceHosts keeps a lone port, as in postgres://:5433/shop?host=/run/postgresql.
func (p *Parts) replaceHosts(names []string) {
	var port string
	if len(p.Hosts) == 1 {
		port = p.Hosts[0].Port
	}
	p.Hosts = nil
	for _, name := range names {
		host := splitHost(strings.TrimSpace(name))
		if host.Port == "" {
			host.Port = port
		}
		p.Hosts = append(p.Hosts, host)
	}
}

var portNumber = lazy.Regexp(`^[0-9]{0,5}$`)

func (p *Parts) setPorts(ports []string) error {
	if p.Hosts == nil && ports != nil {
		p.Hosts = make([]Host, len(ports))
	}
	if len(ports) > 1 && len(ports) != len(p.Hosts) {
		return errors.New("it has not as many ports as hosts")
	}
	for i := range p.Hosts {
		if ports != nil {
			p.Hosts[i].Port = strings.TrimSpace(ports[i%len(ports)])
		}
		if !portNumber().MatchString(p.Hosts[i].Port) {
			return errors.New("its port is not a number; write user:password@host:port")
		}
	}
	return nil
}

// splitHost reads host, host:port, [address]:port, a bare IPv6 address or a socket's path.
func splitHost(text string) Host {
	if address, port, ok := strings.Cut(text, "]"); ok && strings.HasPrefix(text, "[") {
		return Host{address[1:], strings.TrimPrefix(port, ":")}
	}
	if strings.HasPrefix(text, "/") || strings.Count(text, ":") != 1 {
		return Host{Name: text}
	}
	name, port, _ := strings.Cut(text, ":")
	return Host{name, port}
}
