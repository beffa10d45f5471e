package postgres

import (
	"strconv"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// hashedEncoding is UTF8 where all text converts to that. Other encodings have bytes that do not, and the error would name them.
const hashedEncoding = "(CASE WHEN pg_catalog.getdatabaseencoding() = 'LATIN1' THEN 'UTF8' ELSE pg_catalog.getdatabaseencoding() END)"

// masked returns SQL for what a mask shows of a column. It must agree with mask.Key.Apply.
func masked(form policy.Mask, c syntax.Masked) string {
	column := c.Column
	if c.Type == "inet" { // its cast to text adds a netmask that a reply does not show
		column = "(CASE WHEN " + column + " IS NOT NULL THEN pg_catalog.concat(" + column + ") END)"
	}
	text := "(" + column + `::pg_catalog.text COLLATE "default")`
	switch form {
	case policy.Hash:
		sha256 := func(pad, data string) string {
			return "pg_catalog.sha256(pg_catalog.decode(" + pad + ", 'hex') || " + data + ")"
		}
		digest := sha256(c.Outer, sha256(c.Inner, "pg_catalog.convert_to("+text+", "+hashedEncoding+")"))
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
