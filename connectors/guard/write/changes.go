package write

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/bind"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/resolve"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/splice"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Change is one thing that a write does to a table: itself, or through a foreign key.
type Change struct {
	Table   *bind.Table
	Verb    syntax.Verb
	Columns []string // that it sets
	Kept    []string // those of them that stay equal to what they were
}

// OwnChanges returns what a write does to its target. An upsert does two things.
func OwnChanges(s *resolve.Statement) []Change {
	w, t := s.Tree.Write, s.Target.Table
	if w.Verb != syntax.Insert {
		return []Change{{Table: t, Verb: w.Verb, Columns: storedNames(t, w.SetColumns())}}
	}
	changes := []Change{{Table: t, Verb: syntax.Insert, Columns: storedNames(t, resolve.InsertedColumns(w, t))}}
	if w.Upserts() {
		changes = append(changes, Change{Table: t, Verb: syntax.Update, Columns: storedNames(t, w.SetColumns())})
	}
	return changes
}

// storedNames spells names as the table does, and gives the key for which a name such as rowid stands.
func storedNames(t *bind.Table, names []string) []string {
	stored := make([]string, len(names))
	for i, name := range names {
		c := t.Column(name)
		stored[i] = c.Name
		switch {
		case c.Pseudo && len(c.Inputs) == 1:
			stored[i] = c.Inputs[0]
		case c.Pseudo && len(c.Inputs) > 1:
			refuse("It is not known which key %q stands for. Set that column by its own name.", name)
		}
	}
	return stored
}

// followChanges checks each change that the write makes, and all that foreign keys make of it.
func (p *planner) followChanges() {
	followed := map[*catalog.ForeignKey]catalog.Action{}
	own := OwnChanges(p.Statement)
	for _, change := range own {
		p.checkPolicyTies(change)
		p.noteUnvalidatedKeys(change)
	}
	for queue := own; len(queue) > 0; queue = queue[1:] {
		change := queue[0]
		p.checkGrant(change)
		p.checkOwnGates(change)
		if change.Verb == syntax.Update {
			p.checkTies(change)
			p.checkChildrensKeys(change)
		}
		if movesRows(change) {
			p.checkMove(change)
		}
		for _, member := range change.Table.Family() {
			p.rely(member)
			p.Spreads = p.Spreads || member.Triggers
			for _, key := range declared(member.ReferencedBy()) {
				action := p.actionOf(key, change)
				if action == catalog.NoAction {
					continue
				}
				cascade := p.cascade(key, action)
				p.checkCascadedValues(cascade, key, change.Verb)
				p.noteUnvalidatedKeys(cascade)
				if followed[key]&action == 0 {
					followed[key] |= action
					p.Cascades, queue = append(p.Cascades, cascade), append(queue, cascade)
				}
			}
		}
	}
}

func (p *planner) rely(t *catalog.Table) { p.Relied = p.Binder.WithSources(p.Relied, t) }

// checkGrant applies policy.writes. A rule on any table that shows some of the same rows holds too.
func (p *planner) checkGrant(change Change) {
	t := change.Table
	cause := ""
	if t != p.table {
		cause = "A foreign key would cascade from this write. "
	}
	for _, member := range t.Kin() {
		if rule := p.Binder.Policy.ForbidsVerb(member.Name, change.Verb); rule != nil {
			refusal := syntax.Refusal("%sYou may not %s rows of %q. You may: %s.", cause, change.Verb, t.Name.Table, list(rule.Names))
			syntax.Abort(refusal.By(ruleOf(rule, change.Verb)))
		}
		for _, column := range change.Columns {
			if rule := p.Binder.Policy.ForbidsSetting(member.Name, column); rule != nil {
				settable := slices.DeleteFunc(slices.Clone(rule.Names), func(name string) bool { return !t.Shows(name) })
				refusal := syntax.Refusal("%sYou may not set the column %q of %q. You may set: %s.", cause, column, t.Name.Table, list(settable))
				syntax.Abort(refusal.By(ruleOf(rule, strings.ToLower(column))))
			}
		}
	}
}

func list(names []string) string { return cmp.Or(strings.Join(names, ", "), "nothing") }

func ruleOf(rule *policy.SetRule, leftOut string) string {
	return fmt.Sprintf("writes %q of %s", rule.Key, rule.LeftOutBy(leftOut).Reason())
}

