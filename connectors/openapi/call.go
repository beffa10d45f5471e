package openapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// An exchange is one call's requests to the API: the first, and any that a redirect or a stale token makes necessary.
type exchange struct {
	*connector
	view      *view
	policy    *policy.Policy
	operation *operation
	rules     policy.FieldRules // of the operation, and of any that a redirect led to
	signedBy  *credential
	sent      atomic.Bool // a write has left, and may have taken effect
}

func (c *connector) call(ctx context.Context, v *view, g *schema.Grant, call *connectors.Call) error {
	o, err := c.named(v, g.Policy, call)
	if err != nil {
		return err
	}
	call.Record.Uses = []connectors.Use{useOf(o)}
	x := &exchange{connector: c, view: v, policy: g.Policy, operation: o, rules: g.Policy.Fields(o.id)}
	var request *http.Request
	var path string
	err = call.Compute(func() (err error) {
		request, path, err = c.request(ctx, v.spec, o, call.Args)
		return err
	})
	if err != nil {
		return err
	}
	if err := v.checkRoute(o, path); err != nil {
		return err
	}
	if err := c.addFixedHeaders(request.Header, call); err != nil {
		return err
	}
	if o.writes() {
		request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { x.sent.Store(true) }}))
		return c.carry(ctx, g, call, o, request, func() error { return x.send(ctx, call, request) })
	}
	return x.send(ctx, call, request)
}

func (x *exchange) send(ctx context.Context, call *connectors.Call, request *http.Request) error {
	answer, err := x.run(ctx, request)
	call.Sent = x.sent.Load()
	if err != nil {
		return x.explain(ctx, err)
	}
	return x.write(call, answer)
}

const maxRedirects = 5

// run sends the request, and once more if the API refuses an earlier call's access token, which may have been withdrawn since.
func (x *exchange) run(ctx context.Context, request *http.Request) (_ reply, err error) {
	var tokenWasKept bool
	if x.signedBy, tokenWasKept, err = x.credentials.get(ctx, nil); err != nil {
		return reply{}, err
	}
	for redirects := 0; ; {
		x.signedBy.sign(request)
		response, err := x.transport.RoundTrip(request)
		if err != nil {
			return reply{}, err
		}
		switch {
		case response.StatusCode == http.StatusUnauthorized && tokenWasKept:
			response.Body.Close()
			x.sent.Store(false)
			tokenWasKept = false
			if x.signedBy, _, err = x.credentials.get(ctx, x.signedBy); err != nil {
				return reply{}, err
			}
			request = repeat(request)
		case isRedirect(response) && !x.operation.writes():
			response.Body.Close()
			if redirects++; redirects > maxRedirects {
				return reply{}, refuse("The API answered with more than %d redirects.", maxRedirects)
			}
			if request, err = x.follow(request, response); err != nil {
				return reply{}, err
			}
		default:
			defer response.Body.Close()
			return x.read(response)
		}
	}
}

// repeat copies a request that has been sent.
func repeat(request *http.Request) *http.Request {
	again := request.Clone(request.Context())
	again.Body, _ = request.GetBody() // the body is in memory
	return again
}

func (x *exchange) explain(ctx context.Context, err error) error {
	if _, coded := errors.AsType[*connectors.Error](err); coded {
		return err
	}
	cause := x.credentials.latest().scrubString(err.Error())
	if x.sent.Load() {
		return connectors.Errorf(connectors.OutcomeUnknown, "The request was sent, but no whole reply came (%s). It may have taken effect: check before you repeat it.", cause)
	}
	return cmp.Or(ctx.Err(), error(connectors.Errorf(connectors.Unavailable, "The API cannot be reached: %s", cause)))
}

// succeeded counts the redirects with which an API says where a write's result is.
func (x *exchange) succeeded(status int) bool {
	return status/100 == 2 || (x.operation.writes() && slices.Contains([]int{http.StatusFound, http.StatusSeeOther}, status))
}
