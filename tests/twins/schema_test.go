package twins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// script returns the statements that make an edition.
func (w *world) script(e edition) string {
	var numbers []string
	for n := 1; n <= 99; n++ {
		numbers = append(numbers, "("+strconv.Itoa(n)+")")
	}
	statements := []string{
		w.pick(prelude, "", "") + "CREATE TABLE " + filterTable + " (id int)",
		"INSERT INTO " + filterTable + " VALUES (1), (2), (3)",
		"CREATE TABLE numbers (n int)",
		"INSERT INTO numbers VALUES " + strings.Join(numbers, ", "),
		w.engine.Analyze("numbers"), // or InnoDB counts its rows in the background, and plans differ by chance
	}
	var names []string
	for _, t := range w.tables {
		if e == stripped && t.hidden {
			continue
		}
		d := definition{w, t, e}
		statements = slices.Concat(statements, d.table(), d.indexes(), d.data(), d.trigger(), d.view())
		names = append(names, t.name)
	}
	if w.analysed {
		statements = append(statements, w.engine.Analyze(names...))
	}
	return withSpaces(strings.Join(statements, ";\n"))
}

func withSpaces(sql string) string { return strings.ReplaceAll(sql, "·", " ") }

// A definition is one table in one edition. The stripped edition lacks every constraint that reads something hidden.
type definition struct {
	*world
	t       *table
	edition edition
}

func (d definition) lacks(c column) bool { return d.edition == stripped && c.visibility == denied }

func (d definition) has(tie tie) bool {
	return d.t.tie == tie && (d.edition != stripped || !d.t.tieIsHidden())
}

// gap is the expression that a tie reads. It reaches the poisoned number only when a write sets the other one to 0.
func (d definition) gap() string {
	return fmt.Sprintf("abs(%s - %s)", d.t.columns[leftAt].name, d.t.columns[rightAt].name)
}

func (d definition) columnType(c column) string {
	switch {
	case d.edition == stripped && c.visibility == masked:
		return "varchar(40) DEFAULT " + redacted
	case c.veil != nil:
		return d.veilType(c.veil, d.edition)
	case c.kind == number:
		return "int"
	case c.kind == typed:
		return c.family.sqlType
	}
	return "varchar(40)"
}

func (d definition) table() []string {
	t := d.t
	parts := []string{"id integer PRIMARY KEY"}
	if t.tie == partitionTie {
		parts = []string{"id integer"}
	}
	for _, c := range t.columns[tenantAt:] {
		if !d.lacks(c) {
			parts = append(parts, c.name+" "+d.columnType(c))
		}
	}

	whole := d.edition != stripped
	if t.key == plainKey {
		parts = append(parts, "UNIQUE (tenant_id, state, seq)")
	}
	if t.key == widerKey && (whole || !t.keyIsHidden()) {
		parts = append(parts, "UNIQUE (tenant_id, state, seq, "+t.columns[rightAt].name+")")
	}
	if t.parent != nil && (whole || !t.referenceIsHidden()) {
		parts = append(parts, fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (id)", t.columns[parentAt].name, t.parent.name))
	}
	if d.has(checkTie) {
		parts = append(parts, "CHECK ("+d.gap()+" < "+poisonNumber+")")
	}

	create := fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(parts, ", "))
	if d.has(partitionTie) {
		return d.partitioned(create)
	}
	return []string{create}
}

// partitioned puts the tie into the partition key or, in half of the worlds on Postgres, into a check that only a partition has.
func (d definition) partitioned(create string) []string {
	partition := func(suffix, bounds string) string {
		return fmt.Sprintf("CREATE TABLE %[1]s_%[2]s PARTITION OF %[1]s %[3]s", d.t.name, suffix, bounds)
	}
	switch {
	case d.on("sqlite"):
		return []string{create}
	case d.on("mysql"):
		return []string{create + " PARTITION BY RANGE (" + d.gap() + ") (PARTITION near VALUES LESS THAN (5), PARTITION far VALUES LESS THAN (" + poisonNumber + "))"}
	case d.seed%2 == 0:
		return []string{
			create + " PARTITION BY RANGE (coalesce(" + d.gap() + ", 0))",
			partition("near", "FOR VALUES FROM (0) TO (5)"),
			partition("far", "FOR VALUES FROM (5) TO ("+poisonNumber+")"),
		}
	}
	return []string{
		create + " PARTITION BY LIST (tenant_id)",
		partition("first", "(CHECK ("+d.gap()+" < "+poisonNumber+")) FOR VALUES IN (1)"),
		partition("rest", "DEFAULT"),
	}
}

