package postgres

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors/dial"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Only the plan is made, with a made-up name server: nothing is resolved or dialled.
func TestTLSIsChosenByTheAddress(t *testing.T) {
	t.Setenv("PGHOST", t.TempDir())
	t.Setenv("PGSSLMODE", "")
	names := map[string][]string{"public": {"192.0.2.1"}, "private.example.com": {"10.0.0.1"}, "both": {"10.0.0.1", "2001:db8::1"}}
	const prefer, verified = "1 0", "3"
	for url, want := range map[string]string{
		"postgres://u@192.0.2.1/d":                      verified,
		"postgres://u@public/d":                         verified,
		"postgres://u@both/d":                           verified,
		"postgres://u@public/d?sslnegotiation=direct":   verified,
		"host=private.example.com hostaddr=192.0.2.1":   verified,
		"postgres://u@private.example.com/d":            prefer,
		"postgres://u@127.0.0.1/d":                      prefer,
		"postgres://u@%2Fsocket/d":                      "0",
		"postgres://u@private.example.com,public:1/d":   prefer + " " + verified,
		"postgres://u@public/d?sslmode=prefer":          prefer,
		"postgres://u@public/d?sslmode=require":         "1",
		"postgres://u@public/d?sslmode=disable":         "0",
		"postgres://u@public/d?ssl=false":               "0",
		"postgres://u@127.0.0.1/d?ssl=true":             verified,
		"postgresql+asyncpg://u@public/d?ssl=verify-ca": "2",
	} {
		route := dial.NewRoute(schema.Connection{})
		route.Lookup = func(_ context.Context, host string) ([]string, error) { return names[host], nil }
		plan, err := (&server{route.Endpoint(dial.URLKey, schema.NewSecret(url)), new(schema.Source)}).plan(t.Context())
		if err != nil {
			t.Errorf("%s: %v", url, err)
			continue
		}
		var strengths []string
		for _, attempt := range plan.attempts() {
			strengths = append(strengths, fmt.Sprint(uint8(dial.Strength(attempt.TLSConfig))))
		}
		if got := strings.Join(strengths, " "); got != want {
			t.Errorf("%s: the attempts have the strengths %s, want %s", url, got, want)
		}
	}
}
