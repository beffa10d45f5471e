package schema_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// harmlessTypos lists the keys in whose texts or names a typo still loads, by why it opens nothing.
var harmlessTypos = map[string]string{
	"it is only shown":                     "$schema name version description label replacement",
	"nobody gets in, or nothing connects":  "host issuer audience jwksUri allowedOrigins allowedHosts certFile keyFile claims url database spec baseUrl header value webhookUrl",
	"any text will do":                     "key path id approvers",
	"it is checked against the source":     "tables operations denyColumns maskColumns masks allowColumns rowFilters writes columns sql",
	"it opens less than was meant":         "unfiltered functions accept",
	"a call that needs it is refused":      "attributes attribute claim params",
	"only its author knows what was meant": "regex filtered",
}

// eachTypo visits the document with a letter added to each of its texts and keys in turn.
func eachTypo(path []string, value any, set func(any), visit func(path []string)) {
	switch v := value.(type) {
	case string:
		set(v + "x")
		visit(path)
		set(v)
	case []any:
		eachTypo(path, v[0], func(other any) { v[0] = other }, visit)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			kid := v[key]
			delete(v, key)
			v[key+"x"] = kid
			visit(path)
			delete(v, key+"x")
			v[key] = kid
			eachTypo(append(slices.Clip(path), key), kid, func(other any) { v[key] = other }, visit)
		}
	}
}

func TestATypoInAnyKeyIsRefusedOrKnownToBeHarmless(t *testing.T) {
	var document map[string]any
	sample, err := os.ReadFile("testdata/every-key.yaml")
	if err = errors.Join(err, yaml.Unmarshal(sample, &document)); err != nil {
		t.Fatal(err)
	}
	harmless := strings.Fields(strings.Join(slices.Collect(maps.Values(harmlessTypos)), " "))
	// Below these the names are the author's own, and so is all that is below them.
	free := []string{"claims", "attributes", "rowFilters", "allowColumns"}
	refused := 0
	eachTypo(nil, document, nil, func(path []string) {
		data, _ := json.Marshal(document)
		if _, err := schema.LoadBytes("c.json", data, schema.Options{SkipSecrets: true, SkipTests: true}); err != nil {
			refused++
			return
		}
		isTest := len(path) > 0 && path[0] == "tests"
		isFree := slices.ContainsFunc(path, func(key string) bool { return slices.Contains(free, key) })
		isNamed := len(path) > 0 && slices.Contains(harmless, path[len(path)-1])
		isID := slices.Equal(path, []string{"sources"})
		if !isTest && !isFree && !isNamed && !isID {
			t.Errorf("a typo in %s loads. Refuse it, or say in harmlessTypos why it opens nothing", strings.Join(path, "."))
		}
	})
	if refused < 150 {
		t.Errorf("only %d typos were refused", refused)
	}
}
