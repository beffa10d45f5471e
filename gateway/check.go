package gateway

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Check finds what would stop a config from starting, and connects to nothing.
func Check(config *schema.Resolved) schema.Problems {
	var problems schema.Problems
	var tools []*Tool
	for _, src := range config.Sources {
		connector, err := NewUnconnected(src)
		if placed, ok := errors.AsType[schema.Problems](err); ok {
			problems = append(problems, placed...)
			continue
		}
		if err != nil {
			problems = append(problems, schema.Problem{Origin: src.Origin, Path: schema.KeyPath("sources", src.ID), Message: err.Error()})
			continue
		}
		for _, verb := range connector.Tools(src.Grant) {
			tools = append(tools, newTool(config.Server, src.Grant, verb))
		}
		connector.Close()
	}
	return append(problems, collisions(tools)...)
}

// NewUnconnected is NewConnector for a source whose secrets may not have been read.
func NewUnconnected(src *schema.Source) (connectors.Connector, error) {
	return NewConnector(withStandIns(src), zerolog.Nop())
}

// withStandIns gives a source an address that leads nowhere in place of one whose secret was not read.
func withStandIns(src *schema.Source) *schema.Source {
	complete := *src
	if schema.HasReference(src.URL.Reveal()) && src.Kind != schema.SQLite {
		scheme := string(src.Kind)
		if src.Kind == schema.Mongo {
			scheme = "mongodb"
		}
		complete.URL = schema.NewSecret(scheme + "://unread@unread.invalid/unread")
	}
	for _, address := range []*string{&complete.BaseURL, &complete.Spec} {
		if schema.HasReference(*address) {
			*address = "https://unread.invalid/unread"
		}
	}
	if schema.HasReference(src.Auth.Header) {
		complete.Auth.Header = "Unread"
	}
	return &complete
}
