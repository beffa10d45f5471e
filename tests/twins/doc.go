// Package twins holds the SQL guard to its promise, with generated schemas, policies and statements.
//
// A seed gives a world: tables, their constraints, and a policy that hides parts of them. Three databases are made of it.
// Two are twins, which differ only in what is hidden. In one of them the hidden values are poisoned: they make certain
// expressions fail, run long or meet a key. The third is the reference, from which the hidden parts are really removed.
// Each generated statement must get the same reply from both twins, and an answer must be the reference's.
//
//	go test ./tests/twins -twins.seed 100 -twins.worlds 50
//
// A fault names its seed and statement. -twins.script prints that world, and -twins.sql runs queries of your own in it.
//
// TestWebs is for writes alone. Its seed gives a web: two or three small tables with random constraints, whose twins are filled
// with whatever the database takes. It has no reference, so it finds leaks but no wrong answers. A leak there needs several
// features at once. Of four seeds in a row, one has a hidden column that orders the rows, and one has orphans and a filter that
// looks up other rows. On Postgres a third has a key that was never validated, and that only one twin breaks. Search with many seeds:
//
//	go test ./tests/twins -run TestWebs -twins.seed 100 -twins.worlds 500
//
// The worlds keep clear of what the promise leaves out. Ids are given, except in TestCounters. Every unique key but the id holds all
// the columns that filters read, so a row that passes cannot meet a hidden one. No hidden row refers to a visible one.
// Rows are sorted before they are compared, unless the statement orders them fully.
package twins
