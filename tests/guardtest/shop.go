package guardtest

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Shop returns the catalog that testdata/golden/README.md describes.
func Shop(d *syntax.Dialect) *catalog.Catalog {
	home := "shop"
	if d.OnlySchema != "" {
		home = ""
	}
	table := func(name, columns string, indexes ...*catalog.Index) *catalog.Table {
		t := &catalog.Table{Name: policy.Name{Schema: home, Table: name}}
		t.Indexes = append([]*catalog.Index{{Name: name + "_key", Columns: []string{"id"}, Unique: true}}, indexes...)
		for column := range strings.SplitSeq(columns, ", ") {
			t.Columns = append(t.Columns, newColumn(d, column))
		}
		return t
	}
	customers := table("customers", "id int, tenant_id int, name text, phone text, ssn text, dept int, pay int, attrs jsonb",
		&catalog.Index{Name: "by_pay", Columns: []string{"dept", "pay"}})
	customers.Checks = [][]string{{"dept", "pay"}}
	orders := table("orders", "id int, tenant_id int, customer_id int, memo text, qty int, total decimal(9,2), ratio float, placed date, doc jsonb",
		&catalog.Index{Name: "by_memo", Columns: []string{"tenant_id", "memo"}, Unique: true},
		&catalog.Index{Name: "by_customer", Columns: []string{"customer_id"}},
		&catalog.Index{Name: "by_date", Columns: []string{"placed"}})
	c := &catalog.Catalog{
		Dialect: d, SearchPath: []string{home}, FoldsTables: d.OnlySchema != "", Types: map[string][]string{"inet": {"pg_catalog"}},
		Tables:    []*catalog.Table{customers, orders, table("products", "id int, name text"), table("payroll", "id int, salary int")},
		Functions: map[string][]catalog.Function{}, FunctionPath: []string{d.BuiltinSchema},
	}
	for name := range syntax.Set("abs avg count date date_trunc json_extract json_unquote lower max min now row_number strftime sum to_json upper") {
		c.Functions[name] = []catalog.Function{{Kind: catalog.PureFunction, Schema: d.BuiltinSchema, Unary: name != "now"}}
	}
	return c.Link([]*catalog.ForeignKey{{Table: orders, Columns: []string{"customer_id"}, Target: customers, TargetColumns: []string{"id"}}})
}

var classes = map[string]syntax.Class{
	"int": syntax.Integer, "text": syntax.String, "decimal(9,2)": syntax.Decimal, "float": syntax.Float, "date": syntax.Time, "jsonb": syntax.JSON,
}

func newColumn(d *syntax.Dialect, definition string) *catalog.Column {
	name, typeName, _ := strings.Cut(definition, " ")
	c := &catalog.Column{Name: name, Type: typeName, Class: classes[typeName], PrimaryKey: name == "id", Nullable: name != "id"}
	if c.Class == syntax.String && d.SchemasAreDatabases {
		c.Collation = "utf8mb4_bin"
	}
	if c.Class == syntax.JSON && d.ExtractsFrom != "" {
		c.Type = d.ExtractsFrom
	}
	return c
}
