package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// Misfit is a rule that matches nothing in the source.
type Misfit struct {
	connectors.Finding
	// Blocks marks a restriction: its typo or rename would open data, so calls are refused.
	Blocks bool
}

func newMisfit(what, key string, layer *schema.Layer, origin schema.Origin, nearest []string) Misfit {
	fix := "Correct the name, or remove the rule."
	if len(nearest) > 0 {
		fix = "Did you mean " + strings.Join(nearest, " or ") + "? " + fix
	}
	message := fmt.Sprintf("%s %q of %s matches nothing", what, key, layer.Name)
	return Misfit{connectors.Finding{Message: message, Fix: fix, Origin: origin}, true}
}

// Misfit reports that the rule matches none of its owner's paths.
func (r *Rule) Misfit(paths []string) Misfit {
	return newMisfit("the column rule", r.Key, r.Layer, r.Origin, schema.Nearest(strings.Join(r.Path, "."), paths))
}

// Slips returns the paths for which wanted looks like a mistake: it differs by one letter or in
// the order of its letters, or it leaves out the start.
func Slips(wanted string, paths []string) []string {
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	wanted = strings.ToLower(wanted)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		path = strings.ToLower(path)
		return !strings.HasSuffix(path, "."+wanted) && levenshtein.Distance(path, wanted, nil) != 1 && !slices.Equal(letters(path), letters(wanted))
	})
}

// Refusal is the error of a call that the misfit blocks.
func (m Misfit) Refusal() error {
	return connectors.Errorf(connectors.ForbiddenPolicy,
		"The policy does not fit the source: %s. Calls are refused until its author mends it; `mcpolyglot doctor` shows how.", m.Message)
}

// Owners is the names of a source's collections or operations.
type Owners struct {
	names []string
	lower map[string]bool
}

// NewOwners indexes names.
func NewOwners(names []string) Owners {
	owners := Owners{names, make(map[string]bool, len(names))}
	for _, name := range names {
		owners.lower[strings.ToLower(name)] = true
	}
	return owners
}

// of returns the longest owner that a column rule's key starts with, since owners may hold dots.
func (o Owners) of(key string) string {
	for dot := len(key); dot > 0; {
		if dot = strings.LastIndexByte(key[:dot], '.'); dot > 0 && o.lower[key[:dot]] {
			return key[:dot]
		}
	}
	return ""
}

// Expected returns those of an owner's rules that must match one of its fields.
func (o Owners) Expected(rules Rules) Rules {
	var expected Rules
	for _, r := range rules {
		exempt := r.Anywhere || r.Optional || r.Layer.Level == schema.Guardrails
		if !exempt && o.of(r.Key)+"."+strings.Join(r.Path, ".") == r.Key {
			expected = append(expected, r)
		}
	}
	return expected
}

// Misfits returns the policy's rules that name no owner. The config calls the map of owners section.
func (o Owners) Misfits(policy *schema.Policy, section string) []Misfit {
	var misfits []Misfit
	for _, layer := range policy.Layers {
		if layer.Level == schema.Guardrails {
			continue
		}
		for key, rule := range layer.Tables {
			if !o.lower[key] {
				m := newMisfit("the "+section+" key", rule.Key, layer, rule.Origin, schema.Nearest(key, o.names))
				m.Blocks = rule.Access < layer.Default
				misfits = append(misfits, m)
			}
		}
		for key, filters := range layer.Filters {
			if key != "*" && !o.lower[key] {
				misfits = append(misfits, newMisfit("the row filter", key, layer, filters[0].Origin, schema.Nearest(key, o.names)))
			}
		}
		for _, rule := range layer.Columns {
			if owner, _, _ := strings.Cut(rule.Key, "."); owner != "*" && !rule.Optional && o.of(rule.Key) == "" {
				misfits = append(misfits, newMisfit("the column rule", rule.Key, layer, rule.Origin, schema.Nearest(owner, o.names)))
			}
		}
	}
	slices.SortFunc(misfits, func(a, b Misfit) int { return cmp.Compare(a.Message, b.Message) })
	return misfits
}

// FirstBlocking returns the refusal of the first misfit that blocks calls, or nil.
func FirstBlocking(misfits []Misfit) error {
	if i := slices.IndexFunc(misfits, func(m Misfit) bool { return m.Blocks }); i >= 0 {
		return misfits[i].Refusal()
	}
	return nil
}

// WhyHidden names the rule that gave an owner too little access.
func WhyHidden(rule schema.TableRule, layer *schema.Layer) string {
	if rule.Key == "" {
		return "the default access of " + layer.Name + " is " + rule.Access.String()
	}
	return fmt.Sprintf("%q is %s in %s", rule.Key, rule.Access, layer.Name)
}
