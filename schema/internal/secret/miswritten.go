package secret

import (
	"regexp"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Exposure says what follows if a value is taken letter for letter although it was meant as a reference.
type Exposure uint8

const (
	// Plain is a value that is no secret.
	Plain Exposure = iota
	// Sent is a credential for another server, which will refuse the wrong one.
	Sent
	// Guarding is a secret of the gateway's own. Whoever reads the config, or guesses well, would have it.
	Guarding
)

// Each finds the name in another tool's way to write a variable.
var (
	wholeVariable = lazy.Regexp(`^\s*\$(?:\{\s*(?:\w+\s*[:.]\s*)?([A-Za-z_][^{}]*)\}|([A-Z][A-Z0-9]*_[A-Z0-9_]+))\s*$`)
	innerVariable = lazy.Regexp(`\$\{\s*(?:(?i:env|file|keychain)\s*[:.]\s*([\w./-]*)|(\w+)(?::-[^}]*)?\})|^\$([A-Z_][A-Z0-9_]*)$`)
	anyVariable   = lazy.Regexp(`(?i)^\s*(?:\$+\(?|%|\$*\{+|<|process\.env\.|os\.environ/|(?:env|file|keychain):)\s*` +
		`(?:\.?(?:env|file|keychain|secrets)\s*[:.]\s*)?([a-z_][\w./ -]*)[%)>}\s]*$|\$\{`)
	variableName = lazy.Regexp(`^[A-Z_][A-Z0-9_]*`)
)

// Miswritten returns what to write instead of a text that looks like a reference and is none, or "".
func Miswritten(text string, exposure Exposure) string {
	if text == "" || (exposure == Plain && !strings.Contains(text, "$")) {
		return ""
	}
	rest := Blanked(text, "\x00")
	for _, parts := range reference().FindAllStringSubmatch(text, -1) {
		if advice := Miswritten(strings.TrimPrefix(parts[3], ":-"), exposure); advice != "" {
			return advice
		}
	}
	for _, pattern := range []*regexp.Regexp{wholeVariable(), innerVariable(), anyVariable()}[:exposure+1] {
		match := pattern.FindStringSubmatch(rest)
		if match == nil {
			continue
		}
		// Only what looks like a variable's name is repeated: the text may be a secret after all.
		name := variableName().FindString(strings.Join(match[1:], ""))
		if name == "" || !strings.ContainsAny(rest, "_{") {
			name = "NAME"
		}
		return "this is no reference, so the text itself would be used; write ${env:" + name + "}, ${file:path} or ${keychain:item}. " +
			"If the text itself is meant, put it in one of those"
	}
	return ""
}
