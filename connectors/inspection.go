package connectors

import (
	"iter"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Inspection is a source as one grant sees it. It is for the operator, so it names hidden things too.
type Inspection struct {
	Protection []Protection // of each of the source's URLs; none for a file or an API
	Latency    time.Duration
	Resources  []Resource // system tables appear only when the policy opens them
	// Parts holds the partitions and shadow tables, which callers may name though no listing shows them.
	Parts    []Resource
	Queries  []QueryCheck
	Findings []Finding
}

// All yields the resources and then the parts.
func (in *Inspection) All() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		for _, list := range [][]Resource{in.Resources, in.Parts} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// Resource is a table, view, collection or operation.
type Resource struct {
	Name   policy.Name
	Kind   string // table, view, partition, collection or operation
	Access policy.Access
	Reason string // why it is hidden
	// Why is the layer and line behind Access. It may be left out where the policy's keys decide.
	Why policy.Reason
	// Fields may be left out of what is hidden, except under the source's own grant.
	Fields  []Field
	Filters []string
	// Definition is a view's text, or an operation's method and path.
	Definition string
	// Opened marks a view that may read restricted data, and shows only because the policy lists it.
	Opened bool
}

// Field is a column, or the dotted path of a document's field, with the rule that decides how much of it shows.
type Field struct {
	Name, Type string
	policy.ColumnRule
	HiddenKeys []policy.ColumnRule // of a SQL column's JSON value
}

// QueryCheck is how one of a grant's named queries fares under its policy.
type QueryCheck struct {
	Name    string
	Refusal string // empty if it can run
	Uses    []Use
}
