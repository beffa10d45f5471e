package mongo

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Only the options are made, with a made-up name server: nothing is resolved or dialled.
func TestTLSIsChosenByTheAddress(t *testing.T) {
	names := map[string][]string{"public": {"192.0.2.1"}, "private.example.com": {"10.0.0.1"}}
	for url, verified := range map[string]bool{
		"mongodb://public/d":                     true,
		"mongodb://private.example.com,public/d": true,
		"mongodb://public/d?tls=false":           false,
		"mongodb://private.example.com/d":        false,
	} {
		s, err := newServer(&schema.Source{URL: schema.NewSecret(url)})
		must(t, err)
		s.Lookup = func(_ context.Context, host string) ([]string, error) { return names[host], nil }
		opts, err := s.clientOptions(t.Context(), time.Now())
		must(t, err)
		if got := opts.TLSConfig != nil && !opts.TLSConfig.InsecureSkipVerify; got != verified {
			t.Errorf("%s: verified TLS is %t", url, got)
		}
		if dialer, guarded := opts.Dialer.(privateDialer); guarded != (!verified && !s.statesTLS()) {
			t.Errorf("%s: members are checked: %t", url, guarded)
		} else if guarded {
			ended, cancel := context.WithCancel(t.Context())
			cancel() // so that even a fault here dials nothing
			if _, err := dialer.DialContext(ended, "tcp", "public:27017"); err == nil || !strings.Contains(err.Error(), "TLS is required") {
				t.Errorf("a public member: %v", err)
			}
		}
	}
}
