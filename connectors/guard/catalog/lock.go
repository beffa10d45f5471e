package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Locked is a catalog as a lock holds it: all that the guard's judgement needs, and nothing
// that differs between two databases with one schema, or that could be a secret.
type Locked struct {
	Tables    []lockedTable `json:"tables"`
	Catalog   `json:",inline"`
	Functions []functionGroup `json:"functions"`
	// Types holds the built-in ones by their first letter, and OtherTypes the rest by their schema.
	Types      [][]string          `json:"types"`
	OtherTypes map[string][]string `json:"otherTypes,omitempty"`
}

type lockedName struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
}

type lockedTable struct {
	Name        lockedName `json:"name"`
	System      bool       `json:"system"`
	Table       `json:",inline"`
	Parents     []lockedName `json:"parents"`
	Owner       *lockedName  `json:"owner"`
	Keys        []lockedKey  `json:"keys"`
	KeysOutside []ForeignKey `json:"keysToOutside"`
	Referrers   []ForeignKey `json:"referredToFromOutside"`
	Definition  []string     `json:"definition"` // by line
	RowPolicies string       `json:"rowPolicies"`
}

type lockedKey struct {
	Target     string `json:"target"`
	Schema     string `json:"targetSchema"`
	ForeignKey `json:",inline"`
}

// A functionGroup holds functions of one kind and first letter, so that the thousands which are built in take few lines.
type functionGroup struct {
	Function `json:",inline"`
	Names    []string `json:"names"`
}

func nameOf(t *Table) lockedName { return lockedName{t.Name.Schema, t.Name.Table} }

// Lock returns the catalog's form in a lock. It is written and read with LockOptions.
func (c *Catalog) Lock() *Locked {
	locked := &Locked{Catalog: *c, Functions: groupFunctions(c.Functions)}
	locked.Types, locked.OtherTypes = c.groupTypes()
	locked.Overloads = map[string][]Overload{}
	for name, overloads := range c.Overloads {
		locked.Overloads[name] = sortedByText(overloads)
	}
	for _, t := range c.Tables {
		locked.Tables = append(locked.Tables, c.lockTable(t))
	}
	return locked
}

func (c *Catalog) lockTable(t *Table) lockedTable {
	locked := lockedTable{Name: nameOf(t), System: t.Name.System, Table: *t}
	locked.Columns = nil
	for _, column := range t.Columns {
		plain := *column
		if plain.Default != "" {
			plain.Default = "'…'"
		}
		locked.Columns = append(locked.Columns, &plain)
	}
	locked.Checks, locked.PolicyTests = sortedByText(t.Checks), sortedByText(t.PolicyTests)
	locked.PolicyReads = slices.Compact(slices.Sorted(slices.Values(t.PolicyReads)))
	locked.Indexes = slices.SortedFunc(slices.Values(t.Indexes), func(a, b *Index) int { return cmp.Compare(a.Name, b.Name) })
	for _, parent := range t.Parents {
		locked.Parents = append(locked.Parents, nameOf(parent))
	}
	if t.Owner != nil {
		locked.Owner = new(nameOf(t.Owner))
	}
	for _, key := range t.Keys {
		locked.Keys = append(locked.Keys, lockedKey{key.Target.Name.Table, key.Target.Name.Schema, unlinked(key)})
	}
	for _, key := range t.keysOutside {
		locked.KeysOutside = append(locked.KeysOutside, unlinked(key))
	}
	for _, key := range t.referencedBy {
		if key.Table == nil {
			locked.Referrers = append(locked.Referrers, unlinked(key))
		}
	}
	locked.Keys, locked.Referrers = sortedByText(locked.Keys), sortedByText(locked.Referrers)
	locked.KeysOutside = sortedByText(locked.KeysOutside)
	if t.RowPolicies != "" {
		locked.RowPolicies = withoutStrings(c.Dialect, t.RowPolicies)
	}
	if t.Definition != "" {
		locked.Definition = strings.Split(withoutStrings(c.Dialect, t.Definition), "\n")
	}
	return locked
}

func unlinked(key *ForeignKey) ForeignKey {
	plain := *key
	plain.Table, plain.Target = nil, nil
	return plain
}

// sortedByText gives an order to values whose own follows from the order in which they were made.
func sortedByText[T any](values []T) []T {
	return slices.SortedFunc(slices.Values(values), func(a, b T) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// withoutStrings drops a statement's comments, and puts a fingerprint in place of each string. Either may hold a password.
func withoutStrings(dialect *syntax.Dialect, sql string) string {
	text, err := dialect.Tokenize(sql)
	if err != nil {
		return connectors.Fingerprint(sql) // the guard cannot read this either
	}
	var out strings.Builder
	done := 0
	for i, token := range text.Tokens {
		if token.Kind == syntax.StringToken {
			out.WriteString(text.SQL[done:token.Start] + "'" + connectors.Fingerprint(text.At(i)) + "'")
			done = token.End
		}
	}
	return strings.TrimSpace(out.String() + text.SQL[done:])
}

func groupFunctions(byName map[string][]Function) []functionGroup {
	names := map[Function][]string{}
	for name, functions := range byName {
		for _, function := range functions {
			names[function] = append(names[function], name)
		}
	}
	var groups []functionGroup
	for _, function := range sortedByText(slices.Collect(maps.Keys(names))) {
		for _, group := range byFirstLetter(names[function]) {
			groups = append(groups, functionGroup{function, group})
		}
	}
	return groups
}

func (c *Catalog) groupTypes() (builtIn [][]string, bySchema map[string][]string) {
	bySchema = map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Types)) {
		for _, schemaName := range c.Types[name] {
			bySchema[schemaName] = append(bySchema[schemaName], name)
		}
	}
	builtIn = byFirstLetter(bySchema[c.Dialect.BuiltinSchema])
	delete(bySchema, c.Dialect.BuiltinSchema)
	return builtIn, bySchema
}

