package lattice

import (
	"fmt"
	"iter"
	"slices"

	"cuelang.org/go/cue"
)

// decode reads an evaluated value, with what belongs to the named layer.
func decode(v cue.Value, layer string) Value {
	var decoded Value
	own := field(field(v, "own"), escape(layer))
	for part, form := range parts {
		holder := v
		if Part(part).Own() {
			holder = own
		}
		for name, bound := range fields(field(holder, form.label)) {
			decoded = append(decoded, Entry{Key{Part(part), name}, decodeBound(bound, form.kind)})
		}
	}
	return decoded
}

func decodeBound(v cue.Value, kind kind) Bound {
	switch kind {
	case access, number:
		return Bound{Limit: upperLimit(v)}
	case learnt:
		return Bound{Names: choices(v)}
	}
	var names []string
	for name, member := range fields(v) {
		if !member.IsConcrete() { // else it is excluded
			names = append(names, name)
		}
	}
	if kind == set {
		slices.Sort(names)
	}
	return Bound{Names: names}
}

func upperLimit(v cue.Value) int64 {
	op, operands := v.Eval().Expr()
	if op != cue.LessThanEqualOp {
		must(fmt.Errorf("%v is no upper bound", v))
	}
	limit, err := operands[0].Int64()
	must(err)
	return limit
}

// choices returns the words of a disjunction, sorted.
func choices(v cue.Value) []string {
	v = v.Eval()
	alternatives := []cue.Value{v}
	if !v.IsConcrete() {
		_, alternatives = v.Expr()
	}
	words := make([]string, len(alternatives))
	for i, alternative := range alternatives {
		var err error
		words[i], err = alternative.String()
		must(err)
	}
	slices.Sort(words)
	return words
}

func field(v cue.Value, label string) cue.Value {
	if !v.Exists() {
		return v
	}
	return v.LookupPath(cue.MakePath(cue.Str(label)))
}

// fields yields the fields of a struct, which may be absent.
func fields(v cue.Value) iter.Seq2[string, cue.Value] {
	return func(yield func(string, cue.Value) bool) {
		if !v.Exists() {
			return
		}
		all, err := v.Fields()
		must(err)
		for all.Next() {
			if !yield(unescape(all.Selector().Unquoted()), all.Value()) {
				return
			}
		}
	}
}
