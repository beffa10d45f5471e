package openapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// carry sends a request that changes something, if the gateway lets it. It counts as one row.
// Nobody can tell what it will do, so an approval is of the request itself.
func (c *connector) carry(ctx context.Context, g *schema.Grant, call *connectors.Call, o *operation, request *http.Request, send func() error) error {
	change := connectors.Change{Statement: o.method + " " + c.credentials.latest().scrubString(request.URL.RequestURI()), Verb: o.method, Table: o.id, Affected: 1}
	for _, name := range slices.Sorted(maps.Values(arguments)) {
		change.Values = appendValue(change.Values, name, call.Args.JSON(name))
	}
	body := call.Args.JSON("body")
	change.Values = appendValue(change.Values, "body", body)
	if err := refusePlaceholders(g, body, call.Args.JSON(arguments["query"])); err != nil {
		return err
	}

	asked := sha256.Sum256(fmt.Appendf(nil, "%q %q", o.id, change.Values))
	return call.Writes.Carry(ctx, connectors.Write{
		ApprovalID:  call.Args.String(connectors.ApprovalID),
		Fingerprint: func() [32]byte { return asked },
		Try: func(attempt connectors.Attempt) error {
			// The digest has the method and the path too, since the spec may give the operation others by the time of the repeat.
			digest := sha256.Sum256(fmt.Appendf(nil, "%q %x %q", change.Statement, asked, c.callerHeaders(request)))
			if err := attempt.Permit(&connectors.Effect{Rows: 1, Changes: []connectors.Change{change}, Digest: digest}); err != nil {
				return err
			}
			return send()
		},
	})
}

// appendValue spells an argument the same whatever the order of its keys, which clients do not keep.
func appendValue(values []connectors.Value, name string, value jsontext.Value) []connectors.Value {
	if value == nil {
		return values
	}
	text, err := jsontext.AppendFormat(nil, value, jsontext.ReorderRawObjects(true))
	if err != nil {
		text = value
	}
	return append(values, connectors.Value{Name: name, Text: string(text)})
}

func refusePlaceholders(g *schema.Grant, values ...jsontext.Value) error {
	for _, value := range values {
		plain, _ := jsontext.AppendFormat(nil, value) // with no needless escapes, such as \u005b for [
		if err := connectors.RefusePlaceholder(g, string(plain)); err != nil {
			return err
		}
	}
	return nil
}
