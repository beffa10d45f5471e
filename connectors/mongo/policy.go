package mongo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

type attributeLookup = func(name string) (schema.Scalar, error)

func (s *session) attribute(name string) (schema.Scalar, error) {
	value := s.attributes[name]
	if value.Kind == schema.Null { // null would match every document that lacks the field
		return value, refuse("A row filter needs the attribute %q, which this caller does not have.", name)
	}
	return value, nil
}

// anyAttribute stands in where only a filter's form matters.
func anyAttribute(string) (schema.Scalar, error) { return schema.Scalar{Kind: schema.Null}, nil }

// bindFilters gives t the row filters of every layer.
func (s *session) bindFilters(t *target, attribute attributeLookup) error {
	for _, layer := range s.grant.Policy.Layers {
		for _, filter := range layer.RowFilters(nameOf(t.name)) {
			query, plain, err := checkFilter(filter, s.grant.Policy.Seen(layer).Fields(t.name), attribute)
			if err != nil {
				return refuse("The row filter %q of %s cannot be applied to %q. %s", filter.Key, layer.Name, t.name, messageOf(err))
			}
			t.filter, t.fallible = append(t.filter, conjuncts(query)...), t.fallible || !plain
		}
	}
	return nil
}

func checkFilter(filter policy.Filter, rules policy.FieldRules, attribute attributeLookup) (query bson.D, plain bool, err error) {
	raw := jsontext.Value(strings.TrimSpace(filter.Text))
	if !raw.IsValid() {
		return nil, false, invalid(`It must be a query document, such as {"tenant": ":tenant"}.`)
	}
	if query, err = (parser{attribute}).document(raw); err != nil {
		return nil, false, err
	}
	check := filterCheck{checker: new(checker)}
	check.checkOperators(query)
	plain = check.query(scope{root: storedAt(rules.Root()), reads: new(reads)}, query)
	if !plain && len(rules) > 0 {
		check.fail(refuse("Below a layer that hides fields, it can only compare fields with plain values."))
	}
	return query, plain, check.err
}

// whyHidden returns why the caller cannot read a collection, or "" if it can.
func (s *session) whyHidden(ctx context.Context, c *collection) (string, error) {
	name := nameOf(c.name)
	if rule, _ := s.grant.Policy.Access(name); rule.Access == policy.None {
		return rule.String(), nil
	}
	if c.view {
		if reason, err := s.whyViewHidden(ctx, c); err != nil || reason != "" {
			return reason, err
		}
	}
	for _, layer := range s.grant.Policy.Layers {
		for _, filter := range layer.RowFilters(name) {
			if lacked, err := s.lackedField(ctx, c, filter); err != nil || lacked != "" {
				return fmt.Sprintf("no document has the field %q, which the * row filter of %s tests", lacked, policy.ReasonOf(layer, filter.Origin)), err
			}
		}
	}
	return "", nil
}

func (s *session) whyViewHidden(ctx context.Context, view *collection) (reason string, err error) {
	var reached string
	layer := s.grant.Policy.ViewHiddenBy(nameOf(view.name), func(layer *policy.Layer) bool {
		reached, err = s.reachesRestricted(ctx, view, layer, nil, map[string]bool{})
		return err != nil || reached != ""
	})
	if layer == nil {
		return "", nil
	}
	return fmt.Sprintf("the view reads %s, which %s restricts, and that policy does not list the view", reached, policy.ReasonOf(layer, layer.FirstRestriction())), err
}

// lackedField returns a field that a * filter tests and the collection does not have.
func (s *session) lackedField(ctx context.Context, c *collection, filter policy.Filter) (string, error) {
	if filter.Key != "*" {
		return "", nil
	}
	query, _ := parser{anyAttribute}.document(jsontext.Value(strings.TrimSpace(filter.Text))) // a bad one is refused when it is bound
	for _, clause := range conjuncts(query) {
		// Of alternatives, one is enough.
		in, lacked := scope{reads: new(reads)}, 0
		filterCheck{checker: new(checker)}.clause(in, clause)
		for _, name := range in.reads.names {
			e, err := s.probe(ctx, c, name, exactPath)
			if err != nil {
				return "", err
			}
			if e.absent {
				lacked++
			}
		}
		if lacked > 0 && lacked == len(in.reads.names) {
			return in.reads.names[0], nil
		}
	}
	return "", nil
}

// opaque operators can bring out a field without naming it.
var opaque = setOf("$objectToArray $getField $function $accumulator $where $jsonSchema $bsonSize $convert $toString $toHashedIndexKey $text $meta")

// reachesRestricted returns what a view reads, at any depth, that a layer restricts. outer holds the pipelines of the views above it.
func (s *session) reachesRestricted(ctx context.Context, view *collection, layer *policy.Layer, outer bson.A, seen map[string]bool) (string, error) {
	if view.viewOn == "" {
		if layer.RestrictsAnything() {
			return "collections that the account cannot name", nil
		}
		return "", nil
	}
	pipelines := append(slices.Clip(outer), view.pipeline)
	reached := []string{view.viewOn}
	walk(view.pipeline, func(key string, value any) {
		if key == "$lookup" || key == "$graphLookup" || key == "$unionWith" {
			from := get(value, "from")
			reached = append(reached, text(value)+text(get(value, "coll"))+text(from)+text(get(from, "coll")))
		}
	})
	for _, name := range reached {
		if name == "" {
			continue
		}
		c := s.catalog.collections[name]
		if layer.HidesRows(nameOf(name)) {
			return name, nil
		}
		for _, rule := range layer.Fields(name) {
			if !rule.Anywhere || mayReveal(pipelines, rule) {
				return name, nil
			}
			if c == nil || c.view {
				continue
			}
			e, err := s.probe(ctx, c, rule.Dotted(), anyDepth)
			if err != nil || e.found {
				return name, err
			}
		}
		if c != nil && c.view && !seen[name] {
			seen[name] = true
			if deeper, err := s.reachesRestricted(ctx, c, layer, pipelines, seen); err != nil || deeper != "" {
				return deeper, err
			}
		}
	}
	return "", nil
}

// mayReveal reports whether a pipeline could show a field that a * rule hides under another name.
// If it cannot, the rule still hides the field in the view's own documents.
func mayReveal(pipeline bson.A, rule *policy.FieldRule) (reveals bool) {
	walk(pipeline, func(key string, value any) {
		reveals = reveals || opaque[key]
		for name := range strings.SplitSeq(key+"."+strings.TrimPrefix(text(value), "$"), ".") {
			reveals = reveals || slices.ContainsFunc(rule.Path, func(step policy.Step) bool { return step.Matches(name) })
		}
	})
	return reveals
}

func refuse(format string, args ...any) *connectors.Error {
	return connectors.Errorf(connectors.ForbiddenPolicy, format, args...)
}

func invalid(format string, args ...any) error {
	return connectors.Errorf(connectors.InvalidArgument, format, args...)
}
