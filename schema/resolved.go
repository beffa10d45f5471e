// Package schema is the config language. It loads CUE, YAML and JSON, meets the
// layers of policy, and returns a Resolved: immutable, typed data that holds no CUE.
package schema

import (
	"fmt"
	"regexp"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Resolved is a whole config with defaults applied and every policy met.
type Resolved struct {
	Hash      string   // identifies the config's content; no secret goes into it, so a new URL or password keeps it
	Roots     []string // the files and folders that were asked for; absolute and sorted
	Files     []string // every file that was read, secret files included; absolute
	Folders   []string // the folders whose files were read; absolute
	Server    Server
	Transport Transport
	Audit     Audit
	RateLimit RateLimit
	Wrap      WrapMode
	Key       Secret // security.key; empty when it is not set
	StateURL  Secret // of Redis
	StatePath string // of the state file. With neither, the file is named after Roots
	// WrittenStatePath is StatePath as the config has it.
	WrittenStatePath string
	Approvals        Approvals
	Approvers        []*Approver
	Metrics          Metrics
	Sources          []*Source
	// Agents is nil when the config has none, and empty when it locks everyone out.
	Agents []*Agent
	// Roles holds each role as the agent that only has that role. Nobody can act as one.
	Roles []*Agent

	// LockPath is where the config's lock is, or would be written.
	LockPath string
	HasLock  bool

	Tests    []*Test
	Warnings Problems
	// References holds each value that has a secret reference, as written, by its KeyPath.
	References map[string]Secret
	// Assumed lists the values that SkipSecrets had to assume, from a fallback or a default.
	Assumed []Assumption
}

// Server is how the gateway presents itself.
type Server struct {
	Name, Version string // an empty Version means the binary's own
	RowsAsArrays  bool
	DottedNames   bool
}

// Transport says where the gateway listens and who may connect.
type Transport struct {
	HTTP           bool
	Host           string
	Port           int
	Token          Secret // the shared bearer token; empty means generate one
	OAuth          *OAuth // nil under bearer auth
	AllowedOrigins []string
	AllowedHosts   []string
	TLS            *TLS
}

// OAuth names the authorization server whose tokens the gateway accepts.
type OAuth struct {
	Issuer, Audience, JWKSURI string
	Scopes                    []string // advertised to clients; a token needs one of them
}

// TLS holds the paths of a certificate and its key.
type TLS struct{ CertFile, KeyFile string }

// Metrics is the private listener for Prometheus. An empty Listen turns it off.
type Metrics struct{ Listen string }

// Audit lists where audit lines go.
type Audit struct {
	Console    bool
	Path       string
	WebhookURL Secret
	// WrittenPath is Path as the config has it.
	WrittenPath string
}

// RateLimit bounds each caller's use of each tool, and of the databases.
type RateLimit struct {
	PerMinute, MaxConcurrent int
	MaxSlow                  int // its share of slow statements, on all sources together
}

// WrapMode says how a reply is marked as untrusted data.
type WrapMode string

const (
	WrapStrict WrapMode = "strict"
	WrapOff    WrapMode = "off"
)

// Kind is the type of a source.
type Kind string

const (
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql"
	MariaDB  Kind = "mariadb"
	SQLite   Kind = "sqlite"
	Mongo    Kind = "mongo"
	OpenAPI  Kind = "openapi"
)

// Source is one database or API.
type Source struct {
	ID           string
	Kind         Kind
	Description  string
	Descriptions []Description
	URL          Secret // for SQLite, an absolute path
	Connection   Connection
	Key          Secret // security.key, which keys pseudonyms
	Limits       Limits
	Redact       Redact
	ScanAccepts  []string // the findings of `scan` that may stay readable
	Pool         Pool
	// MaxConcurrentQueries caps running statements on each pool; 0 means no cap.
	MaxConcurrentQueries int
	Queries              []*Query

	Database string // Mongo

	Spec, BaseURL string // OpenAPI; Spec is an absolute path or a URL
	Auth          APIAuth
	Headers       []Setting
	AllowMethods  []string

	// Grant is what a caller who is no agent gets: guardrails & source.
	Grant *Grant

	Origin policy.Origin
	// WrittenURL is url or spec as the config has it: with its references, and maybe relative.
	WrittenURL     Secret
	home           string // see homeSchema
	maxBytesReason policy.Reason
}

// Description says what a table or a column means.
type Description struct {
	Name, Text string
	Origin     policy.Origin
}

// Limits bound every call of one source.
type Limits struct {
	RowCap   int
	Timeout  time.Duration
	MaxBytes int
}

// Redact says what is removed from a source's replies.
type Redact struct {
	Builtins []string // the built-in patterns that apply
	Patterns []Pattern
	// Keys are removed from JSON values at any depth, in any case. They are the last
	// segments of redact.columns, whose entries also stand as masks in the source's Layer.
	Keys []string
}

// Pattern is a custom redaction. Replacement is literal, and already defaulted.
type Pattern struct {
	Name        string
	Regexp      *regexp.Regexp
	Replacement string
}

// Pool sizes a source's connections.
type Pool struct {
	Max         int
	IdleTimeout time.Duration
	Shared      bool
}

// APIAuth is the credential sent to an OpenAPI source.
type APIAuth struct {
	Type     string // none, bearer, apiKey, basic or oauth2
	Header   string
	Username string // or the client's id
	Secret   Secret // the token, the key, the password or the client's secret
	Client   ClientCredentials
}

// Query is a named statement that is served as a tool.
type Query struct {
	Name, Description string
	SQL               string // all of its statements, to be shown
	Statements        []QueryStatement
	Listed            bool // they were written as a list, so the reply has a result for each
	Params            []QueryParam
	Origin            policy.Origin
}

// QueryStatement is one statement of a Query.
type QueryStatement struct {
	SQL        string
	ExpectRows *int64
}

// MaxStatements is how many statements one transaction may have.
const MaxStatements = 50

// QueryParam is one typed :name of a Query.
type QueryParam struct {
	Name, Description string
	Type              string // string, integer, number, boolean, date or timestamp
	List              bool   // a list of Type
	Attribute         string // when set, the value is this attribute and the caller cannot give it
	HasDefault        bool
	Default           []Scalar // one element, unless List
	Enum              []Scalar
	Min, Max          string // exact decimal text; empty means unbounded
}

// Agent is one identity and all that it may do.
type Agent struct {
	ID, Role   string
	Tokens     []Token
	Claims     map[string]Scalar // nil: no JWT acts as this agent
	Attributes map[string]Attribute
	RateLimit  RateLimit
	Grants     []*Grant // in the order of Resolved.Sources
	Origin     policy.Origin

	rates *meet
}

// Grant returns the agent's use of a source, or nil if it does not have it.
func (a *Agent) Grant(s *Source) *Grant {
	for _, g := range a.Grants {
		if g.Source == s {
			return g
		}
	}
	return nil
}

// Token is a stored credential of an agent.
type Token struct {
	Hash    [32]byte
	Label   string
	Revoked bool
	Expires time.Time // zero: never
}

// Active reports whether the token is accepted at a moment.
func (t Token) Active(at time.Time) bool {
	return !t.Revoked && (t.Expires.IsZero() || at.Before(t.Expires))
}

// Attribute is a fixed value, or the name of the JWT claim that supplies it.
type Attribute struct {
	Value Scalar
	Claim string
}

// Grant is one caller's effective use of one source.
type Grant struct {
	Source *Source
	Agent  string // empty for Source.Grant
	Scopes Scopes
	Policy *policy.Policy // never nil. It is the source's own pointer when no role or agent narrows it
	// Queries are the named queries that the caller was given, before its policy is applied to them.
	Queries []*Query

	// The meets of the layers' scopes and queries. The latter is nil if no layer lists any.
	scopes, queries *policy.SetRule
}

// OwnPool reports whether the grant gets connections apart from the source's.
func (g *Grant) OwnPool() bool {
	return g.Policy != g.Source.Grant.Policy && !g.Source.Pool.Shared
}

// RowCap is the most rows that one reply may hold.
func (g *Grant) RowCap() int { return g.Policy.MaxRows }

// Timeout is the longest that one call may take.
func (g *Grant) Timeout() time.Duration { return g.Policy.StatementTimeout }

// Agent returns the agent with this id, or nil.
func (r *Resolved) Agent(id string) *Agent {
	for _, a := range r.Agents {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// FindAgent is Agent for an id that a person typed.
func (r *Resolved) FindAgent(id string) (*Agent, error) {
	if a := r.Agent(id); a != nil {
		return a, nil
	}
	var ids []string
	for _, a := range r.Agents {
		ids = append(ids, a.ID)
	}
	return nil, fmt.Errorf("the config has no agent %q%s", id, new(problem.Report).Suggest(id, ids))
}
