// Package input reads a config's files, in CUE, YAML or JSON, and unifies them into one tree.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/language"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var tooDeep = fmt.Sprintf("values are nested more than %d deep", tree.MaxDepth)

// Script translates a TypeScript or JavaScript config into CUE. origins[i] is the place behind line i+1 of the result.
type Script = func(path string) (cueSource []byte, origins []policy.Origin, err error)

// Reader is the state of reading one config.
type Reader struct {
	*problem.Report
	Files, Folders []string // that were read; absolute

	language *language.Language
	script   Script // may be nil
	cue      *cue.Context
	cueFiles map[string]*tree.File
	packages []*cuePackage
	data     []*tree.Node // the inputs that are plain data
	broken   bool         // an input could not be read, so the rest would be judged on half a config
}

// NewReader returns a reader that reports its faults to report.
func NewReader(schema *language.Language, script Script, report *problem.Report) *Reader {
	return &Reader{Report: report, language: schema, script: script, cue: cuecontext.New(), cueFiles: map[string]*tree.File{}}
}

// Read returns the value of all the files together, or nil if one cannot be read.
func (r *Reader) Read(files []*tree.File) *tree.Node {
	r.broken = r.Failed()
	inputs := r.readAll(files)
	if r.broken {
		return nil
	}
	root := &tree.Node{Kind: tree.ObjectNode, File: files[0], Line: 1}
	for _, input := range inputs {
		r.merge(root, input, r.language.Config(), language.Attributes{})
	}
	return root
}

func (r *Reader) unreadable(p problem.Problem) {
	r.broken = true
	r.Add(p)
}

// An input is one document of a data file, or one CUE package.
type input struct {
	root *tree.Node
	pkg  *cuePackage
}

// readAll returns the value of each input, in the order of the files.
func (r *Reader) readAll(files []*tree.File) []*tree.Node {
	var inputs []input
	for _, f := range files {
		inputs = append(inputs, r.readInputs(f)...)
	}
	var dependent []int // the packages that may speak of other inputs
	for i, in := range inputs {
		if in.pkg == nil || r.broken || !r.evaluate(in.pkg) {
			continue
		}
		if len(inputs) == 1 || in.pkg.standsAlone() {
			inputs[i].root = r.prepared(r.readPackage(in.pkg, in.pkg.value))
			r.data = append(r.data, inputs[i].root)
			continue
		}
		settled := &tree.Node{Kind: tree.ObjectNode, File: in.pkg.files[0]}
		r.fillFromCUE(settled, in.pkg.value, 0, true)
		inputs[i].root, dependent = r.prepared(settled), append(dependent, i)
	}
	if r.broken {
		return nil
	}
	var drafts []*tree.Node
	for _, in := range inputs {
		drafts = append(drafts, in.root)
	}
	roots := slices.Clone(drafts)
	for _, i := range dependent {
		roots[i] = r.prepared(r.readBeside(inputs[i].pkg, union(slices.Concat(drafts[:i], drafts[i+1:]))))
	}
	return roots
}

func (r *Reader) readInputs(f *tree.File) []input {
	var err error
	switch {
	case !slices.Contains(allExtensions, f.Extension()):
		err = fmt.Errorf("a config's name must end in %s", problem.AnyOf(allExtensions))
	case !f.IsScript():
		f.Data, err = tree.DecodeText(f.Data)
	case r.script == nil:
		err = errors.New("a script cannot be loaded here; translate it with `mcpolyglot import`")
	default:
		f.Data, f.Origins, err = r.script(f.Name)
	}
	if problems, ok := errors.AsType[problem.Problems](err); ok {
		for _, p := range problems {
			r.unreadable(p)
		}
		return nil
	} else if err != nil {
		r.unreadable(problem.Problem{Origin: policy.Origin{File: f.Name}, Message: strings.TrimPrefix(err.Error(), f.Name+": ")})
		return nil
	}
	var roots []*tree.Node
	switch f.Extension() {
	case ".yaml", ".yml":
		roots = r.readYAML(f)
	case ".json":
		roots = r.readJSON(f)
	default:
		if f.InFolder && r.language.IsItself(f.Data) {
			return nil // what `mcpolyglot schema` printed
		}
		if p := r.addToPackage(f); p != nil {
			return []input{{pkg: p}}
		}
	}
	var inputs []input
	for _, root := range roots {
		if !(f.InFolder && isCompanion(root)) && r.prepared(root) != nil {
			inputs, r.data = append(inputs, input{root: root}), append(r.data, root)
		}
	}
	return inputs
}

// isCompanion reports whether a document in a config's folder is an API's spec or an editor's schema.
func isCompanion(root *tree.Node) bool {
	isSpec := root.Find("paths") != nil && cmp.Or(root.Find("openapi"), root.Find("swagger")) != nil
	isSchema := root.Find("properties") != nil && strings.Contains(root.Find("$schema").String(), "json-schema.org")
	return isSpec || isSchema
}

// prepared brings one input into the form that merges, or returns nil.
func (r *Reader) prepared(root *tree.Node) *tree.Node {
	if root == nil {
		return nil
	}
	if root.Kind != tree.ObjectNode {
		root.Secret = true // a file of another kind may be a file of secrets
		r.unreadable(problem.At(root, "a config must be a map with keys such as sources, not "+root.Describe()))
		return nil
	}
	r.keyByID(root.Find("sources"))
	r.keyByID(root.Find("agents"))
	if root.File.IsLegacy() {
		r.upgrade(root)
	}
	return root
}
