package sqlsource

import (
	"fmt"
	"net"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// neededTables returns the tables that the policy opens, and for reading, the others that its filters look up.
func neededTables(g *guard.Guard) []*bind.Table {
	needed := slices.Clone(g.Visible())
	listed := map[*catalog.Table]bool{}
	for _, b := range needed {
		listed[b.Table] = true
	}
	for _, b := range g.Visible() {
		for _, f := range b.Filters {
			for _, gate := range f.Gates {
				if gate.Table != nil && !listed[gate.Table] {
					listed[gate.Table] = true
					needed = append(needed, &bind.Table{Table: gate.Table, Access: policy.Read})
				}
			}
		}
	}
	return needed
}

// TableGrants returns the statements that give an account just what the policy needs.
func TableGrants(f *syntax.Dialect, tables []*bind.Table, account string) []string {
	var statements []string
	for _, b := range tables {
		privileges := "SELECT"
		if b.Access == policy.Write {
			privileges = "SELECT, INSERT, UPDATE, DELETE"
		}
		if b.View && f.SchemasAreDatabases { // without its definition, a view stays hidden
			privileges += ", SHOW VIEW"
		}
		statements = append(statements, "GRANT "+privileges+" ON "+f.Quote(b.Name.Schema)+"."+f.Quote(b.Name.Table)+" TO "+account+";")
	}
	return statements
}

// UnusableWrites reports a policy that grants writes on a database that takes none, for the reason given.
func UnusableWrites(tables []*bind.Table, reason string) []connectors.Finding {
	i := slices.IndexFunc(tables, func(b *bind.Table) bool { return b.Access == policy.Write })
	if i < 0 {
		return nil
	}
	return []connectors.Finding{{
		Message: fmt.Sprintf("the policy grants writes, as to %s, but %s", tables[i].Name, reason),
		Fix:     "Connect to the primary as an account that may write, or set those tables to read.",
	}}
}

// IsLocal reports whether a server is on this machine, where an all-powerful account is usual.
func IsLocal(server net.Addr) bool {
	tcp, ok := server.(*net.TCPAddr)
	return server.Network() == "unix" || (ok && tcp.IP.IsLoopback())
}
