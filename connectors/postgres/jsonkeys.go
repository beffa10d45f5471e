package postgres

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// JSON holds no raw control character, so these can mark its tokens.
const tokenStart, tokenEnd = `\x02`, `\x03`

const jsonString = `"(?:[^"\\]|\\.)*"`

// removedMember stands, for a moment, for all of an object's hidden members.
const removedMember = `"` + syntax.RemovedKey + `": 0`

// nameEnding follows each visible name meanwhile, so that none can be taken for that member's.
const nameEnding = `_":`

// A * stands for whole characters, so it takes all of an escape or none. jsonb prints \u only for a control character.
const (
	printedCharacter = `[^"\\]|\\[^u]|\\u000[^1]|\\u001.`
	anyPrinted       = `(?:` + printedCharacter + `|\\u0001)*`
	anyDisguised     = `(?:` + printedCharacter + `|` + escapeMark + `....)*`
)

// withoutKeys returns SQL for a JSON column without some keys.
func withoutKeys(column, typeName string, class syntax.Class, keys []string) string {
	if class != syntax.JSON {
		return ""
	}
	usual := withoutNestedKeys(withoutTopKeys(column+"::pg_catalog.jsonb", keys), keys, asPrinted, anyPrinted)
	if typeName != "json" {
		return usual
	}
	const asJSON = "::pg_catalog.json"
	odd := undisguised(withoutNestedKeys(disguised(column)+"::pg_catalog.jsonb", keys, asDisguised, anyDisguised) + "::pg_catalog.text")
	mayBeOdd := asText(column) + " ~ " + escapeString(`\\u|`+mayBeHugeNumber)
	return "(CASE WHEN " + mayBeOdd + " THEN " + odd + asJSON + " ELSE " + usual + asJSON + " END)"
}

func asText(value string) string { return "(" + value + `::pg_catalog.text COLLATE "C")` }

// withoutNestedKeys removes keys from a jsonb value at any depth, for which Postgres has no function.
// But of equal keys jsonb keeps the last. So each hidden key is renamed to one name, and each object gets a last member of
// that name. Reading that as jsonb drops the hidden values, and leaves members that are easy to find.
func withoutNestedKeys(value string, keys []string, character func(rune) string, anything string) string {
	name, _, _ := strings.Cut(removedMember, " ")
	text := asText(value)

	sql := replaceMatches(text, jsonString+`|\}`, tokenStart+`\&`+tokenEnd)
	sql = replaceMatches(sql, tokenStart+`"`+mask.KeyPattern(keys, character, anything)+`"`+tokenEnd+":", name)
	sql = replaceText(sql, `"`+tokenEnd+":", nameEnding)
	sql = replaceText(sql, "{"+tokenStart+"}"+tokenEnd, "{}")
	sql = replaceText(sql, tokenStart+"}"+tokenEnd, ", "+removedMember+"}")
	sql = unmarked(sql) + "::pg_catalog.jsonb::pg_catalog.text"
	sql = replaceText(replaceText(replaceText(sql, ", "+removedMember, ""), removedMember+", ", ""), removedMember, "")
	sql = replaceText(sql, nameEnding, `":`)

	hidden := `"` + mask.KeyPattern(keys, character, ".*") + `": `
	if !slices.ContainsFunc(keys, func(key string) bool { return !plainKey().MatchString(key) }) {
		holdsMore := text + " ~ " + escapeString(hidden+`[\[{]`)
		sql = "(CASE WHEN " + holdsMore + " THEN " + sql + " ELSE " + withoutScalars(text, hidden) + " END)"
	}
	return "(CASE WHEN " + text + " ~ " + escapeString(hidden) + " THEN " + sql + "::pg_catalog.jsonb ELSE " + value + " END)"
}

// asPrinted is mask.AsPrinted with an escape for each rare case, such as the Kelvin sign for k, which the server's encoding may lack.
func asPrinted(r rune) string {
	pattern := mask.AsPrinted(r)
	for _, c := range policy.Cases(r) {
		if !slices.Contains([]rune{r, unicode.ToLower(r), unicode.ToUpper(r), 'ς', 'σ'}, c) && c > unicode.MaxASCII {
			pattern = strings.ReplaceAll(pattern, string(c), fmt.Sprintf(`\U%08x`, c))
		}
	}
	return pattern
}

