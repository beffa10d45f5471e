package scan

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

func pattern(source string) func(string) bool {
	compiled := lazy.Regexp(source)
	return func(value string) bool { return compiled().MatchString(value) }
}

// A credentialForm is a secret that can be known by its look, alone or inside longer text.
type credentialForm struct {
	markers []string // one is in every match; most values have none, and are spared the pattern
	matches func(string) bool
}

var credentialForms = []credentialForm{
	// Password hashes: crypt(3), PHC, Django, Werkzeug and LDAP.
	{[]string{"$"}, pattern(`^(\$(2[abxy]?|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*|[PHS])\$|(pbkdf2|scrypt|argon2|bcrypt)[\w:]*\$)\S{16}`)},
	{[]string{"SHA"}, pattern(`^(\{S?SHA\d*\}|SCRAM-SHA-)\S{16}`)},
	{[]string{"PRIVATE KEY"}, pattern(`-----BEGIN [A-Z ]*PRIVATE KEY`)},
	{[]string{"eyJ"}, pattern(`\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.`)},
	// Keys whose makers give them a prefix.
	{[]string{"k_live_", "k_test_", "whsec_"}, pattern(`\b([sr]k_(live|test)|whsec)_\w{10}`)},
	{[]string{"AKIA", "ASIA"}, pattern(`\bA[KS]IA[A-Z0-9]{16}\b`)},
	{[]string{"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "shpat_", "npm_"}, pattern(`\b(gh[posur]_|github_pat_|glpat-|shpat_|npm_)[\w-]{20}`)},
	{[]string{"xox", "AIza", "ya29.", "SG.", "sk-"}, pattern(`\b(xox[abprs]-\d|AIza|ya29\.|SG\.|sk-(proj-|ant-)?[A-Za-z0-9]{4})[\w.-]{20}`)},
	{[]string{"Bearer ", "Basic "}, pattern(`\b(Bearer [\w.~+/-]{20}|Basic [A-Za-z0-9+/]{14,}=)`)},
	// URLs that are credentials, or hold one.
	{[]string{"://"}, pattern(`://[^/\s:@]*:[^/\s@]+@|otpauth://|hooks\.slack\.com/services/|discord(app)?\.com/api/webhooks/`)},
	{[]string{"token=", "key=", "secret=", "assword=", "Key=", "pwd="}, pattern(`(?i)[?&;]((access_|auth_)?token|api_?key|accountkey|(client_)?secret|password|pwd)=[^&;\s]{8}`)},
	// Settings that were serialised as YAML.
	{[]string{"password:", "secret:", "token:", "_key:"}, pattern(`(?m)^[ :]*\w*(password|secret|token|(api|secret|private)_key): +["']?[^\s"']{6}`)},
}

func holdsCredential(value string) bool {
	if len(value) < 16 {
		return false
	}
	marks := func(marker string) bool { return strings.Contains(value, marker) }
	return slices.ContainsFunc(credentialForms, func(form credentialForm) bool {
		return slices.ContainsFunc(form.markers, marks) && form.matches(value)
	})
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func countDigits(value string) (n int) {
	for _, c := range []byte(value) {
		if isDigit(c) {
			n++
		}
	}
	return n
}

func mixesCases(value string) bool {
	return strings.ContainsFunc(value, unicode.IsUpper) && strings.ContainsFunc(value, unicode.IsLower)
}

// looksRandom takes hex, base64 and UUIDs. Unlike words, they keep changing between digits, capitals and small letters.
func looksRandom(value string) bool {
	if len(value) < 16 {
		return false
	}
	changes := 0
	for i, c := range []byte(value) {
		if !isDigit(c) && !isLetter(c) && !strings.ContainsRune("+/=_-", rune(c)) {
			return false
		}
		if i == 0 {
			continue
		}
		before := value[i-1]
		crossesDigits := (isDigit(before) && isLetter(c)) || (isLetter(before) && isDigit(c))
		if crossesDigits || (isLower(before) && isUpper(c)) {
			changes++
		}
	}
	return 5*changes >= len(value)
}

var (
	// An address may come with a name, or first in a list.
	isMailbox       = pattern(`^([^<>@]{1,80}<)?[\pL\d._%+'-]+@[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}(>?$|>?[,;])`)
	hasMailbox      = pattern(`[\pL\d]@[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}`)
	isSSN           = pattern(`^\d{3}-\d{2}-\d{4}$`)
	isPhone         = pattern(`^(\+\d[\d ().-]{7,18}\d|\(\d{2,4}\) ?\d{3,4}[ -]?\d{4}|\d{3}[ .-]\d{3}[ .-]\d{4})$`)
	isFullName      = pattern(`^\p{Lu}[\pL'.-]+( [\pL'.-]+){0,2} \p{Lu}[\pL'-]+$`)
	isStreetAddress = pattern(`^\d{1,5}\w? [\pL .'-]{2,40} (St|Street|Ave|Avenue|Rd|Road|Blvd|Boulevard|Ln|Lane|Dr|Drive|Way|Ct|Court|Pl|Place)\b`)
	hasCardForm     = pattern(`^(4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6\d{3})([ -]?\d{4}){3}$|^3[47]\d\d[ -]?\d{6}[ -]?\d{5}$`)
	hasIBANForm     = pattern(`^[A-Z]{2}\d\d( ?[A-Z\d]){11,30}$`)
)

func isEmail(value string) bool {
	return holdsEmail(value) && isMailbox(value)
}

func holdsEmail(value string) bool {
	return strings.Contains(value, "@") && !strings.Contains(value, "@2x.") && hasMailbox(value) // logo@2x.png
}

func isIP(value string) bool {
	_, err := netip.ParseAddr(value)
	return err == nil
}

// isCardNumber checks the form and Luhn's digit.
func isCardNumber(value string) bool {
	if !hasCardForm(value) {
		return false
	}
	sum, doubled := 0, false
	for _, c := range slices.Backward([]byte(value)) {
		if !isDigit(c) {
			continue
		}
		digit := int(c - '0')
		if doubled {
			digit = digit*2%10 + digit*2/10
		}
		sum, doubled = sum+digit, !doubled
	}
	return sum%10 == 0
}

// isIBAN checks the form, and that the number leaves 1 when it is divided by 97.
func isIBAN(value string) bool {
	if !hasIBANForm(value) {
		return false
	}
	remainder := 0
	for _, c := range []byte(value[4:] + value[:4]) {
		switch {
		case isDigit(c):
			remainder = (remainder*10 + int(c-'0')) % 97
		case isUpper(c):
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder == 1
}
