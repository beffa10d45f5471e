// Package starter makes a first config from a live source, for `init` and `serve URL`.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/connstring"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Target is the source that a user named.
type Target struct {
	ID   string
	Kind schema.Kind
	// BaseURL is where an API's requests go. Empty means the spec's first server.
	BaseURL string

	address string // a URL or an absolute path; it may hold a password or secret references
	file    connstring.FileOptions
	dir     string // the config's folder, absolute
}

var errAddress = errors.New("give a URL that starts with postgres://, mysql://, mariadb:// or mongodb://, " +
	"the path of a SQLite file, or the path or URL of an OpenAPI document")

// NewTarget reads a URL or a path, which may hold secret references. Dir is where the config will be.
func NewTarget(address, dir string) (*Target, error) {
	expanded, err := schema.Expand(address)
	if err != nil {
		return nil, err
	}
	t := &Target{address: address}
	if t.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	var isPath bool
	if t.Kind, isPath, err = kindOf(expanded); err != nil {
		return nil, err
	}
	if t.ID = string(t.Kind) + ".main"; t.Kind == schema.SQLite {
		t.ID = "sqlite.local"
	}
	if isPath && configName().MatchString(expanded) {
		return nil, fmt.Errorf("%s is a config, not a source: to serve it, run `mcpolyglot serve -c %[1]s`", address)
	}
	switch {
	case address != expanded:
		t.address = fileReference().ReplaceAllStringFunc(address, absoluteFileReference)
	case t.Kind == schema.SQLite:
		var path string
		if path, t.file, err = connstring.ParseFile(address); err == nil {
			t.address, err = t.findFile(path)
		}
	case isPath:
		t.address, err = t.findFile(address)
	default:
		t.address = connstring.Clean(address)
	}
	return t, err
}

var kindsByScheme = map[string]schema.Kind{
	"postgres": schema.Postgres, "mysql": schema.MySQL, "mysql2": schema.MySQL, "mariadb": schema.MariaDB,
	"mongodb": schema.Mongo, "mongodb+srv": schema.Mongo, "http": schema.OpenAPI, "https": schema.OpenAPI,
}

// kindOf tells what an address leads to, and whether it is a bare path.
func kindOf(address string) (kind schema.Kind, isPath bool, err error) {
	scheme, _, isURL := strings.Cut(strings.ToLower(connstring.Clean(address)), "://")
	_, missing := os.Stat(address)
	switch {
	case address == "":
		return "", false, errAddress
	case isURL && kindsByScheme[scheme] != "":
		return kindsByScheme[scheme], false, nil
	case connstring.IsFile(address):
		return schema.SQLite, false, nil
	}
	parts, err := connstring.Parse(address)
	switch {
	case err == nil && missing != nil && kindsByScheme[parts.Kind()] != "":
		return kindsByScheme[parts.Kind()], false, nil
	case isURL && err != nil:
		return "", false, fmt.Errorf("the URL is not valid: %w", err)
	case isURL:
		return "", false, errAddress
	case slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(address))):
		return schema.OpenAPI, true, nil
	}
	return schema.SQLite, true, nil
}

var configName = lazy.Regexp(`(?i)((^|[/\\])mcpolyglot(\.config)?\.(ya?ml|json)|\.(cue|m?ts|[mc]?js))$`)

var fileReference = lazy.Regexp(`\$\{file:[^}]+`)

func absoluteFileReference(reference string) string {
	prefix, path, _ := strings.Cut(reference, ":")
	absolute, _ := filepath.Abs(path) // it was just read, so the working directory is there
	return prefix + ":" + absolute
}

// findFile looks beside the config, and then in the working directory.
func (t *Target) findFile(path string) (string, error) {
	path = schema.ExpandHome(path)
	candidates := []string{path}
	if !filepath.IsAbs(path) {
		candidates = []string{filepath.Join(t.dir, path), path}
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			return filepath.Abs(candidate)
		}
	}
	if strings.ContainsAny(path, "@=") { // a connection string of another form, with a password in it
		return "", errAddress
	}
	return "", fmt.Errorf("the file %s does not exist: %w", path, errAddress)
}

// kept returns the address as a config file should hold it: with no password, and relative if it is nearby.
func (t *Target) kept() string {
	if filepath.IsAbs(t.address) {
		if relative, err := filepath.Rel(t.dir, t.address); err == nil && filepath.IsLocal(relative) {
			return "./" + filepath.ToSlash(relative)
		}
		return t.address
	}
	// A reference elsewhere in the URL does not excuse a password beside it.
	withoutReferences := anyReference().ReplaceAllString(t.address, "")
	switch {
	case t.Kind == schema.OpenAPI && (schema.HoldsCredential(withoutReferences) || strings.Contains(t.address, "?")):
		return "${env:SPEC_URL}"
	case schema.HoldsCredential(withoutReferences):
		return "${env:DATABASE_URL}"
	}
	return t.address
}

var (
	anyReference = lazy.Regexp(`\$\{(env|file|keychain):[^}]*\}`)
	envReference = lazy.Regexp(`\$\{env:([^}:]+)`)
)

// Variables returns the environment variables that the config file needs.
func (t *Target) Variables() []string {
	var names []string
	for _, match := range envReference().FindAllStringSubmatch(t.kept()+t.BaseURL, -1) {
		names = append(names, match[1])
	}
	return names
}

func (t *Target) source(address string, more ...*draft.Node) *draft.Node {
	source := draft.NewMap(t.ID, draft.NewString("kind", string(t.Kind)))
	if t.Kind == schema.OpenAPI {
		source.Add(draft.NewString("spec", address), draft.NewString("baseUrl", t.BaseURL).Commented(
			"If the API needs a credential, add:", `auth: {type: "bearer", token: "${env:API_TOKEN}"}`))
	} else {
		scopes := schema.SchemaRead | schema.TablesRead | schema.QueryRaw
		source.Add(draft.NewString("url", t.file.URL(address)), draft.NewStrings("scopes", scopes.Names()...))
	}
	source.Add(more...)
	return source
}

// replyBytes keeps a reply under the 25,000 tokens that some clients accept, even if it is all numbers.
const replyBytes = 48 << 10

// resolve loads a config of this source alone, which exists only in memory.
func (t *Target) resolve(rules *draft.Node) (*schema.Resolved, error) {
	text, _ := draft.NewMap("", draft.NewMap("sources", t.source(t.address, draft.NewMap("limits", draft.NewInt("maxBytes", replyBytes)), rules))).Source()
	config, err := schema.LoadBytes("arguments.cue", text, schema.Options{})
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		for i := range problems {
			problems[i].Origin, problems[i].Column = policy.Origin{}, 0
		}
	}
	return config, err
}

func (t *Target) findBaseURL(ctx context.Context) error {
	if t.Kind != schema.OpenAPI || t.BaseURL != "" {
		return nil
	}
	spec, err := schema.Expand(t.address)
	if err == nil {
		t.BaseURL, err = firstServer(ctx, spec)
	}
	if err != nil || t.BaseURL == "" {
		return fmt.Errorf("%w; run init with --base-url", cmp.Or(err, errors.New("the OpenAPI document names no server")))
	}
	return nil
}

// SetID renames the source, if the config language takes the name.
func (t *Target) SetID(id string) error {
	renamed := *t
	renamed.ID = id
	if _, err := renamed.resolve(draft.NewMap("policy")); err != nil {
		return err
	}
	t.ID = id
	return nil
}
