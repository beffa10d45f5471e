package redact

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

var all = &Rules{builtins: builtins}

const (
	jwt    = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x"
	github = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
)

func TestReplaces(t *testing.T) {
	for text, want := range map[string]string{
		"write to ann.lee+x@mail.example.co.uk.":    "write to [REDACTED:email].",
		"stanisław.wójcik@wp.pl":                    "[REDACTED:email]",
		"联系ann@example.com谢谢":                       "联系[REDACTED:email]谢谢",
		"a@b.co,c@d.co":                             "[REDACTED:email],[REDACTED:email]",
		"Bearer " + jwt:                             "Bearer [REDACTED:jwt]",
		"key=AKIAIOSFODNN7EXAMPLE":                  "key=[REDACTED:aws-access-key]",
		github + "!":                                "[REDACTED:github-token]!",
		"ssn 123-45-6789":                           "ssn [REDACTED:us-ssn]",
		"4111111111111111":                          "[REDACTED:credit-card]",
		"4222222222222":                             "[REDACTED:credit-card]",
		"5555-5555-5555-4444":                       "[REDACTED:credit-card]",
		"3782 822463 10005":                         "[REDACTED:credit-card]",
		"12.4111111111111111 1.4111 1111 1111 1111": "12.[REDACTED:credit-card] 1.[REDACTED:credit-card]",
		"No.6011111111111117":                       "No.[REDACTED:credit-card]",
		"12 4111 1111 1111 1111 123":                "12 [REDACTED:credit-card] 123",
		"a@b.co 123-45-6789 4242424242424242":       "[REDACTED:email] [REDACTED:us-ssn] [REDACTED:credit-card]",
	} {
		if got := all.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestLeavesLookalikes(t *testing.T) {
	for _, text := range []string{
		"logo@2x.png", "git@github.com:acme/shop.git", "react@18.2.0", "@handle.name", "user@localhost",
		"1700000000004", "4007782860002", "9780306406157", "4111111111111112", "1234567812345670", "0.4111111111111111",
		"-154.4222222222222", "7.4111111111111111",
		"41111111-1111-1111-8111-111111111111", "x4111111111111111", "2024-01-02 03 04 05 06",
		"123-45-67890", "AKIAIOSFODNN7EXAMPLE1", "eyJonly.two", github[:39],
	} {
		if got := all.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestConfiguredRules(t *testing.T) {
	rules := New(schema.Redact{Builtins: []string{"us-ssn"}, Keys: []string{"apikey"}, Patterns: []schema.Pattern{
		{Regexp: regexp.MustCompile(`E\d*|z*`), Replacement: "$0"},
	}})
	got, matches := rules.Redact([]byte("kept:"), []byte("a@b.co E12 123-45-6789"))
	if want := "kept:a@b.co $0 [R$0DACT$0D:us-ssn]"; string(got) != want || matches != 4 {
		t.Errorf("got %q with %d matches, want %q with 4", got, matches, want)
	}
	if !rules.DropsKey([]byte("ApiKey")) || rules.DropsKey([]byte("api")) {
		t.Error("keys must match whole, in any case")
	}
}

func TestScrub(t *testing.T) {
	if got := Scrub("dial postgres://app:p@ss/w#d@db:5432/x as a@b.co"); got != "dial postgres://[REDACTED]@db:5432/x as [REDACTED:email]" {
		t.Error(got)
	}
	if got := Scrub(strings.Repeat("é", 501)); got != strings.Repeat("é", 500)+"…" {
		t.Error(got)
	}
}

// A matcher that looked at any byte more than a few times would not finish these.
func TestLongTextTakesLinearTime(t *testing.T) {
	const repeats = 300_000
	for unit, each := range map[string]int{
		"a@b.co ": 1, "4111111111111111,": 1, "123-45-6789 ": 1, jwt + " ": 1,
		"eyJ-": 0, "a@": 0, "a.": 0, "1111 ": 0, "7": 0, "AI": 0, "ghp_-": 0, "-": 0,
	} {
		text := "@ J I _ - " + strings.Repeat(unit, repeats) + "@ ."
		if _, matches := all.Redact(nil, []byte(text)); matches != each*repeats {
			t.Errorf("%q: %d matches, want %d", unit, matches, each*repeats)
		}
	}
}

var (
	plainEmail  = regexp.MustCompile(`[\wé][\wé.%+-]*@[A-Za-z0-9é.-]+\.[A-Za-z]{2,}\b`)
	notMailbox  = regexp.MustCompile(`^git@|(?i:\.(png|jpe?g|gif|svg|webp|avif|ico|pdf|css|js|json))$`)
	plainOthers = []struct {
		name    string
		pattern *regexp.Regexp
	}{
		{"jwt", regexp.MustCompile(`\beyJ[\w-]+\.[\w-]+\.[\w-]+`)},
		{"aws-access-key", regexp.MustCompile(`\b(AKIA|ASIA)[0-9A-Z]{16}\b`)},
		{"github-token", regexp.MustCompile(`\bgh[posu]_[A-Za-z0-9]{36,}\b`)},
		{"us-ssn", regexp.MustCompile(`\b\d{3}-\d\d-\d{4}\b`)},
	}
	boundary   = regexp.MustCompile(`\b`)
	cardShape  = regexp.MustCompile(`^\d{4}([ -]?\d){9,15}$`)
	fraction   = regexp.MustCompile(`\b(0\.\d+|\d\.\d{13,16}|\d{2}\.\d{13,15}|\d{3}\.\d{13,14}|\d{4}\.\d{13})$`)
	digitRun   = regexp.MustCompile(`^\d+`)
	uuidShape  = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	cardIssued = regexp.MustCompile(`^((220[0-4]|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|5[0-8]\d\d)\d{12}|3[47]\d{13}|(30[0-5]|3[689]\d)\d{11}(\d\d)?|` +
		`(352[89]|35[3-8]\d|6[0-7]\d\d)\d{12,15}|4\d{12}(\d{3}){0,2})$`)
)

func byRegexps(text string) string {
	text = plainEmail.ReplaceAllStringFunc(text, func(match string) string {
		if notMailbox.MatchString(match) {
			return match
		}
		return "[REDACTED:email]"
	})
	for _, other := range plainOthers {
		text = other.pattern.ReplaceAllString(text, "[REDACTED:"+other.name+"]")
	}
	var out strings.Builder
	done, bounds := 0, boundary.FindAllStringIndex(text, -1)
	for i, from := range bounds {
		for j := len(bounds) - 1; j > i && from[0] >= done; j-- {
			if isCard(text, from[0], bounds[j][0]) {
				out.WriteString(text[done:from[0]] + "[REDACTED:credit-card]")
				done = bounds[j][0]
			}
		}
	}
	return out.String() + text[done:]
}

func isCard(text string, start, end int) bool {
	if !cardShape.MatchString(text[start:end]) || fraction.MatchString(text[:start]+digitRun.FindString(text[start:])) {
		return false
	}
	for i := max(0, start-24); i <= start; i++ {
		if uuidShape.MatchString(text[i:]) {
			return false
		}
	}
	digits := strings.NewReplacer(" ", "", "-", "").Replace(text[start:end])
	barcodeSum := 0
	for i, digit := range digits {
		barcodeSum += int(digit-'0') * []int{1, 3}[i%2]
	}
	if len(digits) == 13 && barcodeSum%10 == 0 {
		return false
	}
	return cardIssued.MatchString(digits) && withCheckDigit(digits[:len(digits)-1]) == digits
}

func withCheckDigit(digits string) string {
	sum := 0
	for i := range digits {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 0 {
			digit = []int{0, 2, 4, 6, 8, 1, 3, 5, 7, 9}[digit]
		}
		sum += digit
	}
	return digits + strconv.Itoa((10-sum%10)%10)
}

func TestAgreesWithPlainRegexps(t *testing.T) {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"@", ".", "-", "_", " ", "+", "é", "中", "a", "co", "git", "png", "0.", "eyJ", "AKIA", "ghp_"}),
		rapid.SampledFrom([]string{" ", " ", ".", "-", "@"}),
		rapid.SampledFrom([]string{"a@b.co", jwt, github, "ASIAIOSFODNN7EXAMPLE", "123-45-6789", "4111 1111 1111 1111", "41111111-1111-1111-8111-111111111111"}),
		rapid.StringMatching(`\d{1,5}`),
		rapid.Map(rapid.StringMatching(`[2-6]\d{11,18}`), withCheckDigit),
	)
	texts := rapid.SliceOfN(piece, 1, 12)
	changed := 0
	for seed := range 20_000 {
		text := strings.Join(texts.Example(seed), "")
		got := all.String(text)
		if want := byRegexps(text); got != want {
			t.Fatalf("%q became\n%q, want\n%q", text, got, want)
		}
		if got != text {
			changed++
		}
	}
	if changed < 2000 {
		t.Errorf("only %d texts held a match", changed)
	}
}