func byFirstLetter(names []string) [][]string {
	slices.Sort(names)
	var groups [][]string
	for i, name := range names {
		if i == 0 || !strings.HasPrefix(names[i-1], name[:min(len(name), 1)]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], name)
	}
	return groups
}

// Open returns the catalog that was locked.
func (l *Locked) Open(dialect *syntax.Dialect) (*Catalog, error) {
	c := l.Catalog
	c.Dialect, c.Functions, c.Types = dialect, map[string][]Function{}, map[string][]string{}
	for _, group := range l.Functions {
		for _, name := range group.Names {
			c.Functions[name] = append(c.Functions[name], group.Function)
		}
	}
	for _, name := range slices.Concat(l.Types...) {
		c.Types[name] = []string{dialect.BuiltinSchema}
	}
	for schemaName, names := range l.OtherTypes {
		for _, name := range names {
			c.Types[name] = append(c.Types[name], schemaName)
		}
	}

	tables := map[lockedName]*Table{}
	for _, locked := range l.Tables {
		t := locked.Table
		t.Name = policy.Name{Schema: locked.Name.Schema, Table: locked.Name.Table, System: locked.System}
		t.Definition = strings.Join(locked.Definition, "\n")
		t.RowPolicies = locked.RowPolicies
		if tables[locked.Name] != nil || slices.Contains(t.Columns, nil) || slices.Contains(t.Indexes, nil) {
			return nil, fmt.Errorf("%s is listed twice, or has a null in a list", t.Name)
		}
		tables[locked.Name] = &t
		c.Tables = append(c.Tables, &t)
	}
	var keys []*ForeignKey
	for _, locked := range l.Tables {
		own, err := locked.link(tables)
		if err != nil {
			return nil, err
		}
		keys = append(keys, own...)
	}
	for _, t := range c.Tables {
		if liesWithinItself(t, nil) {
			return nil, fmt.Errorf("%s is a part of itself", t.Name)
		}
	}
	return c.Link(keys), nil
}

// link points a table at those that it names, and returns its foreign keys.
func (l lockedTable) link(tables map[lockedName]*Table) (keys []*ForeignKey, err error) {
	t := tables[l.Name]
	find := func(name lockedName) *Table {
		if tables[name] == nil {
			err = fmt.Errorf("%s refers to %q, which is not listed", t.Name, name.Table)
		}
		return tables[name]
	}
	for _, parent := range l.Parents {
		t.Parents = append(t.Parents, find(parent))
	}
	if l.Owner != nil {
		t.Owner = find(*l.Owner)
	}
	for _, key := range l.Keys {
		key.Table, key.ForeignKey.Target = t, find(lockedName{key.Schema, key.Target})
		keys = append(keys, &key.ForeignKey)
	}
	for _, key := range l.KeysOutside {
		key.Table = t
		keys = append(keys, &key)
	}
	for _, key := range l.Referrers {
		key.Target = t
		keys = append(keys, &key)
	}
	return keys, err
}

func liesWithinItself(t *Table, below []*Table) bool {
	if t == nil || slices.Contains(below, t) {
		return t != nil
	}
	below = append(below, t)
	return liesWithinItself(t.Owner, below) || slices.ContainsFunc(t.Parents, func(parent *Table) bool { return liesWithinItself(parent, below) })
}

// In a lock these constants are words, so that it outlives a change of their order.
var (
	classWords = map[syntax.Class]string{syntax.Other: "other", syntax.Integer: "integer", syntax.Decimal: "decimal", syntax.Float: "float",
		syntax.String: "string", syntax.Boolean: "boolean", syntax.Time: "time", syntax.Key: "key", syntax.JSON: "json"}
	actionWords = map[Action]string{NoAction: "none", Cascade: "cascade", SetColumns: "set"}
	kindWords   = map[FunctionKind]string{UnknownFunction: "unknown", PureFunction: "pure", BlockedFunction: "blocked", UserFunction: "user"}
)

// LockOptions are the options with which a Locked is written and read.
func LockOptions() json.Options {
	return json.JoinOptions(
		json.WithMarshalers(json.JoinMarshalers(toWord(classWords), toWord(actionWords), toWord(kindWords))),
		json.WithUnmarshalers(json.JoinUnmarshalers(fromWord(classWords), fromWord(actionWords), fromWord(kindWords))))
}

func toWord[T comparable](words map[T]string) *json.Marshalers {
	return json.MarshalFunc(func(value T) ([]byte, error) {
		if words[value] == "" {
			return nil, fmt.Errorf("a lock has no word for the %T %[1]v", value)
		}
		return json.Marshal(words[value])
	})
}

func fromWord[T comparable](words map[T]string) *json.Unmarshalers {
	values := map[string]T{}
	for value, word := range words {
		values[`"`+word+`"`] = value
	}
	return json.UnmarshalFunc(func(text []byte, into *T) error {
		value, known := values[string(text)]
		if !known {
			return fmt.Errorf("%s is no known word", text)
		}
		*into = value
		return nil
	})
}
