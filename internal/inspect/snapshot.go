package inspect

import (
	"context"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/lock"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Snapshot reads the schema of every live source. It fails if any cannot be read, so a lock is never partial.
func (in *Inspector) Snapshot(ctx context.Context) (*lock.Lock, error) {
	fresh := lock.New()
	for _, src := range in.Config.Sources {
		if _, err := in.Inspect(ctx, src.Grant); err != nil {
			return nil, fmt.Errorf("source %q: %w", src.ID, err)
		}
		var grants []*schema.Grant
		for _, alike := range in.Classes(src) {
			grants = append(grants, alike[0])
		}
		text, err := in.sources[src].connector.(connectors.Snapshotter).Snapshot(ctx, grants)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", src.ID, err)
		}
		fresh.Sources[src.ID] = lock.Source{Kind: src.Kind, Schema: text}
	}
	return fresh, nil
}
