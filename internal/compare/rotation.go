// Package compare adds to the diff of two configs what their locks and an audit log can tell.
package compare

import (
	"github.com/mcpolyglot/mcpolyglot/schema/review"
)

// ExcuseRotations makes a new token neutral when it replaces one of the same agent: the same change
// must remove that one, revoke it, or bring its expiry forward. Reviving a token or adding one still widens.
func ExcuseRotations(changes review.Changes) {
	retired := map[string]int{}
	for _, c := range changes {
		if c.Part == "token" && c.Direction == review.Narrowed {
			retired[c.Agent]++
		}
	}
	for i, c := range changes {
		added := c.Part == "token" && c.Direction == review.Widened && c.Old == "absent"
		if added && retired[c.Agent] > 0 {
			retired[c.Agent]--
			changes[i].Direction, changes[i].Note = review.Neutral, "a rotation"
		}
	}
}
