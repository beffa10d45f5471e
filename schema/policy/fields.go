package policy

import (
	"fmt"
	"slices"
	"strings"
)

// In a document, a column rule is an owner (a collection or an operation) and a dotted path. Arrays take
// no step in a path, names match in any case, and under the owner * a path matches at any depth.

// FieldRule is a column rule as it bears on one owner's documents.
type FieldRule struct {
	ColumnRule
	Path     []Step
	Anywhere bool
}

// Step is one part of a path.
type Step struct {
	Name string // in lower case; it may be a pattern
	// Except holds the names that the step does not match after all, as allowColumns needs.
	Except Set
	// AnyDepth lets other fields stand between the step before and this one, as column->key does.
	AnyDepth bool
}

// PathOf reads a dotted path.
func PathOf(dotted string) []Step {
	var path []Step
	for name := range strings.SplitSeq(dotted, ".") {
		path = append(path, Step{Name: name})
	}
	return path
}

// Matches reports whether the step names a field.
func (s Step) Matches(field string) bool {
	if !IsPattern(s.Name) {
		return SameName(s.Name, field)
	}
	// Going through upper case joins the letters that fold together, such as ſ and s.
	fold := func(text string) string { return strings.ToLower(strings.ToUpper(text)) }
	return Match(fold(s.Name), fold(field)) && !s.Except.Has(strings.ToLower(field))
}

// SameName reports whether a name in lower case names a field. İ alone does not fold to its lower case.
func SameName(lower, field string) bool {
	if strings.EqualFold(lower, field) {
		return true
	}
	return len(field) > len(lower) && strings.EqualFold(lower, strings.ReplaceAll(field, "İ", "i"))
}

func (r *FieldRule) String() string { return fmt.Sprintf("%q of %s", r.Key, r.Layer.Name) }

// Dotted spells the rule's path.
func (r *FieldRule) Dotted() string {
	names := make([]string, len(r.Path))
	for i, step := range r.Path {
		names[i] = step.Name
	}
	return strings.Join(names, ".")
}

// Column returns the rule without the key that follows its arrow, which no source can vouch for.
func (r *FieldRule) Column() *FieldRule {
	if key := slices.IndexFunc(r.Path, func(step Step) bool { return step.AnyDepth }); key >= 0 {
		return &FieldRule{r.ColumnRule, r.Path[:key], r.Anywhere}
	}
	return r
}

// Denies reports whether the rule removes its field. A nil rule does not.
func (r *FieldRule) Denies() bool { return r != nil && r.Visibility == Denied }

// Shows is how much shows of a field under the rule, which may be nil.
func (r *FieldRule) Shows() Visibility {
	if r == nil {
		return Visible
	}
	return r.Visibility
}

// or is ColumnRule.Or. The receiver may be nil.
func (r *FieldRule) or(other *FieldRule) *FieldRule {
	if r == nil {
		return other
	}
	switch met := r.ColumnRule.Or(other.ColumnRule); met {
	case r.ColumnRule:
		return r
	case other.ColumnRule:
		return other
	default:
		return &FieldRule{met, other.Path, other.Anywhere}
	}
}

// FieldRules are all the rules on one owner's documents.
type FieldRules []*FieldRule

// Fields returns the rules on an owner's documents. A nil policy has none.
func (p *Policy) Fields(owner string) FieldRules {
	if p == nil {
		return nil
	}
	return p.rules.fields(owner)
}

// Fields is Policy.Fields for the layer by itself.
func (l *Layer) Fields(owner string) FieldRules { return l.own.fields(owner) }

func (x *index) fields(owner string) FieldRules {
	if !x.hidesColumns() {
		return nil
	}
	name := Name{Table: owner}.lower()
	var keys []string
	for at := x; at != nil; at = at.above {
		keys = slices.Concat(keys, at.byOwner["*"], at.byOwner[firstStep(name.bare)])
	}
	slices.Sort(keys)

	var rules FieldRules
	for _, key := range slices.Compact(keys) {
		rule, _ := x.columns.get(key)
		rules = append(rules, rule.readings(name.bare)...)
	}
	for _, key := range x.jsonKeys.patterns {
		rule, _ := x.jsonKeys.get(key)
		rules = append(rules, rule.readings(name.bare)...)
	}
	for key, allowed := range x.allowed.on(name) {
		rules = append(rules, allowed.denials(key, nil, allowed.Names)...)
	}
	return rules
}

// readings returns the paths that the rule gives an owner. An owner's name may hold dots, so there can be several.
func (r ColumnRule) readings(owner string) FieldRules {
	key, jsonKey, inside := strings.Cut(r.Key, Arrow)
	pathOf := func(dotted string) []Step {
		path := PathOf(dotted)
		if inside {
			below := PathOf(jsonKey)
			below[0].AnyDepth = true
			path = append(path, below...)
		}
		return path
	}
	if dotted, anywhere := strings.CutPrefix(key, "*."); anywhere {
		return FieldRules{{r, pathOf(dotted), true}}
	}
	var rules FieldRules
	for i := range len(key) {
		if key[i] == '.' && Match(key[:i], owner) {
			rules = append(rules, &FieldRule{r, pathOf(key[i+1:]), false})
		}
	}
	return rules
}

// denials turns the allowed paths below a field into rules that deny all else there.
func (r *SetRule) denials(table string, at []Step, allowed Set) FieldRules {
	names := Set{}
	below := map[string]Set{}
	for _, path := range allowed {
		name, rest, deeper := strings.Cut(path, ".")
		names = append(names, name)
		if deeper && !allowed.Has(name) {
			below[name] = append(below[name], rest)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	others := append(slices.Clone(at), Step{Name: "*", Except: names})
	rules := FieldRules{{r.denial(table, ""), others, false}}
	for _, name := range names {
		if paths := below[name]; paths != nil {
			rules = append(rules, r.denials(table, append(slices.Clone(at), Step{Name: name}), paths)...)
		}
	}
	return rules
}
