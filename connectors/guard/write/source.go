package write

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

const storedSource = syntax.CTEPrefix + sourceAlias

// storeSource has an INSERT's query read in full before any row is inserted, if its first rows could open others to the rest of it.
func (p *planner) storeSource() {
	q := p.write.Rows
	if q == nil || q.Rows != nil || !p.altersWhatItReads() {
		return
	}
	if !p.dialect.StoresBarriers || p.assignsFromSource() {
		refuse("The write to %q could change which rows its own query finds. Read those first, and give them as VALUES.", p.written())
	}
	names := make([]string, len(p.inserted)+len(p.filled))
	for i := range names {
		names[i] = sourceAlias + strconv.Itoa(i+1)
	}
	barrier := p.dialect.Barrier
	if q.Limit != nil { // it is one already
		barrier = ""
	}
	source := p.Text.Range(p.layout.source, p.layout.afterRows-1)
	p.rewritten.Edits.Insert(source.Start, splice.Text(" WITH "+storedSource+" ("+strings.Join(names, ", ")+") AS ("))
	p.rewritten.Edits.Insert(source.End, splice.Text(barrier+") SELECT * FROM "+storedSource+" "))
}

func (p *planner) altersWhatItReads() bool {
	seesChanges := func(gate bind.Gate) bool { return gate.SeesOwnWrites || !p.dialect.FindsRowsFirst }
	return slices.ContainsFunc(p.Tables, func(rel *resolve.Relation) bool {
		return rel != p.target && slices.ContainsFunc(p.gatesAltered(rel.Table), seesChanges)
	})
}

// assignsFromSource reports whether an upsert's assignments name a column of the tables that its rows come from.
func (p *planner) assignsFromSource() bool {
	isOfSource := func(e *syntax.Expr) bool {
		ref := p.Reference(e)
		return ref != nil && ref.Relation != p.target
	}
	return slices.ContainsFunc(p.write.Set, func(assignment syntax.Assignment) bool { return assignment.Value.Contains(isOfSource) })
}
