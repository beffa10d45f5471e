package connectors

import "bytes"

// A Draft is a Writer for values that the gateway must read exactly before anyone sees them, such as the keys of changed rows.
// It removes keys as the reply does, but only notes what the patterns would replace. Publish replaces it.
type Draft struct {
	Writer
	notes notes
}

// notes holds the redacted form of each text that a pattern matched.
type notes struct {
	Redactor
	found   map[string]note
	written map[string]stringKind
}

// stringKind is a set of what a JSON string stands for.
type stringKind uint8

const (
	anyString stringKind = 1 << iota
	base64Bytes
	longInteger
)

func (w *Writer) note(text []byte, kind stringKind) {
	if w.written != nil {
		w.written[string(text)] |= kind
	}
}

type note struct {
	redacted []byte
	matches  int
}

type (
	noting   struct{ *notes }
	applying struct{ *notes }
)

func (n noting) Redact(dst, text []byte) ([]byte, int) {
	if redacted, matches := n.Redactor.Redact(nil, text); matches > 0 {
		n.found[string(text)] = note{redacted, matches}
	}
	return dst, 0
}

func (a applying) Redact(dst, text []byte) ([]byte, int) {
	if a.written[string(text)] == 0 { // it reads back as other text than was written, as one with an invalid byte does
		return a.Redactor.Redact(dst, text)
	}
	found := a.found[string(text)]
	return append(dst, found.redacted...), found.matches
}

// NewDraft starts a draft of at most limit bytes, under the redaction rules of a reply.
func NewDraft(reply *Writer, limit int) *Draft {
	d := &Draft{notes: notes{reply.redactor, map[string]note{}, map[string]stringKind{}}}
	d.Reset(limit, nil)
	d.written = d.notes.written
	if reply.redactor != nil {
		d.redactor = noting{&d.notes}
	}
	return d
}

// IsBytes reports whether a JSON value from the draft was written as the base64 of bytes.
func (d *Draft) IsBytes(value []byte) bool { return d.kindOf(value)&base64Bytes != 0 }

// IsLongInteger reports whether a JSON value from the draft is an integer that was written as a string.
func (d *Draft) IsLongInteger(value []byte) bool { return d.kindOf(value)&longInteger != 0 }

func (d *Draft) kindOf(value []byte) stringKind {
	text, isString := bytes.CutPrefix(value, []byte(`"`))
	if !isString {
		return 0
	}
	return d.written[string(text[:len(text)-1])]
}

// Publish writes a JSON value from the draft just as it would have been written to the reply.
func (d *Draft) Publish(to *Writer, value []byte) {
	own := to.redactor
	if d.redactor != nil {
		to.redactor = applying{&d.notes}
	}
	to.JSON(value)
	to.redactor = own
}

// Published returns the text that Publish would write.
func (d *Draft) Published(value []byte) string {
	var w Writer
	d.Publish(&w, value)
	return string(w.Payload())
}
