package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

const absent = "absent"

// A resourceDiff compares what one caller sees of two schemas.
type resourceDiff struct {
	before  *connectors.Inspection // nil if it did not have the source
	changes review.Changes
}

func (d *resourceDiff) compare(after *connectors.Inspection) review.Changes {
	old := map[string]*connectors.Resource{}
	if d.before != nil {
		for r := range d.before.All() {
			old[r.Name.String()] = r
		}
	}
	for now := range after.All() {
		d.resource(old[now.Name.String()], now)
		delete(old, now.Name.String())
	}
	if d.before == nil {
		return d.changes
	}
	for r := range d.before.All() {
		if old[r.Name.String()] != nil && r.Access > policy.None {
			d.add(review.Narrowed, r.Kind, inspect.ShortName(r.Name), r.Access.String(), absent)
		}
	}
	return d.changes
}

func (d *resourceDiff) add(direction review.Direction, part, name, old, now string) *review.Change {
	d.changes = append(d.changes, review.Change{Direction: direction, Part: part, Name: name, Old: old, New: now})
	return &d.changes[len(d.changes)-1]
}

func (d *resourceDiff) resource(old, now *connectors.Resource) {
	name := inspect.ShortName(now.Name)
	was := absent
	if old != nil {
		was = old.Access.String()
	} else {
		old = new(connectors.Resource)
	}
	switch {
	case now.Access < old.Access:
		d.add(review.Narrowed, now.Kind, name, was, now.Access.String()).Note = now.Reason
	case now.Access > old.Access:
		change := d.add(review.Widened, now.Kind, name, was, now.Access.String())
		change.Gain, change.At = now.Access.String(), now.Why.Origin.String()
		if now.Kind == "operation" {
			change.Gain = "call"
		}
		if old.Access == policy.None {
			change.Note = shownColumns(now)
		}
	}
	if old.Access == policy.None || now.Access == policy.None {
		return
	}
	d.columns(name, old, now)
	d.filters(name, old, now)
	switch {
	case squeezed(old.Definition) == squeezed(now.Definition):
	case now.Kind == "operation":
		d.add(review.Widened, now.Kind, name, old.Definition, now.Definition)
	case now.Opened:
		d.add(review.Widened, now.Kind, name, "one definition", "another").Note = "it is listed by name, and reads restricted data"
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func shownColumns(r *connectors.Resource) string {
	const most = 20
	var names []string
	for _, field := range r.Fields {
		if field.Visibility == policy.Visible {
			names = append(names, field.Name)
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	if len(names) == 0 {
		return ""
	}
	return "it shows " + strings.Join(names, ", ")
}

func (d *resourceDiff) columns(table string, old, now *connectors.Resource) {
	before := make(map[string]connectors.Field, len(old.Fields))
	for _, field := range old.Fields {
		before[field.Name] = field
	}
	for _, field := range now.Fields {
		was, existed := before[field.Name]
		delete(before, field.Name)
		showed := absent
		if existed {
			showed = was.Shows()
		}
		switch name := table + "." + field.Name; {
		case !field.Within(was.ColumnRule):
			change := d.add(review.Widened, "column", name, showed, field.Shows())
			change.Gain = "read"
			if field.Visibility == policy.Masked {
				change.Gain = "read, under a mask,"
			}
		case !was.Within(field.ColumnRule):
			d.add(review.Narrowed, "column", name, showed, field.Shows())
		case field.Visibility > policy.Denied && len(was.HiddenKeys) > 0 && len(field.HiddenKeys) == 0 && was.Type != field.Type:
			d.add(review.Widened, "column", name, was.Type, field.Type).Note = "its JSON keys are no longer removed"
		}
	}
	for _, field := range old.Fields {
		if _, gone := before[field.Name]; gone && field.Visibility > policy.Denied {
			d.add(review.Narrowed, "column", table+"."+field.Name, field.Shows(), absent)
		}
	}
}

// filters finds those that a table has lost, as a partition does when it is detached.
func (d *resourceDiff) filters(table string, old, now *connectors.Resource) {
	for _, text := range old.Filters {
		if !slices.Contains(now.Filters, text) {
			d.add(review.Widened, "filter", table, text, absent)
		}
	}
}
