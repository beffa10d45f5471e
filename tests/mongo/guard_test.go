package mongo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// The server compares all the strings of a pipeline by the collation of the collection that it starts on.
func TestAJoinLendsARowFilterNoCollation(t *testing.T) {
	db := testdb.MongoDB.New(t)
	const documents = `"documents":[{"_id":1,"k":1,"org":"acme"},{"_id":2,"k":1,"org":"ACME"}]}`
	run(t, db, `{"create":"tags","collation":{"locale":"en","strength":1}}`, `{"insert":"tags","documents":[{"_id":1}]}`,
		`{"insert":"orders",`+documents, `{"insert":"notes",`+documents, `{"insert":"bills",`+documents)
	c := e2e.Stdio(t, config(t, db, `policy: {rowFilters: {orders: {org: acme}, notes: {org: {$in: [acme]}}, bills: {_id: 1}}}`))
	for _, join := range []string{
		`{"$lookup":{"from":"%s","localField":"_id","foreignField":"k","as":"j"}},{"$unwind":"$j"},{"$replaceWith":"$j"}`,
		`{"$graphLookup":{"from":"%s","startWith":1,"connectFromField":"k","connectToField":"k","as":"j"}},{"$unwind":"$j"},{"$replaceWith":"$j"}`,
		`{"$skip":9},{"$unionWith":"%s"}`,
	} {
		const own = `{"_id":1,"k":1,"org":"acme"}`
		wantDocuments(t, aggregate(t, c, "tags", fmt.Sprintf(join, "orders")), own)
		wantDocuments(t, aggregate(t, c, "tags", fmt.Sprintf(join, "bills")), own)
		wantDocuments(t, aggregate(t, c, "bills", fmt.Sprintf(join, "notes")), own)
		aggregate(t, c, "tags", fmt.Sprintf(join, "notes")).WantError(t, "forbidden.policy", "collation")
	}
}

func TestAViewIsJudgedOnEveryWayToACollection(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[`+strings.Repeat(`{},`, 1000)+`{"ssn":"S1"}]}`,
		`{"create":"renamed","viewOn":"users","pipeline":[{"$project":{"code":"$ssn"}}]}`,
		`{"create":"both","viewOn":"users","pipeline":[{"$unionWith":"renamed"}]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.ssn"]}`))
	call(t, c, "find", `{"collection":"both","filter":{"code":"S1"}}`).WantError(t, "forbidden.policy", "not accessible")
}

// The lower case of İ is i, yet the two do not fold together.
func TestARuleMatchesItsOwnSpelling(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[{"_id":1,"İban":"S1"}]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.İban"]}`))
	wantDocuments(t, call(t, c, "find", `{"collection":"users"}`), `{"_id":1}`)
	wantDocuments(t, aggregate(t, c, "users", `{"$replaceWith":"$$ROOT"}`), `{"_id":1}`)
}

func TestAMaskReachesNoComparison(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	for _, stages := range []string{
		`{"$fill":{"output":{"x":{"value":"$phone"}}}},{"$match":{"x":"P1"}}`,
		`{"$set":{"x":{"$reduce":{"input":[1,2],"initialValue":"","in":{"$cond":[{"$eq":["$$value","P1"]},1,"$phone"]}}}}}`,
	} {
		t.Run(stages, func(t *testing.T) { aggregate(t, c, "users", stages).WantError(t, "forbidden.policy", "masked") })
	}
}

func TestWhatMovesAheadOfTheBarrierKeepsItsMeaning(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	for stages, want := range map[string]string{
		`{"$project":{"boss":1}},{"$match":{"name":"Ann"}}`:                                                                      ``,
		`{"$project":{"name":0}},{"$match":{"name":"Ann"}}`:                                                                      ``,
		`{"$project":{"_id":0,"name":1}},{"$match":{"_id":1}}`:                                                                   ``,
		`{"$project":{"home.zip":1}},{"$match":{"home.city":"Oslo"}}`:                                                            ``,
		`{"$project":{"_id":"$boss"}},{"$match":{"_id":2}}`:                                                                      `{"_id":2}`,
		`{"$project":{"name":"$boss"}},{"$match":{"name":2}}`:                                                                    `{"_id":1,"name":2}`,
		`{"$project":{"boss":1}},{"$project":{"name":1}},{"$match":{"name":"Ann"}}`:                                              ``,
		`{"$match":{"$expr":{"$eq":[{"$toInt":"3"},"$boss"]}}},{"$project":{"_id":1}}`:                                           `{"_id":2}`,
		`{"$match":{"$expr":{"$lt":["$boss",{"$dateSubtract":{"startDate":"$$NOW","unit":"day","amount":30}}]}}},{"$count":"n"}`: `{"n":2}`,
	} {
		t.Run(stages, func(t *testing.T) { wantDocuments(t, aggregate(t, c, "users", stages), want) })
	}
}

func TestPipelinesThatWouldGrowAreRefused(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	var members []string
	for i := range 2000 {
		members = append(members, fmt.Sprintf(`"f%d":1`, i))
	}
	aggregate(t, c, "users", `{"$set":{"`+strings.Repeat("k", 50_000)+`":{`+strings.Join(members, ",")+`}}}`).WantError(t, "invalid_argument", "names")
	aggregate(t, c, "users", `{"$facet":{"a":[`+strings.Repeat(`{"$unionWith":"users"},`, 600)+`{"$count":"n"}]}}`).WantError(t, "invalid_argument", "500 stages")
}

// The server takes the position from whichever array matched last, a row filter's too.
func TestARowFilterChoosesNoArrayElement(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"notes","documents":[{"_id":1,"tags":["a","b","c"],"users":["x","y","me"]}]}`)
	const first = `{"collection":"notes","filter":{"tags":"a"},"projection":{"tags.$":1}}`
	wantDocuments(t, call(t, e2e.Stdio(t, config(t, db, `policy: {denyColumns: [notes.users]}`)), "find", first), `{"_id":1,"tags":["a"]}`)
	call(t, e2e.Stdio(t, config(t, db, `policy: {rowFilters: {notes: {users: me}}}`)), "find", first).WantError(t, "forbidden.policy", "$filter")
}

func TestASortedNearIsAnsweredAsWithoutAPolicy(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"shops","documents":[{"_id":1,"n":2,"flat":[0,0],"at":[0,0]},{"_id":2,"n":1,"flat":[1,0],"at":[1,0]},{"_id":3,"n":0,"flat":[9,0],"at":[9,0]}]}`,
		`{"createIndexes":"shops","indexes":[{"key":{"flat":"2d"},"name":"f"},{"key":{"at":"2dsphere"},"name":"s"}]}`)
	open, guarded := e2e.Stdio(t, config(t, db)), e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.ssn"]}`))
	for _, filter := range []string{
		`"flat":{"$near":[0,0],"$maxDistance":2}`, `"flat":{"$nearSphere":[0,0],"$maxDistance":0.1}`, `"n":{"$gt":0},"flat":{"$near":[0,0]}`,
		`"at":{"$near":{"$geometry":{"type":"Point","coordinates":[0,0]},"$minDistance":5,"$maxDistance":200000}}`,
	} {
		args := `{"collection":"shops","filter":{` + filter + `},"sort":{"n":1}}`
		want := call(t, open, "find", args)
		if !strings.Contains(want.JSON, `"_id":2`) {
			t.Fatalf("%s: %s", filter, want.Text)
		}
		wantJSON(t, call(t, guarded, "find", args), want.JSON)
	}
}
