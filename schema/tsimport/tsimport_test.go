package tsimport

import (
	"bytes"
	"flag"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Each archive holds a script, first, and original.json: the data that the script gives under Node.
// The script itself and its imports, in both formats and in two places, must all resolve as that does.
func TestImportResolvesAsItsOriginal(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://app:from-the-environment@localhost/shop")
	t.Setenv("DB_PASSWORD", "from-the-environment")
	t.Setenv("MONGO_URL", "mongodb://localhost/from-the-environment")
	for _, name := range []string{"PORT", "POOL", "API_URL", "DB_HOST", "DB_USER", "SHOP"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range archives {
		path, _ := filepath.Abs(path)
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			t.Chdir(t.TempDir())
			must(t, txtar.Write(archive, "."))
			must(t, os.Mkdir("elsewhere", 0o755))
			const original = "mcpolyglot.config.original.json" // so that it is read as the TypeScript tool's own
			data, err := os.ReadFile("original.json")
			must(t, err)
			must(t, os.WriteFile(original, data, 0o644))
			script, want := archive.Files[0].Name, load(t, original)
			if filepath.Ext(script) != ".json" {
				wantSame(t, script, want)
			}

			got := map[string][]byte{}
			for _, destination := range []string{"elsewhere/out.yaml", "want.yaml", "want.cue"} {
				text, notes, err := Import(script, draft.Format(filepath.Ext(destination)[1:]), destination)
				must(t, err)
				must(t, os.WriteFile(destination, text, 0o644))
				wantSame(t, destination, want)
				got[destination], got["notes"] = text, nil
				for _, note := range notes {
					got["notes"] = fmt.Appendln(got["notes"], note)
				}
				if leak := regexp.MustCompile(`from-the-environment|from-a-file`).Find(append(got["notes"], text...)); leak != nil {
					t.Errorf("%s holds the secret %s", destination, leak)
				}
			}
			for i, file := range archive.Files {
				if text, ok := got[file.Name]; ok && *update {
					archive.Files[i].Data = text
				} else if ok && !bytes.Equal(text, file.Data) {
					t.Errorf("%s:\n%s", file.Name, cmp.Diff(string(file.Data), string(text)))
				}
			}
			if *update {
				must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string) *schema.Resolved {
	t.Helper()
	config, err := schema.Load([]string{path}, schema.Options{Script: Script})
	must(t, err)
	return config
}

func wantSame(t *testing.T, path string, want *schema.Resolved) {
	t.Helper()
	if diff := cmp.Diff(want, load(t, path),
		cmpopts.IgnoreTypes(policy.Origin{}),
		cmpopts.IgnoreFields(schema.Resolved{}, "LockPath", "Hash", "Roots", "Files", "References", "Warnings"),
		cmpopts.IgnoreFields(schema.Source{}, "WrittenURL"),
		cmp.FilterPath(isUnexported, cmp.Ignore()),
		cmp.Transformer("secret", schema.Secret.Reveal),
		cmp.Transformer("regexp", (*regexp.Regexp).String),
	); diff != "" {
		t.Errorf("%s resolves differently from its original:\n%s", path, diff)
	}
}

// importLine imports a script whose third line is code, and whose source's url is v.
func importLine(t *testing.T, code string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	script := "const env = process.env;\nlet v: any = 'postgres://localhost/db', more = {};\n" + code +
		"\nexport default { sources: [{ id: 'db', kind: 'postgres', url: v, ...more }] };\n"
	must(t, os.WriteFile("c.ts", []byte(script), 0o644))
	text, _, err := Import("c.ts", draft.CUE, "")
	return string(text), err
}

func TestEnvironmentBecomesReferences(t *testing.T) {
	t.Setenv("A", "from-the-environment")
	for code, want := range map[string]string{
		"v = env.A":                                        "${env:A}",
		"v = env?.A as string":                             "${env:A}",
		"v = env.A ?? 'x'":                                 "${env:A:-x}",
		"v = env.A ? env.A : 'x'":                          "${env:A:-x}",
		"v = env.A !== undefined ? Number(env.A) : 1":      "${env:A:-1}",
		"v = env.A ?? env.B":                               "${env:A:-${env:B}}",
		"v = env.A ?? ''":                                  "${env:A}",
		"v = 'a' + (env.A || '')":                          "a${env:A:-}",
		"v = env.A || undefined":                           "${env:A}",
		"v = String(env.A).trim()":                         "${env:A}",
		"v = env.A; v ??= 'x'":                             "${env:A:-x}",
		"v = 'a'; v += env.A; v += 1":                      "a${env:A}1",
		"v = `${env.A}:${env.B ?? 5432}`":                  "${env:A}:${env:B:-5432}",
		"v = `a:${+env.A || 1}`":                           "a:${env:A:-1}",
		"v = env.A ?? (() => { throw new Error('no') })()": "${env:A}",
		"if (env.A === undefined) { console.error('no'); process.exit(1) }; v = env.A":              "${env:A}",
		"const get = (k, d) => env[k] ?? d; v = get('A', 'x')":                                      "${env:A:-x}",
		"import { env as e } from 'node:process'; v = e.A":                                          "${env:A}",
		"import os from 'os'; import p from 'path'; v = p.join(os.homedir(), 'x')":                  "${env:HOME}/x",
		"v = typeof window === 'undefined' ? 0 || null || 'a' : 'b'":                                "a",
		"const u = new URL('postgres://h/d'); u.port = 1; u.searchParams.set('a', 'b'); v = u.href": "postgres://h:1/d?a=b",
	} {
		text, err := importLine(t, code)
		if err != nil || !strings.Contains(text, `"`+want+`"`) {
			t.Errorf("%s: want %s, got %v\n%s", code, want, err, text)
		}
	}
}

func TestWhatCannotBeTranslatedNamesItsLine(t *testing.T) {
	const branch, computation = "a branch on the environment", "a computation on the environment"
	for code, want := range map[string]string{
		"v = env.NODE_ENV === 'production' ? 'a' : 'b'":                     branch,
		"v = env.A ? 'a' : 'b'":                                             branch,
		"v = env.A ? env.B : 'b'":                                           branch,
		"v = env.A != null ? 'a' : 'b'":                                     branch,
		"if (env.A) v = 'a'":                                                branch,
		"if (!env.A) v = 'a'":                                               branch,
		"if (env.A === 'x') throw new Error('no')":                          branch,
		"more = env.A && {}":                                                branch,
		"env.A || (v = 'a')":                                                branch,
		"switch (env.A) { case 'x': v = 'a' }":                              branch,
		"v = ['x'].includes(env.A) ? 'a' : 'b'":                             branch,
		"v = [env.A].filter(Boolean)[0]":                                    branch,
		"v = [env.A].find((x) => x)":                                        branch,
		"v = 'A' in env ? 'a' : 'b'":                                        branch,
		"const a = env.A; v = typeof a":                                     branch,
		"try { if (env.A) v = 'a' } catch {}":                               branch,
		"v = env.A.toLowerCase()":                                           computation,
		"v = encodeURIComponent(env.A)":                                     computation,
		"v = { x: 'a' }[env.A]":                                             computation,
		"v = Number(env.A) * 2":                                             computation,
		"v = Number(env.A) + 2":                                             computation,
		"v = /x/.test(env.A)":                                               computation,
		"v = JSON.stringify({ a: env.A })":                                  computation,
		"v = { ...env }.A":                                                  "the whole environment",
		"env.A = 'x'":                                                       "a change to it",
		"v = env.A ?? env.B ?? 1":                                           "fallback",
		"v = env.A ?? '{}'":                                                 "fallback",
		"more = { policy: { maxRows: Number(env.A) } }":                     "policy",
		"more = { polcy: {} }":                                              "policy",
		"more = { limits: { rowCap: 1e9 } }":                                "rowCap",
		"more = { limits: { rowCap: NaN } }":                                "no finite number",
		"more = { scopes: new Set() }":                                      "plain data",
		"more = { a: [] }; more.a.push(more)":                               "holds itself",
		"more = { redact: { patterns: [{ name: 'n', regex: 'a(?=b)' }] } }": "lookahead",
		"v = Math.random()":                                                 "random",
		"v = eval('env.A ? 1 : 2')":                                         "made from text",
		"v = missing":                                                       "missing is not defined",
		"throw new Error('stop')":                                           "stop",
		"v = = 1":                                                           "Unexpected",
		"import './absent.js'":                                              "Could not resolve",
		"const f = () => f() + 1; f()":                                      "nest",
		"import fs from 'fs'; fs.writeFileSync('x', '')":                    "no network, processes or writes",
		"import cp from 'node:child_process'; v = cp":                       "no network, processes or writes",
		"import http from 'http'; v = http":                                 "no network, processes or writes",
		"await fetch('')":                                                   "no network, processes or writes",
	} {
		_, err := importLine(t, code)
		if err == nil || !strings.Contains(err.Error(), "c.ts:3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want c.ts:3 and %q, got %v", code, want, err)
		}
	}
}

func TestEndlessScriptsAreStopped(t *testing.T) {
	for code, want := range map[string]string{
		"while (true) { try { while (true) {} } catch {} }":             "c.ts:3: the script ran past its time limit",
		"const a = []; for (;;) a.push('x'.repeat(1 << 24) + a.length)": "limit",
		"await new Promise(() => {})":                                   "never happens",
	} {
		if _, err := importLine(t, code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", code, want, err)
		}
	}
}

func TestExportMustBeAConfig(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, export := range []string{"() => ({})", "defineConfig(async () => ({}))", "[]", "null", "process.env.A"} {
		must(t, os.WriteFile("c.js", []byte("import { defineConfig } from '@mcpolyglot/config'\nexport default "+export), 0o644))
		if _, _, err := Script("c.js"); err == nil || !strings.Contains(err.Error(), "the export is no config") {
			t.Errorf("%s: got %v", export, err)
		}
	}
}

func isUnexported(path cmp.Path) bool {
	field, ok := path.Last().(cmp.StructField)
	return ok && !token.IsExported(field.Name())
}
