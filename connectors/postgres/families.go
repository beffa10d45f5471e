package postgres

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// families joins the spellings of one type, and the types that read any value alike or refuse it.
var families = map[string]string{
	"smallint": "int8", "int2": "int8", "integer": "int8", "int4": "int8", "bigint": "int8",
	"character varying": "text", "varchar": "text", "character": "bpchar", "boolean": "bool", "real": "float4", "double precision": "float8",
	"numeric": "numeric", "timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

// declaredSize is the (20) of varchar(20), which a parameter does not take.
var declaredSize = lazy.Regexp(`\([0-9, -]+\)`)

func typeFamily(typeName string) string {
	if element, isArray := strings.CutSuffix(typeName, "[]"); isArray {
		return typeFamily(element) + "[]"
	}
	unsized := declaredSize().ReplaceAllString(typeName, "")
	if family, known := families[unsized]; known {
		return family
	}
	return typeName
}
