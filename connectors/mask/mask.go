// Package mask says what a mask shows of a value. A database that computes masks in its own SQL must agree with it.
package mask

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// Nothing is what a mask shows of a value that is too short, or has no such part.
const Nothing = "***"

// PseudonymDigits is how many hexadecimal digits follow h_.
const PseudonymDigits = 20

// Key makes pseudonyms. It prints as nothing but its type.
type Key struct{ secret func() []byte }

// New derives a Key from security.key. Databases are given it, so it must not also key the audit log.
func New(secret schema.Secret) *Key {
	mac := hmac.New(sha256.New, []byte(secret.Reveal()))
	mac.Write([]byte("mcpolyglot pseudonyms"))
	derived := mac.Sum(nil)
	return &Key{func() []byte { return derived }}
}

// Pads returns, in hexadecimal, the two blocks from which a database that has SHA-256 can compute the same HMAC:
// sha256(outer + sha256(inner + text)).
func (k *Key) Pads() (inner, outer string) {
	pad := func(with byte) string {
		block := bytes.Repeat([]byte{with}, sha256.BlockSize)
		subtle.XORBytes(block, block, k.secret())
		return hex.EncodeToString(block)
	}
	return pad(0x36), pad(0x5c)
}

var startsWithDate = lazy.Regexp(`^[0-9]{4}-[0-9]{2}`)

// Apply returns what a mask shows of a value's text. Only a pseudonym needs the key.
func (k *Key) Apply(mask policy.Mask, text string) string {
	switch mask.Form() {
	case policy.Hash:
		mac := hmac.New(sha256.New, k.secret())
		mac.Write([]byte(text))
		return "h_" + hex.EncodeToString(mac.Sum(nil))[:PseudonymDigits]
	case policy.Last4:
		if runes := []rune(text); len(runes) > 4 {
			return Nothing + string(runes[len(runes)-4:])
		}
	case policy.Domain:
		if at := strings.LastIndexByte(text, '@'); at >= 0 && at < len(text)-1 {
			return Nothing + text[at:]
		}
	case policy.Year:
		if startsWithDate().MatchString(text) {
			return text[:4] + "-**-**"
		}
	default:
		return connectors.Mask
	}
	return Nothing
}

var forms = map[policy.Mask]func() *regexp.Regexp{
	policy.Hash:   lazy.Regexp(`^h_[0-9a-f]{20}$`),
	policy.Last4:  lazy.Regexp(`(?s)^\*\*\*(.{4})?$`),
	policy.Domain: lazy.Regexp(`^\*\*\*(@[^@]+)?$`),
	policy.Year:   lazy.Regexp(`^([0-9]{4}-\*\*-\*\*|\*\*\*)$`),
}

// HasForm reports whether a mask could show this text.
func HasForm(mask policy.Mask, text string) bool {
	form := forms[mask.Form()]
	return form != nil && form().MatchString(text)
}

// Example returns a value of a mask's form.
func Example(mask policy.Mask) string {
	return map[policy.Mask]string{
		policy.Hash: "h_0123456789abcdef0123", policy.Last4: "***0100", policy.Domain: "***@example.com", policy.Year: "1984-**-**",
	}[mask.Form()]
}
