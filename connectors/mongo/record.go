package mongo

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// The caller chooses the names of collections and fields, so an audit line takes only so much of them.
const (
	maxNameBytes     = 255
	maxRecordedNames = 100
)

func recordable(name string) string { return name[:min(len(name), maxNameBytes)] }

// noteCollection records a collection that the caller named, whether or not it may read it.
func (p *planner) noteCollection(name string) {
	if name = recordable(name); !slices.Contains(p.record.Tables, name) {
		p.record.Tables = append(p.record.Tables, name)
	}
}

// noteReads records the fields that a pipeline needs of a collection. t may be nil.
func (p *planner) noteReads(t *target, needed reads) {
	if t == nil {
		return
	}
	i := slices.IndexFunc(p.record.Uses, func(use connectors.Use) bool { return use.Table == t.name })
	if i < 0 {
		i = len(p.record.Uses)
		p.record.Uses = append(p.record.Uses, connectors.Use{Table: t.name, View: t.view})
	}
	use := &p.record.Uses[i]
	for _, name := range needed.names {
		if name = recordable(name); len(use.Read) <= maxRecordedNames && !slices.Contains(use.Read, name) {
			use.Read = append(use.Read, name)
		}
	}
	if needed.all || len(use.Read) > maxRecordedNames || slices.Contains(use.Read, connectors.WholeDocument) {
		use.Read = []string{connectors.WholeDocument}
	}
	slices.Sort(use.Read)
}
