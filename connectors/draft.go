package connectors

// A Draft is a Writer for values that the gateway must read exactly before anyone sees them, such as the keys of changed rows.
// It removes keys as the reply does, but only notes what the patterns would replace. Publish replaces it.
type Draft struct {
	Writer
	notes notes
}

// notes holds the redacted form of each text that a pattern matched.
type notes struct {
	Redactor
	found map[string]note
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
	found := a.found[string(text)]
	return append(dst, found.redacted...), found.matches
}

// NewDraft starts a draft of at most limit bytes, under the redaction rules of a reply.
func NewDraft(reply *Writer, limit int) *Draft {
	d := &Draft{notes: notes{reply.redactor, map[string]note{}}}
	d.Reset(limit, nil)
	d.binary = map[string]bool{}
	if reply.redactor != nil {
		d.redactor = noting{&d.notes}
	}
	return d
}

// IsBytes reports whether a JSON value from the draft was written as the base64 of bytes.
func (d *Draft) IsBytes(value []byte) bool { return d.binary[string(value)] }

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
