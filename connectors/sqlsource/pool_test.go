package sqlsource

import (
	"context"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// brittle is a connection that breaks at its first use, and panics when it is closed.
type brittle struct{ Conn }

func (brittle) Broken() bool { return true }
func (brittle) Close()       { panic("closing") }

func TestAPanicInThePoolsGoroutinesEndsNothing(t *testing.T) {
	use := func(Conn) error { return nil }
	opening := newPool(1, func(context.Context) (Conn, error) { panic("opening") })
	defer opening.Close()
	if err := opening.with(t.Context(), use); connectors.CodeOf(err) != connectors.Unavailable {
		t.Errorf("want unavailable, got %v", err)
	}

	closing := newPool(1, func(context.Context) (Conn, error) { return brittle{}, nil })
	defer closing.Close()
	for range 2 { // the second needs the first's place
		if err := closing.with(t.Context(), use); err != nil {
			t.Error(err)
		}
	}
}
