package connectors

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A Snapshotter lets a source be reviewed where it cannot be reached. Nothing that serves calls uses one.
type Snapshotter interface {
	// Snapshot returns the source's schema as a JSON object, with all that it takes to judge these grants.
	// It holds no data and no secret, and one schema always gives the same bytes.
	Snapshot(context.Context, []*schema.Grant) (jsontext.Value, error)
	// Offline returns a connector that inspects a snapshot in place of the source. Its tools must not be run.
	Offline(snapshot jsontext.Value) (Connector, error)
}

// A StatementJudge is a connector that can try a statement of a config's tests.
type StatementJudge interface {
	// Try returns the error that the statement would get before any row is read, or nil.
	// A doubt says why that outcome may not be what the test's author takes it for.
	Try(ctx context.Context, grant *schema.Grant, attributes map[string]schema.Scalar, statement string) (doubt string, err error)
}

// WriteSnapshot encodes a snapshot.
func WriteSnapshot(snapshot any, options ...json.Options) (jsontext.Value, error) {
	return json.Marshal(snapshot, json.JoinOptions(options...), json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
}

// ReadSnapshot decodes one. An unknown key is an error, since it may be one that a judgement needs.
func ReadSnapshot(text jsontext.Value, into any, options ...json.Options) error {
	return json.Unmarshal(text, into, json.JoinOptions(options...), json.RejectUnknownMembers(true))
}

// Fingerprint stands in a snapshot for a value that could be a secret. It shows a change, and is too short to confirm a guess at a password.
func Fingerprint(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("…%x", sum[:2])
}
