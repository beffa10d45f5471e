package schema

import "github.com/mcpolyglot/mcpolyglot/schema/internal/tree"

// unenforced lists the parts of a policy that nothing enforces yet, by whether the source is a SQL database.
// A config that uses one is refused. Whoever lands the enforcement deletes its line.
var unenforced = map[pendingPart]bool{}

type pendingPart struct {
	name string
	sql  bool
}

func (w *lowering) refusePending(at *tree.Node, part string) {
	if at != nil && !w.options.AssumeWidest && unenforced[pendingPart{part, w.source.Kind.SQL()}] {
		w.Errorf(at, "%s is not supported on a %s source", part, w.source.Kind)
	}
}
