package sqlsource

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// remoteSource is the connector for a database server, and for its replica if it has one.
// The replica is a Source of its own, with its own catalog: it may lag behind a change of the schema,
// and a statement must be judged against the tables that it will run on.
type remoteSource struct {
	*Source
	replica *Source // nil without readUrl
	route   *dial.Route
}

// NewRemote makes the connector for a database server. driverFor is called for each of the source's URLs.
func NewRemote(config *schema.Source, driverFor func(*dial.Endpoint) Driver, log zerolog.Logger) (connectors.Connector, error) {
	r := &remoteSource{route: dial.NewRoute(config.Connection)}
	var err error
	r.Source, err = newSource(config, driverFor(r.route.Endpoint(dial.URLKey, config.URL)), log)
	if readURL := config.Connection.ReadURL; err == nil && readURL.Reveal() != "" {
		r.replica, err = newSource(config, driverFor(r.route.Endpoint(dial.ReadURLKey, readURL)), log.With().Bool("replica", true).Logger())
	}
	if err != nil {
		r.route.Close()
		return nil, err
	}
	return r, nil
}

func newSource(config *schema.Source, driver Driver, log zerolog.Logger) (*Source, error) {
	connector, err := New(config, driver, log)
	source, _ := connector.(*Source)
	return source, err
}

// Tools gives the primary all that a writing tool does, its previews and its reads too.
func (r *remoteSource) Tools(g *schema.Grant) []*connectors.Tool {
	tools := r.Source.Tools(g)
	if r.replica == nil {
		return tools
	}
	for i, tool := range r.replica.Tools(g) {
		if !tool.Writes {
			tools[i] = tool
		}
	}
	return tools
}

// Inspect reports what a grant sees on the primary, and what else is wrong on the replica.
func (r *remoteSource) Inspect(ctx context.Context, g *schema.Grant) (*connectors.Inspection, error) {
	found, err := r.Source.Inspect(ctx, g)
	if err != nil || r.replica == nil || g.Agent != "" {
		return found, err
	}
	onReplica, err := r.replica.Inspect(ctx, g)
	if err != nil {
		found.Findings = append(found.Findings, connectors.Finding{
			Message: "no read can be answered, since its readUrl fails: " + err.Error(),
			Fix:     "Check the replica, or remove readUrl to read from the primary.",
		})
		return found, nil
	}
	found.Protection = append(found.Protection, onReplica.Protection...)
	for _, finding := range onReplica.Findings {
		known := slices.ContainsFunc(found.Findings, func(f connectors.Finding) bool { return f.Message == finding.Message })
		if !known {
			finding.Message = "on its readUrl, " + finding.Message
			found.Findings = append(found.Findings, finding)
		}
	}
	return found, nil
}

func (r *remoteSource) Close() {
	r.Source.Close()
	if r.replica != nil {
		r.replica.Close()
	}
	r.route.Close()
}

// Protected is a Conn that runs over a network.
type Protected interface {
	Protection() connectors.Protection
}

// sessionValues returns this caller's values for the source's session settings, in their order.
func (j *job) sessionValues() ([]string, error) {
	var values []string
	for _, setting := range j.config.Connection.Settings {
		value, err := j.call.Bind(setting)
		if err != nil {
			return nil, err
		}
		values = append(values, value.Text)
	}
	return values, nil
}
