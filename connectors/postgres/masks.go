package postgres

import (
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// masked returns SQL for what a mask shows of a column. It must agree with mask.Key.Apply.
func masked(form policy.Mask, c syntax.Masked) string {
	text := "(" + c.Column + `::pg_catalog.text COLLATE "default")`
	switch form {
	case policy.Hash:
		sha256 := func(pad, data string) string {
			return "pg_catalog.sha256(pg_catalog.decode(" + pad + ", 'hex') || " + data + ")"
		}
		digest := sha256(c.Outer, sha256(c.Inner, "pg_catalog.convert_to("+text+", 'UTF8')"))
		return "('h_' || pg_catalog.left(pg_catalog.encode(" + digest + ", 'hex'), " + strconv.Itoa(mask.PseudonymDigits) + "))"
	case policy.Last4:
		return shownIf(text, "pg_catalog.length("+text+") > 4", "'***' || pg_catalog.right("+text+", 4)")
	case policy.Domain:
		domain := "pg_catalog.reverse(pg_catalog.split_part(pg_catalog.reverse(" + text + "), '@', 1))"
		return shownIf(text, text+" LIKE '%@_%' AND "+text+" NOT LIKE '%@'", "'***@' || "+domain)
	}
	return shownIf(text, text+" ~ '^[0-9]{4}-[0-9]{2}'", "pg_catalog.left("+text+", 4) || '-**-**'")
}

func shownIf(text, condition, shown string) string {
	return "(CASE WHEN " + condition + " THEN " + shown + " WHEN " + text + " IS NOT NULL THEN '" + mask.Nothing + "' END)"
}

// removedMember stands, for a moment, for all of an object's hidden members.
const removedMember = `"` + syntax.RemovedKey + `": 0`

// json may hold a null character or half a surrogate pair, which jsonb rejects. Under a hidden key, that error would tell
// of the value. So such an escape is disguised while the value is jsonb.
const (
	unreadableEscape = `\\u(0000|[dD][89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..\\u)[dD][c-fC-F]..)`
	escapeMark       = `\u0001` + syntax.ReservedPrefix
)

// withoutKeys returns SQL for a JSON column without some keys. Postgres has no function that removes a key at any depth.
// But of equal keys jsonb keeps the last. So each hidden key is renamed to one name, and each object gets a last member of
// that name. Reading that as jsonb drops the hidden values, and leaves members that are easy to find.
func withoutKeys(column, typeName string, class syntax.Class, keys []string) string {
	if class != syntax.JSON {
		return ""
	}
	const start, end = `\x02`, `\x03` // JSON holds no raw control character, so these can mark its tokens
	call := func(function string, args ...string) string {
		return "pg_catalog." + function + "(" + strings.Join(args, ", ") + ")"
	}
	literal := func(text string) string {
		escaped := strings.NewReplacer(start, start, end, end, `\`, `\\`, `'`, `''`).Replace(text)
		return "E'" + escaped + "'"
	}
	replace := func(text, from, to string) string { return call("replace", text, literal(from), literal(to)) }
	name, _, _ := strings.Cut(removedMember, " ")
	hidden := mask.KeyPattern(keys, mask.AsPrinted, "[^"+end+"]*")
	value := column + "::pg_catalog.jsonb"
	if typeName == "json" {
		value = call("regexp_replace", "("+column+`::pg_catalog.text COLLATE "C")`, literal(unreadableEscape), literal(`\`+escapeMark+`\1`), "'g'") + "::pg_catalog.jsonb"
	}
	text := "(" + value + `::pg_catalog.text COLLATE "C")`

	sql := call("regexp_replace", text, literal(`"(?:[^"\\]|\\.)*"|\}`), literal(start+`\&`+end), "'g'")
	sql = call("regexp_replace", sql, literal(start+`"`+hidden+`"`+end+":"), literal(name), "'g'")
	sql = replace(sql, "{"+start+"}"+end, "{}")
	sql = replace(sql, start+"}"+end, ", "+removedMember+"}")
	sql = call("translate", sql, literal(start+end), "''") + "::pg_catalog.jsonb::pg_catalog.text"
	sql = replace(replace(replace(sql, ", "+removedMember, ""), removedMember+", ", ""), removedMember, "")

	mayHold := text + " ~ " + literal(`"`+mask.KeyPattern(keys, mask.AsPrinted, ".*")+`":`)
	sql = "(CASE WHEN " + mayHold + " THEN " + sql + "::pg_catalog.jsonb ELSE " + value + " END)"
	if typeName == "json" {
		return replace(sql+"::pg_catalog.text", escapeMark, `\u`) + "::pg_catalog.json"
	}
	return sql
}
