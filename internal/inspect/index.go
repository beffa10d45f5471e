package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Index finds an inspection's resources, its partitions included, by the names that people write.
type Index struct {
	inspection *connectors.Inspection
	byName     map[string][]*connectors.Resource // bare and qualified, in lower case
}

// NewIndex costs nothing until the index is used.
func NewIndex(inspection *connectors.Inspection) *Index { return &Index{inspection: inspection} }

// Find returns what a name means: the table that it leads to, or else all that have it in other schemas.
func (x *Index) Find(src *schema.Source, written string) []*connectors.Resource {
	if x.byName == nil {
		x.byName = map[string][]*connectors.Resource{}
		for r := range x.inspection.All() {
			for _, name := range slices.Compact([]string{r.Name.Table, r.Name.String()}) {
				x.byName[strings.ToLower(name)] = append(x.byName[strings.ToLower(name)], r)
			}
		}
	}
	written = strings.ToLower(written)
	if src.Kind == schema.SQLite {
		written = strings.TrimPrefix(written, "main.")
	}
	found := x.byName[written]
	near := slices.DeleteFunc(slices.Clone(found), func(r *connectors.Resource) bool { return r.Name.Elsewhere })
	if len(near) > 0 {
		return near
	}
	return found
}

// Why names the layer and the line behind a policy's access to a resource.
func Why(p *policy.Policy, r *connectors.Resource) string {
	rule, _ := p.Access(r.Name)
	line := lineOf(r, rule)
	hiddenByMoreThanAKey := r.Access == policy.None && rule.Access > policy.None
	switch {
	case !hiddenByMoreThanAKey || r.Reason == "":
		return line.String()
	case r.Why == policy.Reason{} && r.Kind != "operation": // MongoDB's reasons hold their lines
		return r.Reason
	}
	return r.Reason + " (" + line.String() + ")"
}

func lineOf(r *connectors.Resource, byKeys policy.TableRule) policy.Reason {
	return cmp.Or(r.Why, policy.ReasonOf(byKeys.Layer, byKeys.Origin))
}
