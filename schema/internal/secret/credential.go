package secret

import "github.com/mcpolyglot/mcpolyglot/schema/lazy"

// credential matches a password in a URL's user part or query, and a text that is wholly a key.
var credential = lazy.Regexp(`(?is)://[^:/]*:.+@|:.+@(tcp|unix)\(|(^|[?&; ])(password|passwd|pwd|sslpassword)\s*=[^&]|^[a-z0-9_-]{32,}$`)

// HoldsCredential reports whether a value, as written, looks like a credential that a reference should stand for.
func HoldsCredential(written string) bool {
	return !HasReference(written) && credential().MatchString(written)
}
