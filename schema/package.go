package schema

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
)

// A cuePackage is the CUE files of one folder that share a package clause, or one file that has none.
type cuePackage struct {
	name   string
	files  []*file
	syntax []*ast.File
	value  cue.Value
}

// addToPackage parses a CUE file, and returns its package if that is a new one.
func (l *loader) addToPackage(f *file) *cuePackage {
	l.cueFiles[absolute(f.name)] = f
	for _, origin := range f.origins {
		if origin.File != "" {
			l.fileNamed(absolute(origin.File))
		}
	}
	syntax, err := parser.ParseFile(absolute(f.name), f.data)
	if err != nil {
		l.broken = true
		l.cueErrors(f, err)
		return nil
	}
	name := syntax.PackageName()
	for _, p := range l.packages {
		if name != "" && p.name == name && filepath.Dir(p.syntax[0].Filename) == filepath.Dir(syntax.Filename) {
			p.files, p.syntax = append(p.files, f), append(p.syntax, syntax)
			return nil
		}
	}
	p := &cuePackage{name: name, files: []*file{f}, syntax: []*ast.File{syntax}}
	l.packages = append(l.packages, p)
	return p
}

func (l *loader) evaluate(p *cuePackage) bool {
	p.concatenateLists()
	instance := l.instanceOf(p)
	if instance.Err != nil {
		l.broken = true
		l.cueErrors(p.files[0], instance.Err)
		return false
	}
	for _, imported := range instance.Dependencies() {
		for _, f := range imported.BuildFiles {
			l.read = append(l.read, f.Filename)
		}
	}
	p.value = l.cue.BuildInstance(instance)
	return true
}

// instanceOf goes through CUE's module loader only if the package needs more than its own files.
func (l *loader) instanceOf(p *cuePackage) *build.Instance {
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
func (l *loader) readPackage(p *cuePackage, value cue.Value) *node {
	if err := value.Validate(cue.Concrete(true), cue.All()); err != nil {
		l.broken = true
		l.cueErrors(p.files[0], err)
		return nil
	}
	root := &node{file: p.files[0], line: 1}
	l.fillFromCUE(root, value, 0, false)
	return root
}

// fillFromCUE copies an evaluated value. With settledOnly, it leaves out what other inputs could still decide.
func (l *loader) fillFromCUE(n *node, v cue.Value, depth int, settledOnly bool) bool {
	v, hasDefault := v.Default()
	if depth > maxDepth {
		l.unreadable(Problem{Origin: n.origin(), Message: tooDeep})
		return false
	}
	addKid := func(key string, value cue.Value) bool {
		kid := &node{key: key, parent: n, file: n.file, line: n.line}
		if pos := value.Pos(); pos.IsValid() {
			l.place(kid, pos)
		}
		filled := l.fillFromCUE(kid, value, depth+1, settledOnly)
		if filled {
			n.add(kid)
		}
		return filled
	}
	switch v.Kind() {
	case cue.ListKind:
		n.kind = listNode
		for elements, _ := v.List(); elements.Next(); {
			if !addKid("", elements.Value()) {
				return false
			}
		}
	case cue.StringKind:
		n.kind = stringNode
		n.text, _ = v.String()
	case cue.IntKind, cue.FloatKind, cue.BoolKind:
		text, _ := v.MarshalJSON()
		value := scalarOf(string(text))
		n.kind, n.text = nodeKind(value.Kind), value.Text
	case cue.NullKind:
	case cue.BytesKind:
		if !settledOnly {
			l.reject(n, "single quotes make bytes in CUE; use double quotes")
		}
	default:
		fields, err := v.Fields()
		if err != nil {
			return false
		}
		n.kind = objectNode
		for fields.Next() {
			addKid(fields.Selector().Unquoted(), fields.Value())
		}
	}
	return !settledOnly || !hasDefault
}

// place gives a node the file and line of a CUE position.
func (l *loader) place(n *node, pos token.Pos) {
	n.file, n.line, n.column = l.fileNamed(pos.Filename()), int32(pos.Line()), int32(pos.Column())
	if origins := n.file.origins; n.file.script() && pos.Line() <= len(origins) {
		origin := origins[pos.Line()-1]
		if n.line, n.column = int32(origin.Line), 0; origin.File != "" && absolute(origin.File) != pos.Filename() {
			n.file = l.fileNamed(absolute(origin.File))
			n.file.imported = true
		}
	}
}

// fileNamed returns the file at an absolute path, which may be one that another imports.
func (l *loader) fileNamed(path string) *file {
	if l.cueFiles[path] == nil {
		relative, _ := filepath.Rel(absolute("."), path)
		if !filepath.IsLocal(relative) {
			relative = ""
		}
		l.cueFiles[path], l.read = &file{name: cmp.Or(relative, path)}, append(l.read, path)
	}
	return l.cueFiles[path]
}
