package schema

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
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
func (f *fleet) connect(s *Source, n *node) {
	url := n.get("url")
	s.URL = NewSecret(connstring.Clean(url.string()))
	s.Connection = Connection{
		ReadURL:         NewSecret(connstring.Clean(n.get("readUrl").string())),
		Password:        secretOf(n.get("password")),
		PasswordCommand: f.commandOf(n.get("passwordCommand")),
		SSH:             sshOf(n.get("ssh")),
		VerifyTLS:       n.get("verifyTls").bool(),
		Role:            f.roleOf(n.get("session", "role")),
		Settings:        f.settingsOf(n.get("session", "settings")),
	}
	if n.get("password") != nil && n.get("passwordCommand") != nil {
		f.errorf(n.get("passwordCommand"), "password is set too; keep one")
	}
	if url != nil && s.Kind == Postgres && n.get("verifyTls") == nil {
		s.Connection.VerifyTLS = url.file.legacy()
	}
	if url != nil && s.Kind == SQLite {
		f.locateFile(s, url)
	}
	s.Headers = f.headersOf(n.get("headers"), s.Auth)
	if auth := n.get("auth"); s.Auth.Type == "oauth2" {
		f.refuseExposed(auth.get("tokenUrl"))
		s.Auth.Username, s.Auth.Secret = auth.get("clientId").string(), secretOf(auth.get("clientSecret"))
		s.Auth.Client = ClientCredentials{auth.get("tokenUrl").string(), auth.get("audience").string(), auth.get("scopes").strings()}
	}
}

func (f *fleet) locateFile(s *Source, url *node) {
	path := *url
	var err error
	path.text, s.Connection.File, err = connstring.ParseFile(url.text)
	if err != nil && !url.unknown {
		f.errorf(url, "%v", err)
	}
	s.URL = NewSecret(pathOf(&path))
}

func (f *fleet) commandOf(n *node) *Command {
	if n == nil {
		return nil
	}
	args := n.strings()
	if len(args) == 0 || args[0] == "" {
		f.errorf(n, "must name a program, as in [vault, read, -field=password, database/static-creds/shop]")
		return nil
	}
	args[0] = ExpandHome(args[0])
	command := &Command{Dir: n.file.resolve(".")}
	for _, arg := range args {
		command.Args = append(command.Args, NewSecret(arg))
	}
	return command
}

func sshOf(n *node) *SSH {
	if n == nil {
		return nil
	}
	keyFile, knownHosts := n.get("keyFile"), n.get("knownHosts")
	ssh := &SSH{
		Host: n.get("host").string(), Port: n.get("port").int(), User: n.get("user").string(),
		KeyFile: pathOf(keyFile), WrittenKeyFile: keyFile.asWritten(), WrittenKnownHosts: knownHosts.asWritten(),
	}
	if knownHosts != nil && knownHosts.file == nil { // the default
		ssh.KnownHosts = filepath.Clean(ExpandHome(knownHosts.text))
	} else {
		ssh.KnownHosts = pathOf(knownHosts)
	}
	return ssh
}

func (f *fleet) roleOf(n *node) string {
	role := n.string()
	if strings.HasPrefix(role, ":") {
		f.errorf(n, "the role is the same for every caller, since the schema is read under it; pass an attribute in settings")
	} else if role == "none" {
		f.errorf(n, "to Postgres, the role none is the account itself; name a role, or leave the key out")
	}
	return role
}

var soleAttribute = regexp.MustCompile(`^:[A-Za-z_]\w*$`)

func (f *fleet) settingsOf(n *node) []Setting {
	var settings []Setting
	for _, entry := range n.items() {
		if slices.ContainsFunc(settings, func(s Setting) bool { return strings.EqualFold(s.Name, entry.key) }) {
			f.errorf(entry, "another key differs from this one only in case; keep one")
		}
		setting := Setting{Name: entry.key, FromReference: entry.written != ""}
		if soleAttribute.MatchString(entry.asWritten()) {
			setting.Attribute = entry.text[1:]
		} else {
			setting.Value = NewSecret(entry.text)
		}
		settings = append(settings, setting)
	}
	return settings
}

// framingHeaders belong to the HTTP client.
var framingHeaders = strings.Fields("host content-length content-type content-encoding accept-encoding transfer-encoding connection keep-alive upgrade te trailer expect range")

func (f *fleet) headersOf(n *node, auth APIAuth) []Setting {
	taken := auth.Header
	if slices.Contains([]string{"bearer", "basic", "oauth2"}, auth.Type) {
		taken = "Authorization"
	}
	for _, entry := range n.items() {
		switch {
		case slices.Contains(framingHeaders, strings.ToLower(entry.key)):
			f.errorf(entry, "this header says how a request is sent, so only the gateway sets it")
		case strings.EqualFold(entry.key, taken):
			f.errorf(entry, "auth sets this header; keep one")
		case strings.ContainsAny(entry.text, "\r\n\x00"):
			f.errorf(entry, "a header cannot hold a line break")
		}
	}
	return f.settingsOf(n)
}
