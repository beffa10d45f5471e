package language

import (
	"errors"
	"slices"
	"strings"

	"cuelang.org/go/cue/token"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/secret"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

// References replaces the secret references of one config, and notes what it replaced.
type References struct {
	secret.Reader
	// Widest gives a limit or a list of scopes whose reference is skipped the widest value that it could have.
	Widest bool

	// Written holds each value that has a reference, by its path.
	Written map[string]secret.Secret
	Assumed []Assumption

	report *problem.Report
}

// Assumption is a value whose reference was not read.
type Assumption struct {
	Keys    []string // the path to the value, or to the list that holds it
	Written secret.Secret
}

// replaceAll also marks the secrets, and respells a whole number such as 2e2 where the schema wants one.
func (r *References) replaceAll(n *tree.Node, s *Shape, literal bool) {
	for _, other := range n.Also {
		r.replaceAll(other, s, literal)
	}
	switch {
	case n.Invalid, s == nil:
	case n.Kind == tree.ObjectNode && len(s.objects) > 0:
		r.replaceFields(n, s, literal)
	case n.Kind >= tree.ObjectNode:
		for _, kid := range n.Kids {
			if len(s.entries) > 0 && secret.HasReference(kid.Key) {
				r.report.Reject(kid, "a secret reference cannot stand in a key; write the name itself")
			}
			kid.Secret = n.Secret
			if s.unknown || s.document {
				r.replaceAll(kid, anything, literal)
			} else {
				r.replaceAll(kid, s.shapeOfKid(kid), literal)
			}
		}
	case literal && secret.HasReference(n.Text):
		r.report.Reject(n, "a secret reference cannot stand in a policy or a test, which must read the same everywhere; "+
			"write the value itself, or in a row filter use :name and put the reference in the agent's attributes")
	default:
		if !literal {
			r.replace(n, s)
		}
		if n.Kind == tree.NumberNode && s.takes("int") {
			n.Text = tree.WholeNumber(n.Text)
		}
	}
}

var anything = &Shape{unknown: true}

func (r *References) replaceFields(n *tree.Node, s *Shape, literal bool) {
	name, tags := s.tag()
	if tag := n.Get(name); tag != nil && len(s.objects) > 1 {
		r.replace(tag, tags)
		if tag.Unknown {
			r.report.Errorf(tag, "this decides which keys apply, so give its reference a fallback, as in ${env:NAME:-%s}", tags.words()[0])
		}
	}
	if chosen := s.objectOf(n); chosen != nil {
		s = &Shape{objects: []*object{chosen}}
	}
	for _, kid := range n.Kids {
		below, attributes := s.Child(kid.Key)
		if below == nil && s.objects[0].open {
			below = anything
		}
		kid.Secret = attributes.Secret
		r.replaceAll(kid, below, literal || attributes.Literal)
	}
}

// replace reads the secrets that a value names. Where the shape takes no text, a secret is the number or boolean that it spells.
func (r *References) replace(n *tree.Node, s *Shape) {
	if n.Kind != tree.StringNode || n.Written != "" || (len(s.scalars) == 0 && !s.unknown) {
		return
	}
	if advice := secret.Miswritten(n.Text, exposureOf(n)); advice != "" {
		r.report.Reject(n, "%s", advice)
		return
	}
	if !secret.HasReference(n.Text) {
		return
	}
	n.Written = n.Text
	r.Written[n.Path()] = secret.New(n.Written)
	text, err := r.Expand(n.Text, n.File)
	takesText := s.unknown || s.takes("string")
	if r.Skip && (err == nil || !takesText) {
		if widened := r.assume(n, s); widened {
			return
		}
	}
	switch {
	case errors.Is(err, secret.ErrNotRead):
		// The reference itself stands in for text; anything else falls to its default.
		n.Unknown, n.Invalid = true, !takesText
	case err != nil:
		r.report.Reject(n, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	case takesText:
		n.Text = text
	default:
		n.Set(tree.ScalarOf(text))
	}
}

func exposureOf(n *tree.Node) secret.Exposure {
	if !n.Secret {
		return secret.Plain
	}
	section := n
	for section.Parent.Parent != nil {
		section = section.Parent
	}
	if section.Key == "transport" || section.Key == "security" {
		return secret.Guarding
	}
	return secret.Sent
}

// assume records a value that stands in for a secret, and reports whether it gave it its widest.
func (r *References) assume(n *tree.Node, s *Shape) bool {
	holder := n
	var keys []string
	for at := n; at.Parent != nil; at = at.Parent {
		keys = append(keys, at.Key)
		if at.Parent.Kind == tree.ListNode {
			holder, keys = at.Parent, nil
		}
	}
	slices.Reverse(keys)
	r.Assumed = append(r.Assumed, Assumption{keys, secret.New(string(holder.AppendJSON(nil, (*tree.Node).AsWritten)))})
	if !r.Widest {
		return false
	}
	if n.Key == "role" && len(keys) == 3 && keys[0] == "agents" {
		r.report.Errorf(n, "a role that comes from a reference cannot be compared; write the role itself")
	}
	if scopes := s.words(); holder.Key == "scopes" && len(scopes) > 0 {
		n.Text = scopes[0]
		for _, scope := range scopes[1:] {
			holder.Add(&tree.Node{Kind: tree.StringNode, Text: scope})
		}
		return true
	}
	for _, alternative := range s.scalars {
		if most := alternative.bounds[token.LEQ]; most != nil {
			n.Set(most.Scalar())
			return true
		}
	}
	return false
}
