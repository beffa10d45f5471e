// Package openapi serves an HTTP API through its OpenAPI 3 document, under a policy.
package openapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

type connector struct {
	source      *schema.Source
	log         zerolog.Logger
	base        *url.URL // without its user and password
	credentials *credentials
	masks       *mask.Key
	transport   *http.Transport // used directly, it follows no redirect and keeps no cookie

	loading singleflight.Group
	loaded  atomic.Pointer[spec]
	views   sync.Map // *policy.Policy to *view
}

// New makes the connector of an OpenAPI source.
func New(src *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	base, err := url.Parse(src.BaseURL)
	if err != nil || !isWeb(src.BaseURL) || base.Host == "" {
		return nil, errors.New("baseUrl must be an http or https URL")
	}
	c := &connector{source: src, log: log, base: base, masks: mask.New(src.Key)}
	c.transport = http.DefaultTransport.(*http.Transport).Clone()
	c.transport.MaxIdleConnsPerHost = c.transport.MaxIdleConns
	c.transport.MaxResponseHeaderBytes = 1 << 20
	c.credentials = newCredentials(src, base, c.transport)
	base.User, base.Fragment = nil, ""
	return c, nil
}

func isWeb(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	return scheme == "http" || scheme == "https"
}

func (c *connector) Close() { c.transport.CloseIdleConnections() }

const specTimeout = 30 * time.Second

// view loads the spec if need be. A load outlives the call that began it, and one that fails is tried again by the next.
func (c *connector) view(ctx context.Context, p *policy.Policy) (*view, error) {
	if v, ok := c.views.Load(p); ok {
		return v.(*view), nil
	}
	if c.loaded.Load() == nil {
		select {
		case result := <-c.loading.DoChan("", func() (any, error) { return nil, c.load() }):
			if result.Err != nil {
				return nil, connectors.Errorf(connectors.Unavailable, "The spec of the source %q cannot be used: %s.", c.source.ID, c.credentials.latest().scrubString(result.Err.Error()))
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	v, _ := c.views.LoadOrStore(p, c.newView(c.loaded.Load(), p))
	return v.(*view), nil
}

func (c *connector) load() (err error) {
	defer contain.Panic(&err) // singleflight would raise it again, where nothing can recover it
	if c.loaded.Load() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), specTimeout)
	defer cancel()
	document, unread, err := c.readDocument(ctx)
	if err != nil {
		return err
	}
	s, err := parseSpec(document, unread)
	if err != nil {
		return err
	}
	c.loaded.Store(s)
	c.log.Info().Str("id", c.source.ID).Int("operations", len(s.operations)).Msg("connector.openapi.loaded")
	return nil
}

// mayWrite reports whether the policy could allow a method that changes something. It needs no spec.
func (c *connector) mayWrite(p *policy.Policy) bool {
	return p.MayWrite() && slices.ContainsFunc(c.source.AllowMethods, func(method string) bool { return (&operation{method: method}).writes() })
}

func (c *connector) Tools(g *schema.Grant) []*connectors.Tool {
	run := func(verb func(context.Context, *view, *schema.Grant, *connectors.Call) error) func(context.Context, *connectors.Call) error {
		return func(ctx context.Context, call *connectors.Call) error {
			v, err := c.view(ctx, g.Policy.Shared())
			if err != nil {
				return err
			}
			if misfit := policy.FirstBlocking(v.misfits); misfit != nil {
				refusal := connectors.MisfitRefusal(*misfit)
				c.log.Warn().Str("source", c.source.ID).Str("reason", refusal.Error()).Msg("policy.unmatched")
				return refusal
			}
			return verb(ctx, v, g, call)
		}
	}
	id := connectors.Param{Name: "operationId", Required: true, Description: "An id from list_operations."}
	writes := c.mayWrite(g.Policy)
	var approval []connectors.Param
	if writes {
		approval = append(approval, connectors.ApprovalParam(g.Policy))
	}
	return []*connectors.Tool{{
		Verb:        "list_operations",
		Description: "List the API's operations that you can call. A long list comes in pages.",
		Params: []connectors.Param{
			{Name: "search", Description: "Words that the id, path, summary, tags or description must hold."},
			{Name: connectors.LimitParam.Name, Type: connectors.Integer, Min: "1", Max: "1000", Description: "Most operations to return."},
			{Name: "offset", Type: connectors.Integer, Min: "0", Max: "1000000", Description: "The nextOffset of the page before."},
		},
		Scopes: schema.HTTPCall,
		Run:    run(c.list),
	}, {
		Verb:        "describe_operation",
		Description: "Show an operation's parameters, request body and reply.",
		Params:      []connectors.Param{id},
		Scopes:      schema.HTTPCall,
		Run:         run(c.describe),
	}, {
		Verb:        "call",
		Description: "Call an operation of the API. describe_operation shows what it takes. The gateway adds the credentials.",
		Params: append([]connectors.Param{
			id,
			{Name: arguments["path"], Type: connectors.Object, Description: "Path parameters, by name."},
			{Name: arguments["query"], Type: connectors.Object, Description: "Query parameters, by name."},
			{Name: arguments["header"], Type: connectors.Object, Description: "Header parameters, by name."},
			{Name: "body", Type: connectors.Any, Description: "The request body: JSON, or a form's fields as an object."},
		}, approval...),
		Scopes:      schema.HTTPCall,
		Writes:      writes,
		Destructive: writes,
		Run:         run(c.call),
	}}
}

func (c *connector) Inspect(ctx context.Context, g *schema.Grant) (*connectors.Inspection, error) {
	start := time.Now()
	v, err := c.view(ctx, g.Policy)
	if err != nil {
		return nil, err
	}
	found := &connectors.Inspection{Latency: time.Since(start)}
	warn := func(message, fix string) {
		found.Findings = append(found.Findings, connectors.Finding{Warning: true, Message: message, Fix: fix})
	}
	for _, misfit := range slices.Concat(v.misfits, v.inventory.IdlePatterns(g.Policy)) {
		found.Findings = append(found.Findings, connectors.MisfitFinding(misfit))
	}
	if g.Agent == "" { // the credential is the same for every agent
		if _, _, err := c.credentials.get(ctx, nil); err != nil {
			found.Findings = append(found.Findings, connectors.Finding{Account: true, Message: err.Error(), Fix: "Check auth's tokenUrl, clientId, clientSecret and scopes."})
		}
	}
	for _, warning := range v.warnings {
		warn(warning, "Mend the spec, and keep the files that it refers to in its folder.")
	}
	for _, o := range v.operations {
		resource := connectors.Resource{Name: policy.Name{Table: o.id}, Kind: "operation", Reason: v.refused[o], Definition: o.method + " " + o.path}
		resource.Fields = connectors.Judged(o.replyFields(), g.Policy.Fields(o.id))
		if resource.Reason == "" {
			if resource.Access = policy.Read; o.writes() {
				resource.Access = policy.Write
			}
			_, unreadParameter := c.parameters(v.spec, o)
			_, _, unreadBody := v.requestBody(o)
			if unread, ok := errors.AsType[*connectors.Error](cmp.Or(unreadParameter, unreadBody)); ok {
				warn(unread.Message, "Until then the operation cannot be called.")
			}
		}
		found.Resources = append(found.Resources, resource)
	}
	return found, nil
}