// asDisguised also matches the disguise of a character's escape.
func asDisguised(r rune) string {
	pattern := asPrinted(r)
	for _, c := range policy.Cases(r) {
		if c > markCharacter && c <= unicode.MaxASCII {
			continue
		}
		pattern += "|"
		for _, unit := range utf16.AppendRune(nil, c) {
			pattern += escapeMark + digitsInAnyCase.Replace(fmt.Sprintf("%04x", unit))
		}
	}
	return "(?:" + pattern + ")"
}

var digitsInAnyCase = strings.NewReplacer("a", "[aA]", "b", "[bB]", "c", "[cC]", "d", "[dD]", "e", "[eE]", "f", "[fF]")

// A plainKey cannot follow the quote that ends a string. So in printed jsonb, after a comma or a brace, it is surely a name.
var plainKey = lazy.Regexp(`^[\pL\pN_][^*]*$`)

// withoutScalars cuts out of printed jsonb the members of some plain keys, none of which holds an object or an array.
func withoutScalars(text, hidden string) string {
	member := hidden + `(?:` + jsonString + `|[-.0-9a-z]+)`
	return replaceMatches(replaceMatches(text, ", "+member, ""), `\{`+member+`(?:, )?`, "{")
}

func unmarked(text string) string {
	return replaceText(replaceText(text, tokenStart, ""), tokenEnd, "")
}

// withoutTopKeys removes the keys that stand at the top of an object, spelled as the policy spells them.
// That is the usual case, which then needs none of the costly patterns.
func withoutTopKeys(value string, keys []string) string {
	rest := value
	for _, key := range keys {
		if !strings.Contains(key, "*") {
			rest += " OPERATOR(pg_catalog.-) " + escapeString(key) + "::pg_catalog.text"
		}
	}
	return "(CASE WHEN " + builtinCall("jsonb_typeof", value) + " = 'object' THEN " + rest + " ELSE " + value + " END)"
}

// json may hold what jsonb rejects: a huge number, or the escape of a null character, of half a surrogate pair, or of a character that
// the server's encoding lacks. Under a hidden key, that error would tell of the value. So each is disguised as text while the value is jsonb.
// So is the character that starts a disguise, so that no text can pass for one.
const (
	markCharacter = '\x01'
	oddEscape     = `\\u(000[01]|(?!00[0-7])....)`
	hugeNumber    = `[eE][-+]?[0-9]{4}|[0-9]{200}`
	// mayBeHugeNumber is a pattern that costs far less to run.
	mayBeHugeNumber = `[eE][-+]?[0-9]{4}|[0-9]{24}`
	escapeMark      = `\\u0001` + syntax.ReservedPrefix + "u"
	numberMark      = `\\u0001` + syntax.ReservedPrefix + "n"
)

func disguised(column string) string {
	text := replaceText(asText(column), `\\`, `\u005c`) // so that every backslash starts an escape
	text = replaceMatches(text, oddEscape, escapeMark+`\1`)
	sql := replaceMatches(text, jsonString+`|[-0-9][-+.0-9eE]*`, tokenStart+`\&`+tokenEnd)
	sql = replaceMatches(sql, tokenStart+`([-.0-9]*(?:`+hugeNumber+`)[-+.0-9eE]*)`+tokenEnd, `"`+numberMark+`\1"`)
	return "(CASE WHEN " + text + " ~ " + escapeString(hugeNumber) + " THEN " + unmarked(sql) + " ELSE " + text + " END)"
}

func undisguised(text string) string {
	text = replaceText(text, `\\`, `\u005c`)
	text = replaceMatches(text, `"`+numberMark+`([-+.0-9eE]+)"`, `\1`)
	text = replaceMatches(text, escapeMark, `\\u`)
	return replaceText(text, `\u005c`, `\\`)
}

func builtinCall(function string, args ...string) string {
	return "pg_catalog." + function + "(" + strings.Join(args, ", ") + ")"
}

// escapeString quotes text, and leaves the marks of tokens as the escapes that they are.
func escapeString(text string) string {
	escaped := strings.NewReplacer(tokenStart, tokenStart, tokenEnd, tokenEnd, `\`, `\\`, `'`, `''`).Replace(text)
	return "E'" + escaped + "'"
}

func replaceText(text, from, to string) string {
	return builtinCall("replace", text, escapeString(from), escapeString(to))
}

func replaceMatches(text, pattern, with string) string {
	return builtinCall("regexp_replace", text, escapeString(pattern), escapeString(with), "'g'")
}
