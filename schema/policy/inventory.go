package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// Inventory is what a source holds, as far as a rule can name it. It is safe for concurrent use.
type Inventory struct {
	// Section is the key of the config that lists the source's names: tables or operations.
	Section string
	Items   []Item
	// Closed reports whether a table key names something that is hidden in any case, and so is not among the items.
	// It may be nil.
	Closed func(key string) bool

	indexed sync.Once
	byKey   map[string][]*Item
	columns map[string]bool // the columns of all items, in lower case
	misfits sync.Map        // *Layer to []Misfit
}

// Item is a table, a collection or an operation.
type Item struct {
	Name Name
	// Columns are those of a SQL table. Only its documents can tell a collection's fields.
	Columns []string
	// Inherits marks a partition, a child or a shadow table, which has its parent's access unless a key lowers it.
	Inherits bool
}

func (v *Inventory) index() {
	v.byKey, v.columns = make(map[string][]*Item, len(v.Items)), map[string]bool{}
	for i := range v.Items {
		item := &v.Items[i]
		name := item.Name.lower()
		v.byKey[name.bare] = append(v.byKey[name.bare], item)
		if name.qualified != name.bare {
			v.byKey[name.qualified] = append(v.byKey[name.qualified], item)
		}
		for _, column := range item.Columns {
			v.columns[strings.ToLower(column)] = true
		}
	}
}

// matching returns the items that a table key bears on.
func (v *Inventory) matching(key string) []*Item {
	v.indexed.Do(v.index)
	if !IsPattern(key) {
		return v.byKey[key]
	}
	var items []*Item
	for i := range v.Items {
		if v.Items[i].Name.Matches(key) {
			items = append(items, &v.Items[i])
		}
	}
	return items
}

func (v *Inventory) closed(key string) bool { return v.Closed != nil && v.Closed(key) }

func (v *Inventory) hasTable(key string) bool { return len(v.matching(key)) > 0 || v.closed(key) }

// owners returns the items that a column rule's key could start with. Their names may hold dots.
func (v *Inventory) owners(key string) (items []*Item, closed bool) {
	key, _, _ = strings.Cut(key, Arrow)
	for i := range len(key) {
		if key[i] == '.' {
			found := v.matching(key[:i])
			items = append(items, found...)
			closed = closed || (len(found) == 0 && v.closed(key[:i]))
		}
	}
	return items, closed
}

// hasColumn reports whether a rule names some column. Of a rule on documents it can only check the owner.
func (v *Inventory) hasColumn(rule ColumnRule) bool {
	v.indexed.Do(v.index)
	key, _, _ := strings.Cut(rule.Key, Arrow)
	column, anywhere := strings.CutPrefix(key, "*.")
	if anywhere && (rule.Layer.Documents || v.columns[column]) {
		return true
	}
	owners, closed := v.owners(key)
	return closed || slices.ContainsFunc(owners, func(item *Item) bool {
		return rule.Layer.Documents || slices.ContainsFunc(item.Columns, func(column string) bool { return rule.Matches(item.Name, column) })
	})
}

func (v *Inventory) nearestTables(key string, among func(Item) bool) []string {
	var names []string
	for _, item := range v.Items {
		switch {
		case among != nil && !among(item):
		case strings.Contains(key, "."):
			names = append(names, item.Name.String())
		default:
			names = append(names, item.Name.Table)
		}
	}
	return spelling.Nearest(key, names)
}

func columnsOf(items []*Item) []string {
	var columns []string
	for _, item := range items {
		columns = append(columns, item.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

func (v *Inventory) nearestColumns(rule ColumnRule) []string {
	key, _, _ := strings.Cut(rule.Key, Arrow)
	dot := strings.LastIndexByte(key, '.')
	if rule.Layer.Documents {
		dot = strings.IndexByte(key, '.')
	}
	if owners, _ := v.owners(key); len(owners) > 0 {
		return spelling.Nearest(key[dot+1:], columnsOf(owners))
	}
	return v.nearestTables(key[:dot], nil)
}

// Expected returns those of an owner's field rules that name the owner and must match one of its fields.
func (v *Inventory) Expected(owner string, rules FieldRules) FieldRules {
	var expected FieldRules
	for _, rule := range rules {
		if rule.Anywhere || !rule.MustMatch() || rule.Path[len(rule.Path)-1].Except != nil {
			continue
		}
		// Under the owner fs, fs.files.name is the field files.name, unless there is an owner fs.files.
		owners, _ := v.owners(rule.Key)
		if len(owners) > 0 && strings.EqualFold(owners[len(owners)-1].Name.Table, owner) {
			expected = append(expected, rule.Column())
		}
	}
	return expected
}
