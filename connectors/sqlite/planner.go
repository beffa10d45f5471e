package sqlite

import (
	"os"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

const (
	// smallFile is the size up to which no plan is much worse than another.
	smallFile = 4 << 20
	// sizeLasts is how long a file's size is relied on.
	sizeLasts = time.Second
)

// planner says whether plans may depend on bound values. By default SQLite plans a statement anew whenever
// a value could bring a partial index, a LIKE prefix or its samples into play.
type planner struct {
	ignoresValues bool
	small         bool
	measured      time.Time
}

// choosePlanner comes before each use of a statement, since a change of the setting has all of them compiled again.
func (c *conn) choosePlanner(s *sqlsource.Statement) error {
	p := &c.planner
	if time.Since(p.measured) > sizeLasts {
		file, err := os.Stat(c.source.URL.Reveal())
		p.small, p.measured = err == nil && file.Size() <= smallFile, time.Now()
	}
	// The plan that was found to avoid the hidden indexes must be the one that runs.
	ignoresValues := p.small || len(s.HiddenIndexes) > 0
	if ignoresValues == p.ignoresValues {
		return nil
	}
	if _, err := c.db.Config(sqlite3.DBCONFIG_ENABLE_QPSG, ignoresValues); err != nil {
		return err
	}
	p.ignoresValues = ignoresValues
	return nil
}
