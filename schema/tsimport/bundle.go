package tsimport

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const maxFileBytes = 16 << 20

// bundle is a script and its imports as one JavaScript program.
type bundle struct {
	code    string
	mapping *sourcemap.Consumer
}

// origin returns the place in the author's files behind a line and column of the code, both from 1.
func (b *bundle) origin(line, column int) policy.Origin {
	source, _, line, _, ok := b.mapping.Source(line, column-1)
	if file, isAuthors := fromLabel(source); ok && isAuthors {
		return policy.Origin{File: file, Line: line}
	}
	return policy.Origin{}
}

// label names a file in the source map, whose names are URLs and would mangle a path.
func label(path string) string { return hex.EncodeToString([]byte(shownPath(path))) }

func fromLabel(source string) (string, bool) {
	path, err := hex.DecodeString(source[strings.LastIndexAny(source, `/\`)+1:])
	return string(path), err == nil && len(path) > 0
}

// shownPath shortens a path under the working directory.
func shownPath(path string) string {
	if cwd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

const shimNamespace = "mcpolyglot"

func newBundle(path string) (*bundle, error) {
	dir := filepath.Dir(path)
	result := api.Build(api.BuildOptions{
		Stdin: &api.StdinOptions{
			Contents:   "import * as config from " + jsString(path) + "; $host.done(config)",
			ResolveDir: dir,
		},
		AbsWorkingDir:  dir,
		Outfile:        "bundle.js",
		Bundle:         true,
		Format:         api.FormatESModule,
		Platform:       api.PlatformNode,
		Target:         api.ES2020,
		Supported:      map[string]bool{"top-level-await": true, "dynamic-import": false},
		Banner:         map[string]string{"js": "(async () => {"},
		Footer:         map[string]string{"js": "})()"},
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		TsconfigRaw:    "{}",
		LogLevel:       api.LogLevelSilent,
		Plugins:        []api.Plugin{{Name: shimNamespace, Setup: setUpPlugin}},
	})
	if len(result.Errors) > 0 {
		var problems schema.Problems
		for _, message := range result.Errors {
			at := policy.Origin{File: shownPath(path)}
			if l := message.Location; l != nil && l.File != "<stdin>" {
				file, labelled := fromLabel(l.File)
				if !labelled {
					file = shownPath(filepath.Join(dir, l.File))
				}
				at = policy.Origin{File: file, Line: l.Line}
			}
			problems = append(problems, errorAt(at, "%s", message.Text)...)
		}
		return nil, problems
	}
	b := &bundle{}
	for _, file := range result.OutputFiles {
		if !strings.HasSuffix(file.Path, ".map") {
			b.code = string(file.Contents)
			continue
		}
		var err error
		if b.mapping, err = sourcemap.Parse("", file.Contents); err != nil {
			return nil, fmt.Errorf("%s: %w", shownPath(path), err)
		}
	}
	return b, nil
}

// shimmed lists the modules that node.js stands in for.
const shimmed = `^((node:)?(url|path|path/posix|os|fs|fs/promises|process|crypto|module)|@mcpolyglot/config|dotenv|dotenv/config)$`

const builtinModule = `^(node:.*|(assert|buffer|child_process|cluster|dgram|dns|events|http|http2|https|net|readline|stream|timers|tls|util|v8|vm|worker_threads|zlib)(/.*)?)$`

func setUpPlugin(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: shimmed}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: strings.TrimPrefix(args.Path, "node:"), Namespace: shimNamespace}, nil
	})
	build.OnResolve(api.OnResolveOptions{Filter: builtinModule}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{}, fmt.Errorf("%s is not available: a config script gets no network, processes or writes. It may import url, path, os, fs (to read), crypto (to hash) and its own files", args.Path)
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: shimNamespace}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new("module.exports = $host.module(" + jsString(args.Path) + ")")}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, loadFile)
}

// loadFile strips a file's types and fills in its own location, which a bundle would lose.
func loadFile(args api.OnLoadArgs) (api.OnLoadResult, error) {
	source, err := readFile(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	loader := api.LoaderJS
	switch strings.ToLower(filepath.Ext(args.Path)) {
	case ".ts", ".mts", ".cts":
		loader = api.LoaderTS
	case ".json":
		// Read as code, its keys keep their lines.
		source = bytes.TrimPrefix(source, []byte("\ufeff"))
		if check := api.Transform(string(source), api.TransformOptions{Loader: api.LoaderJSON, Sourcefile: label(args.Path)}); len(check.Errors) > 0 {
			return api.OnLoadResult{Errors: check.Errors}, nil
		}
		// In code, a plain __proto__ key would set the prototype.
		source = regexp.MustCompile(`([{,]\s*)("__proto__")(\s*:)`).ReplaceAll(source, []byte("$1[$2]$3"))
		source = append([]byte("module.exports = "), source...)
	}
	file, dir := jsString(args.Path), jsString(filepath.Dir(args.Path))
	result := api.Transform(string(source), api.TransformOptions{
		Loader:         loader,
		Sourcefile:     label(args.Path),
		Sourcemap:      api.SourceMapInline,
		SourcesContent: api.SourcesContentExclude,
		Define: map[string]string{
			"import.meta.url":      jsString(fileURL(args.Path)),
			"import.meta.filename": file, "__filename": file,
			"import.meta.dirname": dir, "__dirname": dir,
			"import.meta.env": "process.env",
		},
	})
	return api.OnLoadResult{Contents: new(string(result.Code)), Loader: api.LoaderJS, Errors: result.Errors}, nil
}

// readFile reads an ordinary file. It stops at the size that the file claims, so that
// the environment cannot come in by way of /proc.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is not an ordinary file of at most %d MiB", path, maxFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, info.Size()))
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func jsString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
