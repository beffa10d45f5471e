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
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// lockedDatabase is a MongoDB source in a lock.
type lockedDatabase struct {
	Collections []lockedCollection `json:"collections"`
}

type lockedCollection struct {
	Name   string        `json:"name"`
	View   bool          `json:"view"`
	ViewOn string        `json:"viewOn"`
	Stages []string      `json:"definition"` // as Extended JSON
	Fields []lockedField `json:"fields"`
}

// A lockedField has no type, since a sample's types come and go with its documents.
type lockedField struct {
	Name string `json:"name"`
}

// Snapshot implements connectors.Snapshotter. A collection's fields are those of a sample,
// and the rarer ones that the grants' rules name and a search finds.
func (c *connector) Snapshot(ctx context.Context, grants []*schema.Grant) (jsontext.Value, error) {
	var inspection *connectors.Inspection
	for _, g := range slices.Concat(grants, []*schema.Grant{c.source.Grant}) {
		var err error
		if inspection, err = c.Inspect(ctx, g); err != nil {
			return nil, err
		}
	}
	sampled := map[string][]string{}
	for _, resource := range inspection.Resources {
		for _, field := range resource.Fields {
			sampled[resource.Name.Table] = append(sampled[resource.Name.Table], field.Name)
		}
	}
	found := c.foundByProbes()

	var locked lockedDatabase
	err := c.use(ctx, c.source.Grant, c.poolOf(c.source.Grant), func(s *session) error {
		for _, name := range s.catalog.names {
			collection, err := lockCollection(s.catalog.collections[name], withoutDataKeys(sampled[name]), found[name])
			if err != nil {
				return err
			}
			locked.Collections = append(locked.Collections, collection)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return connectors.WriteSnapshot(locked)
}

// foundByProbes returns, by collection, the probes that have found their field.
func (c *connector) foundByProbes() map[string][]probe {
	found := map[string][]probe{}
	for key, value := range c.evidence.entries.Range {
		if p := key.(probe); value.(*entry[evidence]).latest.Load().value.found {
			found[p.collection] = append(found[p.collection], p)
		}
	}
	return found
}

func lockCollection(c *collection, sampled []string, found []probe) (lockedCollection, error) {
	locked := lockedCollection{Name: c.name, View: c.view, ViewOn: c.viewOn}
	for _, stage := range c.pipeline {
		text, err := bson.MarshalExtJSON(withoutValues("", stage), false, false)
		if err != nil {
			return locked, err
		}
		locked.Stages = append(locked.Stages, string(text))
	}
	paths := slices.Clone(sampled)
	for _, p := range found {
		if !evidenceIn(sampled, p.path, p.kind).found {
			paths = append(paths, p.path)
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		locked.Fields = append(locked.Fields, lockedField{path})
	}
	return locked, nil
}

// namesUnder holds the keys of a pipeline whose strings name a collection or a field.
var namesUnder = setOf("from coll $unionWith localField foreignField connectFromField connectToField as $unset $count field $getField key")

// withoutValues puts a fingerprint in place of each constant of a view's pipeline.
func withoutValues(key string, value any) any {
	switch v := value.(type) {
	case bson.D:
		kept := make(bson.D, len(v))
		for i, e := range v {
			kept[i] = bson.E{Key: e.Key, Value: withoutValues(e.Key, e.Value)}
		}
		return kept
	case bson.A:
		kept := make(bson.A, len(v))
		for i, element := range v {
			kept[i] = withoutValues(key, element)
		}
		return kept
	case string:
		if namesUnder[key] || fieldReference().MatchString(v) {
			return v
		}
	case nil, bool, int32:
		return v
	}
	return connectors.Fingerprint(fmt.Sprint(value))
}

var (
	fieldReference = lazy.Regexp(`^\$\$?[\pL_][^$]*$`)
	// A key that is an address, a date, an id or free text is data, as in a map by user.
	dataKey = lazy.Regexp(`[@:/+=]|\d{3}|^\d|^[0-9a-fA-F-]{16,}$|^.{49}`)
)

// mostKeys is how many keys an embedded document may have, over a whole sample, before it counts as a map by data.
const mostKeys = 40

// withoutDataKeys writes * for the keys that look like data, and drops what lies below them.
func withoutDataKeys(paths []string) []string {
	keys := map[string]int{}
	for _, path := range paths {
		if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
			keys[path[:dot]]++
		}
	}
	var kept []string
	for _, path := range paths {
		steps := strings.Split(path, ".")
		for i, step := range steps {
			parent := strings.Join(steps[:i], ".")
			// A key with a dot in it, such as an address, shows as a step whose parent was never seen.
			_, stands := slices.BinarySearch(paths, strings.Join(steps[:i+1], "."))
			if !stands || dataKey().MatchString(step) || keys[parent] > mostKeys {
				steps = append(steps[:i], "*")
				break
			}
		}
		kept = append(kept, strings.Join(steps, "."))
	}
	return kept
}

// evidenceIn answers a probe from a collection's paths. One with none is empty, and so tells nothing.
func evidenceIn(paths []string, wanted string, kind probeKind) evidence {
	root := policy.FieldRules{{Path: policy.PathOf(strings.ToLower(wanted)), Anywhere: kind == anyDepth}}.Root()
	found := slices.ContainsFunc(paths, func(path string) bool {
		if kind == exactPath {
			return path == wanted
		}
		_, rule := root.Enter(path)
		return rule != nil
	})
	return evidence{found: found, absent: !found && len(paths) > 0}
}

// Offline implements connectors.Snapshotter.
func (c *connector) Offline(snapshot jsontext.Value) (connectors.Connector, error) {
	var locked lockedDatabase
	if err := connectors.ReadSnapshot(snapshot, &locked); err != nil {
		return nil, err
	}
	known := &catalog{collections: map[string]*collection{}}
	offline := &connector{server: c.server, log: c.log, locked: map[string]*sample{}}
	for _, l := range locked.Collections {
		opened := &collection{name: l.Name, view: l.View, viewOn: l.ViewOn}
		for _, text := range l.Stages {
			var stage bson.D
			if err := bson.UnmarshalExtJSON([]byte(text), false, &stage); err != nil {
				return nil, fmt.Errorf("the view %s: %w", l.Name, err)
			}
			opened.pipeline = append(opened.pipeline, stage)
		}
		known.collections[l.Name], known.names = opened, append(known.names, l.Name)
		offline.locked[l.Name] = &sample{fields: map[string]*sampledField{}}
		for _, field := range l.Fields {
			offline.locked[l.Name].fields[field.Name] = new(sampledField)
		}
	}
	known.inventory = inventoryOf(known.names)
	return lockedConnector{offline, known}, nil
}

// lockedConnector inspects with no client. Its connector's samples and probes are answered from the lock.
type lockedConnector struct {
	*connector
	catalog *catalog
}

func (c lockedConnector) Inspect(ctx context.Context, g *schema.Grant) (*connectors.Inspection, error) {
	found := new(connectors.Inspection)
	s := &session{connector: c.connector, grant: g, catalog: c.catalog}
	return found, s.inspectPolicy(ctx, found)
}
