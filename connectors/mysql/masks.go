package mysql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// masked returns SQL for what a mask shows of a column. It must agree with mask.Key.Apply.
func masked(form policy.Mask, c syntax.Masked) string {
	text := asText(c.Column)
	if strings.HasPrefix(c.Collation, "ucs2_") { // half a surrogate pair would make all of it NULL, and this way becomes a question mark
		text = asText("CONVERT(" + c.Column + " USING utf16)")
	}
	hashed := text
	if c.Collation == "" && c.Class != syntax.JSON { // any bytes are valid Latin-1, so the conversion cannot fail
		hashed = "CONVERT(" + c.Column + " USING latin1)"
		text = asText(hashed)
	}
	switch form {
	case policy.Hash:
		inner := "SHA2(CONCAT(UNHEX(" + c.Inner + "), CAST(" + hashed + " AS BINARY)), 256)"
		digest := "SHA2(UNHEX(CONCAT(" + c.Outer + ", " + inner + ")), 256)"
		return asText("CONCAT('h_', LEFT(" + digest + ", " + strconv.Itoa(mask.PseudonymDigits) + "))")
	case policy.Last4:
		return shownIf(text, "CHAR_LENGTH("+text+") > 4", "CONCAT('***', RIGHT("+text+", 4))")
	case policy.Domain:
		return shownIf(text, text+" LIKE '%@_%' AND "+text+" NOT LIKE '%@'", "CONCAT('***@', SUBSTRING_INDEX("+text+", '@', -1))")
	}
	return shownIf(text, "LEFT("+text+", 7) REGEXP '^[0-9]{4}-[0-9]{2}'", "CONCAT(LEFT("+text+", 4), '-**-**')")
}

func asText(value string) string { return "(CONVERT(" + value + " USING utf8mb4) COLLATE utf8mb4_bin)" }

func shownIf(text, condition, shown string) string {
	return asText("CASE WHEN " + condition + " THEN " + shown + " WHEN " + text + " IS NOT NULL THEN '" + mask.Nothing + "' END")
}

const (
	jsonString = `"(?:[^"\\]++|\\.)*+"`
	// removedMember stands, for a moment, for all of an object's hidden members.
	removedMember = `"` + syntax.RemovedKey + `": 0`
	// nameEnding follows each visible name meanwhile, so that none can be taken for that member's.
	nameEnding = `_":`
	// anyText stands for a * in a name. It takes all of an escape or none.
	anyText = `[^"\\]*(?:\\(?>u[0-9a-fA-F]{4}|.)[^"\\]*)*`
)

// ifValid gives NULL for a column of text that is no JSON, since what it holds cannot be told apart.
func ifValid(column, sql string) string {
	return "(CASE WHEN JSON_VALID(" + column + ") THEN " + sql + " END)"
}

func regexpReplace(text, pattern, with string) string {
	return "REGEXP_REPLACE(" + text + ", " + quote(pattern) + ", " + quote(with) + ")"
}

// withoutKeys returns SQL for a JSON column without some keys, on MySQL. No function of its removes a key at any depth.
// But of equal keys it keeps the last. So each hidden key is renamed to one name, and each object gets a last member of
// that name. Reading that as JSON drops the hidden values, and leaves members that are easy to find.
func withoutKeys(column, typeName string, class syntax.Class, keys []string) string {
	if !mayHoldJSON(typeName, class) {
		return ""
	}
	const start, end = "\x02", "\x03"                 // JSON holds no raw control character, so these can mark its tokens
	const isName = "(?=[^" + end + "]*+" + end + ":)" // so that no wildcard backtracks through a value
	replace := func(text, from, to string) string {
		return "REPLACE(" + text + ", " + quote(from) + ", " + quote(to) + ")"
	}
	printed := func(value string) string { return asText("CAST(" + value + " AS JSON)") }
	name, _, _ := strings.Cut(removedMember, " ")

	// The server limits the steps of a pattern, so the usual cases go without the long ones.
	text := printed(withoutTopKeys("CAST("+column+" AS JSON)", keys))
	mayHold := "REGEXP_LIKE(" + text + ", " + quote(mask.KeyPattern(longestParts(keys), mask.AsPrinted, "")) + ")"

	sql := regexpReplace(text, jsonString+`|\}`, start+"$0"+end)
	sql = regexpReplace(sql, start+isName+`"`+mask.KeyPattern(keys, mask.AsPrinted, anyText)+`"`+end+":", name)
	sql = replace(sql, `"`+end+":", nameEnding)
	sql = replace(sql, "{"+start+"}"+end, "{}")
	sql = replace(sql, start+"}"+end, ", "+removedMember+"}")
	sql = printed(replace(replace(sql, start, ""), end, ""))
	sql = replace(replace(replace(sql, ", "+removedMember, ""), removedMember+", ", ""), removedMember, "")
	sql = replace(sql, nameEnding, `":`)
	sql = "CASE WHEN " + mayHold + " THEN " + sql + " ELSE " + text + " END"
	if class == syntax.JSON {
		return "CAST(" + sql + " AS JSON)"
	}
	return ifValid(column, sql)
}

