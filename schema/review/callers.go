package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// caller compares a role or an agent. One that is new is compared with one that can do nothing.
func (d *differ) caller(kind string, old, now *schema.Agent) {
	switch {
	case now == nil:
		d.add(Narrowed, kind, "", present, absent)
		return
	case old == nil:
		d.add(Widened, kind, "", absent, present).At = now.Origin.String()
		old = &schema.Agent{}
	default:
		d.text(Neutral, "role", "", old.Role, now.Role)
		d.rates(old.RateLimit, now.RateLimit)
		d.assumptionsOf(kind+"s", now.ID)
	}
	d.tokens(old.Tokens, now.Tokens)
	d.claims(old.Claims, now.Claims)
	for _, name := range keysOf(old.Attributes, now.Attributes) {
		was, had := old.Attributes[name]
		if is, has := now.Attributes[name]; was != is || had != has {
			// Without its attribute, a filter refuses the call.
			d.hidden(widenedIf(has), "attribute", name, attributeOf(d.before, old, name), attributeOf(d.after, now, name))
		}
	}
	pairs(old.Grants, now.Grants, func(g *schema.Grant) string { return g.Source.ID }, func(id string, old, now *schema.Grant) {
		if d.subject.Source = id; old != nil && now != nil {
			d.location(old.Source, now.Source)
		}
		d.grant(old, now)
	})
}

func attributeOf(config *schema.Resolved, agent *schema.Agent, name string) string {
	attribute, ok := agent.Attributes[name]
	if text := attributeText(config, agent, name); ok && text == attribute.Value.Text {
		return scalarText(attribute.Value)
	} else if ok {
		return text
	}
	return absent
}

func scalarText(s schema.Scalar) string {
	switch s.Kind {
	case schema.String:
		return strconv.Quote(s.Text)
	case schema.Null:
		return "null"
	}
	return s.Text
}

func (d *differ) tokens(old, now []schema.Token) {
	pairs(old, now, func(t schema.Token) string { return fmt.Sprintf("%x", t.Hash) }, func(hash string, old, now schema.Token) {
		was, is := tokenState(old), tokenState(now)
		name := hash[:8] + "…"
		if label := cmp.Or(now.Label, old.Label); label != "" {
			name += " (" + label + ")"
		}
		switch before, after := validUntil(old), validUntil(now); {
		case !before.Equal(after):
			d.add(widenedIf(after.After(before)), "token", name, was, is)
		case was != is:
			d.add(Neutral, "token", name, was, is)
		default:
			d.text(Neutral, "token label", hash[:8]+"…", old.Label, now.Label)
		}
	})
}

func validUntil(t schema.Token) time.Time {
	switch {
	case t == schema.Token{} || t.Revoked:
		return time.Time{}
	case t.Expires.IsZero():
		return time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return t.Expires
}

func tokenState(t schema.Token) string {
	switch {
	case t == schema.Token{}:
		return absent
	case t.Revoked:
		return "revoked"
	case t.Expires.IsZero():
		return "active"
	}
	return "active until " + t.Expires.UTC().Format(time.RFC3339Nano)
}

// claims compares the conditions on which a JWT acts as the agent. More conditions match fewer tokens.
func (d *differ) claims(old, now map[string]schema.Scalar) {
	wider := old == nil
	for name, value := range old {
		wider = wider || now != nil && now[name] != value
	}
	d.text(widenedIf(wider), "claims", "", claimsText(old), claimsText(now))
}

func claimsText(claims map[string]schema.Scalar) string {
	if claims != nil && len(claims) == 0 {
		return "any JWT"
	}
	var conditions []string
	for _, name := range keysOf(claims) {
		conditions = append(conditions, schema.KeyPath(name)+" = "+scalarText(claims[name]))
	}
	return strings.Join(conditions, ", ")
}

// grant compares one caller's use of one source. Either side may be nil.
func (d *differ) grant(old, now *schema.Grant) {
	if now == nil {
		d.add(Narrowed, "source", "", present, absent)
		return
	}
	if old == nil {
		d.add(Widened, "source", "", absent, string(now.Source.Kind)+" at "+locationOf(now.Source))
		d.set("scope", true, nil, now.Scopes.Names())
		d.set("method", true, nil, now.Source.AllowMethods)
		d.policy(nil, now)
		d.set("function", true, nil, now.Policy.Functions)
		d.queries(nil, now.Queries)
		return
	}
	d.set("scope", true, old.Scopes.Names(), now.Scopes.Names())
	d.set("method", true, old.Source.AllowMethods, now.Source.AllowMethods)
	d.policy(old, now)
	d.set("function", true, old.Policy.Functions, now.Policy.Functions)
	d.readingFunctions(old.Policy, now.Policy)
	d.queries(old.Queries, now.Queries)

	was, is := capsOf(old), capsOf(now)
	for _, name := range keysOf(is) {
		if name != policy.MaxWritesPerHour && name != policy.MaxApprovedWrites {
			d.limit("cap", name, was[name].Value, is[name].Value)
		}
	}
	d.amount(policy.MaxWritesPerHour, old.Policy.MaxWritesPerHour, now.Policy.MaxWritesPerHour)
	d.amount(policy.MaxApprovedWrites, old.Policy.MaxApprovedWrites, now.Policy.MaxApprovedWrites)
	d.set("built-in redaction", false, old.Source.Redact.Builtins, now.Source.Redact.Builtins)
	d.set("redacted key", false, old.Source.Redact.Keys, now.Source.Redact.Keys)
	d.set("redaction pattern", false, patternsOf(old.Source), patternsOf(now.Source))
}

// amount compares a cap that may be 0.
func (d *differ) amount(name string, old, now int) {
	spell := func(amount int) string {
		if amount == policy.Unbounded {
			return "unbounded"
		}
		return strconv.Itoa(amount)
	}
	d.text(widenedIf(now > old), "cap", name, spell(old), spell(now))
}

// readingFunctions compares the functions that both sides allow, for the case that they read tables.
func (d *differ) readingFunctions(old, now *policy.Policy) {
	for _, name := range now.Functions {
		worked, works := old.FunctionWithheldBy(name) == nil, now.FunctionWithheldBy(name) == nil
		if worked == works || !slices.Contains(old.Functions, name) {
			continue
		}
		change := d.add(Narrowed, "function", name, "allowed", "refused")
		if works {
			change.Direction, change.Old, change.New = Widened, change.New, change.Old
		}
		change.Note, change.Guess = "if it may read tables, which each restricting layer must allow by name", true
	}
}

func patternsOf(s *schema.Source) []string {
	var patterns []string
	for _, p := range s.Redact.Patterns {
		patterns = append(patterns, fmt.Sprintf("%s (/%s/ to %q)", p.Name, p.Regexp, p.Replacement))
	}
	return patterns
}
