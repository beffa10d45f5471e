package mongo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

func TestRefusals(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	for stages, phrase := range map[string]string{
		`{"$match":{"ssn":"S1"}}`:                                                             `denied column "*.ssn"`,
		`{"$match":{"cards":{"$elemMatch":{"number":"N1"}}}}`:                                 "users.cards.number",
		`{"$match":{"cards.0.Number":"N1"}}`:                                                  "users.cards.number",
		`{"$match":{"cards":{"kind":"visa","number":"N1"}}}`:                                  "users.cards.number",
		`{"$match":{"$jsonSchema":{"required":["ssn"]}}}`:                                     "*.ssn",
		`{"$sort":{"home.ssn":1}}`:                                                            "*.ssn",
		`{"$project":{"cards":{"number":1}}}`:                                                 "users.cards.number",
		`{"$set":{"x":{"$getField":"ssn"}}}`:                                                  "*.ssn",
		`{"$set":{"x":"$$ROOT"}},{"$unwind":"$x.cards"},{"$group":{"_id":"$x.cards.number"}}`: "users.cards.number",
		`{"$set":{"x":{"$map":{"input":"$cards","as":"c","in":"$$c.number"}}}}`:               "users.cards.number",
		`{"$match":{"phone":"P1"}}`:                                                           `masked column "users.phone"`,
		`{"$sort":{"phone":1}}`:                                                               "masked",
		`{"$group":{"_id":{"p":"$phone"}}}`:                                                   "masked",
		`{"$set":{"x":{"$strLenCP":"$phone"}}}`:                                               "masked",
		`{"$project":{"p":"$phone"}},{"$match":{"p":"P1"}}`:                                   "masked",
		`{"$lookup":{"from":"users","localField":"name","foreignField":"phone","as":"j"}}`:    "masked",
		`{"$lookup":{"from":"users","localField":"home","foreignField":"home","as":"j"}}`:     "whole document",
		`{"$lookup":{"from":"payroll","pipeline":[],"as":"j"}}`:                               "not accessible",
		`{"$lookup":{"from":{"db":"admin","coll":"system.users"},"pipeline":[],"as":"j"}}`:    "this database",
		`{"$unionWith":{"db":"admin","coll":"users"}}`:                                        "no allowed option",
		`{"$facet":{"f":[{"$unionWith":"system.views"}]}}`:                                    "not accessible",
		`{"$match":{"$or":[{"$where":"true"}]}}`:                                              "JavaScript",
		`{"$set":{"x":{"$function":{"body":"function(){}","args":[],"lang":"js"}}}}`:          "JavaScript",
		`{"$group":{"_id":1,"x":{"$accumulator":{}}}}`:                                        "JavaScript",
		`{"$set":{"x":{"$meta":"indexKey"}}}`:                                                 "$meta",
		`{"$set":{"x":"$$USER_ROLES"}}`:                                                       "always blocked",
		`{"$collStats":{"count":{}}}`:                                                         "always blocked",
		`{"$unionWith":{"coll":"orders","pipeline":[{"$indexStats":{}}]}}`:                    "always blocked",
		`{"$tomorrow":{}}`: "always blocked",
	} {
		t.Run(stages, func(t *testing.T) { aggregate(t, c, "users", stages).WantError(t, "forbidden.policy", phrase) })
	}
	aggregate(t, c, "users", `{"$out":"copy"}`).WantError(t, "forbidden.read_only")
	aggregate(t, c, "users", `{"$facet":{"f":[{"$merge":"copy"}]}}`).WantError(t, "forbidden.read_only")
	call(t, c, "find", `{"collection":"users","filter":{"$where":"true"}}`).WantError(t, "forbidden.policy", "JavaScript")
	call(t, c, "find", `{"collection":"payroll"}`).WantError(t, "forbidden.policy", "not accessible")
}

