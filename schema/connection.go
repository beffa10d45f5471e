package schema

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Connection is how a database is reached, beyond its URL.
type Connection struct {
	ReadURL         Secret // empty: reads go to the URL too
	Password        Secret
	PasswordCommand *Command
	SSH             *SSH

	VerifyTLS bool // Postgres
	Role      string
	Settings  []Setting

	File connstring.FileOptions // SQLite
}

// Command is a program to run, with no shell.
type Command struct {
	Args []Secret // the program first
	Dir  string
}

// SSH is a server to tunnel through.
type SSH struct {
	Host, User          string
	Port                int
	KeyFile, KnownHosts string // absolute; an empty KeyFile means the agent
	// The paths as the config has them.
	WrittenKeyFile, WrittenKnownHosts string
}

// Setting is a Postgres setting or an HTTP header that goes with each call.
type Setting struct {
	Name      string
	Value     Secret
	Attribute string // when set, the value is the caller's attribute of this name
	// FromReference says that the value holds a secret reference, and so may be a credential.
	FromReference bool
}

// ClaimsAttribute is the name under which a Setting takes all of the caller's JWT claims.
const ClaimsAttribute = "claims"

// ClientCredentials says where an API's access tokens come from. The client's id and secret are the APIAuth's.
type ClientCredentials struct {
	TokenURL, Audience string
	Scopes             []string
}

// connect fills in all that says where a source is and how to get there.
func (f *fleet) connect(s *Source, n *tree.Node) {
	url := n.Get("url")
	s.URL = NewSecret(connstring.Clean(url.String()))
	s.Connection = Connection{
		ReadURL:         NewSecret(connstring.Clean(n.Get("readUrl").String())),
		Password:        secretOf(n.Get("password")),
		PasswordCommand: f.commandOf(n.Get("passwordCommand")),
		SSH:             sshOf(n.Get("ssh")),
		VerifyTLS:       n.Get("verifyTls").Bool(),
		Role:            f.roleOf(n.Get("session", "role")),
		Settings:        f.settingsOf(n.Get("session", "settings")),
	}
	if n.Get("password") != nil && n.Get("passwordCommand") != nil {
		f.Errorf(n.Get("passwordCommand"), "password is set too; keep one")
	}
	if url != nil && s.Kind == Postgres && n.Get("verifyTls") == nil {
		s.Connection.VerifyTLS = url.File.IsLegacy()
	}
	if url != nil && s.Kind == SQLite {
		f.locateFile(s, url)
	}
	s.Headers = f.headersOf(n.Get("headers"), s.Auth)
	if auth := n.Get("auth"); s.Auth.Type == "oauth2" {
		f.refuseExposed(auth.Get("tokenUrl"))
		s.Auth.Username, s.Auth.Secret = auth.Get("clientId").String(), secretOf(auth.Get("clientSecret"))
		s.Auth.Client = ClientCredentials{auth.Get("tokenUrl").String(), auth.Get("audience").String(), auth.Get("scopes").Strings()}
	}
}

func (f *fleet) locateFile(s *Source, url *tree.Node) {
	path := *url
	var err error
	path.Text, s.Connection.File, err = connstring.ParseFile(url.Text)
	if err != nil && !url.Unknown {
		f.Errorf(url, "%v", err)
	}
	s.URL = NewSecret(pathOf(&path))
}

func (f *fleet) commandOf(n *tree.Node) *Command {
	if n == nil {
		return nil
	}
	args := n.Strings()
	if len(args) == 0 || args[0] == "" {
		f.Errorf(n, "must name a program, as in [vault, read, -field=password, database/static-creds/shop]")
		return nil
	}
	args[0] = ExpandHome(args[0])
	command := &Command{Dir: n.File.Resolve(".")}
	for _, arg := range args {
		command.Args = append(command.Args, NewSecret(arg))
	}
	return command
}

func sshOf(n *tree.Node) *SSH {
	if n == nil {
		return nil
	}
	keyFile, knownHosts := n.Get("keyFile"), n.Get("knownHosts")
	ssh := &SSH{
		Host: n.Get("host").String(), Port: n.Get("port").Int(), User: n.Get("user").String(),
		KeyFile: pathOf(keyFile), WrittenKeyFile: keyFile.AsWritten(), WrittenKnownHosts: knownHosts.AsWritten(),
	}
	if knownHosts != nil && knownHosts.File == nil { // the default
		ssh.KnownHosts = filepath.Clean(ExpandHome(knownHosts.Text))
	} else {
		ssh.KnownHosts = pathOf(knownHosts)
	}
	return ssh
}

func (f *fleet) roleOf(n *tree.Node) string {
	role := n.String()
	if strings.HasPrefix(role, ":") {
		f.Errorf(n, "the role is the same for every caller, since the schema is read under it; pass an attribute in settings")
	} else if role == "none" {
		f.Errorf(n, "to Postgres, the role none is the account itself; name a role, or leave the key out")
	}
	return role
}

var soleAttribute = lazy.Regexp(`^:[A-Za-z_]\w*$`)

func (f *fleet) settingsOf(n *tree.Node) []Setting {
	var settings []Setting
	for _, entry := range n.Items() {
		if slices.ContainsFunc(settings, func(s Setting) bool { return strings.EqualFold(s.Name, entry.Key) }) {
			f.Errorf(entry, "another key differs from this one only in case; keep one")
		}
		setting := Setting{Name: entry.Key, FromReference: entry.Written != ""}
		if soleAttribute().MatchString(entry.AsWritten()) {
			setting.Attribute = entry.Text[1:]
		} else {
			setting.Value = NewSecret(entry.Text)
		}
		settings = append(settings, setting)
	}
	return settings
}

// framingHeaders belong to the HTTP client.
var framingHeaders = strings.Fields("host content-length content-type content-encoding accept-encoding transfer-encoding connection keep-alive upgrade te trailer expect range")

func (f *fleet) headersOf(n *tree.Node, auth APIAuth) []Setting {
	taken := auth.Header
	if slices.Contains([]string{"bearer", "basic", "oauth2"}, auth.Type) {
		taken = "Authorization"
	}
	for _, entry := range n.Items() {
		switch {
		case slices.Contains(framingHeaders, strings.ToLower(entry.Key)):
			f.Errorf(entry, "this header says how a request is sent, so only the gateway sets it")
		case strings.EqualFold(entry.Key, taken):
			f.Errorf(entry, "auth sets this header; keep one")
		case strings.ContainsAny(entry.Text, "\r\n\x00"):
			f.Errorf(entry, "a header cannot hold a line break")
		}
	}
	return f.settingsOf(n)
}
