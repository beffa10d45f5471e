package scan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Bounds on the sample of one table.
const (
	sampleRows    = 100
	sampleBytes   = 1 << 20
	sampleTimeout = 3 * time.Second
	maxReaders    = 4
)

// A sampler reads rows with the tools that an agent would use, so it is as careful with the source as any call. Nothing is redacted.
type sampler struct {
	source  *schema.Source
	options Options
	// readers are tried in turn. The source's own grant cannot read a table whose filter needs an attribute.
	readers []reader
}

type reader struct {
	tool       *connectors.Tool
	attributes map[string]schema.Scalar
}

func newSampler(connector connectors.Connector, config *schema.Resolved, source *schema.Source, options Options) *sampler {
	s := &sampler{source: source, options: options}
	add := func(grant *schema.Grant, attributes map[string]schema.Scalar) {
		for _, tool := range connector.Tools(grant) {
			if tool.Verb == s.verb() {
				s.readers = append(s.readers, reader{tool, attributes})
			}
		}
	}
	add(source.Grant, nil)
	for _, agent := range config.Agents {
		attributes := map[string]schema.Scalar{}
		for name, attribute := range agent.Attributes {
			if attribute.Claim == "" {
				attributes[name] = attribute.Value
			}
		}
		if agent.Grant(source) != nil && len(attributes) > 0 && len(s.readers) < maxReaders {
			add(source.Grant, attributes)
		}
	}
	return s
}

func (s *sampler) verb() string {
	switch s.source.Kind {
	case schema.Mongo:
		return "find"
	case schema.OpenAPI:
		return "call"
	}
	return "query"
}

// each visits every resource with its rows, several at once. ok is false if the rows could not be read.
func (s *sampler) each(ctx context.Context, resources []connectors.Resource, visit func(i int, rows []any, ok bool)) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Budget)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(min(max(s.source.Pool.Max, 1), 4))
	// Views come last, since a slow one must not use up the time of the tables.
	for _, views := range []bool{false, true} {
		for i, r := range resources {
			if (r.Kind == "view") != views {
				continue
			}
			group.Go(func() error {
				rows, err := s.rows(ctx, r)
				visit(i, rows, err == nil)
				return nil
			})
		}
	}
	group.Wait()
}

var errNotRead = errors.New("not read")

func (s *sampler) rows(ctx context.Context, r connectors.Resource) (rows []any, err error) {
	isOperation := s.source.Kind == schema.OpenAPI
	if isOperation && (!s.options.CallAPIs || r.Access != policy.Read) {
		return nil, errNotRead
	}
	err = errNotRead
	for _, reader := range s.readers {
		if ctx.Err() != nil {
			break
		}
		rows, err = reader.read(ctx, s.arguments(r))
		if connectors.CodeOf(err) != connectors.ForbiddenPolicy {
			break
		}
	}
	return rows, err
}

func (s *sampler) arguments(r connectors.Resource) map[string]any {
	switch s.source.Kind {
	case schema.Mongo:
		return map[string]any{"collection": r.Name.Table, "limit": sampleRows}
	case schema.OpenAPI:
		return map[string]any{"operationId": r.Name.Table}
	}
	// Binary values are left out: they are often large, and only their names can tell anything.
	var columns []string
	for _, column := range r.Fields {
		isBinary := wordsOf(column.Type).holds("bytea blob tinyblob mediumblob longblob")
		if column.Visibility == policy.Visible && !isBinary {
			columns = append(columns, s.quote(column.Name))
		}
	}
	if columns == nil {
		columns = []string{"NULL"}
	}
	table := s.quote(r.Name.Table)
	if r.Name.Schema != "" {
		table = s.quote(r.Name.Schema) + "." + table
	}
	return map[string]any{"sql": fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(columns, ", "), table, sampleRows)}
}

func (s *sampler) quote(name string) string {
	mark := `"`
	if slices.Contains([]schema.Kind{schema.MySQL, schema.MariaDB}, s.source.Kind) {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

func (r reader) read(ctx context.Context, arguments map[string]any) ([]any, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	call := &connectors.Call{Attributes: r.attributes, Out: new(connectors.Writer)}
	call.Out.Reset(sampleBytes, nil)
	call.Args, err = connectors.ParseArgs(r.tool.Params, encoded)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	if err := r.tool.Run(ctx, call); err != nil {
		return nil, err
	}

	decoded, err := decode(call.Out.Payload())
	reply, _ := decoded.(map[string]any)
	if err != nil || call.Failed {
		return nil, errNotRead
	}
	// Each kind of source has one of these.
	return []any{reply["rows"], reply["documents"], reply["body"]}, nil
}

// decode reads one JSON value, and keeps the digits of its numbers.
func decode(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if decoder.InputOffset() < int64(len(bytes.TrimSpace(text))) {
		return nil, errors.New("more follows the value")
	}
	return value, nil
}
