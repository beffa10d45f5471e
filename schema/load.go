package schema

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
)

// Options change how a config is loaded.
type Options struct {
	// SkipSecrets reads no secret, for commands that connect to nothing. A reference then takes its
	// fallback; without one, it stands in for a text itself, and any other value takes its default.
	SkipSecrets bool
	// AssumeWidest makes a limit or scope whose reference is not read as wide as it could be,
	// so that it hides no change in the layers that it meets.
	AssumeWidest bool
	// SkipTests leaves the tests block unchecked, for commands that explain a config which fails it.
	SkipTests bool
	// DeferTests leaves it to the caller to run Resolved.Tests, if the config has a lock.
	DeferTests bool
	// Script translates a TypeScript or JavaScript config into CUE.
	// origins[i] is the place behind line i+1 of the result.
	Script func(path string) (cueSource []byte, origins []Origin, err error)
}

var tooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)

// A loader is the state of one load. Nothing in a Resolved points back to it.
type loader struct {
	report
	options  Options
	cue      *cue.Context
	language *language

	read, folders []string // absolute paths
	references    map[string]Secret
	assumed       []Assumption
	cueFiles      map[string]*file
	packages      []*cuePackage
	data          []*node // the inputs that are plain data
	lockPath      string
	hasLock       bool
	broken        bool // an input could not be read, so the rest would be judged on half a config
}

func newLoader(options Options) *loader {
	ctx := cuecontext.New()
	return &loader{
		options: options, cue: ctx, language: readLanguage(),
		references: map[string]Secret{}, cueFiles: map[string]*file{},
	}
}

// Load reads files and folders, unifies them, meets the policies and runs the tests block.
// With no paths it uses Discover. A fault of the config comes back as Problems.
func Load(paths []string, options Options) (*Resolved, error) {
	if len(paths) == 0 {
		var err error
		if paths, err = Discover(); err != nil {
			return nil, err
		}
	}
	l := newLoader(options)
	files := l.open(paths)
	l.broken = l.errors > 0
	l.lockPath, l.hasLock = findLock(files)
	resolved, err := l.load(files)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		resolved.Roots = append(resolved.Roots, absolute(path))
	}
	slices.Sort(resolved.Roots)
	return resolved, nil
}

// LoadBytes is Load for one file that is already in memory. The name gives its format and its folder.
func LoadBytes(filename string, data []byte, options Options) (*Resolved, error) {
	return newLoader(options).load([]*file{{name: filename, data: data}})
}

func (l *loader) load(files []*file) (*Resolved, error) {
	roots := l.readAll(files)
	if l.broken {
		return nil, l.problems.Sorted()
	}
	config, root := l.language.named("#Config"), &node{kind: objectNode, file: files[0], line: 1}
	for _, input := range roots {
		l.merge(root, input, config, attributes{})
	}
	l.check(root, config, false)
	resolved := l.resolve(root)
	if l.errors > 0 {
		return nil, l.problems.Sorted()
	}
	resolved.Hash, resolved.Warnings, resolved.References = hashOf(root), l.problems.Sorted(), l.references
	resolved.Files, resolved.Folders = slices.Compact(slices.Sorted(slices.Values(l.read))), l.folders
	resolved.Assumed = l.assumed
	return resolved, nil
}

func (l *loader) unreadable(p Problem) {
	l.broken = true
	l.add(p)
}

// An input is one document of a data file, or one CUE package.
type input struct {
	root *node
	pkg  *cuePackage
}

// readAll returns the value of each input, in the order of the files.
func (l *loader) readAll(files []*file) []*node {
	var inputs []input
	for _, f := range files {
		inputs = append(inputs, l.readInputs(f)...)
	}
	var dependent []int // the packages that may speak of other inputs
	for i, in := range inputs {
		if in.pkg == nil || l.broken || !l.evaluate(in.pkg) {
			continue
		}
		if len(inputs) == 1 || in.pkg.standsAlone() {
			inputs[i].root = l.prepared(l.readPackage(in.pkg, in.pkg.value))
			l.data = append(l.data, inputs[i].root)
			continue
		}
		settled := &node{kind: objectNode, file: in.pkg.files[0]}
		l.fillFromCUE(settled, in.pkg.value, 0, true)
		inputs[i].root, dependent = l.prepared(settled), append(dependent, i)
	}
	if l.broken {
		return nil
	}
	var drafts []*node
	for _, in := range inputs {
		drafts = append(drafts, in.root)
	}
	roots := slices.Clone(drafts)
	for _, i := range dependent {
		roots[i] = l.prepared(l.readBeside(inputs[i].pkg, union(slices.Concat(drafts[:i], drafts[i+1:]))))
	}
	return roots
}

func (l *loader) readInputs(f *file) []input {
	var err error
	switch {
	case !slices.Contains(allExtensions, f.extension()):
		err = fmt.Errorf("a config's name must end in %s", anyOf(allExtensions))
	case !f.script():
		f.data, err = decodeText(f.data)
	case l.options.Script == nil:
		err = errors.New("a script cannot be loaded here; translate it with `mcpolyglot import`")
	default:
		f.data, f.origins, err = l.options.Script(f.name)
	}
	if problems, ok := errors.AsType[Problems](err); ok {
		for _, p := range problems {
			l.unreadable(p)
		}
		return nil
	} else if err != nil {
		l.unreadable(Problem{Origin: Origin{File: f.name}, Message: strings.TrimPrefix(err.Error(), f.name+": ")})
		return nil
	}
	var roots []*node
	switch f.extension() {
	case ".yaml", ".yml":
		roots = l.readYAML(f)
	case ".json":
		roots = l.readJSON(f)
	default:
		if heading, _, _ := strings.Cut(CUE, "\n"); f.inFolder && bytes.HasPrefix(f.data, []byte(heading)) {
			return nil // what `mcpolyglot schema` printed
		}
		if p := l.addToPackage(f); p != nil {
			return []input{{pkg: p}}
		}
	}
	var inputs []input
	for _, root := range roots {
		if !(f.inFolder && isCompanion(root)) && l.prepared(root) != nil {
			inputs, l.data = append(inputs, input{root: root}), append(l.data, root)
		}
	}
	return inputs
}

// isCompanion reports whether a document in a config's folder is an API's spec or an editor's schema.
func isCompanion(root *node) bool {
	return root.find("paths") != nil && cmp.Or(root.find("openapi"), root.find("swagger")) != nil ||
		root.find("properties") != nil && strings.Contains(root.find("$schema").string(), "json-schema.org")
}

// prepared brings one input into the form that merges, or returns nil.
func (l *loader) prepared(root *node) *node {
	if root == nil {
		return nil
	}
	if root.kind != objectNode {
		root.secret = true // a file of another kind may be a file of secrets
		l.unreadable(problemAt(root, "a config must be a map with keys such as sources, not "+root.describe()))
		return nil
	}
	l.keyByID(root.find("sources"))
	l.keyByID(root.find("agents"))
	if root.file.legacy() {
		l.upgrade(root)
	}
	return root
}

// hashOf digests the config as written, without the values that may be secrets.
func hashOf(root *node) string {
	sum := sha256.Sum256(root.appendJSON(nil, func(n *node) string {
		switch {
		case n.secret && n.key != "hash":
			return fmt.Sprint(reference.FindAllString(n.written, -1))
		case n.written != "":
			return n.written
		}
		return n.text
	}))
	return hex.EncodeToString(sum[:8])
}
