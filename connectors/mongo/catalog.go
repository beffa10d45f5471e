package mongo

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// A collection is a collection or a view.
type collection struct {
	name      string
	view      bool
	unordered bool   // it has no index on _id
	viewOn    string // empty for a view whose definition the account may not read
	pipeline  bson.A
	uuid      bson.Binary // empty for a view, a time series, or if the account may only list names
	collation string      // as BSON; empty for the simple one
}

func nameOf(collection string) policy.Name {
	return policy.Name{Table: collection, System: strings.HasPrefix(collection, "system.") || strings.HasPrefix(collection, "oplog.")}
}

// A catalog is the database's collections at one time.
type catalog struct {
	names       []string // sorted
	collections map[string]*collection
	inventory   *policy.Inventory
	misfits     sync.Map // *policy.Policy to []policy.Misfit
}

// loadCatalog sets s.catalog to one that was read after since.
func (s *session) loadCatalog(ctx context.Context, since time.Time) (err error) {
	s.catalog, err = s.catalogs.get(ctx, struct{}{}, since, func(*catalog) (*catalog, error) {
		c := &catalog{collections: map[string]*collection{}}
		add := func(raw bson.Raw) (bool, error) {
			var listed struct {
				Name, Type string
				Options    struct {
					ViewOn    string `bson:"viewOn"`
					Pipeline  bson.A
					Collation bson.Raw
				}
				Info struct{ UUID bson.Binary }
			}
			err := bson.Unmarshal(raw, &listed)
			c.collections[listed.Name] = &collection{listed.Name, listed.Type == "view", listed.Type != "collection", listed.Options.ViewOn, listed.Options.Pipeline, listed.Info.UUID, string(listed.Options.Collation)}
			c.names = append(c.names, listed.Name)
			return true, err
		}
		err := s.each(ctx, op("listCollections", 1), add)
		if hasCode(err, unauthorized) {
			err = s.each(ctx, doc("listCollections", 1, "nameOnly", true, "authorizedCollections", true), add)
		}
		slices.Sort(c.names)
		c.inventory = inventoryOf(c.names)
		return c, err
	})
	return err
}

func (s *session) indexes(ctx context.Context, c *collection) (indexes, error) {
	if c.view {
		return nil, nil
	}
	return s.indexLists.get(ctx, c.name, time.Time{}, func(indexes) (all indexes, err error) {
		err = s.each(ctx, op("listIndexes", c.name), func(raw bson.Raw) (bool, error) {
			var listed struct{ Key, Weights bson.D }
			err := bson.Unmarshal(raw, &listed)
			i := index{text: len(listed.Weights) > 0}
			for _, key := range append(listed.Key, listed.Weights...) {
				if strings.HasPrefix(text(key.Value), "2d") {
					i.geo = append(i.geo, key.Key)
				}
				if !i.text || key.Key != "_fts" && key.Key != "_ftsx" {
					i.keys = append(i.keys, key.Key)
				}
			}
			if len(i.keys) > 0 {
				all = append(all, i)
			}
			return true, err
		})
		switch {
		case hasCode(err, unauthorized):
			return unknownIndexes, nil
		case hasCode(err, namespaceNotFound):
			return nil, nil
		}
		return all, err
	})
}

// A target is a collection as one caller may read it.
type target struct {
	*collection
	rules    policy.FieldRules
	filter   bson.D // the clauses of all row filters, bound
	fallible bool
}

func (t *target) restricted() bool { return t != nil && (len(t.rules) > 0 || len(t.filter) > 0) }

func (t *target) shape() *shape {
	if t == nil {
		return nil
	}
	return storedAt(t.rules.Root())
}

// open returns a collection for reading, or why the caller cannot read it.
func (s *session) open(ctx context.Context, name string) (*target, error) {
	// This answer depends on the name alone, so it does not tell whether the collection exists.
	if rule, _ := s.grant.Policy.Access(nameOf(name)); rule.Access == policy.None {
		return nil, notAccessible(name).By(rule.By("tables"))
	}
	c := s.catalog.collections[name]
	if c == nil || c.view { // a view's definition can change under its name
		if err := s.refresh(ctx); err != nil {
			return nil, err
		}
		c = s.catalog.collections[name]
	}
	if c == nil {
		return nil, s.notFound(ctx, name)
	}
	if reason, err := s.whyHidden(ctx, c); err != nil {
		return nil, err
	} else if reason != "" {
		return nil, notAccessible(name).By(reason)
	}
	t := &target{collection: c, rules: s.grant.Policy.Fields(name)}
	misfits, err := s.fieldMisfits(ctx, c, s.grant.Policy, nil)
	if err != nil {
		return nil, err
	}
	if misfit := policy.FirstBlocking(misfits); misfit != nil {
		return nil, s.blocked(*misfit)
	}
	return t, s.bindFilters(t, s.attribute)
}

func notAccessible(name string) *connectors.Error {
	return refuse("The collection %.200q is not accessible. list_collections shows those that are.", name)
}

// visible returns the names of the collections that the caller can read. System collections show only when the policy opens them.
func (s *session) visible(ctx context.Context) (names []string, err error) {
	for _, name := range s.catalog.names {
		reason, err := s.whyHidden(ctx, s.catalog.collections[name])
		if err != nil {
			return nil, err
		}
		if reason == "" {
			names = append(names, name)
		}
	}
	return names, nil
}

func (s *session) notFound(ctx context.Context, name string) error {
	names, err := s.visible(ctx)
	if err != nil {
		return err
	}
	hint := "list_collections shows those that exist."
	if nearest := spelling.Nearest(name, names); len(nearest) > 0 {
		hint = "Did you mean " + strings.Join(nearest, " or ") + "?"
	}
	return connectors.Errorf(connectors.NotFound, "There is no collection %.200q. %s", name, hint)
}
