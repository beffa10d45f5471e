package catalog

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// leftOut lists the fields that a lock does without. Every other field must come back from it.
var leftOut = map[string]string{
	"Catalog.Dialect":      "the connector supplies it",
	"Catalog.Version":      "it tells only whether a live database has changed",
	"Catalog.Database":     "it differs between staging and production",
	"Catalog.Others":       "other databases come and go on a shared server, so the connector keeps only those that a rule names",
	"Catalog.Arrays":       "it serves to read values",
	"Catalog.LastSafeRune": "it differs between servers, and decides nothing of what a policy shows",
	"Table.Comment":        "it is free text, and decides nothing",
	"Table.Small":          "it follows the data, and only says whether a plan is kept",
	"Table.Ungranted":      "it differs between accounts",
	"Table.ID":             "it differs between databases",
	"Table.Version":        "it differs between databases",
	"Column.Comment":       "it is free text, and decides nothing",
	"Column.Collation":     "it differs between servers, and decides how a statement is rewritten, not whether it is allowed",
	"Column.TypeID":        "it differs between databases",
	"Column.Number":        "it depends on which columns were once dropped",
}

// fill sets every exported field that is no pointer, so that one which the lock misses shows.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && leftOut[v.Type().Name()+"."+field.Name] == "" {
				fill(value)
			}
		}
	case reflect.Slice, reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		if element.Kind() == reflect.Pointer {
			return
		}
		fill(element)
		if v.Kind() == reflect.Slice {
			v.Set(reflect.Append(v, element))
			return
		}
		key := reflect.New(v.Type().Key()).Elem()
		fill(key)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func filled[T any]() *T {
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

var dialect = &syntax.Dialect{Lexicon: syntax.Lexicon{NameQuotes: `"`, StringQuotes: "'"}}

func fullCatalog() *Catalog {
	c := filled[Catalog]()
	c.Dialect = dialect
	for _, name := range []string{"child", "parent"} {
		t := filled[Table]()
		t.Name = policy.Name{Schema: "x", Table: name, System: true}
		t.Columns, t.Indexes = []*Column{filled[Column]()}, []*Index{filled[Index]()}
		t.Columns[0].Default = "'…'"
		c.Tables = append(c.Tables, t)
	}
	child, parent := c.Tables[0], c.Tables[1]
	child.Parents, child.Owner = []*Table{parent}, parent
	inside, outside := filled[ForeignKey](), filled[ForeignKey]()
	inside.Table, inside.Target, outside.Target = child, parent, parent
	leaving := filled[ForeignKey]()
	leaving.Table = child
	return c.Link([]*ForeignKey{inside, outside, leaving})
}

func lockText(t *testing.T, c *Catalog) string {
	t.Helper()
	text, err := connectors.WriteSnapshot(c.Lock(), LockOptions())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func open(text string) (*Catalog, error) {
	var locked Locked
	if err := connectors.ReadSnapshot([]byte(text), &locked, LockOptions()); err != nil {
		return nil, err
	}
	return locked.Open(dialect)
}

func TestEveryFieldComesBackFromALock(t *testing.T) {
	want := fullCatalog()
	got, err := open(lockText(t, want))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Catalog{}, Table{}), cmpopts.IgnoreFields(Catalog{}, "Dialect", "inventory")); diff != "" {
		t.Errorf("keep the field in lock.go, or say in leftOut why the guard can judge without it:\n%s", diff)
	}
	// fill cannot set a pointer, so fullCatalog must know of each.
	pointers := []string{"Dialect", "Tables", "Columns", "Indexes", "Keys", "Parents", "Owner", "Table", "Target",
		"byName", "byHolder", "inventory", "children", "referencedBy", "keysOutside"}
	for _, value := range []any{Catalog{}, Table{}, Column{}, Index{}, ForeignKey{}, Function{}, Overload{}, Operand{}} {
		for field := range reflect.TypeOf(value).Fields() {
			untried := strings.Contains(field.Type.String(), "*") && !slices.Contains(pointers, field.Name)
			if untried || (field.IsExported() && field.Tag.Get("json") == "") {
				t.Errorf("%T.%s needs a json tag, which is its name in a lock, or a value in fullCatalog", value, field.Name)
			}
		}
	}
}

func TestALockHoldsNoFreeText(t *testing.T) {
	c := fullCatalog()
	view := c.Tables[0]
	view.Comment, view.Columns[0].Comment, view.Columns[0].Default = "hush", "hush", "'hush'"
	view.Definition = "SELECT a -- hush\nFROM t WHERE b = 'hush'"
	first := lockText(t, c)
	if strings.Contains(first, "hush") || !strings.Contains(first, "FROM t WHERE b = '") {
		t.Error(first)
	}
	view.Definition = strings.Replace(view.Definition, "'hush'", "'other'", 1)
	if lockText(t, c) == first {
		t.Error("a changed string does not show")
	}
}

func TestABadlyMergedLockIsRefused(t *testing.T) {
	for _, tables := range []string{
		`{"name":{"table":"a"},"parents":[{"table":"b"}]}`,
		`{"name":{"table":"a"},"parents":[{"table":"a"}]}`,
		`{"name":{"table":"a"}},{"name":{"table":"a"}}`,
		`{"name":{"table":"a"},"columns":[null]}`,
		`{"name":{"table":"a"},"columns":[{"class":"round"}]}`,
		`{"name":{"table":"a"},"colums":[]}`,
	} {
		if _, err := open(`{"tables":[` + tables + `]}`); err == nil {
			t.Errorf("%s was opened", tables)
		}
	}
}
