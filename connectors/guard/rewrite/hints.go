package rewrite

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// hints returns what follows a table's alias.
func (r *rewriter) hints(rel *resolve.Relation) string {
	ref, t := rel.From.Table, rel.Table
	written := ""
	if ref.Hints.End > ref.Hints.Start {
		written = " " + r.Text.Slice(ref.Hints)
	}
	hasHidden := r.hasHiddenIndex(rel)
	switch {
	case t.View || ref.ForcesIndex:
		return written
	case r.dialect.Indexes == syntax.ByRetry && r.options.Unindexed && hasHidden && written == "":
		return " NOT INDEXED"
	case r.dialect.Indexes != syntax.ByHints || rel == r.Target:
		return written
	case strings.Contains(strings.ToLower(written), "force"): // which cannot be mixed with USE
		if hasHidden {
			syntax.Abort(syntax.Refusal("Write FORCE INDEX on %q without a FOR clause, or leave the hint out.", ref.Name))
		}
		return written
	}
	usable := r.usableIndexes(rel)
	if usable != "" {
		r.Hinted = append(r.Hinted, t.Table)
	}
	return " USE INDEX (" + usable + ")" + written
}

// keepSubqueriesApart is for a planner that could repeat a row for each one, hidden or not, that a subquery finds.
func (r *rewriter) keepSubqueriesApart() {
	hasOuterJoin := slices.ContainsFunc(r.Blocks, func(b *resolve.Block) bool {
		return slices.ContainsFunc(b.Relations, func(rel *resolve.Relation) bool { return rel.Nullable })
	})
	hidesRows := slices.ContainsFunc(r.Tables, func(rel *resolve.Relation) bool { return rel.Table.HidesRows() })
	if r.dialect.Unjoined == "" || !hasOuterJoin || !hidesRows {
		return
	}
	t := r.Text
	for i, token := range t.Tokens {
		if t.Is(i, "select") && t.Is(i-1, "(", ")") {
			r.Edits.Insert(token.End, splice.Text(r.dialect.Unjoined))
		}
	}
}

// targetHints is for a query of a write's target. Unlike the write, that could read a hidden index in place of the table.
func (r *rewriter) targetHints(written string) string {
	if r.dialect.Indexes != syntax.ByHints || !r.hasHiddenIndex(r.Target) {
		return written
	}
	return " USE INDEX (" + r.usableIndexes(r.Target) + ")"
}

func (r *rewriter) hasHiddenIndex(rel *resolve.Relation) bool {
	return slices.ContainsFunc(rel.Table.Indexes, func(index *catalog.Index) bool { return r.sortsBySecret(rel.Table, index, r.known.confined(rel)) })
}

// usableIndexes lists the names of a table's other indexes.
func (r *rewriter) usableIndexes(rel *resolve.Relation) string {
	var usable []string
	for _, index := range rel.Table.Indexes {
		if !index.Unusable && !r.sortsBySecret(rel.Table, index, r.known.confined(rel)) {
			usable = append(usable, r.dialect.Quote(index.Name))
		}
	}
	return strings.Join(usable, ", ")
}
