package bind

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// AllowsFunction reports whether a user-defined function may be called. The policy must list it;
// and if it may read tables, so must each layer that restricts anything, as for a view.
func (g *Binder) AllowsFunction(schemaName, name string) bool {
	if g.Policy == nil {
		return true
	}
	return slices.ContainsFunc(g.spellings(schemaName, name), func(listed string) bool {
		if !slices.Contains(g.Policy.Functions, listed) {
			return false
		}
		return !g.Catalog.MayReadTables(schemaName, name) || g.Policy.FunctionWithheldBy(listed) == nil
	})
}

// vouchesFor reports whether a layer can take it that a function reveals nothing which the layer hides.
func (g *Binder) vouchesFor(layer *policy.Layer, schemaName, name string) bool {
	return slices.ContainsFunc(g.spellings(schemaName, name), func(listed string) bool {
		if !slices.Contains(g.Policy.Functions, listed) {
			return false
		}
		return layer.ListsFunction(listed) || !g.Catalog.MayReadTables(schemaName, name)
	})
}

// spellings returns the ways in which policy.functions can name a function.
func (g *Binder) spellings(schemaName, name string) []string {
	spellings := []string{strings.ToLower(schemaName + "." + name)}
	if slices.Contains(g.Catalog.SearchPath, schemaName) {
		spellings = append(spellings, strings.ToLower(name))
	}
	return spellings
}
