package inspect

import (
	"context"
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/internal/lock"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// New is Open if live is set. Otherwise it connects to nothing, and knows the schemas in the config's lock, if it has one.
func New(ctx context.Context, config *schema.Resolved, live bool) (*Inspector, error) {
	if live {
		return Open(ctx, config)
	}
	locked, err := lock.Read(config.LockPath)
	if err != nil {
		return nil, err
	}
	return Offline(config, locked)
}

// Offline judges a config by a lock, which may be nil or another config's.
func Offline(config *schema.Resolved, locked *lock.Lock) (*Inspector, error) {
	in := &Inspector{Config: config, sources: map[*schema.Source]*source{}}
	for _, src := range config.Sources {
		if err := in.addOffline(src, locked); err != nil {
			in.Close()
			return nil, err
		}
	}
	return in, nil
}

func (in *Inspector) addOffline(src *schema.Source, locked *lock.Lock) error {
	snapshot := locked.Of(src)
	if snapshot == nil {
		in.sources[src] = new(source)
		return nil
	}
	connector, err := gateway.NewUnconnected(src)
	if err != nil {
		return fmt.Errorf("source %q: %w", src.ID, err)
	}
	defer connector.Close()
	offline, err := connector.(connectors.Snapshotter).Offline(snapshot)
	if err != nil {
		return lock.Damaged(locked.Path, fmt.Errorf("source %q: %w", src.ID, err))
	}
	in.sources[src] = &source{connector: offline, basis: Locked}
	return nil
}
