package starter

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// wordBoundary finds the edges inside passwordHash, APIKey and cvv2.
	wordBoundary = lazily(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	nonLetters   = lazily(`\PL+`)

	// A few words count inside others too, since Postgres folds passwordHash to passwordhash.
	sensitiveWords = lazily(` (pass|passcode|passkey|passhash|pwd|pwdhash|pwhash|ssn|hash|hashe[ds]|salt|cvv|cvc|[th]?otp|mfa|credential` +
		`|\pL*(password|passwd|passphrase)\pL*|\pL*(token|secret)|(token|secret)(hash|key)` +
		`|social ?security\pL*|\pL*api ?key|private ?key|(credit)?card ?number)s? `)
)

// lazily keeps a costly pattern out of every other command's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// sensitive reports whether a name has a whole word that suggests a credential or an identity number.
func sensitive(name string) bool {
	spaced := nonLetters().ReplaceAllString(wordBoundary().ReplaceAllString(name, "$1$3 $2$4"), " ")
	return sensitiveWords().MatchString(" " + strings.ToLower(spaced) + " ")
}

// sensitivePrefix returns the shortest start of a dotted path that is sensitive, or "".
func sensitivePrefix(path string) string {
	for i, c := range path + "." {
		if c == '.' && sensitive(path[:i]) {
			return path[:i]
		}
	}
	return ""
}
