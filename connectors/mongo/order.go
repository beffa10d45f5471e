package mongo

import (
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// An index is what the planner knows of one.
type index struct {
	keys []string // the paths that it covers, leading key first
	text bool
	geo  []string
}

func (i index) isText() bool { return i.text }
func (i index) isGeo() bool  { return len(i.geo) > 0 }

// indexes are a collection's. When the account may not list them, they stand as one that covers everything.
type indexes []index

var unknownIndexes = indexes{{keys: []string{"$**"}, text: true, geo: []string{"$**"}}}

func (all indexes) hasGeo(path string) bool {
	return slices.ContainsFunc(all, func(i index) bool { return slices.Contains(i.geo, path) })
}

// An ordering is how a scan keeps hidden values from deciding the order of its documents.
type ordering struct {
	watched   []any // conditions under which a key is a document, and the plan must change
	resort    bool  // order by _id after concealment
	unindexed bool  // nothing visible can give an order, so no index may be used
}

// order looks at the sort and at the indexes that could serve the scan. If one of them covers a
// hidden field, it makes the order total with _id.
func (s *scan) order() (o ordering) {
	if len(s.rules) == 0 {
		return o
	}
	used, pinned := map[string]bool{}, map[string]bool{}
	walk(slices.Concat(s.filter, s.sort), func(key string, value any) {
		used[rootOf(key)] = true
		if reference, ok := strings.CutPrefix(text(value), "$"); ok {
			used[rootOf(reference)] = true
		}
	})
	if used["$text"] {
		s.requireVisible("$text", index.isText)
	}
	if slices.ContainsFunc(s.filter, isNear) {
		if s.requireVisible("$near", index.isGeo); s.sort == nil {
			return o // distance gives the order
		}
	}
	for _, clause := range s.filter {
		_, isPattern := clause.Value.(bson.Regex)
		pinned[clause.Key] = pinned[clause.Key] || isScalar(clause.Value) && !isPattern
	}
	if s.joinKey != "" {
		used[rootOf(s.joinKey)] = true
	}

	var keys []string
	for _, i := range s.indexes {
		isUsed := func(path string) bool { return used[rootOf(path)] }
		wildcard := i.keys[0] == "$**" && len(used) > 0 && !pinned["_id"]
		if isUsed(i.keys[0]) || wildcard || i.text && used["$text"] || slices.ContainsFunc(i.geo, isUsed) {
			// A key that equals one value orders nothing, and a join's key is never a document.
			keys = append(keys, slices.DeleteFunc(slices.Clone(i.keys), func(key string) bool { return pinned[key] || key == s.joinKey })...)
		}
	}
	if slices.ContainsFunc(keys, s.leaksOrder) {
		id, hidden := s.key("_id")
		if hidden {
			return ordering{unindexed: true, watched: s.watch(nil)}
		}
		if id.guarded() && s.documentKeys {
			return ordering{resort: true}
		}
		keys = nil
		s.breakTies()
	} else if s.sortsInMemory() && len(s.watch(nil)) > 0 {
		// How such a sort leaves ties depends on every comparison, also of documents that it drops.
		s.breakTies()
	}
	return ordering{watched: s.watch(keys)}
}

func (s *scan) breakTies() {
	id, hidden := s.key("_id")
	if get(s.sort, "_id") == nil && !hidden && !(id.guarded() && s.documentKeys) {
		s.sort = with(s.sort, "_id", 1)
	}
}

// sortsInMemory reports whether no index can give the sort's order, so that one more key costs nothing.
func (s *scan) sortsInMemory() bool {
	return len(s.sort) > 0 && !s.unordered && !slices.ContainsFunc(s.indexes, func(i index) bool {
		return !slices.ContainsFunc(s.sort, func(key bson.E) bool { return !slices.Contains(i.keys, key.Key) })
	})
}

func isNear(clause bson.E) bool {
	return !strings.HasPrefix(clause.Key, "$") && isOperators(clause.Value) && (get(clause.Value, "$near") != nil || get(clause.Value, "$nearSphere") != nil)
}

func (s *scan) leaksOrder(key string) bool {
	at, hidden := s.key(key)
	return hidden || strings.HasSuffix(key, "$**") || at.guarded() && (s.documentKeys || hasIndex(key))
}

// watch returns the tests for a document in any of these keys or the sort's. Stored order is right
// for as long as none is met: concealment leaves a document a document, and types sort apart.
func (s *scan) watch(keys []string) (tests []any) {
	for _, key := range s.sort {
		keys = append(keys, key.Key)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if at, _ := s.key(key); at.guarded() && !strings.Contains(key, "$") {
			tests = append(tests, pathHoldsDocument(key))
		}
	}
	return tests
}

// requireVisible refuses an operator that searches an index, if such an index covers a hidden field.
func (s *scan) requireVisible(operator string, serves func(index) bool) {
	searched := s.indexes
	if s.view {
		searched = unknownIndexes
	}
	for _, i := range searched {
		covers := func(key string) bool {
			at, hidden := s.key(key)
			return hidden || strings.HasSuffix(key, "$**") || slices.Contains(i.geo, key) && !isWholeLocation(at)
		}
		if serves(i) && slices.ContainsFunc(i.keys, covers) {
			s.fail(refuse("%s is refused on %q, because its index may cover a field that the policy hides. Filter on visible fields instead.", operator, s.name))
		}
	}
}
