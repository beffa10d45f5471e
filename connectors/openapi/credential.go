package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A credential is what the gateway sends to the API, and keeps out of all that comes back.
type credential struct {
	header, value string
	forms         [][]byte // longest first
}

func newCredential(auth schema.APIAuth, base *url.URL) *credential {
	c := new(credential)
	secret := auth.Secret.Reveal()
	secrets := []string{secret}
	if password, _ := base.User.Password(); base.User != nil && (auth.Type == "" || auth.Type == "none") {
		auth, secret = schema.APIAuth{Type: "basic", Username: base.User.Username()}, password
		secrets = append(secrets, password)
	}
	switch auth.Type {
	case "bearer":
		c.header, c.value = "Authorization", "Bearer "+secret
	case "apiKey":
		c.header, c.value = auth.Header, secret
		secrets = withoutScheme(secret)
	case "basic":
		encoded := base64.StdEncoding.EncodeToString([]byte(auth.Username + ":" + secret))
		c.header, c.value = "Authorization", "Basic "+encoded
		secrets = append(secrets, encoded, strings.TrimRight(encoded, "="))
		// Many APIs take the key as the user name, with no password or a fixed one such as X.
		if len(secret) <= 1 {
			secrets = []string{encoded, strings.TrimRight(encoded, "="), auth.Username}
		} else if len(auth.Username) >= 20 && !strings.Contains(auth.Username, "@") {
			secrets = append(secrets, auth.Username)
		}
	}
	for name, values := range base.Query() {
		if compiled(secretName).MatchString(name) && len(values[0]) >= 8 {
			secrets = append(secrets, values[0])
		}
	}
	return c.alsoHiding(secrets...)
}

// secretName matches the name of a parameter or a header that holds a credential.
const secretName = "(?i)key|token|secret|sig|pass|auth|cookie"

// withoutScheme returns a header's value, and the abc of a value such as "Token abc".
func withoutScheme(value string) []string {
	if _, token, ok := strings.Cut(value, " "); ok {
		return []string{value, token}
	}
	return []string{value}
}

// alsoHiding returns a copy that keeps more secrets out of replies.
func (c credential) alsoHiding(secrets ...string) *credential {
	c.forms = slices.Clone(c.forms)
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			c.forms = append(append(c.forms, []byte(secret), []byte(strings.ReplaceAll(secret, " ", "+"))), base64Forms(secret)...)
		}
	}
	slices.SortFunc(c.forms, func(a, b []byte) int { return cmp.Or(cmp.Compare(len(b), len(a)), bytes.Compare(a, b)) })
	c.forms = slices.CompactFunc(c.forms, bytes.Equal)
	return &c
}

// base64Forms returns the characters that stand for a secret within base64 text, at each alignment.
func base64Forms(secret string) (forms [][]byte) {
	if len(secret) < 8 { // they would match by chance
		return nil
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			forms = append(forms, []byte(encoded[(offset*8+5)/6:(offset+len(secret))*8/6]))
		}
	}
	return forms
}

func (c *credential) sign(request *http.Request) {
	if c.header != "" {
		request.Header.Set(c.header, c.value)
	}
}

// longest bounds the size of any spelling of the credential.
func (c *credential) longest() int {
	if len(c.forms) == 0 {
		return 0
	}
	return 8 * len(c.forms[0])
}

// appearsIn reports whether text holds the credential, in any spelling.
func (c *credential) appearsIn(text []byte) bool {
	if len(c.forms) == 0 {
		return false
	}
	plain, _ := unescape(text, false)
	return slices.ContainsFunc(c.forms, func(form []byte) bool { return bytes.Contains(text, form) || bytes.Contains(plain, form) })
}

// mayAppearInJSON is false only if no string of a JSON text holds the credential.
func (c *credential) mayAppearInJSON(raw []byte) bool {
	return len(c.forms) > 0 && bytes.IndexByte(raw, '\\') >= 0 || c.appearsIn(raw)
}

// scrub returns text with the credential masked, also where it is escaped as in JSON, a URL or HTML.
func (c *credential) scrub(text []byte) []byte {
	if !c.appearsIn(text) {
		return text
	}
	for _, form := range c.forms {
		text = bytes.ReplaceAll(text, form, []byte(connectors.Mask))
		plain, origins := unescape(text, true)
		if origins == nil {
			continue
		}
		var scrubbed []byte
		done := 0
		for i := bytes.Index(plain, form); i >= 0; i = bytes.Index(plain[done:], form) {
			scrubbed = append(append(scrubbed, text[origins[done]:origins[done+i]]...), connectors.Mask...)
			done += i + len(form)
		}
		text = append(scrubbed, text[origins[done]:]...)
	}
	return text
}

func (c *credential) scrubString(text string) string { return string(c.scrub([]byte(text))) }

// unescape undoes one level of escapes. If asked, it gives the offset in text of each byte and of the end.
func unescape(text []byte, withOrigins bool) (plain []byte, origins []int) {
	if bytes.IndexByte(text, '\\') < 0 && bytes.IndexByte(text, '%') < 0 && bytes.IndexByte(text, '&') < 0 {
		return text, nil
	}
	plain = make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		size := 1
		if c := text[i]; c != '\\' && c != '%' && c != '&' {
			plain = append(plain, c)
		} else {
			plain, size = appendEscape(plain, text[i:])
		}
		for withOrigins && len(origins) < len(plain) {
			origins = append(origins, i)
		}
		i += size
	}
	return plain, append(origins, len(text))
}

// appendEscape decodes the escape that text starts with, or else takes its first byte.
func appendEscape(plain, text []byte) (_ []byte, size int) {
	hex := func(from, to int) (uint64, bool) {
		n, err := strconv.ParseUint(string(text[min(from, len(text)):min(to, len(text))]), 16, 16)
		return n, err == nil && to <= len(text)
	}
	switch text[0] {
	case '%':
		if n, ok := hex(1, 3); ok {
			return append(plain, byte(n)), 3
		}
	case '&':
		if end := bytes.IndexByte(text[:min(10, len(text))], ';'); end > 0 {
			if decoded := html.UnescapeString(string(text[:end+1])); len(decoded) <= 2 {
				return append(plain, decoded...), end + 1
			}
		}
	default:
		if len(text) > 1 && strings.IndexByte(`/\"`, text[1]) >= 0 {
			return append(plain, text[1]), 2
		}
		if n, ok := hex(2, 6); ok && text[1] == 'u' {
			return append(plain, string(rune(n))...), 6
		}
	}
	return append(plain, text[0]), 1
}
