package schema

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (w *lowering) lowerColumns() {
	for _, n := range listed(w.written.Get("denyColumns")) {
		w.addColumn(n.Text, denied, n)
		if key := LegacyKeyRule(n.Text); key != "" && n.File.IsLegacy() && w.source.Kind.SQL() {
			w.addColumn(key, denied, n)
		}
	}
	for _, n := range listed(w.written.Get("maskColumns")) {
		w.addColumn(n.Text, redacted, n)
	}
	for _, entry := range w.written.Get("masks").Items() {
		for _, n := range entry.Writings() {
			w.addColumn(n.Key, w.maskWords(n), n)
		}
	}
	for _, list := range w.entries(w.part("allowColumns", true)) {
		w.addList(w.tableKey(lattice.AllowColumns, list), w.columnNames(list), list, list.Key)
	}
}

// LegacyKeyRule returns the rule that an entry of denyColumns implies in the TypeScript tool's
// files, or "". That tool also removes the keys that have the column's name from every JSON value.
func LegacyKeyRule(entry string) string {
	name := lastSegment(entry)
	if name == "" || strings.ContainsAny(entry, `>'" `) || policy.IsPattern(name) {
		return ""
	}
	return "*.*" + policy.Arrow + name
}

// listed returns the elements of what each file wrote for a list.
func listed(lists *tree.Node) []*tree.Node {
	var all []*tree.Node
	for _, list := range lists.Writings() {
		all = append(all, list.Items()...)
	}
	return all
}

func (w *lowering) addColumn(written string, words []string, at *tree.Node) *rule {
	w.warnOfOddName(at, written)
	key := lattice.Key{Part: lattice.Columns, Name: w.source.Kind.columnKey(written)}
	column, jsonKey, inside := strings.Cut(written, policy.Arrow)
	if inside {
		key.Part = lattice.JSONKeys
		w.checkJSONKey(at, column, jsonKey, words)
	}
	r := newRule(key, lattice.Bound{Names: words}, at, w.layer)
	r.written = written
	w.rules = append(w.rules, r)
	return &w.rules[len(w.rules)-1]
}

// checkJSONKey refuses the spellings of SQL, which would name a key that no value has.
func (w *lowering) checkJSONKey(at *tree.Node, column, key string, words []string) {
	switch {
	case visibilityOf(words) != policy.Denied:
		w.Errorf(at, "a key inside a JSON value cannot be masked; put it in denyColumns, which removes it")
	case column == "" || key == "" || strings.HasSuffix(column, "."):
		w.Errorf(at, "must be a column and a key, as in users.attrs->ssn")
	case strings.ContainsAny(key, `>'"`) || strings.HasPrefix(key, "$.") || strings.TrimSpace(key) != key:
		w.Errorf(at, "write one bare key after ->, as in users.attrs->ssn; it is removed at any depth")
	case strings.Contains(key, "."):
		w.Errorf(at, "a key is no path: write its last name, which is removed at any depth; for a dot in the name itself, write *")
	}
}

// addImpliedKey removes the keys that have a column's name from every JSON value.
func (w *lowering) addImpliedKey(n *tree.Node) {
	key := lattice.Key{Part: lattice.JSONKeys, Name: "*.*" + policy.Arrow + strings.ToLower(lastSegment(n.Text))}
	r := newRule(key, lattice.Bound{Names: denied}, n, w.layer)
	r.written, r.optional = key.Name, true
	if w.source.Kind.SQL() {
		w.rules = append(w.rules, r)
	}
}

func (w *lowering) lowerRedactedColumns(list *tree.Node) {
	for _, n := range list.Items() {
		written := n.Text
		if n.File.IsLegacy() { // the TypeScript tool reads only the last name
			written = "*." + lastSegment(written)
		}
		w.addColumn(written, redacted, n).optional = !strings.Contains(written, ".") || n.Unknown
		w.addImpliedKey(n)
	}
}

func (w *lowering) maskWords(n *tree.Node) []string {
	words := []string{n.Text}
	if n.Kind == tree.ListNode {
		words = n.Strings()
	}
	forms := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == policy.Lookup.String() })
	if len(forms) > 1 {
		w.Errorf(n, "a column shows in one form; keep one of %s", problem.AnyOf(forms))
	}
	mask := policy.MaskOf(words)
	if mask.Has(policy.Hash) && w.root.Get("security").Find("key") == nil {
		w.Errorf(n, "hash needs a secret; set security.key, as in ${env:MCPOLYGLOT_KEY}, to at least 32 random bytes")
	}
	return mask.Words()
}

// columnNames reads a list of one table's columns.
func (w *lowering) columnNames(list *tree.Node) []string {
	var names []string
	for _, n := range list.Items() {
		w.warnOfOddName(n, n.Text)
		name := strings.ToLower(n.Text)
		if strings.Contains(name, policy.Arrow) {
			w.Errorf(n, "this list takes whole columns; remove a key from a JSON value with denyColumns")
		}
		names = append(names, name)
		if w.layer.Documents { // a field stands for all that is below it
			names = append(names, name+".*")
		}
	}
	return names
}
