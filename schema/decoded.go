package schema

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/lattice"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// The keys of the parts that hold a fixed few.
var (
	defaultKey    = lattice.Key{Part: lattice.Default, Name: "access"}
	unfilteredKey = lattice.Key{Part: lattice.Unfiltered, Name: "tables"}
	functionsKey  = lattice.Key{Part: lattice.Granted, Name: "functions"}
	scopesKey     = lattice.Key{Part: lattice.Granted, Name: "scopes"}
	queriesKey    = lattice.Key{Part: lattice.Granted, Name: "queries"}
)

func capKey(name string) lattice.Key { return lattice.Key{Part: lattice.Caps, Name: name} }

// The words of lattice.cue for a column that is denied, and for one that shows nothing.
var denied, redacted = []string{"denied"}, []string{"redact"}

// rules gives the bounds the types that enforcement reads.
func (bs bounds) rules() policy.Rules {
	var rules policy.Rules
	for key, b := range bs {
		switch key.Part {
		case lattice.Tables:
			put(&rules.Tables, key.Name, policy.TableRule{Key: b.written, Access: policy.Access(b.Limit), Origin: b.reason.Origin, Layer: b.layer})
		case lattice.Columns:
			put(&rules.Columns, key.Name, b.columnRule(key.Name))
		case lattice.JSONKeys:
			put(&rules.JSONKeys, key.Name, b.columnRule(key.Name))
		case lattice.Caps:
			put(&rules.Caps, key.Name, policy.CapRule{Limit: b.Limit, Reason: b.reason})
		case lattice.AllowColumns:
			put(&rules.Allowed, key.Name, b.setRule())
		case lattice.Verbs:
			put(&rules.Verbs, key.Name, b.setRule())
		case lattice.Settable:
			put(&rules.Settable, key.Name, b.setRule())
		}
	}
	rules.Functions = bs[functionsKey].setRule()
	return rules
}

// fillOwn gives a layer the parts of a meet that belong to it.
func (bs bounds) fillOwn(layer *policy.Layer) {
	layer.Default = policy.Write
	if b := bs[defaultKey]; b != nil {
		layer.Default, layer.DefaultOrigin = policy.Access(b.Limit), b.reason.Origin
	}
	if b := bs[unfilteredKey]; b != nil {
		for _, table := range b.Names {
			put(&layer.Unfiltered, table, true)
		}
	}
	for key, b := range bs {
		if key.Part != lattice.RowFilters {
			continue
		}
		var filters []policy.Filter
		for _, text := range b.Names {
			at := slices.IndexFunc(b.lists, func(list policy.List) bool { return list.Names[0] == text })
			filters = append(filters, policy.Filter{Key: b.written, Text: text, Origin: b.lists[at].Origin})
		}
		put(&layer.Filters, key.Name, filters)
	}
}

func put[Value any](into *map[string]Value, key string, value Value) {
	if *into == nil {
		*into = map[string]Value{}
	}
	(*into)[key] = value
}

func visibilityOf(words []string) policy.Visibility {
	if slices.Equal(words, denied) {
		return policy.Denied
	}
	return policy.Masked
}

func (b *bound) columnRule(key string) policy.ColumnRule {
	return policy.ColumnRule{
		Key: key, Written: b.written, Visibility: visibilityOf(b.Names), Mask: policy.MaskOf(b.Names),
		Optional: b.optional, Origin: b.reason.Origin, Layer: b.layer,
	}
}

func (b *bound) setRule() *policy.SetRule {
	if b == nil {
		return nil
	}
	return &policy.SetRule{Key: b.written, Names: b.Names, Lists: b.lists}
}
