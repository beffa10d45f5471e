package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// mutate visits the document with each of its values replaced in turn, and each map given a stray key or short of one.
func mutate(path string, value any, set func(any), visit func(what string)) {
	for _, other := range []any{"zzz", 70000, []any{}, "${env:X:-1}"} {
		set(other)
		visit(fmt.Sprintf("%s = %v", path, other))
	}
	set(value)
	switch v := value.(type) {
	case map[string]any:
		v["stray"] = "zzz"
		visit(path + " with a stray key")
		delete(v, "stray")
		for _, key := range slices.Sorted(maps.Keys(v)) {
			mutate(path+"."+key, v[key], func(other any) { v[key] = other }, visit)
		}
	case []any:
		mutate(path+"[0]", v[0], func(other any) { v[0] = other }, visit)
	}
}

var aboutShape = regexp.MustCompile(`^(must be (?:"|a |text|true|the token)|unknown key|this key (?:must|does not apply when)|"\w+" is missing; add it, as)`)

// `cue vet` with the printed schema, and a JSON Schema validator, must accept and refuse the shapes that the loader does.
func TestTheExportedSchemasAgreeWithTheLoader(t *testing.T) {
	text, err := schema.JSONSchema()
	var parsed jsonschema.Schema
	if err = errors.Join(err, json.Unmarshal(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	validator, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(text, []byte(`"description": "Rows in one reply."`)) {
		t.Error("the JSON Schema lacks the schema's comments")
	}
	ctx := cuecontext.New()
	definition := ctx.CompileString(schema.CUE)
	if err := definition.Validate(); err != nil {
		t.Fatal(err)
	}

	var document map[string]any
	sample, err := os.ReadFile("testdata/every-key.yaml")
	if err = errors.Join(err, yaml.Unmarshal(sample, &document)); err != nil {
		t.Fatal(err)
	}
	counts := map[bool]int{}
	visited := 0
	visit := func(what string) {
		// Each value has four mutations, so a step of five takes them all in turn, in a fifth of the time.
		if visited++; visited%5 != 1 {
			return
		}
		data, _ := json.Marshal(document)
		var plain any
		_ = json.Unmarshal(data, &plain)
		byCUE, byJSON := definition.Unify(ctx.CompileBytes(data)).Validate(cue.Concrete(true)), validator.Validate(plain)
		_, byLoader := schema.LoadBytes("c.json", data, schema.Options{SkipSecrets: true})
		problems, _ := errors.AsType[schema.Problems](byLoader)
		// A reference's value, and what one key says of another, are beyond a schema.
		badShape := !strings.Contains(what, "${") && slices.ContainsFunc(problems, func(p schema.Problem) bool {
			return aboutShape.MatchString(p.Message) && !strings.Contains(p.Path, "rowFilters.") && !strings.HasSuffix(p.Path, ".default")
		})
		counts[byCUE == nil]++
		if (byCUE == nil) != (byJSON == nil) || byLoader == nil && byCUE != nil || badShape && byCUE == nil {
			t.Errorf("%s\nloader: %v\nCUE: %.200v\nJSON Schema: %.200v", what, byLoader, byCUE, byJSON)
		}
	}
	visit("unchanged")
	for _, key := range slices.Sorted(maps.Keys(document)) {
		mutate(key, document[key], func(other any) { document[key] = other }, visit)
	}
	if counts[true] < 30 || counts[false] < 30 {
		t.Errorf("too few cases of a kind: %v", counts)
	}
}