func TestOrdinaryQueriesAreAnswered(t *testing.T) {
	c := e2e.Stdio(t, config(t, shop(t), shopPolicy))
	const ann = `{"_id":1,"tenant":7,"name":"Ann","phone":"[REDACTED]","cards":[{"kind":"visa"}],"boss":2}`
	wantDocuments(t, call(t, c, "find", `{"collection":"users","filter":{"cards.kind":"visa"},"projection":{"ssn":0}}`), ann)
	for stages, want := range map[string]string{
		`{"$match":{"_id":1}},{"$replaceWith":"$$ROOT"}`: ann,
		`{"$count":"n"}`: `{"n":2}`,
		`{"$match":{"home":{"city":"Oslo"}}},{"$project":{"p":"$phone","ssn":"$name"}},{"$match":{"ssn":"Bob"}}`:                                                 `{"_id":2,"p":"[REDACTED]","ssn":"Bob"}`,
		`{"$group":{"_id":"$tenant","phones":{"$push":"$phone"},"n":{"$sum":1}}}`:                                                                                `{"_id":7,"phones":["[REDACTED]","[REDACTED]"],"n":2}`,
		`{"$unwind":"$cards"},{"$sortByCount":"$cards.kind"}`:                                                                                                    `{"_id":"visa","count":1}`,
		`{"$bucket":{"groupBy":"$boss","boundaries":[0,3,9]}}`:                                                                                                   `{"_id":0,"count":1},{"_id":3,"count":1}`,
		`{"$lookup":{"from":"orders","localField":"_id","foreignField":"user","as":"o"}},{"$project":{"t":"$o.total"}}`:                                          `{"_id":1,"t":[5]},{"_id":2,"t":[]}`,
		`{"$lookup":{"from":"users","localField":"boss","foreignField":"_id","as":"b"}},{"$project":{"p":{"$first":"$b.phone"}}}`:                                `{"_id":1,"p":"[REDACTED]"},{"_id":2}`,
		`{"$graphLookup":{"from":"users","startWith":"$boss","connectFromField":"boss","connectToField":"_id","as":"up"}},{"$project":{"up.home":1}}`:            `{"_id":1,"up":[{"home":{"city":"Oslo"}}]},{"_id":2,"up":[]}`,
		`{"$setWindowFields":{"sortBy":{"_id":1},"output":{"r":{"$rank":{}},"s":{"$sum":"$boss","window":{"documents":["unbounded",0]}}}}},{"$project":{"s":1}}`: `{"_id":1,"s":2},{"_id":2,"s":5}`,
		`{"$facet":{"n":[{"$count":"n"}],"top":[{"$sort":{"name":-1}},{"$limit":1},{"$project":{"name":1}}]}}`:                                                   `{"n":[{"n":2}],"top":[{"_id":2,"name":"Bob"}]}`,
		`{"$match":{"_id":9}},{"$unionWith":{"pipeline":[{"$documents":[{"ssn":1}]}]}}`:                                                                          `{"ssn":1}`,
		`{"$sample":{"size":9}},{"$count":"n"}`:                                                                                                                  `{"n":2}`,
	} {
		t.Run(stages, func(t *testing.T) { wantDocuments(t, aggregate(t, c, "users", stages), want) })
	}
}

func TestAWildcardHoldsAtAnyDepthAndInRareDocuments(t *testing.T) {
	db := testdb.MongoDB.New(t)
	nest := func(levels int, inner string) string {
		return strings.Repeat(`{"a":`, levels) + inner + strings.Repeat(`}`, levels)
	}
	run(t, db, `{"insert":"things","documents":[`+strings.Repeat(`{"n":0},`, 100)+`{"n":1,"v":`+nest(17, `{"sSn":"S"}`)+`},{"n":2,"v":`+nest(60, `{"ssn":"S"}`)+
		`},{"n":3,"v":[[{"x.ssn":"S"}]],"pin":"S"}`+strings.Repeat(`,{"n":0}`, 100)+`]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.ssn", things.pin]}`))
	wantDocuments(t, call(t, c, "find", `{"collection":"things","filter":{"n":2},"projection":{"_id":0,"n":0}}`), `{"v":`+nest(60, `{}`)+`}`)
	wantDocuments(t, aggregate(t, c, "things", `{"$match":{"n":1}},{"$replaceWith":"$v"}`), nest(17, `{}`))
	wantDocuments(t, aggregate(t, c, "things", `{"$match":{"n":3}},{"$unset":"_id"},{"$replaceWith":"$$ROOT"}`), `{"n":3,"v":[[{}]]}`)
	aggregate(t, c, "things", `{"$match":{"n":2}},{"$replaceWith":"$v"}`).WantError(t, "forbidden.policy", "Use find")
}

