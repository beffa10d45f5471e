package scan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Bounds on what is kept of one table's sample.
const (
	maxValues    = 50 // distinct ones, of a field
	maxValueSize = 8 << 10
	maxChildren  = 500 // keys of one JSON object
	maxDepth     = 12
)

// classes is a set of the sorts of value that a field may hold. It is empty when nothing is known.
type classes uint8

const (
	text classes = 1 << iota
	numeric
	boolean
	instant
	network
	opaque // binary, a UUID, a point, or a type of unknown sort
	nested // JSON, or an array
)

// only reports whether the field is known to hold nothing but these.
func (c classes) only(these classes) bool { return c != 0 && c&^these == 0 }

// classOf reads a type as any of the sources spells it.
func classOf(typeName string) classes {
	name := strings.ToLower(typeName)
	ws := wordsOf(name)
	switch {
	case name == "" || name == "null":
		return 0
	case strings.HasSuffix(name, "[]"):
		return nested | classOf(strings.TrimSuffix(name, "[]"))
	case strings.HasPrefix(name, "enum"), strings.HasPrefix(name, "set("):
		return opaque
	case name == "tinyint(1)" || ws.holds("bool boolean bit"):
		return boolean
	case ws.holds("json jsonb object array"):
		return nested
	case ws.holds("text char character varchar nvarchar nchar citext string clob tinytext mediumtext longtext"):
		return text
	case ws.holds("int integer bigint smallint tinyint mediumint number numeric decimal real float double money"):
		return numeric
	case ws.holds("date datetime time timestamp timestamptz interval"):
		return instant
	case ws.holds("inet macaddr"):
		return network
	}
	return opaque
}

// A field is a table, one of its columns, or a key below one. The elements of an array count as the array's own values.
type field struct {
	name     string
	words    words
	parent   *field
	children []*field
	byName   map[string]*field

	inDocument bool // its source is MongoDB or an API

	class    classes
	declared bool // the source's schema names it, so its name is surely no datum
	seen     int  // how often the sample had it
	values   []string
	// namedSecret marks the value of a pair such as {name: smtp_password, value: …}.
	namedSecret bool
}

func newTable(r connectors.Resource, documents bool) *field {
	root := &field{name: r.Name.Table, words: wordsOf(r.Name.Table), inDocument: documents}
	for _, column := range r.Fields {
		path := []string{column.Name}
		if documents {
			path = strings.Split(column.Name, ".")
		}
		f := root
		for _, name := range path {
			f = f.child(name)
			// MongoDB has no schema: its nested fields come from a sample too.
			f.declared = f.parent == root || r.Kind != "collection"
		}
		f.class = classOf(column.Type)
	}
	return root
}

func (f *field) child(name string) *field {
	if f.byName[name] == nil {
		if f.byName == nil {
			f.byName = map[string]*field{}
		}
		f.byName[name] = &field{name: name, words: wordsOf(name), parent: f, inDocument: f.inDocument}
		f.children = append(f.children, f.byName[name])
	}
	return f.byName[name]
}

func (f *field) path() []string {
	if f.parent == nil {
		return nil
	}
	return append(f.parent.path(), f.name)
}

// add takes in one decoded JSON value.
func (f *field) add(value any) {
	switch value := value.(type) {
	case bool:
		f.learn(boolean)
	case json.Number:
		f.learn(numeric)
		f.keep(value.String())
	case string:
		f.addText(value)
	case []any:
		for _, element := range value {
			f.add(element)
		}
	case map[string]any:
		f.addObject(value)
	}
}

// learn adds what a value shows to the class of a field that has no plain declared type.
func (f *field) learn(class classes) {
	if !f.declared || f.class == 0 || f.class&nested != 0 {
		f.class |= class
	}
}

func (f *field) addText(value string) {
	// SQLite and MariaDB keep JSON as text, and so do many programs elsewhere.
	if strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[") {
		if decoded, err := decode([]byte(value)); err == nil {
			f.add(decoded)
			return
		}
	}
	f.learn(text)
	f.keep(strings.TrimSpace(value[:min(len(value), maxValueSize)]))
}

func (f *field) keep(value string) {
	if value != "" && len(f.values) < maxValues && !slices.Contains(f.values, value) {
		f.values = append(f.values, value)
	}
}

func (f *field) addObject(object map[string]any) {
	if len(f.path()) >= maxDepth {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key == "$date" { // MongoDB wraps the values that JSON lacks
			f.learn(instant)
		}
		tooMany := f.byName[key] == nil && len(f.children) >= maxChildren
		if strings.HasPrefix(key, "$") || tooMany {
			continue
		}
		f.learn(nested)
		child := f.child(key)
		child.seen++
		child.add(object[key])
	}
	f.markNamedSecret(object)
}

// markNamedSecret looks at a row of settings, or a header: one member names a secret, and another holds it.
func (f *field) markNamedSecret(object map[string]any) {
	namesSecret := func(label *field) bool {
		name, _ := object[label.name].(string)
		return label.words.endsIn("name key var variable setting option param parameter path") && isPlainName(name) && namesCredential(wordsOf(name))
	}
	for _, holder := range f.children {
		isSet := object[holder.name] != nil && object[holder.name] != ""
		if isSet && holder.words.holds("value val") && slices.ContainsFunc(f.children, namesSecret) {
			holder.namedSecret = true
		}
	}
}

// owner returns the words for what the field belongs to: the nearest table, column or key that names a thing.
func (f *field) owner() words {
	const wrappers = "data item result record row node edge attribute detail info value list all page content body payload field property by id get"
	for above := f.parent; above != nil; above = above.parent {
		if ws := above.words.without(wrappers); !ws.is(wrappers) || above.parent == nil {
			return ws
		}
	}
	return nil
}

func (f *field) hasSibling(test func(words) bool) bool {
	return slices.ContainsFunc(f.parent.children, func(other *field) bool { return other != f && test(other.words) })
}