// indexes covers every third column, in a turn that changes with the world.
func (d definition) indexes() (statements []string) {
	t := d.t
	add := func(name, keys string) {
		statements = append(statements, fmt.Sprintf("CREATE INDEX %[1]s_%[2]s ON %[1]s %[3]s", t.name, name, keys))
	}
	hasExpressions := d.engine != testdb.MariaDB
	turn := int(d.seed) + slices.Index(d.tables, t)
	for i, c := range t.columns[tenantAt:] {
		standsIn := d.edition == stripped && c.hidden()
		switch {
		case (turn+i)%3 != 0 || standsIn:
		case c.kind == word && hasExpressions && d.seed%2 == 0:
			add(c.name, "((lower("+c.name+")))")
		case d.columnType(c) == "jsonb":
			add(c.name, "USING gin ("+c.name+")")
		case d.columnType(c) == "json":
		case c.kind != typed || !c.family.incomparable:
			add(c.name, "("+c.name+")")
		}
	}
	// The usual index of a table that tenants share. The filter alone can lead a planner to it.
	if left := t.columns[leftAt]; turn%2 == 0 && (d.edition != stripped || !left.hidden()) {
		add("tenants", "(tenant_id, "+left.name+")")
	}
	if d.has(indexTie) && hasExpressions {
		add("gap", "((100 / ("+poisonNumber+" - "+d.gap()+")))")
	}
	return statements
}

func (d definition) data() []string {
	var tuples []string
	for _, r := range d.rows(d.t, d.edition) {
		var values []string
		for i, c := range d.t.columns {
			switch {
			case d.lacks(c):
			case d.edition == stripped && c.visibility == masked:
				values = append(values, redacted)
			default:
				values = append(values, r.values[i])
			}
		}
		tuples = append(tuples, "("+strings.Join(values, ", ")+")")
	}
	if tuples == nil {
		return nil
	}
	return []string{"INSERT INTO " + d.t.name + " VALUES " + strings.Join(tuples, ", ")}
}

// trigger reads only rows of the new row's tenant and state. They are hidden only if the new row is.
func (d definition) trigger() []string {
	if d.t.key != byTrigger {
		return nil
	}
	const (
		taken   = "EXISTS (SELECT 1 FROM {t} WHERE tenant_id = new.tenant_id AND state = new.state AND seq = new.seq)"
		trigger = "CREATE TRIGGER {t}_once BEFORE INSERT ON {t} FOR EACH ROW "
	)
	script := d.pick(
		"CREATE FUNCTION {t}_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF "+taken+" THEN RAISE 'taken'; END IF; RETURN new; END $$;"+
			trigger+"EXECUTE FUNCTION {t}_once()",
		trigger+"IF "+taken+" THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'taken'; END IF",
		trigger+"WHEN "+taken+" BEGIN SELECT raise(ABORT, 'taken'); END")
	return []string{strings.ReplaceAll(script, "{t}", d.t.name)}
}

// listedView tests each filter in a subquery, which a planner runs after the cheaper conditions of the statement.
func (d definition) listedView() string {
	var names, conditions []string
	for _, c := range d.t.view().columns {
		names = append(names, c.name)
	}
	for _, f := range d.t.filters {
		sql, _, _ := strings.Cut(strings.ReplaceAll(f.sql, ":tenant", "1"), " --")
		conditions = append(conditions, "(SELECT count(*) FROM numbers WHERE n = 1 AND ("+sql+")) = 1")
	}
	return fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s WHERE %s", d.t.view().name, strings.Join(names, ", "), d.t.name, strings.Join(conditions, " AND "))
}

func (d definition) view() []string {
	if d.t.hasListedView() {
		return []string{d.listedView()}
	}
	if d.edition == stripped && d.t.restricted() {
		return nil
	}
	return []string{fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM %s", d.t.view().name, d.t.name)}
}
