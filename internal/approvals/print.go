// Package approvals prints requests for approval on a terminal.
package approvals

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/gateway/approval"
)

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// PrintList writes a line for each request.
func PrintList(w io.Writer, requests []approval.Summary) error {
	if len(requests) == 0 {
		_, err := fmt.Fprintln(w, "No request is waiting.")
		return err
	}
	table := newTable(w)
	fmt.Fprintln(table, "ID\tFROM\tTOOL\tROWS\tEXPIRES")
	for _, r := range requests {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", r.ID, r.Asker(), r.Tool, r.Rows, moment(r.Expires))
	}
	return table.Flush()
}

// Print writes all of a request.
func Print(w io.Writer, d *approval.Details) error {
	table := newTable(w)
	fmt.Fprintf(table, "Request\t%s\nStatus\t%s\n", d.ID, d.Status)
	if d.Approver != "" {
		fmt.Fprintf(table, "Decided by\t%s\n", strings.TrimSpace(d.Approver+" "+d.ApproverSubject))
	}
	if d.Reason != "" {
		fmt.Fprintf(table, "Reason\t%s\n", d.Reason)
	}
	fmt.Fprintf(table, "From\t%s\nTool\t%s\nRows\t%d, and %s\nExpires\t%s\n", d.Asker(), d.Tool, d.Rows, d.Limit, moment(d.Expires))
	for _, change := range d.Changes {
		fmt.Fprintf(table, "\n%s %s: %d\n", strings.ToUpper(change.Verb), change.Table, change.Affected)
		// Each line of the caller's text is marked, so that it cannot pass for ours.
		for line := range strings.Lines(change.Statement) {
			fmt.Fprintf(table, "  | %s\n", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		}
		for _, value := range change.Values {
			fmt.Fprintf(table, "  %s = %s\n", value.Name, value.Text)
		}
		printRows(table, change)
		printNotes(table, change)
	}
	return table.Flush()
}

// printRows marks a row as it was with -, and as it will be with +.
func printRows(table io.Writer, change connectors.Change) {
	if len(change.Rows) == 0 {
		return
	}
	fmt.Fprintf(table, "\n    %s\n", strings.Join(change.Columns, "\t"))
	for _, row := range change.Rows {
		if row.Before != nil {
			fmt.Fprintf(table, "  - %s\n", strings.Join(row.Before, "\t"))
		}
		if row.After != nil {
			after := slices.Clone(row.After)
			for _, i := range row.Veiled {
				after[i] += " (changed)"
			}
			fmt.Fprintf(table, "  + %s\n", strings.Join(after, "\t"))
		}
	}
}

func printNotes(w io.Writer, change connectors.Change) {
	if change.Omitted > 0 {
		fmt.Fprintf(w, "  %d more rows are too much to show. An approval covers them too.\n", change.Omitted)
	}
	if change.Indirect > 0 {
		fmt.Fprintf(w, "  Cascades and triggers change %d more rows, which are not shown.\n", change.Indirect)
	}
	if len(change.Unsettled) > 0 {
		fmt.Fprintf(w, "  Worked out anew when it commits, so not exactly as shown: %s.\n", strings.Join(change.Unsettled, ", "))
	}
}
