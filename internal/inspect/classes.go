package inspect

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A Class is equal for grants that see a source alike. Work is done once for each, however many agents there are.
type Class struct {
	policy  *policy.Policy
	queries string
}

// ClassOf returns the zero Class for a nil grant.
func ClassOf(g *schema.Grant) Class {
	if g == nil {
		return Class{}
	}
	class := Class{policy: g.Policy.Shared()}
	for _, query := range g.Queries {
		class.queries += query.Name + " "
	}
	return class
}

// Classes returns the grants of a source, its roles and its agents, by Class. The source's own comes first.
func (in *Inspector) Classes(src *schema.Source) [][]*schema.Grant {
	classes, places := [][]*schema.Grant{{src.Grant}}, map[Class]int{ClassOf(src.Grant): 0}
	for _, caller := range slices.Concat(in.Config.Agents, in.Config.Roles) {
		g := caller.Grant(src)
		if g == nil {
			continue
		}
		place, known := places[ClassOf(g)]
		if !known {
			place = len(classes)
			places[ClassOf(g)], classes = place, append(classes, nil)
		}
		classes[place] = append(classes[place], g)
	}
	return classes
}
