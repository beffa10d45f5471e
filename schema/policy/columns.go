package policy

import "strings"

// Arrow parts a column from a key inside its JSON value: settings->secret.
const Arrow = "->"

// ColumnRule is one entry of denyColumns, maskColumns, masks or redact.columns, or a column that allowColumns leaves out.
type ColumnRule struct {
	Key        string // see Rules.Columns
	Written    string // in its author's spelling
	Visibility Visibility
	Mask       Mask // of a masked column
	// Optional marks a rule that may match no column: a bare name in redact.columns, which
	// may be a key inside JSON values, and the rules on JSON keys that other entries imply.
	Optional bool
	Origin   Origin
	Layer    *Layer // nil when no rule restricts the column
}

// Or returns the meet of two rules that bear on one column, under the key of the one that hides more.
func (r ColumnRule) Or(other ColumnRule) ColumnRule {
	switch {
	case other.Visibility < r.Visibility:
		return other
	case other.Visibility == Masked && r.Visibility == Masked && !other.Mask.Has(r.Mask):
		other.Mask &= r.Mask
		return other
	}
	return r
}

// Shows words how much of the column shows: none, read, masked, or a mask such as "hash, lookup".
func (r ColumnRule) Shows() string {
	if r.Visibility == Masked && r.Mask != Redact {
		return r.Mask.String()
	}
	return r.Visibility.String()
}

// Within reports whether the rule lets nothing be learnt that other does not.
func (r ColumnRule) Within(other ColumnRule) bool {
	if r.Visibility == Masked && other.Visibility == Masked {
		return other.Mask.Has(r.Mask)
	}
	return r.Visibility <= other.Visibility
}

// JSONKey returns the key that a rule of Rules.JSONKeys removes. It may be a pattern.
func (r ColumnRule) JSONKey() string {
	_, key, _ := strings.Cut(r.Key, Arrow)
	return key
}

// Matches reports whether the rule names this column of a SQL table, or a JSON key inside it.
func (r ColumnRule) Matches(n Name, column string) bool {
	return keyMatches(r.Key, n.lower(), strings.ToLower(column))
}

func keyMatches(key string, table lowered, column string) bool {
	if columnKey, _, inside := strings.Cut(key, Arrow); inside && keyMatches(columnKey, table, column) {
		return true
	}
	// A column's name may hold dots, so each dot may be the one that follows the table.
	for i := range len(key) {
		if key[i] != '.' {
			continue
		}
		owner, name := key[:i], key[i+1:]
		couldBeColumn := !strings.Contains(name, ".") || strings.Contains(column, ".")
		if couldBeColumn && Match(name, column) && table.matches(owner) {
			return true
		}
	}
	return false
}

// isColumnPattern reports whether a key must be tried on every column. *.ssn need not.
func isColumnPattern(key string) bool { return IsPattern(strings.TrimPrefix(key, "*.")) }

// Column returns what shows of a column, as the rule that decided it and that rule's layer.
// In a document the column is a dotted path.
func (p *Policy) Column(n Name, column string) (ColumnRule, *Layer) {
	rule := p.rules.column(n, column)
	return rule, rule.Layer
}

// Column returns what the layer by itself shows of a column.
func (l *Layer) Column(n Name, column string) ColumnRule { return l.own.column(n, column) }

// HidesColumns reports whether any rule denies or masks a column. In a document that includes a rule on a JSON key.
func (p *Policy) HidesColumns() bool { return p.rules.hidesColumns() }

// HidesColumns is Policy.HidesColumns for the layer by itself.
func (l *Layer) HidesColumns() bool { return l.own.hidesColumns() }

func (x *index) hidesColumns() bool {
	return x.columns.any || x.allowed.any || (x.documents && x.jsonKeys.any)
}

func (x *index) column(n Name, column string) ColumnRule {
	decided := ColumnRule{Visibility: Visible}
	if !x.hidesColumns() {
		return decided
	}
	if x.documents {
		if _, rule := x.fields(n.Table).Root().Enter(column); rule != nil {
			return rule.ColumnRule
		}
		return decided
	}
	table := n.lower()
	column = strings.ToLower(column)
	for _, owner := range [...]string{table.qualified, table.bare, "*"} {
		if rule, found := x.columns.get(owner + "." + column); found {
			decided = decided.Or(rule)
		}
	}
	for _, key := range x.columns.patterns {
		if keyMatches(key, table, column) {
			rule, _ := x.columns.get(key)
			decided = decided.Or(rule)
		}
	}
	for key, allowed := range x.allowed.on(table) {
		if !allowed.Names.Has(column) {
			decided = decided.Or(allowed.denial(key, column))
		}
	}
	return decided
}

// denial is the rule on a column that a list of allowColumns leaves out. Its key does not name the column,
// since a caller who is shown it must not learn that the column exists.
func (r *SetRule) denial(table, column string) ColumnRule {
	by := r.LeftOutBy(column)
	return ColumnRule{Key: "allowColumns." + table, Written: r.Key, Visibility: Denied, Origin: by.Origin, Layer: by.Layer}
}

// HiddenKeys returns the rules that remove keys, at any depth, from a SQL column's JSON value.
// Each one's JSONKey is in lower case, and matches keys in any case.
func (p *Policy) HiddenKeys(n Name, column string) []ColumnRule { return p.rules.hiddenKeys(n, column) }

// HiddenKeys is Policy.HiddenKeys for the layer by itself.
func (l *Layer) HiddenKeys(n Name, column string) []ColumnRule { return l.own.hiddenKeys(n, column) }

// JSONKey returns what the rules on keys show of one, at any depth of a column's value.
func (p *Policy) JSONKey(n Name, column, key string) ColumnRule {
	if p.rules.documents {
		// Only a rule that holds at any depth reaches both paths.
		near := p.rules.column(n, column+"."+key)
		far := p.rules.column(n, column+strings.Repeat(".\x00", 16)+"."+key)
		if far.Within(near) {
			return near
		}
		return far
	}
	for _, rule := range p.HiddenKeys(n, column) {
		if Match(FoldKey(rule.JSONKey()), FoldKey(key)) {
			return rule
		}
	}
	return ColumnRule{Visibility: Visible}
}

func (x *index) hiddenKeys(n Name, column string) []ColumnRule {
	if !x.jsonKeys.any {
		return nil
	}
	table := n.lower()
	column = strings.ToLower(column)
	var rules []ColumnRule
	for _, key := range x.jsonKeys.patterns {
		if keyMatches(key, table, column) {
			rule, _ := x.jsonKeys.get(key)
			rules = append(rules, rule)
		}
	}
	return rules
}
