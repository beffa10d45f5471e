// Package policy is the effective policy as plain data, with every rule on it that no kind of source changes.
//
// A Policy is decoded from the meet that CUE takes in schema/internal/lattice/lattice.cue. It holds one
// bound for each key. What is left to do here is to find the keys that match a name.
package policy

import (
	"math"
	"slices"
	"sync"
	"time"
)

// Unbounded is the value of a cap that no layer sets.
const Unbounded = math.MaxInt

// Policy is the meet of a grant's layers: guardrails & source & role & agent. It never changes.
type Policy struct {
	// Layers holds what belongs to each layer, outermost first. The source's is always there.
	Layers []*Layer

	MaxRows           int
	StatementTimeout  time.Duration
	MaxWritesPerCall  int
	MaxWritesPerHour  int // rows for each caller; it may be 0, or Unbounded
	MaxApprovedWrites int // rows in one approved call; 0 means no approvals
	IdempotencyWindow time.Duration
	// Functions are the user-defined functions that may be called: lower case, bare or qualified.
	Functions []string

	rules  *index
	above  *Policy
	shared *Policy
}

// Rules holds one bound for each key. Keys are in lower case.
type Rules struct {
	// Tables is keyed by table, schema.table or a pattern. For an OpenAPI source it holds policy.operations.
	Tables map[string]TableRule
	// Columns is keyed by table.column, schema.table.column or *.column, where each part may be a pattern.
	// For documents the key is a collection, an operation or *, and then a field's path.
	Columns map[string]ColumnRule
	// JSONKeys is keyed as Columns is, followed by ->key.
	JSONKeys map[string]ColumnRule
	// Allowed, Verbs and Settable hold allowColumns and the two parts of writes, keyed as Tables is.
	Allowed, Verbs, Settable map[string]*SetRule
	// Functions is nil if nothing bounds them.
	Functions *SetRule
	Caps      map[string]CapRule
}

// The caps, by their keys.
const (
	MaxRows           = "maxRows"
	StatementTimeout  = "statementTimeoutMs"
	MaxWritesPerCall  = "maxWritesPerCall"
	MaxWritesPerHour  = "maxWritesPerHour"
	MaxApprovedWrites = "maxApprovedWrites"
	IdempotencyWindow = "idempotencyWindowMinutes"
)

// CapRule is one cap. A time is in nanoseconds.
type CapRule struct {
	Limit int64
	Reason
}

// Layer is one written policy by itself, with its defaults applied. Its default, its row filters and
// the views and functions that it lists mean something only beside its own restrictions, so they stay with it.
type Layer struct {
	Level Level
	Name  string // for messages: `source "shop"`
	// Documents is set on a source whose columns are paths into documents.
	Documents bool
	// EverySource marks the guardrails of all sources, whose rules may be meant for another one.
	EverySource bool
	// Holders counts, for each name that those guardrails write, in lower case, the sources that it bounds.
	Holders map[string]int

	Rules
	// Default is the access to a table that the layer does not list. Write means unbounded.
	Default       Access
	DefaultOrigin Origin
	// Filters maps a table key, or *, to filters that must all hold.
	Filters map[string][]Filter
	// Unfiltered holds the table keys that are exempt from this layer's * filter.
	Unfiltered map[string]bool
	// Databases holds the other MySQL databases in which the source's patterns open tables.
	Databases map[string]bool

	own     *index
	filters keyed[[]Filter]
	summary summary
	digest  func() []byte
}

// Level is a layer's place in the meet.
type Level uint8

const (
	Guardrails Level = iota
	SourceLevel
	RoleLevel
	AgentLevel
)

// New returns above & layer. met is the decoded meet on the keys that the layer names; on all others
// the policy is above's, which it shares. A nil above bounds nothing.
func New(above *Policy, layer *Layer, met Rules) *Policy {
	layer.own = newIndex(layer.Rules, nil, layer.Documents)
	layer.filters = newKeyed(layer.Filters, nil, isTablePattern)
	layer.summary = summarize(layer)
	layer.digest = sync.OnceValue(layer.takeDigest)

	p := &Policy{above: above}
	var outer *index
	if above != nil {
		outer = above.rules
		p.Layers = slices.Clone(above.Layers)
	}
	p.Layers = append(p.Layers, layer)
	p.rules = newIndex(met, outer, layer.Documents)

	p.MaxRows = int(p.limit(MaxRows))
	p.StatementTimeout = time.Duration(p.limit(StatementTimeout))
	p.MaxWritesPerCall = int(p.limit(MaxWritesPerCall))
	p.MaxWritesPerHour = int(p.limit(MaxWritesPerHour))
	p.MaxApprovedWrites = int(p.limit(MaxApprovedWrites))
	p.IdempotencyWindow = time.Duration(p.limit(IdempotencyWindow))
	if functions := p.rules.functions; functions != nil {
		p.Functions = functions.Names
	}
	return p
}

func (p *Policy) limit(key string) int64 {
	if rule, bounded := p.Cap(key); bounded {
		return rule.Limit
	}
	return Unbounded
}

// Cap returns the rule that decides a cap, if any does.
func (p *Policy) Cap(key string) (CapRule, bool) { return p.rules.caps.get(key) }

// Last returns the innermost layer.
func (p *Policy) Last() *Layer { return p.Layers[len(p.Layers)-1] }

// Source returns the source's layer.
func (p *Policy) Source() *Layer {
	return p.Layers[slices.IndexFunc(p.Layers, func(l *Layer) bool { return l.Level == SourceLevel })]
}

// Above returns the meet of the layers that stand above one of p's, or nil if none does.
func (p *Policy) Above(layer *Layer) *Policy {
	for p.Last() != layer {
		p = p.above
	}
	return p.above
}

// Shared returns one pointer for all policies that are written alike, so that they are bound to a catalog once.
// It names no role or agent, since each of them may be told what it says, and its lines are those of the first.
func (p *Policy) Shared() *Policy {
	if p.shared != nil {
		return p.shared
	}
	return p
}

// ShareWith sets what Shared returns. Only the loader calls it.
func (p *Policy) ShareWith(equal *Policy) { p.shared = equal }
