package rewrite

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// pinCTEs gives each CTE a reserved name. Engines differ from their manuals in where a CTE can be seen, and SQLite
// drops some WITH clauses altogether. The name then finds nothing, and not a table that was never judged.
func (r *rewriter) pinCTEs() {
	used := map[string]bool{}
	for _, from := range r.CTEUses {
		name := from.Table.Name
		used[r.dialect.Fold(name)] = true
		use := r.pinnedCTE(name)
		if from.Alias == "" {
			use += "AS " + r.dialect.Quote(name) + " "
		}
		r.Edits.ReplaceText(from.Table.Span, use)
	}
	if len(used) == 0 {
		return
	}
	for i, token := range r.Text.Tokens {
		if name := definedAt(r.Text, i); used[r.dialect.Fold(name)] {
			r.Edits.ReplaceText(token.Span, r.pinnedCTE(name))
		}
	}
}

// longestKept leaves room for the prefix within any engine's limit on names.
const longestKept = 40

// pinnedCTE keeps the caller's name behind the prefix, so that the engine compares names as it would have, and can speak of them.
func (r *rewriter) pinnedCTE(name string) string {
	if len(name) > longestKept {
		sum := sha256.Sum256([]byte(r.dialect.Fold(name)))
		name = hex.EncodeToString(sum[:longestKept/2])
	}
	return " " + r.dialect.Quote(syntax.CTEPrefix+name) + " "
}

// definedAt returns the name of the CTE whose definition starts at token i, or "". A definition that it misses makes the statement fail.
func definedAt(t *syntax.Text, i int) string {
	if !t.Is(i-1, "with", "recursive", ",") {
		return ""
	}
	as := i + 1
	if t.At(as) == "(" {
		as = t.Closer(as) + 1
	}
	body := as + 1
	for t.Is(body, "not", "materialized") {
		body++
	}
	if !t.Is(as, "as") || t.At(body) != "(" || !t.Is(body+1, "select", "with", "values", "table", "(") {
		return ""
	}
	return t.Identifier(i)
}
