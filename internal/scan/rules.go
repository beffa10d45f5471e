package scan

import "github.com/mcpolyglot/mcpolyglot/schema/draft"

// SecretPatterns deny the usual names of secrets in every table, so that one that is added later is never served.
// Each matches the end of a name, which spares password_changed_at.
var SecretPatterns = []string{
	"*.*password", "*.*password_hash", "*.*passwordhash", "*.*password_digest", "*.*passwd", "*.*passphrase",
	"*.*secret", "*.*token", "*.*token_hash", "*.*credentials",
	"*.*api_key", "*.*apikey", "*.*secret_key", "*.*private_key", "*.*access_key", "*.*signing_key", "*.*hmac_key", "*.*encryption_key",
}

// A Rule is an entry of masks or, if it has no mask, of denyColumns.
type Rule struct {
	Name string
	Mask []string
	Why  string
}

// Rule returns the rule that protects the finding.
func (f Finding) Rule() Rule { return Rule{f.Name(), f.Mask, f.Why()} }

// AddRules writes rules into a policy, each with its reason as a comment.
func AddRules(policy *draft.Node, rules []Rule) {
	denied, masks := draft.NewList("denyColumns"), draft.NewMap("masks")
	for _, rule := range rules {
		var entry *draft.Node
		switch len(rule.Mask) {
		case 0:
			entry = draft.NewString("", rule.Name)
			denied.Add(entry)
		case 1:
			entry = draft.NewString(rule.Name, rule.Mask[0])
			masks.Add(entry)
		default:
			entry = draft.NewStrings(rule.Name, rule.Mask...)
			masks.Add(entry)
		}
		entry.Remark = rule.Why
	}
	for _, section := range []*draft.Node{denied, masks} {
		if len(section.Children) > 0 {
			policy.Add(section)
		}
	}
}