func TestIndexedLookupsStayIndexed(t *testing.T) {
	db := testdb.MongoDB.New(t)
	var users, orders []string
	for i := range 2000 {
		users = append(users, fmt.Sprintf(`{"_id":%d,"tenant":7,"name":"n%d","ssn":"S","phone":"P","at":[%d,0],"bio":"word%d"}`, i, i, i%170, i))
		orders = append(orders, fmt.Sprintf(`{"_id":%d,"tenant":7,"user":%d}`, i, i))
	}
	run(t, db, `{"insert":"users","documents":[`+strings.Join(users, ",")+`]}`, `{"insert":"orders","documents":[`+strings.Join(orders, ",")+`]}`,
		`{"createIndexes":"users","indexes":[{"key":{"name":1},"name":"n"},{"key":{"at":"2dsphere"},"name":"g"},{"key":{"bio":"text"},"name":"t"}]}`,
		`{"createIndexes":"orders","indexes":[{"key":{"user":1,"ssn":1},"name":"u"}]}`, `{"profile":2}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.ssn"], maskColumns: [users.phone], rowFilters: {"*": {tenant: 7}}}`))
	check := func(verb, args string) {
		t.Run(args, func(t *testing.T) {
			if r := call(t, c, verb, args); !strings.Contains(r.JSON, `"_id"`) || strings.Contains(r.JSON, `:[]`) {
				t.Fatalf("got %s", r.Text)
			}
			last := run(t, db, `{"find":"system.profile","filter":{"appName":"mcpolyglot","docsExamined":{"$exists":true}},"sort":{"$natural":-1},"limit":1}`)
			if examined := last.Lookup("cursor", "firstBatch", "0", "docsExamined").AsInt64(); examined > 200 {
				t.Errorf("%d documents were examined", examined)
			}
		})
	}
	for _, args := range []string{`"filter":{"_id":5}`, `"filter":{"name":{"$in":["n5","n6"]}}`, `"sort":{"name":-1},"limit":5`, `"sort":{"_id":1},"limit":5`,
		`"filter":{"name":"n5","$expr":{"$gt":[{"$strLenCP":"$name"},1]}}`, `"filter":{"$text":{"$search":"word5"}}`,
		`"filter":{"at":{"$nearSphere":{"$geometry":{"type":"Point","coordinates":[5,0]},"$maxDistance":10}}}`} {
		check("find", `{"collection":"users",`+args+`}`)
	}
	for _, stages := range []string{
		`{"$match":{"_id":5}},{"$lookup":{"from":"orders","localField":"_id","foreignField":"user","as":"o"}}`,
		`{"$lookup":{"from":"orders","localField":"_id","foreignField":"_id","as":"o"}},{"$unwind":"$o"},{"$match":{"name":"n5"}}`,
		`{"$match":{"_id":5}},{"$lookup":{"from":"users","let":{"n":"$name"},"pipeline":[{"$match":{"$expr":{"$eq":["$name","$$n"]}}}],"as":"o"}}`,
		`{"$match":{"_id":5}},{"$lookup":{"from":"orders","let":{"u":"$_id"},"pipeline":[{"$match":{"$expr":{"$and":[{"$eq":["$user","$$u"]},{"$toBool":"$tenant"}]}}}],"as":"o"}}`,
		`{"$match":{"_id":5}},{"$graphLookup":{"from":"orders","startWith":"$_id","connectFromField":"_id","connectToField":"user","as":"o"}}`,
		`{"$set":{"x":1}},{"$sort":{"name":1}},{"$skip":5},{"$limit":5}`,
		`{"$project":{"name":1,"n":"$bio"}},{"$match":{"name":"n5"}}`,
		`{"$project":{"bio":0}},{"$sort":{"name":1}},{"$limit":5}`,
		`{"$match":{"_id":5}},{"$lookup":{"from":"orders","let":{"u":{"$toString":"$_id"}},"pipeline":[{"$match":{"$expr":{"$eq":["$user",{"$toInt":"$$u"}]}}}],"as":"o"}}`,
		`{"$match":{"$text":{"$search":"word5"}}},{"$sort":{"s":{"$meta":"textScore"}}},{"$set":{"s":{"$meta":"textScore"}}}`,
		`{"$geoNear":{"near":{"type":"Point","coordinates":[5,0]},"distanceField":"d","maxDistance":10,"query":{"_id":5}}}`,
	} {
		check("aggregate", `{"collection":"users","pipeline":[`+stages+`]}`)
	}
}

func TestSearchingAnIndexOverAHiddenFieldIsRefused(t *testing.T) {
	db := shop(t)
	run(t, db, `{"createIndexes":"users","indexes":[{"key":{"name":"text","ssn":"text"},"name":"t"},{"key":{"spot.ssn":"2d"},"name":"g"}]}`)
	c := e2e.Stdio(t, config(t, db, shopPolicy))
	call(t, c, "find", `{"collection":"users","filter":{"$text":{"$search":"S1"}}}`).WantError(t, "forbidden.policy", "$text")
	aggregate(t, c, "users", `{"$geoNear":{"near":[0,0],"distanceField":"d"}}`).WantError(t, "forbidden.policy", "$geoNear")
}

