package schema

import (
	"fmt"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// bounds is a policy lowered to a CUE constraint. Each entry is the field `part: name: <=limit`,
// and a key that is absent is unbounded. So narrowing is `&`, and nothing else merges policies.
type bounds map[key]*bound

type key struct {
	part part
	name string
}

type part uint8

const (
	tablePart   part = iota // none 0, read 1, write 2
	columnPart              // denied 0, masked 1
	settingPart             // defaultAccess, caps and rates
	scopePart               // withheld 0, held 1; likewise the rest
	functionPart
	queryPart
	exemptionPart
)

// A bound is an upper limit, and the rule that set it.
type bound struct {
	limit    int64
	written  string // the rule's key, in the author's spelling
	origin   Origin
	layer    *Layer
	optional bool // see ColumnRule.Optional
}

// A lattice meets bounds by unifying them in CUE.
type lattice struct {
	cue *cue.Context
	// known holds what CUE made of each pair of limits. A fleet repeats a few pairs over
	// many keys, and only the first key that has a pair needs to be unified.
	known map[[2]int64]int64
}

func newLattice(ctx *cue.Context) *lattice { return &lattice{ctx, map[[2]int64]int64{}} }

// meet returns the keys of inner on which outer & inner is outer's bound. On inner's other keys it is
// inner's, and on all the rest outer's; so the cost follows the keys of inner.
func (l *lattice) meet(outer func(key) (*bound, bool), inner bounds) bounds {
	met := bounds{}
	fresh := map[[2]int64]key{}
	for k, b := range inner {
		if a, ok := outer(k); ok {
			met[k] = a
			if _, ok := l.known[[2]int64{a.limit, b.limit}]; !ok {
				fresh[[2]int64{a.limit, b.limit}] = k
			}
		}
	}
	if len(fresh) > 0 {
		l.unify(fresh)
	}
	for k, a := range met {
		if l.known[[2]int64{a.limit, inner[k].limit}] != a.limit {
			delete(met, k)
		}
	}
	return met
}

func (l *lattice) unify(pairs map[[2]int64]key) {
	var sides [2]ast.StructLit
	for pair, k := range pairs {
		for side, limit := range pair {
			atMost := &ast.UnaryExpr{Op: token.LEQ, X: ast.NewLit(token.INT, strconv.FormatInt(limit, 10))}
			sides[side].Elts = append(sides[side].Elts, &ast.Field{Label: ast.NewString(k.label()), Value: atMost})
		}
	}
	met := l.cue.BuildExpr(&sides[0]).Unify(l.cue.BuildExpr(&sides[1]))
	for pair, k := range pairs {
		op, operands := met.LookupPath(cue.MakePath(cue.Str(k.label()))).Eval().Expr()
		limit, err := operands[0].Int64()
		if op != cue.LessThanEqualOp || err != nil {
			panic(fmt.Sprintf("schema: the meet of the bounds %v is not a bound: %v", pair, met))
		}
		l.known[pair] = limit
	}
}

func (k key) label() string { return fmt.Sprintf("%d %+q", k.part, k.name) }

func (bs bounds) lookup(k key) (*bound, bool) {
	b, ok := bs[k]
	return b, ok
}

// narrow replaces bs by bs & other.
func (l *lattice) narrow(bs, other bounds) {
	met := l.meet(bs.lookup, other)
	for k, b := range other {
		if lower, ok := met[k]; ok {
			b = lower
		}
		bs[k] = b
	}
}

// bind adds one bound to bs.
func (l *lattice) bind(bs bounds, k key, b *bound) {
	if _, ok := bs[k]; ok {
		l.narrow(bs, bounds{k: b})
	} else {
		bs[k] = b
	}
}

// under returns outer & layer. A nil outer is the policy that bounds nothing.
func (l *lattice) under(outer *Policy, layer *Layer) *Policy {
	p := &Policy{outer: outer, met: l.meet(outer.lookup, layer.bounds)}
	if outer != nil {
		p.Layers = append(p.Layers, outer.Layers...)
	}
	p.Layers = append(p.Layers, layer)
	p.readSettings()
	return p
}

// lookup reads one key of the meet.
func (p *Policy) lookup(k key) (*bound, bool) {
	for ; p != nil; p = p.outer {
		if b, ok := p.met[k]; ok {
			return b, true
		}
		if b, ok := p.Layers[len(p.Layers)-1].bounds[k]; ok {
			return b, true
		}
	}
	return nil, false
}
