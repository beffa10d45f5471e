package redact

import "github.com/mcpolyglot/mcpolyglot/schema/lazy"

var urlCredentials = lazy.Regexp(`://\S*@`)

// Scrub makes a message fit for a log: no credentials in URLs, no match of any built-in, at most 500 characters.
func Scrub(message string) string {
	message = urlCredentials().ReplaceAllLiteralString(message, "://[REDACTED]@")
	return Shorten((&Rules{builtins: builtins}).String(message), 500)
}

// Shorten cuts text after limit characters, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
