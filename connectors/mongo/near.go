package mongo

import (
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// withGeoNear turns a leading $near, which only the find command knows, into the stage that does the same.
func withGeoNear(stages []bson.D) []bson.D {
	clauses := conjuncts(members(get(stages[0], "$match")))
	i := slices.IndexFunc(clauses, isNear)
	if i < 0 {
		return stages
	}
	const distance = "mcpolyglot:distance"
	near := clauses[i]
	spec := doc("key", near.Key, "distanceField", distance, "query", allOf(slices.Delete(clauses, i, i+1)))
	var add func(options any)
	add = func(options any) {
		for _, e := range members(options) {
			switch {
			case e.Key == "$maxDistance" || e.Key == "$minDistance":
				spec = with(spec, e.Key[1:], e.Value)
			case get(e.Value, "$geometry") != nil:
				add(e.Value)
			case e.Key == "$near" || e.Key == "$nearSphere" || e.Key == "$geometry":
				spec = with(with(spec, "near", e.Value), "spherical", e.Key != "$near" || get(e.Value, "type") != nil)
			default:
				spec = with(spec, e.Key, e.Value) // for the server to refuse
			}
		}
	}
	add(near.Value)
	return append([]bson.D{op("$geoNear", spec), op("$unset", distance)}, stages[1:]...)
}
