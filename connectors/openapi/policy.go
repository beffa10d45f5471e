package openapi

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// A view is the spec as one policy shows it.
type view struct {
	*spec
	usable  []*operation
	refused map[*operation]string // why the others cannot be called
	// guarded are the operations that are refused or have field rules of their own.
	guarded []route
	misfits []policy.Misfit
}

// A route is an operation's path as a pattern.
type route struct {
	*operation
	pattern  string
	literals []int // for each segment, how much of it is fixed
}

var globSyntax = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func routeOf(o *operation) route {
	template, _ := o.template()
	template = strings.ToLower(strings.TrimRight(decodedAgain(template), "/"))
	r := route{operation: o, pattern: placeholder().ReplaceAllString(globSyntax.Replace(template), "*")}
	for segment := range strings.SplitSeq(placeholder().ReplaceAllString(template, ""), "/") {
		r.literals = append(r.literals, len(segment))
	}
	return r
}

// mayBeat reports whether a router could prefer r to other, for a path that fits both.
func (r route) mayBeat(other route) bool {
	for i := range min(len(r.literals), len(other.literals)) {
		if r.literals[i] > other.literals[i] {
			return true
		}
	}
	return false
}

func (c *connector) newView(s *spec, p *policy.Policy) *view {
	v := &view{spec: s, refused: map[*operation]string{}, misfits: slices.Concat(s.misfits(p), c.headerMisfits(s, p))}
	for _, o := range s.operations {
		rule, _ := p.Access(policy.Name{Table: o.id})
		switch {
		case !slices.Contains(c.source.AllowMethods, o.method):
			v.refused[o] = o.method + " is not in allowMethods"
			continue // nor is any operation that it could be mistaken for
		case rule.Access == policy.None:
			v.refused[o] = rule.String()
		case o.writes() && rule.Access < policy.Write:
			v.refused[o] = fmt.Sprintf("%s needs write access, and %s", o.method, rule)
		default:
			v.usable = append(v.usable, o)
		}
		hasOwnRules := slices.ContainsFunc(p.Fields(o.id), func(r *policy.FieldRule) bool { return !r.Anywhere })
		if v.refused[o] != "" || hasOwnRules {
			v.guarded = append(v.guarded, routeOf(o))
		}
		v.misfits = append(v.misfits, s.fieldMisfits(o, p)...)
	}
	return v
}

// members returns the properties that a schema declares, for a value or its elements.
func (s *spec) members(schema *node) (properties []*node) {
	seen := map[*node]bool{}
	for queue := []*node{schema}; len(queue) > 0; queue = queue[1:] {
		s.alternatives(queue[0], func(n *node) {
			if !seen[n] {
				seen[n] = true
				properties, queue = append(properties, n.get("properties").all()...), append(queue, n.get("items"))
			}
		})
	}
	return properties
}

func (s *spec) declares(schema *node, path []policy.Step) bool {
	return len(path) == 0 || slices.ContainsFunc(s.members(schema), func(property *node) bool {
		return path[0].Matches(property.name) && s.declares(property, path[1:])
	})
}

const maxReplyFields = 300

// replyFields returns the paths that an operation's reply declares, shallow ones first. A cycle is cut.
func (s *spec) replyFields(o *operation) (declared []connectors.Field) {
	type pending struct {
		prefix string
		schema *node
		above  []*node
	}
	seen := map[string]bool{}
	for queue := []pending{{schema: s.replySchema(o)}}; len(queue) > 0 && len(declared) < maxReplyFields; queue = queue[1:] {
		at := queue[0]
		for _, property := range s.members(at.schema) {
			if name := at.prefix + property.name; !seen[name] && !slices.Contains(at.above, property) {
				seen[name] = true
				declared = append(declared, connectors.Field{Name: name, Type: strings.Join(slices.Compact(s.types(property)), "|")})
				queue = append(queue, pending{name + ".", property, append(slices.Clip(at.above), property)})
			}
		}
	}
	return declared
}

// find returns an operation that the caller may use. A hidden one is answered like one that does not exist.
func (v *view) find(id string, c *connector, p *policy.Policy) (*operation, *connectors.Error) {
	o := v.byID[id]
	if o != nil && v.refused[o] == "" {
		return o, nil
	}
	if rule, _ := p.Access(policy.Name{Table: id}); o != nil && rule.Access > policy.None && slices.Contains(c.source.AllowMethods, o.method) {
		return nil, connectors.Errorf(connectors.ForbiddenPolicy, "The operation %q is read-only here: %s.", id, v.refused[o])
	}
	ids := make([]string, len(v.usable))
	for i, o := range v.usable {
		ids[i] = o.id
	}
	hint := "list_operations shows those that you can call."
	if nearest := spelling.Nearest(id, ids); len(nearest) > 0 {
		hint = "Did you mean " + strings.Join(nearest, " or ") + "?"
	}
	return nil, connectors.Errorf(connectors.NotFound, "There is no operation %.200q. %s", id, hint)
}

// checkRoute refuses path parameters that spell the path of a guarded operation, as the id "export"
// does in /users/{id} beside /users/export: the API would answer that one, free of its rules.
func (v *view) checkRoute(o *operation, decoded string) error {
	if len(v.guarded) == 0 || !strings.Contains(o.path, "{") {
		return nil
	}
	own := routeOf(o)
	for _, reading := range readingsOf(decoded) {
		// Slashes in a value change the number of segments, and then any route is a rival.
		reshaped := strings.Count(reading, "/") != len(own.literals)-1
		for _, other := range v.guarded {
			if other.operation == o || other.method != o.method || !reshaped && !other.mayBeat(own) {
				continue
			}
			if matches, _ := path.Match(other.pattern, reading); matches {
				return refuse("These path parameters spell the path of another operation, so %s cannot be called with them.", o.id)
			}
		}
	}
	return nil
}

// readingsOf returns what servers could make of a decoded path. They differ in what they ignore.
func readingsOf(decoded string) []string {
	whole := strings.ToLower(strings.ReplaceAll(decodedAgain(decoded), `\`, "/"))
	readings := slices.Compact([]string{
		whole,
		compiled(`;[^/]*`).ReplaceAllString(whole, ""),
		compiled(`(?s)[?#\x00].*`).ReplaceAllString(whole, ""),
		strings.TrimSuffix(whole, path.Ext(whole)),
	})
	for i, reading := range readings {
		readings[i] = strings.TrimRight(path.Clean("/"+strings.TrimSpace(reading)), "/")
	}
	return readings
}
