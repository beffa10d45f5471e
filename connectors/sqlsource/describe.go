package sqlsource

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

var (
	nameParam  = connectors.Param{Name: "name", Type: connectors.String}
	namesParam = connectors.Param{Name: "names", Type: connectors.Array, Items: connectors.String, Description: "Several, in place of name."}
)

const (
	maxDescribed = 20
	// Beyond fullReferences, a table's referrers are only named, up to namedAtMost. So are its children.
	fullReferences = 6
	namedAtMost    = 30
	maxShownText   = 500
)

func (s *session) describeTable(ctx context.Context, call *connectors.Call) error {
	names := slices.Concat(call.Args.Scalars(nameParam.Name), call.Args.Scalars(namesParam.Name))
	if len(names) == 0 || len(names) > maxDescribed || names[0].Text == "" {
		return connectors.Errorf(connectors.InvalidArgument, `The argument "name" is required, or else "names" with up to %d tables.`, maxDescribed)
	}
	snap, g, err := s.currentGuard(ctx)
	if err != nil {
		return err
	}
	tables := make([]*bind.Table, len(names))
	var found []*bind.Table
	for i, name := range names {
		if tables[i] = findVisible(g, name.Text); tables[i] != nil {
			found = append(found, tables[i])
			call.Record.Tables = append(call.Record.Tables, tables[i].Name.String())
		}
	}
	if found == nil {
		return noSuchTable(g, names[0].Text)
	}
	details := s.detailsOf(ctx, snap, found)
	describe := func(b *bind.Table, reserve int) {
		description{detailedTable{b, g, details[b.Table]}, call.Out, s.grant.Scopes, reserve}.write()
	}
	if call.Args.JSON(namesParam.Name) == nil {
		describe(tables[0], 0)
		return nil
	}

	w := call.Out
	const tail = 200
	w.Raw(`{"tables":[`)
	n := w.Items(len(tables), tail, func(i int) {
		switch {
		case tables[i] == nil:
			w.Raw(`{"name":`)
			w.Name(fmt.Sprintf("%.200s", names[i].Text))
			w.Raw(`,"error":`)
			w.Name(noSuchTable(g, names[i].Text).Message)
			w.Byte('}')
		case i == 0:
			describe(tables[i], tail)
		default: // whole, or not at all
			describe(tables[i], unbounded)
		}
	})
	w.Raw(fmt.Sprintf(`],"truncated":%t`, n < len(tables)))
	if n < len(tables) {
		w.Raw(fmt.Sprintf(`,"notice":"Only the first %d fit. Ask for the others in another call."`, n))
	}
	w.Byte('}')
	return nil
}

func noSuchTable(g *guard.Guard, name string) *connectors.Error {
	return connectors.Errorf(connectors.NotFound, "There is no table %.200q that you may use.%s", name, g.SuggestTables(name))
}

// unbounded, as the bytes to reserve, lets a part outgrow the reply. Its caller then drops it whole.
const unbounded = -1 << 30

// A description writes one table, and leaves reserve bytes of the reply free.
type description struct {
	detailedTable
	w       *connectors.Writer
	scopes  schema.Scopes
	reserve int
}

func (d description) write() {
	const closing = len(`],"truncated":true}`) + 12
	d.writeHeading()
	shown := shownColumns(d.Table)
	d.w.Raw(`,"columns":[`)
	complete := len(shown) == d.w.Items(len(shown), d.reserve+closing, func(i int) { d.writeColumn(shown[i]) })
	d.w.Byte(']')
	for _, part := range []func(){
		func() { d.writeKeys("foreignKeys", visibleKeys(d.guard, d.Keys)) },
		d.writeIndexes,
		func() { writeList(d.w, "checks", d.checks(), d.writeSQL) },
		d.writeReferrers,
		func() { d.writeNames("children", childrenOf(d.guard, d.Table)) },
	} {
		start := d.w.Position()
		part()
		if d.w.Room() < d.reserve+closing {
			d.w.Rewind(start)
			complete = false
		}
	}
	if !complete {
		d.w.Raw(`,"truncated":true`)
	}
	d.w.Byte('}')
}

