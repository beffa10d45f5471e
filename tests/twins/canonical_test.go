package twins

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// canonical returns a reply's payload in a form that can be compared exactly. Unless the rows are ordered, they are sorted, each as a whole.
func canonical(t *testing.T, payload string, ordered bool) string {
	t.Helper()
	var fields map[string]json.RawMessage
	testdb.Require(t, json.Unmarshal([]byte(payload), &fields))
	if ordered || fields["rows"] == nil {
		return payload
	}
	var rows []json.RawMessage
	testdb.Require(t, json.Unmarshal(fields["rows"], &rows))
	slices.SortFunc(rows, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })

	var err error
	fields["rows"], err = json.Marshal(rows)
	testdb.Require(t, err)
	sorted, err := json.Marshal(fields)
	testdb.Require(t, err)
	return string(sorted)
}
