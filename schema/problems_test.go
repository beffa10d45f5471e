package schema_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

var update = flag.Bool("update", false, "rewrite the messages in testdata/problems")

// Each archive holds a config's files, and last, in "want", every error and warning that it gets.
func TestProblems(t *testing.T) {
	paths, _ := filepath.Glob(absolute(t, "testdata/problems/*.txtar"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	t.Setenv("WORD", "hunter2")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			inputs, want := archive.Files[:len(archive.Files)-1], &archive.Files[len(archive.Files)-1]
			config, err := loadFiles(t, schema.Options{}, string(txtar.Format(&txtar.Archive{Files: inputs})))
			problems, _ := errors.AsType[schema.Problems](err)
			if err == nil {
				problems = config.Warnings
			}
			var out strings.Builder
			for _, p := range problems {
				fmt.Fprintln(&out, p)
			}
			got := strings.ReplaceAll(out.String(), absolute(t, ".")+string(filepath.Separator), "")
			for _, never := range []string{"hunter2", "disjunction"} {
				if strings.Contains(got, never) {
					t.Errorf("a message holds %q:\n%s", never, got)
				}
			}
			if *update {
				want.Data = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got != string(want.Data) || got == "" {
				t.Errorf("got:\n%swant:\n%s", got, want.Data)
			}
		})
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	deep := `{"sources":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}"
	var wrong strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&wrong, "key%d: 1\n", i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"laughs.yaml", laughs, "aliases expand to more than"},
		{"cycle.yaml", "a: &a {b: *a}", "nested more than 64 deep"},
		{"deep.yaml", deep, "nested more than 64 deep"},
		{"deep.json", deep, "nested more than 64 deep"},
		{"deep.cue", deep, "nested more than 64 deep"},
		{"wrong.yaml", wrong.String(), "only the first 1000 errors"},
		{"latin1.yaml", "server: {name: caf\xe9}", "not UTF-8"},
		{"huge.json", `{"rateLimit": {"maxConcurrent": 1e999999999}}`, "must be a whole number"},
		{"c.toml", "", "must end in .cue, .yaml"},
	} {
		if _, err := schema.LoadBytes(c.name, []byte(c.text), schema.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.300v, want %q", c.name, err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	paths, _ := filepath.Glob("testdata/problems/*.txtar")
	for _, path := range paths {
		archive, _ := txtar.ParseFile(path)
		f.Add(archive.Files[0].Data)
	}
	every, _ := os.ReadFile("testdata/every-key.yaml")
	f.Add(every)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"c.yaml", "c.json", "c.cue"} {
			if config, err := schema.LoadBytes(name, data, schema.Options{SkipSecrets: true}); (config == nil) == (err == nil) {
				t.Errorf("%s: got both or neither of a config and the error %v", name, err)
			}
		}
	})
}
