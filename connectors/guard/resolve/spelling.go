package resolve

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A server that keeps names in another encoding may cut one elsewhere than the parser does, or take two for one.
// The guard would then bind it to one thing and the server to another.

// longestName is where Postgres's parser cuts one, in bytes.
const longestName = 63

// checkSpelling allows such a name only as the catalog has it, or as the alias of a column of the reply.
func (w *walker) checkSpelling() {
	limit := w.catalog.LastSafeRune
	if limit == 0 || !w.Binder.HidesAnything() {
		return
	}
	t := w.Text
	isUnsafe := func(r rune) bool { return r > limit }
	aliases := w.outputAliases()
	for i := range t.Tokens {
		name := t.Name(i)
		isEscaped := t.Kind(i) == syntax.QuotedToken && t.Is(i-2, "u") && t.At(i-1) == "&"
		if aliases[i] || (!isEscaped && !strings.ContainsFunc(name, isUnsafe)) {
			continue
		}
		mayFold := t.Kind(i) == syntax.WordToken && strings.ContainsFunc(name, func(r rune) bool { return isUnsafe(r) && unicode.IsUpper(r) })
		if isEscaped || mayFold || len(name) > longestName || !w.isStoredName(t.Identifier(i)) {
			refuse("This database could take %q for another name, since it does not keep names in UTF-8. "+
				"Write aliases in ASCII, and a stored name in quotes as describe_table gives it. Use * for one of over %d bytes.", name, longestName)
		}
	}
}

// outputAliases returns the tokens that follow AS in the first select list of the outermost query.
func (w *walker) outputAliases() map[int]bool {
	t, aliases := w.Text, map[int]bool{}
	if w.Tree.Write != nil {
		return nil
	}
	for i := t.Find(0, "select"); i < len(t.Tokens) && !t.Is(i, "from"); i = t.Find(i+1, "as", "from") {
		aliases[i+1] = t.Is(i, "as")
	}
	return aliases
}

// isStoredName reports whether a name is that of a function, or of one of the statement's tables, its schema or a column that it shows.
func (w *walker) isStoredName(name string) bool {
	return w.catalog.Functions[name] != nil || slices.ContainsFunc(w.Tables, func(rel *Relation) bool {
		w.budget.Spend(len(rel.Columns))
		isShown := func(c Column) bool { return c.Stored != nil && c.Stored.Name == name && !c.Denied() }
		return rel.Table.Name.Table == name || rel.Table.Name.Schema == name || slices.ContainsFunc(rel.Columns, isShown)
	})
}
