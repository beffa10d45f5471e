package sqlite

import (
	"errors"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// SQLite runs in this process, so it computes masks by calling back. No statement of a caller's can spell these names.
const (
	maskFunction        = syntax.ReservedPrefix + "mask"
	withoutKeysFunction = syntax.ReservedPrefix + "without_keys"
)

func masked(form policy.Mask, c syntax.Masked) string {
	return maskFunction + "(" + strconv.Itoa(int(form)) + ", " + c.Column + ")"
}

// withoutKeys gives NULL for a value that is no JSON, since what it holds cannot be told apart.
func withoutKeys(column, _ string, _ syntax.Class, keys []string) string {
	const textOrBinary = "10" // JSON5 text, or JSONB
	args := "json(" + column + ")"
	for _, key := range keys {
		args += ", '" + strings.ReplaceAll(key, "'", "''") + "'"
	}
	return "(CASE WHEN json_valid(" + column + ", " + textOrBinary + ") THEN json(" + withoutKeysFunction + "(" + args + ")) END)"
}

func registerMasks(db *sqlite3.Conn, key *mask.Key) error {
	const flags = sqlite3.DETERMINISTIC | sqlite3.DIRECTONLY
	applyMask := func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if args[1].Type() != sqlite3.NULL {
			ctx.ResultText(key.Apply(policy.Mask(args[0].Int()), args[1].Text()))
		}
	}
	return errors.Join(db.CreateFunction(maskFunction, 2, flags, applyMask), db.CreateFunction(withoutKeysFunction, -1, flags, removeKeys))
}

func removeKeys(ctx sqlite3.Context, args ...sqlite3.Value) {
	var keys []string
	for _, key := range args[1:] {
		keys = append(keys, key.Text())
	}
	if rest, _, err := mask.WithoutKeys(args[0].RawText(), keys); err == nil {
		ctx.ResultText(string(rest))
	}
}