var simpleKey = lazy.Regexp(`^\w+$`)

// withoutTopKeys removes the keys that stand at the top of a value, spelled as the policy spells them.
func withoutTopKeys(value string, keys []string) string {
	for _, key := range keys {
		if simpleKey().MatchString(key) {
			value = "JSON_REMOVE(" + value + `, '$."` + key + `"')`
		}
	}
	return value
}

// longestParts returns the longest stretch without a wildcard of each pattern. Text that has none of them has no such key.
func longestParts(patterns []string) []string {
	var parts []string
	for _, pattern := range patterns {
		parts = append(parts, slices.MaxFunc(strings.Split(pattern, "*"), func(a, b string) int { return len(a) - len(b) }))
	}
	return parts
}

func mayHoldJSON(typeName string, class syntax.Class) bool {
	return class == syntax.JSON || (class == syntax.String && !strings.Contains(typeName, "binary"))
}

// withoutKeysInText is withoutKeys for MariaDB, which keeps JSON as it was written, and whose patterns can recurse.
func withoutKeysInText(column, typeName string, class syntax.Class, keys []string) string {
	if !mayHoldJSON(typeName, class) {
		return ""
	}
	const (
		value       = `(` + jsonString + `|[\[{](?:[^"\[\]{}]++|(?1))*+[\]}]|[^,\]}"\[{]++)`
		skipStrings = `|` + jsonString + `(*SKIP)(*FAIL)`
	)
	// Only a name is tried against the wildcards. Once one fits, its value goes with it, or the pass ends there.
	key := `(?=` + jsonString + `\s*+:)"` + mask.KeyPattern(keys, asWritten, anyText) + `"\s*+:(*COMMIT)`
	// The patterns read bytes, since they would fail on text that encodes a surrogate, which a column may hold.
	sql := removeAll("CAST("+asText(column)+" AS BINARY)", key+`\s*+`+value+`\s*+,?+`+skipStrings)
	sql = removeAll(sql, `,(?=\s*+\})`+skipStrings)
	// Printing it afresh leaves no trace of where a key stood.
	sql = ifValid(column, "JSON_LOOSE("+asText(sql)+")")
	if typeName == likelyJSON && class != syntax.JSON { // it may hold other text, which stays if no name can be in it
		hasObject := column + " LIKE '%{%\"%' OR (" + column + " LIKE '%{%' AND JSON_VALID(" + column + "))"
		return "(CASE WHEN " + hasObject + " THEN " + sql + " ELSE " + column + " END)"
	}
	return sql
}

// removeAll removes a pattern's matches from JSON text on MariaDB, which past its limits stops matching in silence.
// So the text gets an ending that makes it invalid, and that only a pass which gets that far removes.
func removeAll(text, pattern string) string {
	return regexpReplace("CONCAT("+text+", ' !')", `(?s-x)`+pattern+`|!\z`, "")
}

// asWritten returns a regular expression for a character in any case, and however MariaDB lets JSON escape it.
func asWritten(r rune) string {
	spellings := mask.AsPrinted(r)
	spellings += `|\\(?![bfnrtu"\\])` + spellings
	for _, c := range policy.Cases(r) {
		spellings += "|"
		for _, unit := range utf16.AppendRune(nil, c) {
			spellings += fmt.Sprintf(`\\u(?i:%04x)`, unit)
		}
	}
	return "(?:" + spellings + ")"
}
