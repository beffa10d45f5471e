package connectors

import "strconv"

// Keys keeps the keys of one JSON object apart, where redaction would make two of them equal and a client would lose a member.
// The later one gets a suffix, as a column does: [REDACTED:email]_2.
type Keys struct {
	w *Writer
	// end is where the object's keys end in w.keys. They start at first.
	first, end int
	// next holds each key's next suffix. It is made when a key is first redacted.
	next map[string]int
}

// A span is where a key stands in the buffer, with its quotes.
type span struct{ start, end int }

// Keys starts on the keys of an object.
func (w *Writer) Keys() Keys { return Keys{w: w, first: len(w.keys), end: len(w.keys)} }

// Write writes a key of data and its colon. The member must stay in the payload for as long as more keys are written.
func (k *Keys) Write(name []byte) {
	w := k.w
	before := w.Position()
	w.Text(name)
	if k.next == nil && w.redactions > before.redactions {
		k.next = map[string]int{}
		for _, earlier := range w.keys[k.first:k.end] {
			k.next[string(w.buf[earlier.start:earlier.end])] = 2
		}
	}
	if k.next != nil {
		k.makeUnique(before.size)
	} else {
		w.keys = append(w.keys[:k.end], span{before.size, len(w.buf)})
		k.end++
	}
	w.Byte(':')
}

// makeUnique adds a suffix to the key that runs from start to the end of the buffer, if it is taken.
func (k *Keys) makeUnique(start int) {
	const closingQuote = `\"`
	w := k.w
	written := string(w.buf[start:])
	key := written
	for k.next[key] != 0 {
		key = written[:len(written)-len(closingQuote)] + "_" + strconv.Itoa(k.next[written]) + closingQuote
		k.next[written]++
	}
	k.next[key] = 2
	w.buf = append(w.buf[:start], key...)
}

// Close forgets the object's keys.
func (k *Keys) Close() { k.w.keys = k.w.keys[:k.first] }