func (d description) writeHeading() {
	writeName(d.w, d.Table.Table)
	if d.View {
		d.w.Raw(`,"kind":"view"`)
	} else {
		d.w.Raw(`,"kind":"table"`)
	}
	writeComment(d.w, d.Comment)
	access := d.Access
	if !d.scopes.Has(schema.TablesWrite) {
		access = policy.Read
	}
	d.w.Raw(`,"access":"` + access.String() + `"`)
	if len(d.Filters) > 0 {
		d.w.Raw(`,"rowFiltered":true`)
	}
	if rows := d.approximateRows(); rows > 0 {
		d.w.Raw(`,"approximateRows":`)
		d.w.Int(rows)
	}
}

func (d description) writeColumn(i int) {
	c := d.Shown[i]
	openColumn(d.w, d.guard, d.Table, i)
	if c.Visibility == policy.Masked {
		if form := c.Mask.Form(); form != 0 {
			d.w.Raw(`,"mask":"` + form.String() + `"`)
		}
		if c.Mask.Has(policy.Lookup) {
			d.w.Raw(`,"lookup":true`)
		}
	}
	if len(c.HiddenKeys) > 0 {
		d.w.Raw(`,"hiddenKeys":true`)
	}
	if text := d.defaultOf(i); text != "" {
		d.w.Raw(`,"default":`)
		d.writeSQL(text)
	}
	writeComment(d.w, c.Comment)
	if showsLabels(d.Table, i) {
		writeList(d.w, "enum", c.Enum, d.w.String)
	}
	d.w.Byte('}')
}

// writeSQL redacts before it shortens, so that no part of a match is left.
func (d description) writeSQL(text string) {
	redacted := string(d.w.Redacted([]byte(text)))
	if short := fmt.Sprintf("%.*s", maxShownText, redacted); short != redacted {
		redacted = short + "…"
	}
	d.w.Name(redacted)
}

func (d description) writeKeys(member string, keys []*catalog.ForeignKey) {
	writeList(d.w, member, keys, func(key *catalog.ForeignKey) {
		d.w.Raw(`{"table":`)
		d.w.Name(d.guard.Catalog.ShortName(key.Table))
		writeList(d.w, "columns", key.Columns, d.w.Name)
		d.w.Raw(`,"references":`)
		d.w.Name(d.guard.Catalog.ShortName(key.Target))
		writeList(d.w, "referencedColumns", key.TargetColumns, d.w.Name)
		d.w.Byte('}')
	})
}

func (d description) writeReferrers() {
	keys := visibleKeys(d.guard, d.ReferencedBy())
	full := min(len(keys), fullReferences)
	d.writeKeys("referencedBy", keys[:full])
	var others []*catalog.Table
	seen := map[*catalog.Table]bool{}
	for _, key := range keys[full:] {
		if !seen[key.Table] {
			seen[key.Table], others = true, append(others, key.Table)
		}
	}
	d.writeNames("alsoReferencedBy", others)
}

func (d description) writeNames(member string, tables []*catalog.Table) {
	var names []string
	for _, t := range tables[:min(len(tables), namedAtMost)] {
		names = append(names, d.guard.Catalog.ShortName(t))
	}
	if more := len(tables) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("(and %d more)", more))
	}
	writeList(d.w, member, names, d.w.Name)
}

// expressionKey stands for a key of an index that is no column.
const expressionKey = "(expression)"

func (d description) writeIndexes() {
	writeList(d.w, "indexes", shownIndexes(d.Table), func(index catalog.Index) {
		d.w.Raw(`{"name":`)
		d.w.Name(index.Name)
		writeList(d.w, "columns", index.Columns, func(name string) {
			if name == "" {
				name = expressionKey
			}
			d.w.Name(name)
		})
		d.w.Raw(`,"unique":`)
		d.w.Bool(index.Unique)
		if index.Partial {
			d.w.Raw(`,"partial":true`)
		}
		if condition := d.conditionOf(index); condition != "" {
			d.w.Raw(`,"where":`)
			d.writeSQL(condition)
		}
		d.w.Byte('}')
	})
}
