// Package scan finds secrets and personal data in a source, by names, types and a small sample of values.
// No value leaves it: a finding holds only names.
//
// A table becomes a tree of fields (field.go), which a sample fills with values (sample.go).
// Each field is then judged as a secret (secrets.go), and else as personal data (personal.go).
package scan

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Options bound a scan.
type Options struct {
	// Budget is the time for sampling one source. The tables that are left then are judged by names and types alone.
	Budget time.Duration
	// CallAPIs allows GET requests, to the operations that need no parameter.
	CallAPIs bool
}

// A Finding is a column, a field or a JSON key that seems to hold a secret or personal data.
type Finding struct {
	Table policy.Name
	// Path is the column and the keys below it, or the parts of a document's field.
	Path     []string
	Category *Category
	Evidence Evidence
	// Mask is what a rule should still show. It is nil if the rule should deny.
	Mask []string

	inDocument bool
}

// Evidence is what gave a field away.
type Evidence string

const (
	ByName    Evidence = "its name"
	ByContext Evidence = "its name and where it stands"
	ByType    Evidence = "its type"
	ByValues  Evidence = "its values"
)

// IsKey reports whether the finding is a key inside the JSON value of a SQL column.
func (f Finding) IsKey() bool { return !f.inDocument && len(f.Path) > 1 }

// Field spells the finding as a policy does, without its table: email, card.number or settings->secret.
func (f Finding) Field() string {
	if f.IsKey() {
		return f.Path[0] + "->" + f.Path[len(f.Path)-1]
	}
	return strings.Join(f.Path, ".")
}

// Name spells the finding as a policy does.
func (f Finding) Name() string { return f.Table.String() + "." + f.Field() }

// Why says what the finding seems to be, and how that is known.
func (f Finding) Why() string { return f.Category.Name + ", by " + string(f.Evidence) }

// A Result is all that was found in what a source's own policy shows, whoever can read it.
type Result struct {
	Source   *schema.Source
	Findings []Finding
	Tables   int
	// Unsampled are the tables whose values could not be read, or not in time.
	Unsampled []policy.Name
}

// Source scans one source.
func Source(ctx context.Context, in *inspect.Inspector, config *schema.Resolved, source *schema.Source, options Options) (*Result, error) {
	seen, err := in.Inspect(ctx, source.Grant)
	if err != nil {
		return nil, err
	}
	hidden := func(r connectors.Resource) bool { return r.Access == policy.None }
	resources := slices.DeleteFunc(slices.Clone(seen.Resources), hidden)

	result := &Result{Source: source, Tables: len(resources)}
	found := make([][]Finding, len(resources))
	sampled := make([]bool, len(resources))
	newSampler(in.Connector(source), config, source, options).each(ctx, resources, func(i int, rows []any, ok bool) {
		found[i], sampled[i] = judgeTable(resources[i], rows, !source.Kind.SQL()), ok
	})
	for i, r := range resources {
		result.Findings = append(result.Findings, found[i]...)
		if !sampled[i] {
			result.Unsampled = append(result.Unsampled, r.Name)
		}
	}
	return result, ctx.Err()
}

// judgeTable returns the findings in one table, given some of its rows as JSON objects.
func judgeTable(r connectors.Resource, rows []any, documents bool) (findings []Finding) {
	root := newTable(r, documents)
	for _, row := range rows {
		root.add(row)
	}
	for _, column := range root.children {
		for _, v := range column.judge() {
			f := Finding{Table: r.Name, Path: v.field.path(), Category: v.category, Evidence: v.evidence, inDocument: documents}
			if !f.IsKey() { // a key can only be removed
				f.Mask = v.category.maskFor(v.field.class)
			}
			// One rule covers a key at every depth. It counts as a secret if it is one anywhere.
			same := slices.IndexFunc(findings, func(other Finding) bool { return strings.EqualFold(other.Field(), f.Field()) })
			if same < 0 {
				findings = append(findings, f)
			} else if f.Category.Secret {
				findings[same] = f
			}
		}
	}
	return findings
}
