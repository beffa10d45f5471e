package bind

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// A Gate is a table that is looked up to decide which rows of another one show.
type Gate struct {
	Table   *catalog.Table // nil: any
	Columns []string       // those that are read; nil: any
	// Compared holds those of Columns of which equal values, such as a and A, are treated alike.
	Compared []string
	// Key is set if its rows count only through this foreign key, so that a new one opens only rows that had no parent.
	Key *catalog.ForeignKey
	// Admits says that its rows only ever let others by, so none is opened by their deletion.
	Admits bool
	// InCall says that a function makes the lookup, so Table is nil.
	InCall bool
	// SeesOwnWrites says that the function may see the changes of the statement that calls it, even where a subquery would not.
	SeesOwnWrites bool
	// Either is the OR that the whole filter is, and Arm the part of it that has this lookup. Both may be nil.
	Either, Arm *syntax.Expr
}

// MayMeet reports whether what one gate finds could decide which rows of another are looked at.
func (g Gate) MayMeet(other Gate) bool {
	return g.Either == nil || g.Either != other.Either || g.Arm == other.Arm
}

// Gates returns all that decides which rows a table shows: through its filters, the database's row security, or as a listed view.
func (g *Binder) Gates(b *Table) []Gate {
	gates := b.directGates()
	for _, t := range g.WithSources(nil, b.Table) {
		// Whoever lists a view of unknown reach, such as a virtual table, answers for it.
		if t.RowSecurity || (t == b.Table && b.Opened && !g.reader.Reach(t).Opaque) {
			gates = append(gates, g.reader.Reach(t).Gates...)
		}
	}
	return g.withThoseBehind(gates)
}

// LiveGates returns those of Gates that may see a statement's changes while it runs.
func (g *Binder) LiveGates(b *Table) []Gate {
	return slices.DeleteFunc(g.Gates(b), func(gate Gate) bool { return g.Catalog.Dialect.ReadsOneSnapshot && !gate.SeesOwnWrites })
}

// FilterGates returns those of Gates that the table's row filters lead to.
func (g *Binder) FilterGates(b *Table) []Gate { return g.withThoseBehind(b.directGates()) }

func (b *Table) directGates() (gates []Gate) {
	for _, f := range b.Filters {
		gates = append(gates, f.Gates...)
	}
	return gates
}

// withThoseBehind follows gates through views and row security.
func (g *Binder) withThoseBehind(gates []Gate) []Gate {
	type use struct {
		table  *catalog.Table
		admits bool
	}
	followed := map[use]bool{}
	for i := 0; i < len(gates); i++ {
		t, admits := gates[i].Table, gates[i].Admits
		if t == nil || followed[use{t, admits}] {
			continue
		}
		followed[use{t, admits}] = true
		if t.View || t.RowSecurity {
			gates = append(gates, Behind(gates[i], g.reader.Reach(t).Gates)...)
		}
	}
	return gates
}

// Behind returns the gates of a table that is itself a gate.
func Behind(outer Gate, inner []Gate) []Gate {
	gates := slices.Clone(inner)
	for i := range gates {
		gates[i].Admits = gates[i].Admits && outer.Admits
		gates[i].Either, gates[i].Arm = outer.Either, outer.Arm
	}
	return gates
}
