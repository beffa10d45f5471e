package postgres

import (
	"strings"
)

// operatorClassesSQL lists the operator classes whose equality is the = of their own type, with that type.
// It also says whether other types borrow that =, as varchar does from text and an enum from anyenum,
// and whether the class is a B-tree's. Only such a one gives its type an = of its own.
const operatorClassesSQL = `WITH equality AS (SELECT c.oid, opcintype, opcdefault, amopopr FROM pg_catalog.pg_opclass c
		LEFT JOIN pg_catalog.pg_amop ON amopmethod = ` + btreeOID + ` AND amopstrategy = ` + btreeEquals + `
			AND amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype)
	SELECT e.oid, opcintype, typispreferred OR typtype = 'p', amopopr IS NOT NULL
	FROM equality e JOIN pg_catalog.pg_type t ON t.oid = opcintype
	WHERE opcdefault OR amopopr IN (SELECT amopopr FROM equality WHERE opcdefault)`

const btreeOID, btreeEquals = "403", "3"

// inexactCollation is the condition, on a row of pg_index, that a key's collation or its column's takes unlike text as equal.
const inexactCollation = `EXISTS (SELECT FROM pg_catalog.pg_collation WHERE NOT collisdeterministic AND (oid = ANY (indcollation) OR oid IN (
	SELECT attcollation FROM pg_catalog.pg_attribute WHERE indisunique AND attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]))))`

// operatorClass is a row of operatorClassesSQL.
type operatorClass struct {
	typeID uint32
	lent   bool
}

// equalities tells which operator classes compare a type as its = does.
type equalities struct {
	classes map[string]operatorClass
	// hasOwn holds the types that borrow no =.
	hasOwn map[uint32]bool
}

func readEqualities(rows [][]string) equalities {
	e := equalities{classes: map[string]operatorClass{}, hasOwn: map[uint32]bool{}}
	for _, row := range rows {
		class := operatorClass{typeID: oid(row[1]), lent: row[2] == "t"}
		e.classes[row[0]] = class
		if row[3] == "t" {
			e.hasOwn[class.typeID] = true
		}
	}
	return e
}

func (e equalities) agree(classID string, typeID uint32) bool {
	class, listed := e.classes[classID]
	return listed && (class.typeID == typeID || (class.lent && !e.hasOwn[typeID]))
}

// comparesAsColumns reports whether an index's operator classes agree with the = of each column among its keys.
func (r *reader) comparesAsColumns(e equalities, table, numbers, classes string) bool {
	classIDs := strings.Fields(classes)
	for i, number := range strings.Fields(numbers) {
		column := r.columns[[2]string{table, number}]
		if column != nil && !e.agree(classIDs[i], column.TypeID) {
			return false
		}
	}
	return true
}
