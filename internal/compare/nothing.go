package compare

import (
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// Nothing is what stood before a config that is new: every default, and no source.
func Nothing(after *schema.Resolved) (*schema.Resolved, error) {
	// The language wants a source, so one is loaded and then dropped.
	config, err := schema.LoadBytes("none.yaml", []byte("sources: {none: {kind: sqlite, url: none}}"), review.DiffOptions)
	if err != nil {
		return nil, err
	}
	config.Sources = nil
	if after.Agents != nil {
		config.Agents = []*schema.Agent{}
	}
	return config, nil
}
