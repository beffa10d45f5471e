// Package inspect asks a config's sources what each grant sees, for commands that serve nothing.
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
const timeout = 30 * time.Second

// Inspector holds a config's sources open.
type Inspector struct {
	Gateway *gateway.Gateway
	sources map[*schema.Source]*source
}

type source struct {
	connector connectors.Connector
	own       *connectors.Inspection
	err       error
}

// Open inspects every source under its own policy, all at once. It changes the config, which must not be served afterwards.
func Open(ctx context.Context, config *schema.Resolved) (*Inspector, error) {
	// No call is made, so no audit file or store is needed; and a fleet must not open a pool for each agent.
	config.Audit, config.StateURL = schema.Audit{}, schema.Secret{}
	for _, src := range config.Sources {
		src.Pool.Shared = true
	}
	in := &Inspector{sources: map[*schema.Source]*source{}}
	var err error
	in.Gateway, err = gateway.New(config, gateway.Options{
		Log:     zerolog.Nop(),
		Console: io.Discard,
		Connect: func(src *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
			connector, err := gateway.NewConnector(src, log)
			in.sources[src] = &source{connector: connector}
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

// Inspect returns what a grant sees. A source that could not be read is not tried again.
func (in *Inspector) Inspect(ctx context.Context, grant *schema.Grant) (*connectors.Inspection, error) {
	s := in.sources[grant.Source]
	if s.err != nil || grant.Agent == "" {
		return s.own, s.err
	}
	return s.inspect(ctx, grant)
}

// Close releases the connections.
func (in *Inspector) Close() { in.Gateway.Close() }

// Printable quotes a name from a database if it has characters that would act on a terminal.
func Printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}
