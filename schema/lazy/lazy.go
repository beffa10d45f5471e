// Package lazy keeps work out of the start of every command.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp compiles a pattern on first use. In a test binary it does so at once, so that a faulty one cannot go unnoticed.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