// actionOf returns what a foreign key that points at a changed table does to the rows that refer to it.
func (p *planner) actionOf(key *catalog.ForeignKey, change Change) catalog.Action {
	keyChanges := change.Verb == syntax.Update && catalog.ShareName(key.TargetColumns, change.Table.ChangedWith(change.Columns))
	if change.Verb != syntax.Delete && !keyChanges {
		return catalog.NoAction
	}
	if referring := p.readThrough(key.Table); referring != nil {
		if endIsSecret(referring, key.Table, key.Columns) {
			refuse("A hidden column refers to %q, so whether this write succeeds would tell what it holds.", change.Table.Name.Table)
		}
		if endIsSecret(change.Table, key.Target, key.TargetColumns) {
			refuse("Other rows refer to a hidden column of %q, so whether this write succeeds would tell what it holds.", change.Table.Name.Table)
		}
	}
	if keyChanges && key.OnUpdate != catalog.NoAction {
		return catalog.SetColumns
	}
	if keyChanges {
		return catalog.NoAction
	}
	return key.OnDelete
}

// checkCascadedValues refuses a cascade that stores a value in a key which leads to restricted rows, where no test sees it.
// Only two values are known to be safe: NULL, and in the cascading key itself the new key of the row that it refers to.
func (p *planner) checkCascadedValues(cascade Change, by *catalog.ForeignKey, cause syntax.Verb) {
	if cascade.Verb != syntax.Update {
		return
	}
	t, changed := cascade.Table, cascade.Table.ChangedWith(cascade.Columns)
	follows := cause == syntax.Update && by.OnUpdate == catalog.Cascade
	hasDefault := slices.ContainsFunc(by.Columns, func(name string) bool { return t.Column(name).Default != "" })
	for _, member := range t.Family() {
		for _, key := range declared(member.AllKeys()) {
			switch {
			case !catalog.ShareName(key.Columns, changed) || !p.leadsToRestricted(key):
			case follows && key.SameEnds(by):
			case !follows && !hasDefault && catalog.ShareName(key.Columns, by.Columns):
			default:
				refuse("A foreign key would cascade from this write, and so could make a row refer to data that you cannot read. Change the referring rows first.")
			}
		}
	}
}

func (p *planner) leadsToRestricted(key *catalog.ForeignKey) bool {
	return p.leadsToHidden(key) || len(p.Binder.Bind(key.Target).Filters) > 0
}

// leadsToHidden reports whether a foreign key refers to a hidden table or column.
func (p *planner) leadsToHidden(key *catalog.ForeignKey) bool {
	if key.Target == nil {
		return true
	}
	target := p.Binder.Bind(key.Target)
	return target.Access == policy.None || len(target.Secrets(key.TargetColumns...)) > 0
}

// cascade returns the change that a foreign key makes, if the caller could have made it.
func (p *planner) cascade(key *catalog.ForeignKey, action catalog.Action) Change {
	p.Spreads = true
	if p.dialect.UncountedCascades {
		refuse("A foreign key would cascade from this write, and this database does not count the rows that cascades change. " +
			"The key must be made RESTRICT before an agent can change this table so.")
	}
	t := p.Binder.Bind(key.Table)
	if t.Access < policy.Write || len(t.Filters) > 0 {
		refuse("A foreign key would cascade from this write to data that you may not change. " +
			"The referring table must be writable, with no row filter.")
	}
	if t.RowSecurity { // a cascade passes it by, and would change and count hidden rows
		p.refuseIfBound(t.Table, syntax.Refusal("A foreign key would cascade from this write to %q, past that table's row security. "+
			"The key must be made RESTRICT before an agent can change this table so.", t.Name.Table))
	}
	byHiddenIndex := hasHiddenIndexOn(t, key.Columns)
	avoidsIndex := byHiddenIndex && p.dialect.Indexes == syntax.BySettings
	p.CascadesByHiddenIndex = p.CascadesByHiddenIndex || avoidsIndex
	inHiddenOrder := t.StoredInHiddenOrder() || (byHiddenIndex && !avoidsIndex)
	if inHiddenOrder && action == catalog.Cascade && len(t.ReferencedBy()) > 0 {
		refuse("A foreign key would cascade to rows of %q in the order of a hidden column, and other rows may refer to those. Delete them first, each by a unique key.", t.Name.Table)
	}
	if action == catalog.Cascade {
		return Change{Table: t, Verb: syntax.Delete}
	}
	return Change{Table: t, Verb: syntax.Update, Columns: key.Columns}
}

// refuseIfBound has the write refused if a table's row security binds the session.
func (p *planner) refuseIfBound(t *catalog.Table, refusal *connectors.Error) {
	binds := splice.Format(p.dialect.BoundByRowSecurity, splice.Text(strconv.FormatUint(uint64(t.ID), 10)))
	p.Checks = append(p.Checks, Check{SQL: p.values.Query(splice.Format("SELECT count(*) WHERE %s", binds)), Refusal: refusal})
}
