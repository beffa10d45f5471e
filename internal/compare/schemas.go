package compare

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
	"github.com/mcpolyglot/mcpolyglot/internal/lock"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// Side is a config with its lock, which may be nil.
type Side struct {
	Config *schema.Resolved
	Lock   *lock.Lock
}

// A Comparison holds two sides, each ready to be judged by the guard.
type Comparison struct {
	old, now         Side
	oldView, newView *inspect.Inspector
	known            map[[2]inspect.Class]review.Changes
}

// New does no I/O. The caller closes the result.
func New(old, now Side) (*Comparison, error) {
	c := &Comparison{old: old, now: now, known: map[[2]inspect.Class]review.Changes{}}
	// Where only the new side has a schema, the old config is judged by that one.
	borrowed := lock.New()
	for _, src := range old.Config.Sources {
		for _, from := range []*lock.Lock{now.Lock, old.Lock} {
			if from.Of(src) != nil {
				borrowed.Path, borrowed.Sources[src.ID] = from.Path, from.Sources[src.ID]
			}
		}
	}
	var err error
	if c.oldView, err = inspect.Offline(old.Config, borrowed); err != nil {
		return nil, err
	}
	if c.newView, err = inspect.Offline(now.Config, now.Lock); err != nil {
		c.oldView.Close()
		return nil, err
	}
	return c, nil
}

// Close releases what New took.
func (c *Comparison) Close() {
	c.oldView.Close()
	c.newView.Close()
}

// Changes is review.Diff, with what it had to guess of a schema replaced by what the locks show.
func (c *Comparison) Changes(ctx context.Context) (review.Changes, error) {
	byKeys := map[subject]review.Changes{}
	for _, change := range review.Diff(c.old.Config, c.now.Config) {
		byKeys[subjectOf(change)] = append(byKeys[subjectOf(change)], change)
	}
	for _, src := range c.now.Config.Sources {
		if err := c.source(ctx, src, byKeys); err != nil {
			return nil, fmt.Errorf("source %q: %w", src.ID, err)
		}
	}
	var all review.Changes
	for _, changes := range byKeys {
		all = append(all, changes...)
	}
	slices.SortStableFunc(all, func(a, b review.Change) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Source, b.Source))
	})
	return all, nil
}

// A subject is whom a change concerns.
type subject struct{ agent, role, source string }

func subjectOf(c review.Change) subject { return subject{c.Agent, c.Role, c.Source} }

func (c *Comparison) source(ctx context.Context, src *schema.Source, changes map[subject]review.Changes) error {
	own := subject{source: src.ID}
	i := slices.IndexFunc(c.old.Config.Sources, func(s *schema.Source) bool { return s.ID == src.ID && s.Kind == src.Kind })
	var old *schema.Source
	if i >= 0 {
		old = c.old.Config.Sources[i]
	}
	hadLock, hasLock := old != nil && c.old.Lock.Of(old) != nil, c.now.Lock.Of(src) != nil
	switch {
	case hadLock && !hasLock:
		changes[own] = append(changes[own], review.Change{Direction: review.Widened, Source: src.ID, Part: "lock", Old: "present", New: "absent",
			Note: "a change of its schema can no longer be seen"})
	case old != nil && !hadLock && hasLock:
		changes[own] = append(changes[own], review.Change{Direction: review.Neutral, Source: src.ID, Part: "lock", Old: "absent", New: "present",
			Note: "both configs are judged by it"})
	}
	if !hasLock {
		return nil
	}
	seen, err := c.newView.Inspect(ctx, src.Grant)
	if err != nil {
		return err
	}
	s := &sourceComparison{Comparison: c, source: src, names: inspect.NewIndex(seen), sameSchema: !hadLock}
	if hadLock && sameJSON(c.old.Lock.Of(old), c.now.Lock.Of(src)) {
		s.sameSchema, s.lockUnchanged = true, true
	}
	for who, grants := range c.grants(old, src) {
		if changes[who], err = s.grant(ctx, who, grants[0], grants[1], changes[who]); err != nil {
			return err
		}
	}
	return nil
}

func sameJSON(a, b []byte) bool {
	return bytes.Equal(bytes.ReplaceAll(a, []byte("\r"), nil), bytes.ReplaceAll(b, []byte("\r"), nil))
}

