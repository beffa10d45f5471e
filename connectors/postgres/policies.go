package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// policiesSQL gives the trees of the row policies that an old row must meet, and whether an updated one must. Printing them would lock their tables.
const policiesSQL = `SELECT polrelid, concat(polqual, polwithcheck), polcmd <> 'd' FROM pg_catalog.pg_policy WHERE polcmd <> 'a' ORDER BY polname`

func (r *reader) readPolicies(rows [][]string) {
	for _, row := range rows {
		t := r.tables[row[0]]
		if t == nil || !t.RowSecurity {
			continue
		}
		for _, numbers := range columnsOfTests(row[1]) {
			columns := checkedColumns(t, r.named(row[0], numbers), true)
			t.PolicyReads = append(t.PolicyReads, columns...)
			if row[2] == "t" {
				t.PolicyTests = append(t.PolicyTests, columns)
			}
		}
	}
}

// treePart matches an escaped sign, a whole column, or the start or the end of any other node.
var treePart = lazy.Regexp(`\\.|\{VAR [^}]*:varattno (\d+) [^}]*:varlevelsup (\d+)[^}]*\}|\{(\w+)|\}`)

// columnsOfTests returns the numbers of the row's columns that each test reads, where AND, OR and NOT join tests.
func columnsOfTests(tree string) (tests []string) {
	var open, numbers []string
	for _, part := range treePart().FindAllStringSubmatch(tree, -1) {
		number, levelsUp, node := part[1], part[2], part[3]
		switch {
		case node != "":
			open = append(open, node)
		case part[0] == "}":
			open = open[:len(open)-1]
		case levelsUp == strconv.Itoa(queriesAmong(open)):
			numbers = append(numbers, number)
		}
		inTest := slices.ContainsFunc(open, func(node string) bool { return node != "BOOLEXPR" })
		if !inTest && numbers != nil {
			tests = append(tests, strings.Join(numbers, " "))
			numbers = nil
		}
	}
	return tests
}

func queriesAmong(nodes []string) (count int) {
	for _, node := range nodes {
		if node == "QUERY" {
			count++
		}
	}
	return count
}
