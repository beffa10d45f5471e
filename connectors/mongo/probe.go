package mongo

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// A probe asks whether a collection has a field, which its documents alone can tell.
type probe struct {
	collection string
	path       string
	kind       probeKind
}

type probeKind uint8

const (
	exactPath probeKind = iota // as a filter reads it
	rulePath                   // in any case, as a rule does
	anyDepth                   // as a * rule does, in the first documents only
)

// evidence answers a probe. An empty collection gives none.
type evidence struct {
	found, absent bool
	id            bson.RawValue // of the document that has the field: it is looked at first the next time
	gaveUp        time.Time     // when the search took too long
}

const (
	probeTime      = 2 * time.Second
	probeRetry     = 10 * time.Minute
	probeDocuments = 1000
)

func (s *session) probe(ctx context.Context, c *collection, path string, kind probeKind) (evidence, error) {
	if s.locked != nil {
		return evidenceIn(s.locked[c.name].paths(), path, kind), nil
	}
	return s.evidence.get(ctx, probe{c.name, path, kind}, time.Time{}, func(previous evidence) (evidence, error) {
		if time.Since(previous.gaveUp) < probeRetry {
			return previous, nil
		}
		limited, cancel := context.WithTimeout(ctx, min(probeTime, s.grant.Timeout()/4))
		defer cancel()
		e, err := s.search(limited, c.name, path, kind, previous)
		if ctx.Err() != nil || !isTimeout(err) && !nestedTooDeep.tripped(err) && !hasCode(err, unauthorized) {
			return e, err
		}
		// A rare field and a misspelt one look alike now. Only a field with almost that name tells them apart.
		sampled, _ := s.storedSample(ctx, c)
		paths := sampled.paths()
		if slices.ContainsFunc(paths, func(seen string) bool { return strings.EqualFold(seen, path) }) {
			return evidence{found: true}, ctx.Err()
		}
		if kind != anyDepth && len(spelling.Slips(path, paths)) > 0 {
			return evidence{absent: true}, ctx.Err()
		}
		return evidence{gaveUp: time.Now()}, ctx.Err()
	})
}

func (s *session) search(ctx context.Context, collection, path string, kind probeKind, previous evidence) (e evidence, err error) {
	first := func(stages ...bson.D) (found bool) {
		if err == nil {
			stages = append(stages, op("$limit", 1), op("$project", op("_id", 1)))
			err = s.each(ctx, aggregate(collection, stages, 1), func(raw bson.Raw) (bool, error) {
				found, e.id = true, slices.Clone(raw).Lookup("_id")
				return false, nil
			})
		}
		return found
	}
	exists := op("$match", op(path, op("$exists", true)))
	has := exists
	if kind != exactPath {
		rule := &policy.FieldRule{Path: policy.PathOf(path), Anywhere: kind == anyDepth}
		depth := maxDepth
		if !rule.Anywhere {
			depth = min(2*len(rule.Path)+2, maxDepth)
		}
		has = op("$match", op("$expr", op("$ne", bson.A{"$$ROOT", conceal("$$ROOT", policy.FieldRules{rule}, depth)})))
	}
	// The cheaper searches come first.
	e.found = previous.found && !previous.id.IsZero() && first(op("$match", op("_id", op("$eq", previous.id))), has) ||
		first(op("$limit", probeDocuments), has) ||
		kind != anyDepth && !strings.Contains(path, "$") && !hasIndex(path) && first(exists) ||
		kind == rulePath && first(has)
	e.absent = !e.found && first()
	return e, err
}
