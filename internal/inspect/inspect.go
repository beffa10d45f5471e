// Package inspect asks a config's sources, or its lock, what each grant sees. It is for commands that serve nothing.
package inspect

import (
	"context"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Reading a whole catalog may take longer than one call is allowed to.
const timeout = time.Minute

// Inspector holds a config's sources open. It is for one goroutine.
type Inspector struct {
	Config  *schema.Resolved
	Gateway *gateway.Gateway // nil offline
	sources map[*schema.Source]*source
}

// Basis is where a source's schema comes from.
type Basis uint8

const (
	Unknown Basis = iota // only the names in the config are known
	Locked
	Live
)

type source struct {
	connector connectors.Connector // with no schema, it is made only if its tools are asked for
	basis     Basis

	// These are worked out when they are first needed.
	own    *connectors.Inspection
	err    error
	named  []connectors.Resource
	byName map[string]*connectors.Resource
	views  map[Class]*View
}

// Open inspects every source under its own policy, all at once. It changes the config, which must not be served afterwards.
func Open(ctx context.Context, config *schema.Resolved) (*Inspector, error) {
	// No call is made, so no audit file or store is needed; and a fleet must not open a pool for each agent.
	config.Audit, config.StateURL = schema.Audit{}, schema.Secret{}
	for _, src := range config.Sources {
		src.Pool.Shared = true
	}
	in := &Inspector{Config: config, sources: map[*schema.Source]*source{}}
	var err error
	in.Gateway, err = gateway.New(config, gateway.Options{
		Log:     zerolog.Nop(),
		Console: io.Discard,
		Connect: func(src *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
			connector, err := gateway.NewConnector(src, log)
			in.sources[src] = &source{connector: connector, basis: Live}
			return connector, err
		},
	})
	if err != nil {
		return nil, err
	}
	var running sync.WaitGroup
	for src, s := range in.sources {
		running.Go(func() { s.own, s.err = s.inspect(ctx, src.Grant) })
	}
	running.Wait()
	return in, nil
}

func (s *source) inspect(ctx context.Context, grant *schema.Grant) (*connectors.Inspection, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.connector.Inspect(ctx, grant)
}

// Basis says how much the inspections of a source know.
func (in *Inspector) Basis(src *schema.Source) Basis { return in.sources[src].basis }

// Inspect returns what a grant sees, which the caller only reads. A source that could not be read is not tried again.
func (in *Inspector) Inspect(ctx context.Context, grant *schema.Grant) (*connectors.Inspection, error) {
	src := grant.Source
	s := in.sources[src]
	if s.basis == Unknown {
		if s.named == nil {
			s.named = in.namesInConfig(src)
		}
		seen := &connectors.Inspection{Resources: make([]connectors.Resource, len(s.named))}
		for i, r := range s.named {
			seen.Resources[i] = byKeys(grant.Policy, r)
		}
		return seen, nil
	}
	if s.own == nil && s.err == nil {
		s.own, s.err = s.inspect(ctx, src.Grant)
	}
	if s.err != nil || ClassOf(grant) == ClassOf(src.Grant) {
		return s.own, s.err
	}
	return s.inspect(ctx, grant)
}

// Tools returns a grant's tools, whatever its scopes. They must not be run.
func (in *Inspector) Tools(grant *schema.Grant) ([]*connectors.Tool, error) {
	s := in.sources[grant.Source]
	if s.connector == nil {
		connector, err := gateway.NewUnconnected(grant.Source)
		if err != nil {
			return nil, err
		}
		s.connector = connector
	}
	return s.connector.Tools(grant), nil
}

// Close releases the connections.
func (in *Inspector) Close() {
	if in.Gateway != nil {
		in.Gateway.Close()
		return
	}
	for _, s := range in.sources {
		if s.connector != nil {
			s.connector.Close()
		}
	}
}

// Printable quotes a name from a database if it has characters that would act on a terminal.
func Printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}
