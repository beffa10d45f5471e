package gateway

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	// Some clients drop a tool whose name, joined to its server's, is longer than this.
	maxJoinedName = 60
	// A long server name does not squeeze tool names below this.
	minToolName = 20
)

func newTool(server schema.Server, grant *schema.Grant, verb *connectors.Tool) *Tool {
	tool := &Tool{Tool: verb, Grant: grant, Dotted: grant.Source.ID + "." + verb.Verb}
	tool.Name = tool.Dotted
	if !server.DottedNames {
		tool.Name = portableName(grant.Source.ID, verb.Verb, max(maxJoinedName-len(server.Name)-1, minToolName))
	}
	return tool
}

// portableName has no dots. A name that is too long loses the end of its source first, and gains a hash.
func portableName(source, verb string, limit int) string {
	name := source + "." + verb
	if len(name) > limit {
		sum := sha256.Sum256([]byte(name))
		hash := hex.EncodeToString(sum[:3])
		room := limit - len(hash) - 2
		verb = verb[:min(len(verb), room-1)]
		name = source[:min(len(source), room-len(verb))] + "." + hash + "." + verb
	}
	return strings.ReplaceAll(name, ".", "_")
}

func collisions(tools []*Tool) (problems schema.Problems) {
	owners := map[string]*Tool{}
	reported := map[[2]*schema.Source]bool{}
	for _, tool := range tools {
		for _, name := range []string{tool.Name, tool.Dotted} {
			other := owners[name]
			if other == nil || other == tool {
				owners[name] = tool
			} else if pair := [2]*schema.Source{other.Grant.Source, tool.Grant.Source}; !reported[pair] {
				reported[pair] = true
				message := fmt.Sprintf("tool name collision: %q of source %q and %q of source %q are both named %q; rename a source or a query",
					other.Verb, pair[0].ID, tool.Verb, pair[1].ID, name)
				problems = append(problems, schema.Problem{Origin: pair[1].Origin, Path: schema.KeyPath("sources", pair[1].ID), Message: message})
			}
		}
	}
	return problems
}
