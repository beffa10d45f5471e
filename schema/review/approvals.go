package review

import (
	"slices"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// approvals compares who lets writes pass their caps, and how long a request lasts.
func (d *differ) approvals() {
	old, now := d.before, d.after
	d.limit("approvals", "ttlMinutes", old.Approvals.TTL.Minutes(), now.Approvals.TTL.Minutes())
	d.secret(Widened, "approvals", "webhookUrl", old.Approvals.WebhookURL, now.Approvals.WebhookURL)
	pairs(old.Approvers, now.Approvers, func(a *schema.Approver) string { return a.ID }, d.approver)
}

func (d *differ) approver(id string, old, now *schema.Approver) {
	switch {
	case now == nil:
		d.add(Narrowed, "approver", id, present, absent)
		return
	case old == nil:
		d.add(Widened, "approver", id, absent, present).At = now.Origin.String()
		old = &schema.Approver{Sources: []string{}}
	}
	first := len(d.changes)
	d.tokens(old.Tokens, now.Tokens)
	d.claims(old.Claims, now.Claims)
	d.set("source", true, covered(d.before, old), covered(d.after, now))
	for i := first; i < len(d.changes); i++ {
		d.changes[i].Part = "approver " + id + " " + d.changes[i].Part
	}
}

func covered(config *schema.Resolved, approver *schema.Approver) (ids []string) {
	for _, source := range config.Sources {
		ids = append(ids, source.ID)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !approver.Covers(id) })
}
