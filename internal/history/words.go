package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/internal/inspect"
)

// Counted puts a number before a noun.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Moment writes a time as the log does, to the second.
func Moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// An agent chooses much of what its lines hold, so all of that is printed through these.

func agentName(id string) string { return cmp.Or(inspect.Printable(id), "(no agent)") }

func listed(names []string) string { return inspect.Printable(strings.Join(names, ", ")) }
