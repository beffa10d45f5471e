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
		if verdict = l.judge(root, "#Config"); verdict == nil {
			return
		}
	}
	// CUE stops at the first fault of a source, and speaks of disjunctions. The outline finds them all, in plain words.
	newWording(l.cue, report).check(root, l.config)
	if report.Failed() {
		return
	}
	l.rejudgeParts(root, l.config, report)
	if !report.Failed() {
		reportVerdict(root, verdict, report)
	}
}

// rejudgeParts holds each source, agent and so on to its own definition. Within a disjunction, CUE may not name the real fault.
func (l *Language) rejudgeParts(n *tree.Node, s *Shape, report *problem.Report) {
	for _, kid := range n.Kids {
		below := s.shapeOfKid(kid)
		if below == nil || report.Full() {
			continue
		}
		chosen := below.objectOf(kid)
		if chosen == nil || chosen.definition == "" || kid.Kind != tree.ObjectNode {
			l.rejudgeParts(kid, below, report)
		} else if verdict := l.judge(kid, chosen.definition); verdict != nil {
			reportVerdict(kid, verdict, report)
		}
	}
}
