package language

import (
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/secret"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// Check replaces a config's secret references, asks CUE whether it is valid, and fills in its defaults.
// What is at fault is reported and marked invalid, so that the rest can still be read.
func (l *Language) Check(root *tree.Node, references *References, report *problem.Report) {
	references.report, references.Written = report, map[string]secret.Secret{}
	references.replaceAll(root, l.config, false)

	l.mu.Lock()
	defer l.mu.Unlock()
	var verdict error
	if !report.Failed() {
		if verdict = l.judge(root); verdict == nil {
			return
		}
	}
	// CUE stops at the first fault of a source, and speaks of disjunctions. The outline finds them all, in plain words.
	newWording(l.definition().Context(), report).check(root, l.config)
	if !report.Failed() {
		reportVerdict(root, verdict, report)
	}
}
