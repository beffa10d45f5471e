package sqlsource

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Details is what the schema tools say of a table and the guard does not need. The catalog goes without,
// since reading it for every table would be slow, and would wait for every lock.
type Details struct {
	Rows       int64             // an estimate; 0 when there is none
	Defaults   map[string]string // by column, where the catalog lacks their text
	Checks     []string
	Conditions map[string]string // of partial indexes, by name

	read time.Time
}

// Counter stands for the default of a column that the database numbers.
const Counter = "(generated)"

// A Detailer is a Conn that can read a table's Details. It does not wait long for a lock.
type Detailer interface {
	Details(context.Context, *catalog.Table) (*Details, error)
}

const (
	detailsMaxAge  = time.Minute // only the estimate changes without the catalog
	detailsTimeout = 2 * time.Second
)

// detailsOf returns the details of as many of the tables as can be had now. A reply goes without the rest.
func (s *session) detailsOf(ctx context.Context, snap *snapshot, tables []*bind.Table) map[*catalog.Table]*Details {
	found := map[*catalog.Table]*Details{}
	var missing []*catalog.Table
	for _, b := range tables {
		if kept, ok := snap.details.Load(b.Table); ok && time.Since(kept.(*Details).read) < detailsMaxAge {
			found[b.Table] = kept.(*Details)
		} else if !b.View {
			missing = append(missing, b.Table)
		}
	}
	if len(missing) == 0 {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, min(detailsTimeout, s.grant.Timeout()/2))
	defer cancel()
	_ = s.catalogs.pool.with(ctx, func(conn Conn) error {
		fresh := readDetails(ctx, conn, missing)
		// A newer text could name a column that this catalog lacks, and so does not know to be hidden.
		if stamp, err := conn.Stamp(ctx); err != nil || stamp != snap.stamp {
			return err
		}
		for i, details := range fresh {
			snap.details.Store(missing[i], details)
			found[missing[i]] = details
		}
		return nil
	})
	return found
}

// readDetails stops at the first table that fails, so that at most one lock is waited for.
func readDetails(ctx context.Context, conn Conn, tables []*catalog.Table) []*Details {
	detailer, ok := conn.(Detailer)
	if !ok {
		return nil
	}
	var all []*Details
	for _, t := range tables {
		details, err := detailer.Details(ctx, t)
		if err != nil {
			break
		}
		details.read = time.Now()
		all = append(all, details)
	}
	return all
}

// A detailedTable gives out of a table's details what tells of nothing hidden.
type detailedTable struct {
	*bind.Table
	guard   *guard.Guard
	details *Details // nil when they could not be read
}

// mayShow reports whether an expression of the table's definition tells of nothing hidden.
func (t detailedTable) mayShow(sql string) bool {
	return t.namesOnlyShownColumns(sql) && t.couldSelect(sql)
}

// couldSelect reports whether the guard would let the caller select an expression, and knows each of its names.
func (t detailedTable) couldSelect(sql string) bool {
	if !t.guard.HidesAnything() {
		return true
	}
	parsed, err := guard.Read(t.guard.Catalog.Dialect, "SELECT ("+sql+") FROM "+t.QuotedName)
	if err != nil {
		return false
	}
	verdict, err := t.guard.Judge(guard.Request{Parsed: parsed, Unbound: true})
	return err == nil && verdict.UnknownColumn == ""
}

// namesOnlyShownColumns reports whether the caller sees in full each column that a text names.
func (t detailedTable) namesOnlyShownColumns(sql string) bool {
	dialect := t.guard.Catalog.Dialect
	names := dialect.Identifiers(sql)
	for _, name := range names {
		if strings.EqualFold(name, t.Name.Table) && t.HidesColumns { // which stands for its whole row
			return false
		}
	}
	for i, c := range t.Columns {
		if !t.showsInFull(i) && catalog.HasName(names, c.Name) {
			return false
		}
	}
	// The values that a filter's column is held to are those of other callers' rows.
	return !slices.ContainsFunc(t.Filters, func(f *bind.Filter) bool {
		return slices.ContainsFunc(dialect.Identifiers(f.Text), func(name string) bool { return t.Column(name) != nil && catalog.HasName(names, name) })
	})
}

func (t detailedTable) showsInFull(column int) bool {
	return t.Visibility(column) == policy.Visible && len(t.Shown[column].HiddenKeys) == 0
}

// notShown stands for a default that the column has, and whose text is withheld or was not read.
const notShown = "(not shown)"

// defaultOf returns the default of the i-th column, or "" if it has none.
func (t detailedTable) defaultOf(i int) string {
	c := t.Columns[i]
	text := c.Default
	if t.details != nil && t.details.Defaults[c.Name] != "" {
		text = t.details.Defaults[c.Name]
	}
	switch {
	case c.Generated || c.Computed() || text == Counter:
		return Counter
	case text == "":
		return ""
	case text == UnreadDefault || !t.namesOnlyShownColumns(t.guard.Catalog.Dialect.Quote(c.Name)+" = "+text):
		return notShown
	case isExpression(text) && !t.couldSelect(text):
		return notShown
	}
	return text
}

// isExpression reports whether a default has a call or a cast. Any other may be no SQL, since MySQL gives a string without its quotes.
func isExpression(text string) bool {
	return strings.Contains(text, "(") || strings.Contains(text, "::")
}

// UnreadDefault is the catalog's text for a default that only Details has.
const UnreadDefault = "…"

func (t detailedTable) checks() []string {
	if t.details == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.details.Checks), func(check string) bool { return !t.mayShow(check) })
}

func (t detailedTable) conditionOf(index catalog.Index) string {
	if t.details == nil || !index.Partial || !t.mayShow(t.details.Conditions[index.Name]) {
		return ""
	}
	return t.details.Conditions[index.Name]
}

// smallestEstimate is where a table's size starts to matter for how it is queried.
const smallestEstimate = 1000

// approximateRows is 0 unless the caller sees all of a large table. An estimate from the pages depends on hidden columns too.
func (t detailedTable) approximateRows() int64 {
	restricted := t.Restricted() || t.RowSecurity
	if t.details == nil || t.details.Rows < smallestEstimate || restricted {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(t.details.Rows), 'e', 1, 64), 64)
	return int64(rounded)
}
