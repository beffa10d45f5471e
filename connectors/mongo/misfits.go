package mongo

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// madeOnDemand are the system collections that a rule may name before the server has made them.
var madeOnDemand = setOf("system.js system.profile system.users system.views")

func inventoryOf(names []string) *policy.Inventory {
	inventory := &policy.Inventory{Section: "tables", Closed: func(key string) bool { return madeOnDemand[key] }}
	for _, name := range names {
		inventory.Items = append(inventory.Items, policy.Item{Name: nameOf(name)})
	}
	return inventory
}

// blocked logs a refusal that the policy's author must mend.
func (s *session) blocked(m policy.Misfit) error {
	refusal := connectors.MisfitRefusal(m)
	s.log.Warn().Str("source", s.source.ID).Str("reason", messageOf(refusal)).Msg("policy.unmatched")
	return refusal
}

// checkPolicy refuses the call if a restriction names no collection, or a bare field that no collection has.
func (s *session) checkPolicy(ctx context.Context) error {
	if misfit, err := s.blockingMisfit(ctx); misfit == nil {
		return err
	}
	return s.refresh(ctx)
}

// refresh takes a catalog that was read during this call, and checks the policy against it.
func (s *session) refresh(ctx context.Context) error {
	if err := s.loadCatalog(ctx, s.started); err != nil {
		return err
	}
	misfit, err := s.blockingMisfit(ctx)
	if misfit != nil {
		return s.blocked(*misfit)
	}
	return err
}

func (s *session) blockingMisfit(ctx context.Context) (*policy.Misfit, error) {
	misfits, err := s.misfits(ctx, s.grant.Policy.Shared())
	return policy.FirstBlocking(misfits), err
}

// misfits returns the rules that match nothing in the whole database. It is worked out once for each catalog.
func (s *session) misfits(ctx context.Context, p *policy.Policy) ([]policy.Misfit, error) {
	if known, ok := s.catalog.misfits.Load(p); ok {
		return known.([]policy.Misfit), nil
	}
	misfits := s.catalog.inventory.Misfits(p)
	for _, rule := range p.BareFields() {
		found, err := s.bareFields.get(ctx, rule.Dotted(), time.Time{}, func(previous bareField) (bareField, error) {
			return s.findAnywhere(ctx, rule.Dotted(), previous.holder)
		})
		if err != nil {
			return nil, err
		}
		if found.holder == "" && len(found.paths) > 0 {
			misfits = append(misfits, rule.Misfit(found.weight(rule), found.paths))
		}
	}
	s.catalog.misfits.Store(p, misfits)
	return misfits, nil
}

// A bareField is what the first documents of all collections tell of a field's name.
type bareField struct {
	holder string   // a collection that has it
	paths  []string // else the fields that there are
	unsure bool     // some collection is empty, or could not be searched
}

func (b bareField) weight(rule *policy.FieldRule) policy.Weight {
	switch {
	case len(spelling.SlipsAnywhere(rule.Dotted(), b.paths)) > 0:
		return policy.Blocking
	case rule.Optional:
		return policy.Idle
	case b.unsure:
		return policy.Doubtful
	}
	return policy.Blocking
}

// findAnywhere looks for a field at any depth, and first in the collection that had it before.
func (s *session) findAnywhere(ctx context.Context, path, before string) (bareField, error) {
	var result bareField
	var searched []*collection
	for _, name := range append([]string{before}, s.catalog.names...) {
		c := s.catalog.collections[name]
		if c == nil || c.view || strings.HasPrefix(name, "system.") {
			continue
		}
		e, err := s.probe(ctx, c, path, anyDepth)
		if err != nil || e.found {
			return bareField{holder: name}, err
		}
		result.unsure = result.unsure || !e.absent
		searched = append(searched, c)
	}
	for _, c := range searched {
		stored, _ := s.storedSample(ctx, c)
		result.paths = append(result.paths, stored.paths()...)
	}
	return result, ctx.Err()
}

// fieldMisfits returns the rules that name a collection, and should match one of its fields but do not.
func (s *session) fieldMisfits(ctx context.Context, c *collection, p *policy.Policy, paths []string) ([]policy.Misfit, error) {
	var misfits []policy.Misfit
	for _, rule := range s.catalog.inventory.Expected(c.name, p.WrittenFields(c.name)) {
		e, err := s.probe(ctx, c, rule.Dotted(), rulePath)
		switch {
		case err != nil:
			return nil, err
		case e.absent:
			misfits = append(misfits, rule.Misfit(policy.Blocking, paths))
		case !e.gaveUp.IsZero():
			m := rule.Misfit(policy.Doubtful, paths)
			m.Remedy = "There was not time to search all documents."
			misfits = append(misfits, m)
		}
	}
	slips, err := s.filterSlips(ctx, c, p)
	return append(misfits, slips...), err
}

// filterSlips returns the row filters that test a field which no document has, while some have one of nearly that name.
// MongoDB takes any name, and under $ne or $exists a misspelt one lets every document through.
func (s *session) filterSlips(ctx context.Context, c *collection, p *policy.Policy) ([]policy.Misfit, error) {
	var misfits []policy.Misfit
	for _, layer := range p.Layers {
		for _, filter := range layer.RowFilters(nameOf(c.name)) {
			query, _ := parser{anyAttribute}.document(jsontext.Value(strings.TrimSpace(filter.Text))) // a bad one is refused when it is bound
			for _, path := range testedPaths(query) {
				e, err := s.probe(ctx, c, path, exactPath)
				if err != nil {
					return nil, err
				}
				if !e.absent {
					continue
				}
				stored, _ := s.samples.get(ctx, c.name, time.Time{}, func(*sample) (*sample, error) { return s.storedSample(ctx, c) })
				if stored == nil {
					return nil, ctx.Err()
				}
				if slips := spelling.Slips(path, stored.paths()); len(slips) > 0 {
					misfits = append(misfits, policy.Slip("the row filter's field", path, layer, filter.Origin, slips))
				}
			}
		}
	}
	return misfits, nil
}

// testedPaths returns the fields that a query names outside $expr.
func testedPaths(query bson.D) []string {
	var paths []string
	for _, clause := range query {
		switch alternatives, _ := clause.Value.(bson.A); {
		case !strings.HasPrefix(clause.Key, "$"):
			paths = append(paths, clause.Key)
		case clause.Key == "$and" || clause.Key == "$or" || clause.Key == "$nor":
			for _, alternative := range alternatives {
				paths = append(paths, testedPaths(members(alternative))...)
			}
		}
	}
	return paths
}
