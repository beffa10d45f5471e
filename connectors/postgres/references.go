package postgres

import (
	"encoding/json"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// comparisonsSQL gives, for a row x of pg_constraint, the operator and its operands' types for each column that
// does not meet its own type by the built-in =. A pseudo-type, such as anyenum, needs no cast.
const comparisonsSQL = `(SELECT pg_catalog.json_object_agg(referring.attname, ARRAY[oprnamespace::regnamespace::text, oprname::text,
		(SELECT pg_catalog.format('::%s.%I', typnamespace::regnamespace, typname) FROM pg_catalog.pg_type WHERE oid = oprleft AND typtype <> 'p'),
		(SELECT pg_catalog.format('::%s.%I', typnamespace::regnamespace, typname) FROM pg_catalog.pg_type WHERE oid = oprright AND typtype <> 'p')])
	FROM pg_catalog.generate_subscripts(x.conpfeqop, 1) AS i JOIN pg_catalog.pg_operator o ON o.oid = x.conpfeqop[i]
	JOIN pg_catalog.pg_attribute referring ON referring.attrelid = x.conrelid AND referring.attnum = x.conkey[i]
	JOIN pg_catalog.pg_attribute referred ON referred.attrelid = x.confrelid AND referred.attnum = x.confkey[i]
	WHERE referring.atttypid <> referred.atttypid OR oprnamespace <> 11 OR oprname <> '=')`

func readComparisons(text string) map[string]catalog.Comparison {
	if text == "" {
		return nil
	}
	var listed map[string][4]string
	json.Unmarshal([]byte(text), &listed)
	comparisons := map[string]catalog.Comparison{}
	for column, parts := range listed {
		schemaName, operator := parts[0], parts[1]
		comparison := catalog.Comparison{Operator: "OPERATOR(" + schemaName + "." + operator + ")", TargetCast: parts[2], Cast: parts[3]}
		if operator == "&&" {
			comparison.Union = "pg_catalog.range_agg(%s) OPERATOR(pg_catalog.@>) %s"
		}
		comparisons[column] = comparison
	}
	return comparisons
}
