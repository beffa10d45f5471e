package twins

import (
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

// These serve the generators that have two twins, one policy and no reference.

func serveTwins(t *testing.T, dbs [2]*testdb.DB, rules policy) (twins [2]served) {
	for i, db := range dbs {
		config, source := openConfig(db)
		source["policy"] = rules
		twins[i] = served{db, e2e.Stdio(t, e2e.JSON(t, config))}
	}
	return twins
}

// compareReplies makes a call on both twins, and describes how their replies differ.
func compareReplies(t *testing.T, twins [2]served, call request, ordered bool, counts *tally) string {
	var texts [2]string
	for side, twin := range twins {
		reply := call.send(t, twin.client)
		if reply.IsError {
			counts.refused++
		} else {
			counts.answered++
		}
		texts[side] = twin.comparable(t, reply, ordered)
	}
	return difference("the twins reply differently", texts[0], texts[1])
}

// isGatewayFault reports whether the gateway failed, or its second reader refused its own rewrite.
func isGatewayFault(reply e2e.Reply) bool {
	return reply.Code == "internal_error" || strings.Contains(reply.Text, "could not confirm")
}

func (c *tally) countWrite(reply e2e.Reply) {
	if reply.IsError {
		c.refused++
	} else {
		c.written++
	}
}