func TestViews(t *testing.T) {
	db := shop(t)
	run(t, db, `{"create":"names","viewOn":"users","pipeline":[{"$project":{"name":1}}]}`,
		`{"create":"people","viewOn":"users","pipeline":[]}`,
		`{"create":"taxes","viewOn":"countries","pipeline":[{"$set":{"t":"$ssn"}}]}`,
		`{"create":"pay","viewOn":"countries","pipeline":[{"$facet":{"f":[{"$lookup":{"from":"payroll","pipeline":[],"as":"p"}}]}}]}`,
		`{"create":"over_pay","viewOn":"pay","pipeline":[]}`,
		`{"create":"lands","viewOn":"countries","pipeline":[]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {tables: {payroll: none, names: read}, denyColumns: ["*.ssn"]}`))
	listing := call(t, c, "list_collections", `{}`).JSON
	for _, view := range []string{"people", "taxes", "pay", "over_pay"} {
		call(t, c, "find", `{"collection":"`+view+`"}`).WantError(t, "forbidden.policy", "not accessible")
		aggregate(t, c, "countries", `{"$unionWith":"`+view+`"}`).WantError(t, "forbidden.policy", "not accessible")
		if strings.Contains(listing, `"`+view+`"`) {
			t.Errorf("%s is listed: %s", view, listing)
		}
	}
	wantDocuments(t, call(t, c, "find", `{"collection":"names","filter":{"_id":1}}`), `{"_id":1,"name":"Ann"}`)
	wantDocuments(t, call(t, c, "find", `{"collection":"lands"}`), `{"_id":"no"}`)
	run(t, db, `{"collMod":"lands","viewOn":"payroll","pipeline":[]}`)
	call(t, c, "find", `{"collection":"lands"}`).WantError(t, "forbidden.policy", "not accessible")
}

func TestARestrictionThatMatchesNothingRefusesCalls(t *testing.T) {
	db := shop(t)
	for policy, rule := range map[string]string{
		`denyColumns: [users.snn]`: "users.snn", `maskColumns: [user.phone]`: "user.phone",
		`tables: {payrol: none}`: "payrol", `rowFilters: {usrs: {tenant: 7}}`: "usrs",
	} {
		file := config(t, db, "policy: {"+policy+"}")
		call(t, e2e.Stdio(t, file), "find", `{"collection":"users"}`).WantError(t, "forbidden.policy", rule)
		if out := e2e.Run(t, "doctor", "-c", file); out.Code != 1 || !strings.Contains(out.Stdout, rule) || !strings.Contains(out.Stdout, "Did you mean") {
			t.Errorf("doctor on %s: exit %d\n%s", policy, out.Code, out.Stdout)
		}
	}
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: [users.phone]}`))
	wantDocuments(t, aggregate(t, c, "users", `{"$count":"n"}`), `{"n":3}`)
	run(t, db, `{"update":"users","updates":[{"q":{},"u":{"$rename":{"phone":"tel"}},"multi":true}]}`)
	e2e.Eventually(t, "a rename closes the collection", func() bool { return call(t, c, "find", `{"collection":"users"}`).Code == "forbidden.policy" })
}

func TestAttributesAreValues(t *testing.T) {
	db := shop(t)
	run(t, db, `{"insert":"files","documents":[{"_id":1,"owner":{"$oid":"65a1b2c3d4e5f60718293a4b"}},{"_id":2,"owner":"x"}]}`)
	agent := func(attributes, filters string) *e2e.Client {
		return e2e.Stdio(t, config(t, db, `policy: {denyColumns: [users.ssn]}`, "\nagents: {a: {tokens: [{hash: "+e2e.Hash("t")+"}], attributes: {"+attributes+"}, sources: {db: {policy: {rowFilters: {"+filters+"}}}}}}"), "--agent", "a")
	}
	c := agent(`tenant: 8, name: $name, id: 65a1b2c3d4e5f60718293a4b`, `orders: {tenant: ":tenant"}, countries: {$expr: {$eq: [$name, ":name"]}}, files: {owner: {$oid: ":id"}}, payroll: {tenant: ":other"}, users: {ssn: S1}`)
	wantDocuments(t, aggregate(t, c, "orders", `{"$project":{"_id":1}}`), `{"_id":12}`)
	wantDocuments(t, aggregate(t, c, "files", `{"$project":{"_id":1}}`), `{"_id":1}`)
	wantDocuments(t, call(t, c, "find", `{"collection":"countries"}`), ``)
	call(t, c, "find", `{"collection":"payroll"}`).WantError(t, "forbidden.policy", `"other"`)
	call(t, c, "find", `{"collection":"users"}`).WantError(t, "forbidden.policy", "users.ssn")

	c = agent(`tenant: "7"`, `"*": {tenant: ":tenant"}`)
	wantDocuments(t, call(t, c, "find", `{"collection":"orders"}`), ``)
	call(t, c, "find", `{"collection":"countries"}`).WantError(t, "forbidden.policy", "not accessible")

	c = e2e.Stdio(t, config(t, db, `policy: {rowFilters: {users: {$expr: {$toInt: $name}}}}`))
	call(t, c, "find", `{"collection":"users"}`).WantError(t, "invalid_argument", "withheld")
}

// Arrays within arrays stop the search for a rule's field, as a collection too large to scan does.
func TestARuleWhoseSearchGivesUp(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[{"_id":1,"card":[[[[[[[[{"Number":"N"}]]]]]]]]}]}`)
	for rule, want := range map[string]string{"number": `[{}]`, "numbr": "matches nothing", "holder": `[{"Number":"N"}]`} {
		file := config(t, db, "policy: {denyColumns: [users.card."+rule+"]}")
		if r := call(t, e2e.Stdio(t, file), "find", `{"collection":"users"}`); !strings.Contains(r.Text, want) {
			t.Errorf("under %s: %s", rule, r.Text)
		}
		if out := e2e.Run(t, "doctor", "-c", file); strings.Contains(out.Stdout, "time to search") != (rule == "holder") {
			t.Errorf("doctor under %s: %s", rule, out.Stdout)
		}
	}
}

