package mongo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// elements yields the members of a BSON document or array in place.
func elements(raw []byte) func(yield func(key []byte, value bsoncore.Value) bool) {
	return func(yield func([]byte, bsoncore.Value) bool) {
		for rest := raw[min(4, len(raw)):]; len(rest) > 1; {
			end := bytes.IndexByte(rest[1:], 0) + 1
			value, after, ok := bsoncore.ReadValue(rest[end+1:], bsoncore.Type(rest[0]))
			if end == 0 || !ok || !yield(rest[1:end], value) {
				return
			}
			rest = after
		}
	}
}

// writeDocument writes relaxed Extended JSON, without what the rules at this position hide.
func writeDocument(w *connectors.Writer, raw []byte, at policy.Position, masks *mask.Key, top bool) {
	w.Byte('{')
	keys := w.Keys()
	defer keys.Close()
	first := true
	for key, value := range elements(raw) {
		if w.Room() < 0 {
			return
		}
		var rule *policy.FieldRule
		below := at
		if at.Guarded() {
			if below, rule = at.Enter(string(key)); rule.Denies() {
				continue
			}
		}
		// At the top, a field of redact.columns shows its mask as a column would.
		if masked := rule != nil || isMask(value); !(top && masked) && w.DropsKey(key) {
			continue
		}
		if !first {
			w.Byte(',')
		}
		first = false
		keys.Write(key)
		if rule != nil {
			writeMasked(w, masks, rule.Mask, value)
		} else {
			writeValue(w, value, below, masks)
		}
	}
	w.Byte('}')
}

func stringBytes(v bsoncore.Value) []byte { return v.Data[4 : len(v.Data)-1] }

func isMask(v bsoncore.Value) bool {
	return v.Type == bsoncore.TypeString && string(stringBytes(v)) == connectors.Mask
}

const maxSafeInteger = 1<<53 - 1

func writeValue(w *connectors.Writer, v bsoncore.Value, at policy.Position, masks *mask.Key) {
	var scratch [32]byte
	switch v.Type {
	case bsoncore.TypeString:
		w.Text(stringBytes(v))
	case bsoncore.TypeInt32:
		w.Int(int64(v.Int32()))
	case bsoncore.TypeInt64:
		if n := v.Int64(); n >= -maxSafeInteger && n <= maxSafeInteger {
			w.Int(n)
		} else {
			wrap(w, `{"$numberLong":`, strconv.AppendInt(scratch[:0], n, 10))
		}
	case bsoncore.TypeDouble:
		writeDouble(w, v.Double())
	case bsoncore.TypeBoolean:
		w.Bool(v.Boolean())
	case bsoncore.TypeNull:
		w.Null()
	case bsoncore.TypeObjectID:
		wrap(w, `{"$oid":`, hex.AppendEncode(scratch[:0], v.Data))
	case bsoncore.TypeDateTime:
		writeDate(w, v.DateTime())
	case bsoncore.TypeDecimal128:
		decimal := bson.NewDecimal128(binary.LittleEndian.Uint64(v.Data[8:]), binary.LittleEndian.Uint64(v.Data))
		wrap(w, `{"$numberDecimal":`, []byte(decimal.String()))
	case bsoncore.TypeEmbeddedDocument:
		writeDocument(w, v.Data, at, masks, false)
	case bsoncore.TypeArray:
		writeArray(w, v.Data, at, masks)
	default:
		writeRare(w, v)
	}
}

func writeArray(w *connectors.Writer, raw []byte, at policy.Position, masks *mask.Key) {
	w.Byte('[')
	first := true
	for _, value := range elements(raw) {
		if w.Room() < 0 {
			return
		}
		if !first {
			w.Byte(',')
		}
		first = false
		writeValue(w, value, at, masks)
	}
	w.Byte(']')
}

func wrap(w *connectors.Writer, opening string, text []byte) {
	w.Raw(opening)
	w.Verbatim(text)
	w.Byte('}')
}

func writeDouble(w *connectors.Writer, f float64) {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		w.Raw(`{"$numberDouble":`)
		w.Float(f, 64)
		w.Byte('}')
	case math.Abs(f) > maxSafeInteger: // written as an integer, it would read back as another number
		w.Number(strconv.AppendFloat(nil, f, 'e', -1, 64))
	default:
		w.Float(f, 64)
	}
}

func writeDate(w *connectors.Writer, millis int64) {
	var scratch [32]byte
	t := time.UnixMilli(millis).UTC()
	if year := t.Year(); year < 1 || year > 9999 {
		wrap(w, `{"$date":{"$numberLong":`, strconv.AppendInt(scratch[:0], millis, 10))
		w.Byte('}')
		return
	}
	text := t.AppendFormat(scratch[:0], time.RFC3339)
	if ms := t.Nanosecond() / 1e6; ms != 0 {
		text = append(text[:len(text)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
	}
	wrap(w, `{"$date":`, text)
}

func writeRare(w *connectors.Writer, v bsoncore.Value) {
	switch v.Type {
	case bsoncore.TypeBinary:
		subtype, data := v.Binary()
		w.Raw(`{"$binary":{"base64":`)
		w.Base64(data)
		w.Raw(`,"subType":"` + hex.EncodeToString([]byte{subtype}) + `"}}`)
	case bsoncore.TypeRegex:
		pattern, options := v.Regex()
		w.Raw(`{"$regularExpression":{"pattern":`)
		w.String(pattern)
		wrap(w, `,"options":`, []byte(options))
		w.Byte('}')
	case bsoncore.TypeTimestamp:
		seconds, increment := v.Timestamp()
		w.Raw(`{"$timestamp":{"t":` + strconv.Itoa(int(seconds)) + `,"i":` + strconv.Itoa(int(increment)) + `}}`)
	case bsoncore.TypeJavaScript:
		w.Raw(`{"$code":`)
		w.Text(stringBytes(v))
		w.Byte('}')
	case bsoncore.TypeCodeWithScope:
		code, scope := v.CodeWithScope()
		w.Raw(`{"$code":`)
		w.String(code)
		w.Raw(`,"$scope":`)
		writeDocument(w, scope, policy.Position{}, nil, false)
		w.Byte('}')
	case bsoncore.TypeSymbol:
		w.Raw(`{"$symbol":`)
		w.Text(stringBytes(v))
		w.Byte('}')
	case bsoncore.TypeDBPointer:
		namespace, id := v.DBPointer()
		w.Raw(`{"$dbPointer":{"$ref":`)
		w.String(namespace)
		w.Raw(`,"$id":{"$oid":"` + hex.EncodeToString(id[:]) + `"}}}`)
	case bsoncore.TypeMinKey:
		w.Raw(`{"$minKey":1}`)
	case bsoncore.TypeMaxKey:
		w.Raw(`{"$maxKey":1}`)
	default:
		w.Raw(`{"$undefined":true}`)
	}
}
