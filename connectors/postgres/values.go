package postgres

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
)

// encoder writes the server's text for a value straight into the reply.
type encoder struct{ scratch []byte }

const moneyOID = 790

func (e *encoder) value(w *connectors.Writer, catalog *catalog.Catalog, oid uint32, text []byte) {
	if text == nil {
		w.Null()
		return
	}
	switch oid {
	case pgtype.TextOID, pgtype.VarcharOID:
		w.Text(text)
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.OIDOID:
		w.Number(text)
	case pgtype.Int8OID:
		w.Integer(text)
	case pgtype.Float4OID, pgtype.Float8OID:
		if last := text[len(text)-1]; last > '9' { // NaN or Infinity
			w.Verbatim(text)
		} else {
			w.Number(text)
		}
	case pgtype.NumericOID, moneyOID, pgtype.UUIDOID, pgtype.TimeOID, pgtype.IntervalOID, pgtype.BitOID, pgtype.VarbitOID,
		pgtype.Int8rangeOID, pgtype.NumrangeOID, pgtype.Int8multirangeOID, pgtype.NummultirangeOID, pgtype.PointOID, pgtype.LsegOID,
		pgtype.PathOID, pgtype.BoxOID, pgtype.PolygonOID, pgtype.LineOID, pgtype.CircleOID:
		w.Verbatim(text)
	case pgtype.BoolOID:
		w.Bool(text[0] == 't')
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		e.scratch = appendTimestamp(e.scratch[:0], text)
		w.Verbatim(e.scratch)
	case pgtype.TimetzOID:
		e.scratch = appendZonedTime(e.scratch[:0], text)
		w.Verbatim(e.scratch)
	case pgtype.JSONOID, pgtype.JSONBOID:
		w.JSONOrText(text)
	case pgtype.ByteaOID:
		e.scratch, _ = hex.AppendDecode(e.scratch[:0], bytes.TrimPrefix(text, []byte(`\x`)))
		w.Base64(e.scratch)
	default:
		if array, ok := catalog.Arrays[oid]; ok {
			e.array(w, catalog, array, text)
		} else {
			w.Text(text)
		}
	}
}

// array writes {a,"b c",{NULL}} as nested JSON. Lower bounds, as in [0:1]={a,b}, have no place there.
func (e *encoder) array(w *connectors.Writer, catalog *catalog.Catalog, t catalog.ArrayType, text []byte) {
	element := []byte{} // empty is not NULL
	for i := max(bytes.IndexByte(text, '{'), 0); i < len(text); i++ {
		switch text[i] {
		case '{':
			w.Byte('[')
		case '}':
			w.Byte(']')
		case t.Delimiter:
			w.Byte(',')
		case '"':
			for element, i = element[:0], i+1; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
				element = append(element, text[i])
			}
			e.value(w, catalog, t.Element, element)
		default:
			start := i
			for text[i+1] != t.Delimiter && text[i+1] != '}' {
				i++
			}
			if bare := text[start : i+1]; string(bare) == "NULL" {
				w.Null()
			} else {
				e.value(w, catalog, t.Element, bare)
			}
		}
	}
}

// appendTimestamp turns "2024-03-10[ 02:30:00[.5][+02]][ BC]" into ISO 8601, in UTC if it has a zone.
func appendTimestamp(dst, text []byte) []byte {
	if bytes.HasSuffix(text, []byte("infinity")) {
		return append(append(dst, text[:len(text)-len("infinity")]...), "Infinity"...)
	}
	text, bc := bytes.CutSuffix(text, []byte(" BC"))
	date, clock, timed := bytes.Cut(text, []byte(" "))
	clock, offset, zoned := cutZone(clock)
	if len(date) == len(time.DateOnly) && !bc && offset == 0 {
		if dst = append(dst, date...); timed {
			dst = append(append(dst, 'T'), clock...)
		}
	} else {
		n := len(date)
		year := number(date[:n-6])
		if bc {
			year = 1 - year
		}
		at := time.Date(year, time.Month(number(date[n-5:n-3])), number(date[n-2:]), 0, 0, seconds(clock)-offset, 0, time.UTC)
		format := "%04d"
		if at.Year() < 0 || at.Year() > 9999 {
			format = "%+05d"
		}
		if dst = at.AppendFormat(fmt.Appendf(dst, format, at.Year()), "-01-02"); timed {
			dst = append(at.AppendFormat(dst, "T15:04:05"), clock[len(time.TimeOnly):]...)
		}
	}
	if zoned {
		dst = append(dst, 'Z')
	}
	return dst
}

func appendZonedTime(dst, text []byte) []byte {
	clock, offset, _ := cutZone(text)
	if offset == 0 {
		return append(append(dst, clock...), 'Z')
	}
	dst = time.Unix(int64(seconds(clock)-offset), 0).UTC().AppendFormat(dst, time.TimeOnly)
	return append(append(dst, clock[len(time.TimeOnly):]...), 'Z')
}

// cutZone splits "02:30:00+05:30" into the clock and the offset in seconds.
func cutZone(text []byte) (clock []byte, offset int, zoned bool) {
	i := bytes.IndexAny(text, "+-")
	if i < 0 {
		return text, 0, false
	}
	if offset = seconds(text[i+1:]); text[i] == '-' {
		offset = -offset
	}
	return text[:i], offset, true
}

// seconds reads "hh[:mm[:ss]]".
func seconds(clock []byte) int {
	total := 0
	for i := 0; i < len(time.TimeOnly); i += 3 {
		if total *= 60; i+2 <= len(clock) {
			total += number(clock[i : i+2])
		}
	}
	return total
}

func number(digits []byte) int {
	n, _ := strconv.Atoi(string(digits))
	return n
}
