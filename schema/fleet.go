package schema

import (
	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// A fleet reads a checked config into typed data: the settings, the sources, and then the roles and agents
// that narrow them. It checks what the parts say of each other. Nothing in a Resolved points back to it.
type fleet struct {
	*problem.Report
	options  Options
	root     *tree.Node
	resolved *Resolved
	defaults *tree.Node // of a policy
	sources  map[string]*Source

	meets            *meets
	sourceGrants     []*narrowed
	guardrailHolders map[string]int                             // see policy.Layer.Holders
	attributes       map[*policy.Layer]map[string]policy.Origin // see attributesOf
}

func newFleet(root *tree.Node, resolved *Resolved, options Options, report *problem.Report) *fleet {
	return &fleet{
		Report: report, options: options, root: root, resolved: resolved,
		defaults: configLanguage().Constant("#PolicyDefaults"), sources: map[string]*Source{},
		meets: newMeets(), guardrailHolders: map[string]int{}, attributes: map[*policy.Layer]map[string]policy.Origin{},
	}
}

func (f *fleet) resolve() {
	f.readSettings()
	f.checkSlips()
	f.resolveSources()
	f.resolveCallers()
	if !f.options.SkipTests {
		f.readTests()
	}
}
