package schema

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (w *lowering) lowerColumns() {
	for _, n := range listed(w.written.get("denyColumns")) {
		w.addColumn(n.text, denied, n)
	}
	for _, n := range listed(w.written.get("maskColumns")) {
		w.addColumn(n.text, redacted, n)
	}
	for _, entry := range w.written.get("masks").items() {
		for _, n := range entry.writings() {
			w.addColumn(n.key, w.maskWords(n), n)
		}
	}
	for _, list := range w.entries(w.part("allowColumns", true)) {
		w.addList(w.tableKey(lattice.AllowColumns, list), w.columnNames(list), list, list.key)
	}
}

// listed returns the elements of what each file wrote for a list.
func listed(lists *node) []*node {
	var all []*node
	for _, list := range lists.writings() {
		all = append(all, list.items()...)
	}
	return all
}

func (w *lowering) addColumn(written string, words []string, at *node) *rule {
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
func (w *lowering) checkJSONKey(at *node, column, key string, words []string) {
	w.refusePending(at, "column->key")
	switch {
	case visibilityOf(words) != policy.Denied:
		w.errorf(at, "a key inside a JSON value cannot be masked; put it in denyColumns, which removes it")
	case column == "" || key == "" || strings.HasSuffix(column, "."):
		w.errorf(at, "must be a column and a key, as in users.attrs->ssn")
	case strings.ContainsAny(key, `>'"`) || strings.HasPrefix(key, "$.") || strings.TrimSpace(key) != key:
		w.errorf(at, "write one bare key after ->, as in users.attrs->ssn; it is removed at any depth")
	case strings.Contains(key, "."):
		w.errorf(at, "a key is no path: write its last name, which is removed at any depth; for a dot in the name itself, write *")
	}
}

// addImpliedKey removes the keys that have a column's name from every JSON value.
func (w *lowering) addImpliedKey(n *node) {
	key := lattice.Key{Part: lattice.JSONKeys, Name: "*.*" + policy.Arrow + strings.ToLower(lastSegment(n.text))}
	r := newRule(key, lattice.Bound{Names: denied}, n, w.layer)
	r.written, r.optional = key.Name, true
	if w.source.Kind.SQL() {
		w.rules = append(w.rules, r)
	}
}

func (w *lowering) lowerRedactedColumns(list *node) {
	for _, n := range list.items() {
		written := n.text
		if n.file.legacy() { // the TypeScript tool reads only the last name
			written = "*." + lastSegment(written)
		}
		w.addColumn(written, redacted, n).optional = !strings.Contains(written, ".") || n.unknown
		w.addImpliedKey(n)
	}
}

func (w *lowering) maskWords(n *node) []string {
	words := []string{n.text}
	if n.kind == listNode {
		words = n.strings()
	}
	forms := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == policy.Lookup.String() })
	if len(forms) > 1 {
		w.errorf(n, "a column shows in one form; keep one of %s", anyOf(forms))
	}
	mask := policy.MaskOf(words)
	if mask.Has(policy.Hash) && w.root.get("security").find("key") == nil {
		w.errorf(n, "hash needs a secret; set security.key, as in ${env:MCPOLYGLOT_KEY}, to at least 32 random bytes")
	}
	return mask.Words()
}

// columnNames reads a list of one table's columns.
func (w *lowering) columnNames(list *node) []string {
	var names []string
	for _, n := range list.items() {
		w.warnOfOddName(n, n.text)
		name := strings.ToLower(n.text)
		if strings.Contains(name, policy.Arrow) {
			w.errorf(n, "this list takes whole columns; remove a key from a JSON value with denyColumns")
		}
		names = append(names, name)
		if w.layer.Documents { // a field stands for all that is below it
			names = append(names, name+".*")
		}
	}
	return names
}
