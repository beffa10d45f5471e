package mysql

import (
	"bytes"
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlsource"
)

// encoder says how a column's bytes are to be read. Numbers of fixed size arrive decoded.
type encoder uint8

const (
	text encoder = iota
	exact
	integer
	binary
	bits
	document
	dateTime
	timestamp
)

var encoders = map[string]encoder{
	"DECIMAL": exact, "DATE": exact, "TIME": exact, "UNSIGNED BIGINT": integer, "BIT": bits, "JSON": document,
	"DATETIME": dateTime, "TIMESTAMP": timestamp, "GEOMETRY": binary, "VECTOR": binary,
}

func encoderFor(typeName string) encoder {
	if strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY") {
		return binary
	}
	return encoders[typeName]
}

func (e encoder) write(w *connectors.Writer, rows *sqlsource.Rows, column int, value driver.Value, z zone) {
	switch v := value.(type) {
	case int64:
		w.Int(v)
	case uint64:
		w.Integer(strconv.AppendUint(nil, v, 10))
	case float32:
		w.Float(float64(v), 32)
	case float64:
		w.Float(v, 64)
	case []byte:
		e.writeBytes(w, rows, column, v, z)
	case resolved:
		w.Verbatim(v)
	default:
		w.Null()
	}
}

func (e encoder) writeBytes(w *connectors.Writer, rows *sqlsource.Rows, column int, value []byte, z zone) {
	switch e {
	case text:
		rows.Text(column, value)
	case exact:
		w.Verbatim(value)
	case integer:
		w.Integer(value)
	case binary:
		w.Base64(value)
	case bits:
		var n uint64
		for _, b := range value {
			n = n<<8 | uint64(b)
		}
		w.Integer(strconv.AppendUint(nil, n, 10))
	case document:
		w.JSONOrText(value)
	case dateTime:
		w.Verbatim(bytes.Replace(value, []byte(" "), []byte("T"), 1))
	case timestamp:
		var iso [32]byte
		spelled, zoned := z.appendUTC(iso[:0], value)
		w.Verbatim(spelled)
		if !zoned {
			rows.NoteZoneless()
		}
	}
}
