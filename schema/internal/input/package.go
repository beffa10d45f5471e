package input

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// A cuePackage is the CUE files of one folder that share a package clause, or one file that has none.
type cuePackage struct {
	name   string
	files  []*tree.File
	syntax []*ast.File
	value  cue.Value
}

// addToPackage parses a CUE file, and returns its package if that is a new one.
func (r *Reader) addToPackage(f *tree.File) *cuePackage {
	r.cueFiles[tree.Absolute(f.Name)] = f
	for _, origin := range f.Origins {
		if origin.File != "" {
			r.fileNamed(tree.Absolute(origin.File))
		}
	}
	syntax, err := parser.ParseFile(tree.Absolute(f.Name), f.Data)
	if err != nil {
		r.broken = true
		r.cueErrors(f, err)
		return nil
	}
	name := syntax.PackageName()
	for _, p := range r.packages {
		if name != "" && p.name == name && filepath.Dir(p.syntax[0].Filename) == filepath.Dir(syntax.Filename) {
			p.files, p.syntax = append(p.files, f), append(p.syntax, syntax)
			return nil
		}
	}
	p := &cuePackage{name: name, files: []*tree.File{f}, syntax: []*ast.File{syntax}}
	r.packages = append(r.packages, p)
	return p
}

func (r *Reader) evaluate(p *cuePackage) bool {
	p.concatenateLists()
	instance := r.instanceOf(p)
	if instance.Err != nil {
		r.broken = true
		r.cueErrors(p.files[0], instance.Err)
		return false
	}
	for _, imported := range instance.Dependencies() {
		for _, f := range imported.BuildFiles {
			r.Files = append(r.Files, f.Filename)
		}
	}
	p.value = r.cue.BuildInstance(instance)
	return true
}

// instanceOf goes through CUE's module loader only if the package needs more than its own files.
func (r *Reader) instanceOf(p *cuePackage) *build.Instance {
	if !slices.ContainsFunc(p.syntax, needsModule) {
		instance := build.NewContext().NewInstance("", nil)
		for _, syntax := range p.syntax {
			if err := instance.AddSyntax(syntax); err != nil {
				instance.ReportError(err)
			}
		}
		return instance
	}
	config := &load.Config{Dir: filepath.Dir(p.syntax[0].Filename), Overlay: map[string]load.Source{}}
	var names []string
	for _, syntax := range p.syntax {
		config.Overlay[syntax.Filename] = load.FromFile(syntax)
		names = append(names, "./"+filepath.Base(syntax.Filename))
	}
	return load.Instances(names, config)[0]
}

func needsModule(syntax *ast.File) bool {
	for spec := range syntax.ImportSpecs() {
		if strings.Contains(spec.Path.Value, ".") {
			return true
		}
	}
	return slices.ContainsFunc(syntax.Decls, func(decl ast.Decl) bool {
		_, isAttribute := decl.(*ast.Attribute)
		return isAttribute
	})
}

// readPackage copies a package's value, which must be complete.
func (r *Reader) readPackage(p *cuePackage, value cue.Value) *tree.Node {
	if err := value.Validate(cue.Concrete(true), cue.All()); err != nil {
		r.broken = true
		r.cueErrors(p.files[0], err)
		return nil
	}
	root := &tree.Node{File: p.files[0], Line: 1}
	r.fillFromCUE(root, value, 0, false)
	return root
}

// fillFromCUE copies an evaluated value. With settledOnly, it leaves out what other inputs could still decide.
func (r *Reader) fillFromCUE(n *tree.Node, v cue.Value, depth int, settledOnly bool) bool {
	v, hasDefault := v.Default()
	if depth > tree.MaxDepth {
		r.unreadable(problem.Problem{Origin: n.Origin(), Message: tooDeep})
		return false
	}
	addKid := func(key string, value cue.Value) bool {
		kid := &tree.Node{Key: key, Parent: n, File: n.File, Line: n.Line}
		if pos := value.Pos(); pos.IsValid() {
			r.place(kid, pos)
		}
		filled := r.fillFromCUE(kid, value, depth+1, settledOnly)
		if filled {
			n.Add(kid)
		}
		return filled
	}
	switch v.Kind() {
	case cue.ListKind:
		n.Kind = tree.ListNode
		for elements, _ := v.List(); elements.Next(); {
			if !addKid("", elements.Value()) {
				return false
			}
		}
	case cue.StringKind:
		n.Kind = tree.StringNode
		n.Text, _ = v.String()
	case cue.IntKind, cue.FloatKind, cue.BoolKind:
		text, _ := v.MarshalJSON()
		value := tree.ScalarOf(string(text))
		n.Kind, n.Text = tree.NodeKind(value.Kind), value.Text
	case cue.NullKind:
	case cue.BytesKind:
		if !settledOnly {
			r.Reject(n, "single quotes make bytes in CUE; use double quotes")
		}
	default:
		fields, err := v.Fields()
		if err != nil {
			return false
		}
		n.Kind = tree.ObjectNode
		for fields.Next() {
			addKid(fields.Selector().Unquoted(), fields.Value())
		}
	}
	return !settledOnly || !hasDefault
}

// place gives a node the file and line of a CUE position.
func (r *Reader) place(n *tree.Node, pos token.Pos) {
	n.File, n.Line, n.Column = r.fileNamed(pos.Filename()), int32(pos.Line()), int32(pos.Column())
	if origins := n.File.Origins; n.File.IsScript() && pos.Line() <= len(origins) {
		origin := origins[pos.Line()-1]
		if n.Line, n.Column = int32(origin.Line), 0; origin.File != "" && tree.Absolute(origin.File) != pos.Filename() {
			n.File = r.fileNamed(tree.Absolute(origin.File))
			n.File.Imported = true
		}
	}
}

// fileNamed returns the file at an absolute path, which may be one that another imports.
func (r *Reader) fileNamed(path string) *tree.File {
	if r.cueFiles[path] == nil {
		relative, _ := filepath.Rel(tree.Absolute("."), path)
		if !filepath.IsLocal(relative) {
			relative = ""
		}
		r.cueFiles[path], r.Files = &tree.File{Name: cmp.Or(relative, path)}, append(r.Files, path)
	}
	return r.cueFiles[path]
}