// grants pairs the old grant, which may be nil, with the new one of each caller that has the source now.
func (c *Comparison) grants(old, now *schema.Source) map[subject][2]*schema.Grant {
	before := map[subject]*schema.Grant{}
	if old != nil {
		before = grantsOf(c.old.Config, old)
	}
	pairs := map[subject][2]*schema.Grant{}
	for who, g := range grantsOf(c.now.Config, now) {
		pairs[who] = [2]*schema.Grant{before[who], g}
	}
	return pairs
}

func grantsOf(config *schema.Resolved, src *schema.Source) map[subject]*schema.Grant {
	grants := map[subject]*schema.Grant{{source: src.ID}: src.Grant}
	for _, role := range config.Roles {
		if g := role.Grant(src); g != nil {
			grants[subject{role: role.ID, source: src.ID}] = g
		}
	}
	for _, agent := range config.Agents {
		if g := agent.Grant(src); g != nil {
			grants[subject{agent: agent.ID, source: src.ID}] = g
		}
	}
	return grants
}

type sourceComparison struct {
	*Comparison
	source *schema.Source
	names  *inspect.Index // of the new schema
	// sameSchema also holds when the lock is new, and so judges both sides.
	sameSchema, lockUnchanged bool
}

// grant returns one caller's changes: those by the schema, and those by the keys that the schema does not settle.
func (s *sourceComparison) grant(ctx context.Context, who subject, old, now *schema.Grant, byKeys review.Changes) (review.Changes, error) {
	if old != nil && s.sameSchema && old.Policy.Digest() == now.Policy.Digest() && slices.Equal(old.Source.AllowMethods, now.Source.AllowMethods) {
		return byKeys, nil
	}
	bySchema, err := s.bySchema(ctx, old, now)
	if err != nil {
		return nil, err
	}
	said := map[string]bool{}
	for _, change := range bySchema {
		said[strings.ToLower(change.Name)] = true
	}
	filterWidened := slices.ContainsFunc(byKeys, func(c review.Change) bool { return c.Part == "filter" && c.Direction == review.Widened })
	changes := slices.DeleteFunc(byKeys, func(c review.Change) bool { return s.settles(c, said) })
	for _, change := range bySchema {
		if change.Part == "filter" && filterWidened {
			continue
		}
		change.Agent, change.Role, change.Source = who.agent, who.role, who.source
		if now.Scopes&(schema.TablesRead|schema.TablesWrite|schema.HTTPCall) == 0 {
			change.Gain = ""
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (s *sourceComparison) bySchema(ctx context.Context, old, now *schema.Grant) (review.Changes, error) {
	pair := [2]inspect.Class{inspect.ClassOf(old), inspect.ClassOf(now)}
	if changes, known := s.known[pair]; known {
		return changes, nil
	}
	after, err := s.newView.Inspect(ctx, now)
	if err != nil {
		return nil, err
	}
	d := &resourceDiff{}
	if old != nil {
		if d.before, err = s.oldView.Inspect(ctx, old); err != nil {
			return nil, err
		}
	}
	s.known[pair] = d.compare(after)
	return s.known[pair], nil
}

// settles reports whether the schema has the last word on a change that was found by the keys. It does not on
// a default, a pattern or a name that it lacks: those also decide what the next migration opens.
func (s *sourceComparison) settles(c review.Change, said map[string]bool) bool {
	if c.Part == "view" && c.Guess {
		return true
	}
	name, exists := s.lockedName(c)
	if !exists {
		return false
	}
	// A pull request could edit the lock to excuse itself, so a changed lock can only restate a certain widening.
	certainWidening := c.Direction == review.Widened && !c.Guess
	return said[strings.ToLower(name)] || s.lockUnchanged || !certainWidening
}

// lockedName returns what the schema calls the table or SQL column of a change.
func (s *sourceComparison) lockedName(c review.Change) (name string, exists bool) {
	table, column := c.Name, ""
	switch {
	case policy.IsPattern(c.Name):
		return "", false
	case c.Part == "column":
		table, column, _ = s.source.Kind.SplitColumn(c.Name)
	case c.Part != "table" && c.Part != "collection" && c.Part != "operation":
		return "", false
	}
	for _, r := range s.names.Find(s.source, table) {
		if column == "" {
			return inspect.ShortName(r.Name), true
		}
		for _, field := range r.Fields {
			if strings.EqualFold(field.Name, column) {
				return inspect.ShortName(r.Name) + "." + field.Name, true
			}
		}
	}
	return "", false
}