func TestAHiddenIDOrdersNothing(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[{"_id":"c","on":1,"n":1},{"_id":"a","on":1,"n":2},{"_id":"b","on":1,"n":3}]}`,
		`{"createIndexes":"users","indexes":[{"key":{"on":1,"_id":1},"name":"i"}]}`)
	c := e2e.Stdio(t, config(t, db, "policy: {denyColumns: [users._id]}"))
	wantDocuments(t, call(t, c, "find", `{"collection":"users","filter":{"on":1},"projection":{"n":1}}`), `{"n":1},{"n":2},{"n":3}`)
	wantDocuments(t, aggregate(t, c, "users", `{"$match":{"on":1}},{"$project":{"m":"$n"}},{"$group":{"_id":0,"all":{"$push":"$$ROOT"}}}`), `{"_id":0,"all":[{"m":1},{"m":2},{"m":3}]}`)
}

func TestTimeSeriesAndCollations(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"create":"readings","timeseries":{"timeField":"at","metaField":"of"},"collation":{"locale":"en","strength":1}}`,
		`{"insert":"readings","documents":[{"_id":1,"at":{"$date":"2026-01-01T00:00:00Z"},"of":{"tenant":7,"ssn":"S"},"v":"É"},
		{"_id":2,"at":{"$date":"2026-01-02T00:00:00Z"},"of":{"tenant":8},"v":"e"}]}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: [readings.of.ssn], rowFilters: {readings: {of.tenant: 7}}}`))
	wantDocuments(t, call(t, c, "find", `{"collection":"readings","filter":{"v":"e"},"projection":{"of":1,"_id":0}}`), `{"of":{"tenant":7}}`)
	wantDocuments(t, aggregate(t, c, "readings", `{"$group":{"_id":"$of"}}`), `{"_id":{"tenant":7}}`)
	call(t, c, "find", `{"collection":"system.buckets.readings"}`).WantError(t, "forbidden.policy")
	if listing := call(t, c, "list_collections", `{}`).Text; !strings.Contains(listing, `"of.tenant"`) || strings.Contains(listing, "buckets") {
		t.Errorf("the listing is %s", listing)
	}
}

func TestASampleReadsFewDocuments(t *testing.T) {
	db := testdb.MongoDB.New(t)
	run(t, db, `{"insert":"users","documents":[`+strings.Repeat(`{"ssn":"S"},`, 2000)+`{"ssn":"S"}]}`, `{"profile":2}`)
	c := e2e.Stdio(t, config(t, db, `policy: {denyColumns: ["*.ssn"]}`))
	wantDocuments(t, aggregate(t, c, "users", `{"$sample":{"size":2}},{"$unset":"_id"}`), `{},{}`)
	last := run(t, db, `{"find":"system.profile","filter":{"command.aggregate":"users"},"sort":{"$natural":-1},"limit":1}`)
	if examined := last.Lookup("cursor", "firstBatch", "0", "docsExamined").AsInt64(); examined > 200 {
		t.Errorf("%d documents were examined", examined)
	}
}
