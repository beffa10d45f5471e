package splice

import (
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

var errFused = syntax.Refusal("The policy cannot be applied to this statement, since some of its signs or words would run together. " +
	"Put spaces between them, and between two minus signs.")

// checkSeams refuses a text whose pieces have fused at one of these offsets: into one token, or into a comment,
// which could hide a quote and so turn the caller's strings into SQL. No piece holds a comment but the dialect's hint.
func checkSeams(d *syntax.Dialect, sql string, seams []int) {
	text, err := d.Tokenize(sql)
	if err != nil {
		syntax.Abort(errFused)
	}
	isStray := func(comment string) bool { return comment != strings.TrimSpace(d.Unjoined) }
	isInsideToken := func(seam int) bool {
		before := text.Index(seam) - 1
		return before >= 0 && text.Tokens[before].End > seam
	}
	if slices.ContainsFunc(text.Comments, isStray) || slices.ContainsFunc(seams, isInsideToken) {
		syntax.Abort(errFused)
	}
}
