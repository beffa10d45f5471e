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
	if ordered {
		return payload
	}
	var fields map[string]json.RawMessage
	testdb.Require(t, json.Unmarshal([]byte(payload), &fields))
	for _, name := range []string{"rows", "results"} {
		if fields[name] == nil {
			continue
		}
		var list []json.RawMessage
		testdb.Require(t, json.Unmarshal(fields[name], &list))
		if name == "rows" {
			slices.SortFunc(list, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		} else { // one for each statement of a transaction
			for i, result := range list {
				list[i] = json.RawMessage(canonical(t, string(result), false))
			}
		}
		fields[name] = encode(t, list)
	}
	return string(encode(t, fields))
}

func encode(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	testdb.Require(t, err)
	return text
}
