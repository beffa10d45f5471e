package connectors

import (
	"bytes"
	"encoding/base64"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Mask is the value of a masked column or field.
const Mask = "[REDACTED]"

// Redactor is a source's redaction rules. It is safe for concurrent use.
type Redactor interface {
	// Redact appends text to dst with each match replaced, and counts them. With no match it returns dst as it was.
	Redact(dst, text []byte) (redacted []byte, matches int)
	// DropsKey reports whether members of JSON values with this name are removed.
	DropsKey(name []byte) bool
}

// Writer encodes, redacts and measures a reply's JSON payload in one pass. MCP carries the payload
// inside a JSON string, so the Writer emits it already escaped for that, and nothing escapes it again.
// Callers place their own commas, with Raw.
type Writer struct {
	buf        []byte
	escapes    int // bytes of buf that only the outer string needs
	limit      int
	redactor   Redactor
	redactions int
	scratch    []byte
	unquoted   []byte
	keys       []span                // of the objects that are open
	written    map[string]stringKind // in a Draft: each string, and what it stands for
}

// Reset starts a payload of at most limit bytes, keeping the Writer's memory.
func (w *Writer) Reset(limit int, redactor Redactor) {
	*w = Writer{buf: w.buf[:0], limit: limit, redactor: redactor, scratch: w.scratch, unquoted: w.unquoted, keys: w.keys[:0]}
}

// Escaped returns the payload as the inside of a JSON string. It is valid until the next write.
func (w *Writer) Escaped() []byte { return w.buf }

// Payload returns the JSON that the client sees.
func (w *Writer) Payload() []byte {
	payload, _ := jsontext.AppendUnquote(nil, `"`+string(w.buf)+`"`)
	return payload
}

// Redactions counts the patterns replaced and keys removed.
func (w *Writer) Redactions() int { return w.redactions }

// Len is the payload's size in bytes.
func (w *Writer) Len() int { return len(w.buf) - w.escapes }

// Room is how many more bytes fit. It is negative when the payload is over its limit:
// the tool then rewinds to the last item that fitted, or else the gateway fails the call.
func (w *Writer) Room() int { return w.limit - w.Len() }

// Position is a place in the payload.
type Position struct{ size, escapes, redactions int }

// Position returns the payload's end.
func (w *Writer) Position() Position { return Position{len(w.buf), w.escapes, w.redactions} }

// Rewind drops all that was written since p.
func (w *Writer) Rewind(p Position) {
	w.buf, w.escapes, w.redactions = w.buf[:p.size], p.escapes, p.redactions
}

// Fragment is a piece of payload, encoded once to be written many times.
type Fragment struct {
	escaped []byte
	escapes int
}

// Cut removes all that was written since p, and returns it.
func (w *Writer) Cut(p Position) Fragment {
	f := Fragment{bytes.Clone(w.buf[p.size:]), w.escapes - p.escapes}
	w.Rewind(p)
	return f
}

// Fragment writes f.
func (w *Writer) Fragment(f Fragment) {
	w.buf = append(w.buf, f.escaped...)
	w.escapes += f.escapes
}

// Raw writes compact JSON text of our own, such as `{"rows":[`, or a payload written before.
func (w *Writer) Raw(text string) {
	for i := range len(text) {
		if c := text[i]; c == '"' || c == '\\' {
			w.buf = append(w.buf, '\\')
			w.escapes++
		}
		w.buf = append(w.buf, text[i])
	}
}

// Byte writes one of , : [ ] { }.
func (w *Writer) Byte(c byte) { w.buf = append(w.buf, c) }

// Null writes null.
func (w *Writer) Null() { w.buf = append(w.buf, "null"...) }

// Bool writes true or false.
func (w *Writer) Bool(b bool) { w.buf = strconv.AppendBool(w.buf, b) }

// Number writes digits that are a valid JSON number.
func (w *Writer) Number(digits []byte) { w.buf = append(w.buf, digits...) }

const maxSafeInteger = "9007199254740991" // 2^53-1: JavaScript clients round what lies beyond

// Integer writes a decimal integer: as a number, or as a string when a client would round it.
func (w *Writer) Integer(digits []byte) {
	magnitude := bytes.TrimPrefix(digits, []byte("-"))
	if n := len(magnitude); n < len(maxSafeInteger) || n == len(maxSafeInteger) && string(magnitude) <= maxSafeInteger {
		w.Number(digits)
		return
	}
	w.Verbatim(digits)
	w.note(digits, longInteger)
}

// Int writes n as Integer does.
func (w *Writer) Int(n int64) {
	var digits [20]byte
	w.Integer(strconv.AppendInt(digits[:0], n, 10))
}

// Float writes the shortest digits that give f back at this bit size. NaN and the infinities are strings.
func (w *Writer) Float(f float64, bits int) {
	switch {
	case math.IsNaN(f):
		w.Name("NaN")
	case math.IsInf(f, 1):
		w.Name("Infinity")
	case math.IsInf(f, -1):
		w.Name("-Infinity")
	default:
		w.buf = jsontext.AppendFloat(w.buf, f, bits)
	}
}

// Base64 writes binary data.
func (w *Writer) Base64(data []byte) {
	w.Raw(`"`)
	start := len(w.buf)
	w.buf = base64.StdEncoding.AppendEncode(w.buf, data)
	w.note(w.buf[start:], base64Bytes)
	w.Raw(`"`)
}

// Text writes a string of data, redacted.
func (w *Writer) Text(text []byte) { w.Verbatim(w.Redacted(text)) }

// Redacted returns text with the patterns applied. It is valid until the next use of Text or Redacted.
func (w *Writer) Redacted(text []byte) []byte {
	if w.redactor != nil {
		if redacted, matches := w.redactor.Redact(w.scratch[:0], text); matches > 0 {
			w.scratch, text = redacted, redacted
			w.redactions += matches
		}
	}
	return text
}

// String is Text for a Go string.
func (w *Writer) String(text string) { w.Text([]byte(text)) }

// Name writes a string that is no data, such as a column's name, without redaction.
func (w *Writer) Name(name string) { w.Verbatim([]byte(name)) }

// DropsKey reports whether a member with this name must be left out, and counts it.
func (w *Writer) DropsKey(name []byte) bool {
	if w.redactor == nil || !w.redactor.DropsKey(name) {
		return false
	}
	w.redactions++
	return true
}

var lenientJSON = jsontext.AllowDuplicateNames(true)

// JSON writes a JSON value of data: compact, with numbers untouched, strings and keys redacted, and
// dropped keys removed. If raw is not one valid value, it writes nothing and returns false.
func (w *Writer) JSON(raw []byte) bool {
	start := w.Position()
	d := decode(raw, lenientJSON)
	defer d.release()
	if w.copyValue(d) == nil {
		if _, err := d.ReadToken(); err == io.EOF {
			return true
		}
	}
	w.Rewind(start)
	return false
}

func (w *Writer) copyValue(d *decoder) error {
	opener := d.PeekKind()
	if opener != '{' && opener != '[' {
		value, err := d.ReadValue()
		if err == nil && opener == '"' {
			w.Text(w.unquote(value))
		} else {
			w.buf = append(w.buf, value...)
		}
		return err
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	w.Byte(byte(opener))
	keys := w.Keys()
	for empty := len(w.buf); d.PeekKind() != '}' && d.PeekKind() != ']'; {
		var name []byte
		if opener == '{' {
			key, err := d.ReadValue()
			if err != nil {
				return err
			}
			name = w.unquote(key)
		}
		if opener == '{' && w.redactor != nil && w.redactor.DropsKey(name) {
			w.redactions++
			if err := d.SkipValue(); err != nil {
				return err
			}
			continue
		}
		if len(w.buf) > empty {
			w.Byte(',')
		}
		if opener == '{' {
			keys.Write(name)
		}
		if err := w.copyValue(d); err != nil {
			return err
		}
	}
	keys.Close()
	closer, err := d.ReadToken()
	w.Byte(byte(closer.Kind()))
	return err
}

func (w *Writer) unquote(quoted []byte) []byte {
	w.unquoted, _ = jsontext.AppendUnquote(w.unquoted[:0], quoted)
	return w.unquoted
}

// Items writes up to n items, separated by commas, for as long as reserve bytes stay free.
// It returns how many fitted.
func (w *Writer) Items(n, reserve int, item func(i int)) int {
	for i := range n {
		start := w.Position()
		if i > 0 {
			w.Byte(',')
		}
		if item(i); w.Room() < reserve {
			w.Rewind(start)
			return i
		}
	}
	return n
}

// JSONOrText writes a value of a JSON type. One that is not valid is written as text,
// unless it may hold a key that must be removed.
func (w *Writer) JSONOrText(raw []byte) {
	if w.JSON(raw) {
		return
	}
	if w.redactor != nil && bytes.ContainsRune(raw, '{') && w.mayHoldDroppedKey(raw) {
		w.redactions++
		w.Name(Mask)
		return
	}
	w.Text(raw)
}

func (w *Writer) mayHoldDroppedKey(raw []byte) bool {
	for part := range bytes.SplitSeq(raw, []byte(`"`)) {
		if w.redactor.DropsKey(part) {
			return true
		}
	}
	return false
}
